//! A file that has been read, and writing it back with its gaps filled.

use std::collections::HashMap;
use std::path::Path;

use super::column::{Column, Role};
use super::dialect::{Punctuation, Storage};
use super::grid::{Grid, Record};
use super::missing::Missing;
use super::number::format_number;
use super::write::guard;
use super::{CsvError, DecimalMark, Dialect, PassedColumn};
use crate::data::{Table, Values};
use crate::io::FileError;

/// A CSV file: its text, and a table of the columns that can be modelled.
#[derive(Debug, Clone)]
pub struct Document {
    pub(super) storage: Storage,
    pub(super) grid: Grid,
    pub(super) decimal_mark: DecimalMark,
    pub(super) rows: Vec<Record>,
    pub(super) skipped_rows: Vec<usize>,
    pub(super) columns: Vec<Column>,
    pub(super) missing: Missing,
    pub(super) table: Table,
}

impl Document {
    /// The columns of numbers and of categories, in the file's order.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The columns that are not in the table, and why.
    pub fn passed_through(&self) -> Vec<PassedColumn> {
        let passed = |column: &Column| match column.role {
            Role::Passed(reason) => Some(PassedColumn { name: column.name.clone(), reason }),
            _ => None,
        };
        self.columns.iter().filter_map(passed).collect()
    }

    /// The lines, from 1, that were taken for titles, blank rows or totals. Empty lines are not listed.
    pub fn skipped_lines(&self) -> &[usize] {
        &self.skipped_rows
    }

    /// The line, from 1, on which this row of the table begins.
    pub fn line_of(&self, row: usize) -> Option<usize> {
        self.rows.get(row).map(|record| record.row)
    }

    /// How the file is written.
    pub fn dialect(&self) -> Dialect {
        let Punctuation { delimiter, quote } = self.grid.punctuation;
        Dialect {
            encoding: self.storage.encoding.name(),
            delimiter: delimiter.into(),
            quote: quote.into(),
            decimal_mark: self.decimal_mark,
        }
    }

    /// Writes the file again, with each missing cell of [`Self::table`] taken from `filled`.
    ///
    /// All else stays as it was, down to titles, quotes, line ends and the encoding. So does a cell that
    /// `filled` lacks too. Columns match by name, and `filled` may have more. Labels are guarded as in
    /// [`write`](super::write()).
    ///
    /// # Errors
    /// If `filled` lacks a column of the table or has it with another length or type, a label does not
    /// fit the file's encoding, or the file cannot be written.
    pub fn write_filled(&self, path: impl AsRef<Path>, filled: &Table) -> Result<(), CsvError> {
        let path = path.as_ref();
        let modelled = self.columns.iter().filter(|column| !matches!(column.role, Role::Passed(_)));
        let filled: HashMap<&str, &Values> = filled.columns().collect();
        let mut sources = Vec::new();
        for (column, (name, own)) in modelled.zip(self.table.columns()) {
            let fits = |values: &&Values| values.len() == own.len() && kind_of(values) == kind_of(own);
            let values = filled.get(name).copied().filter(fits).ok_or_else(|| CsvError::TableMismatch {
                path: path.into(),
                column: name.into(),
                rows: own.len(),
                kind: kind_of(own),
            })?;
            sources.push((column, own, values));
        }

        let original = &self.grid.text;
        let (mut text, mut copied) = (String::with_capacity(original.len()), 0);
        for (row, &record) in self.rows.iter().enumerate() {
            for &(column, own, values) in &sources {
                if let Some(filling) = self.filling(column, own, values, row) {
                    let span = self.grid.span(record, column.place);
                    text.extend([&original[copied..span.start], &self.quoted(filling)]);
                    copied = span.end;
                }
            }
        }
        text += &original[copied..];
        Ok(std::fs::write(path, self.storage.encode(text, path)?).map_err(FileError::writing(path))?)
    }

    /// The text for a cell that `own` lacks and `filled` has.
    fn filling(&self, column: &Column, own: &Values, filled: &Values, row: usize) -> Option<String> {
        match (&column.role, own, filled) {
            (Role::Numbers(symbol), Values::Numbers(own), Values::Numbers(filled))
                if own[row].is_nan() && filled[row].is_finite() =>
            {
                let number = match self.decimal_mark {
                    DecimalMark::Point => format_number(filled[row]),
                    DecimalMark::Comma => format_number(filled[row]).replace('.', ","),
                };
                Some(symbol.map(|symbol| symbol.attach(&number)).unwrap_or(number))
            }
            (_, Values::Labels(own), Values::Labels(filled)) if own[row].is_none() => {
                filled[row].as_deref().map(guard)
            }
            _ => None,
        }
    }

    fn quoted(&self, cell: String) -> String {
        let Dialect { delimiter, quote, .. } = self.dialect();
        if cell.contains([delimiter, quote, '\r', '\n']) {
            format!("{quote}{}{quote}", cell.replace(quote, &format!("{quote}{quote}")))
        } else {
            cell
        }
    }
}

fn kind_of(values: &Values) -> &'static str {
    match values {
        Values::Numbers(_) => "numbers",
        Values::Labels(_) => "labels",
    }
}
