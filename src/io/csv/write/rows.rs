//! Writes new cells as a file would have.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::data::{Table, Values};
use crate::io::csv::column::{Column, Role};
use crate::io::csv::formula::{guard, is_signed_text};
use crate::io::csv::{CsvError, Layout, Reason};
use crate::io::write_atomically;

impl Layout {
    /// The table with each number rounded to as many decimals as its column's values have in the file.
    /// A column that has no value there is not rounded.
    pub fn round(&self, table: &Table) -> Table {
        let roles: HashMap<_, _> = self.columns.iter().map(|column| (&*column.name, &column.role)).collect();
        table.columns().fold(Table::new(), |rounded, (name, values)| match (roles.get(name), values) {
            (Some(Role::Numbers(format)), Values::Numbers(cells)) => {
                rounded.numbers(name, cells.iter().map(|&cell| format.round(cell)))
            }
            _ => rounded.with(name, values.clone()),
        })
    }

    /// Writes new rows under the file's header, atomically. Columns that pass through are left empty.
    ///
    /// Labels are guarded as by [`write`](crate::io::csv::write()), except signed text such as `+ve` that the
    /// file holds bare.
    ///
    /// # Errors
    /// As for [`Document::write_filled`](crate::io::csv::Document::write_filled).
    pub fn write(&self, path: impl AsRef<Path>, table: &Table) -> Result<(), CsvError> {
        let (path, dialect) = (path.as_ref(), self.dialect());
        let writers = self.writers(table, table.rows(), path)?;
        // An empty line is no row.
        let gap = if writers.len() == 1 { dialect.quote.to_string().repeat(2) } else { String::new() };
        let line = |cell: &dyn Fn(&ColumnWriter<'_>) -> Option<String>| {
            let cells: Vec<_> = writers.iter().map(|writer| cell(writer).unwrap_or(gap.clone())).collect();
            cells.join(&dialect.delimiter.to_string()) + "\n"
        };
        let mut text = line(&|ColumnWriter { column, .. }| match column.role {
            Role::Passed(Reason::Unnamed) => None,
            _ => Some(self.punctuation.quoted(guard(&column.name))),
        });
        text.extend((0..table.rows()).map(|row| line(&|writer| writer.cell(row))));
        self.save(text, path)
    }

    /// One for each column, in order.
    pub(super) fn writers<'a>(
        &'a self,
        table: &'a Table,
        rows: usize,
        path: &Path,
    ) -> Result<Vec<ColumnWriter<'a>>, CsvError> {
        let by_name: HashMap<&str, &Values> = table.columns().collect();
        let writer = |column: &'a Column| {
            let mut values = by_name.get(&*column.name).copied().filter(|values| values.len() == rows);
            let mut bare_labels = HashSet::new();
            match (&column.role, values) {
                (Role::Passed(_), _) => values = None,
                (Role::Numbers(_), Some(Values::Numbers(_))) => {}
                (Role::Labels(spellings), Some(Values::Labels(_))) => {
                    let signed = spellings.by_key.values().flatten().filter(|label| is_signed_text(label));
                    bare_labels.extend(signed.map(Cow::from));
                }
                (role, _) => {
                    let kind = if let Role::Numbers(_) = role { "numbers" } else { "labels" };
                    return Err(CsvError::TableMismatch {
                        path: path.into(),
                        column: column.name.clone(),
                        rows,
                        kind,
                    });
                }
            }
            Ok(ColumnWriter { layout: self, column, values, bare_labels })
        };
        self.columns.iter().map(writer).collect()
    }

    pub(super) fn save(&self, text: String, path: &Path) -> Result<(), CsvError> {
        let bytes = self.storage.encode(text, path)?;
        Ok(write_atomically(path, |file| file.write_all(&bytes))?)
    }
}

/// Turns a table's column into the cells of a file's.
pub(super) struct ColumnWriter<'a> {
    layout: &'a Layout,
    pub column: &'a Column,
    /// `None` if the column passes through.
    pub values: Option<&'a Values>,
    /// Labels that get no guard against formulas.
    pub bare_labels: HashSet<Cow<'a, str>>,
}

impl ColumnWriter<'_> {
    pub fn cell(&self, row: usize) -> Option<String> {
        let text = match (&self.column.role, self.values?) {
            (Role::Numbers(format), Values::Numbers(cells)) if cells[row].is_finite() => {
                format.write(cells[row], self.layout.dialect().decimal_mark)
            }
            (_, Values::Labels(cells)) => match cells[row].as_deref()? {
                bare if self.bare_labels.contains(bare) => bare.into(),
                label => guard(label),
            },
            _ => return None,
        };
        Some(self.layout.punctuation.quoted(text))
    }
}
