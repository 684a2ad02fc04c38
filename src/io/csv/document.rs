//! A file that has been read, and writing it back with its gaps filled.

use std::path::Path;

use super::column::Role;
use super::grid::{Grid, Record};
use super::layout::ColumnWriter;
use super::{CsvError, Dialect, Layout, PassedColumn, Respelling};
use crate::data::{Table, Values};

/// A CSV file: its text, and a table of the columns that can be modelled.
#[derive(Debug, Clone)]
pub struct Document {
    pub(super) layout: Layout,
    pub(super) grid: Grid,
    pub(super) rows: Vec<Record>,
    pub(super) skipped_rows: Vec<usize>,
    pub(super) respellings: Vec<Respelling>,
    pub(super) table: Table,
}

impl Document {
    /// The columns of numbers and of categories, in the file's order.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The columns that are not in the table, and why.
    pub fn passed_through(&self) -> Vec<PassedColumn> {
        self.layout.passed_through()
    }

    /// The cells that were read as a label with another letter case, spacing or final stop.
    pub fn respellings(&self) -> &[Respelling] {
        &self.respellings
    }

    /// The file without its rows: what it takes to read or write others like them.
    pub fn layout(&self) -> &Layout {
        &self.layout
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
        self.layout.dialect()
    }

    /// Writes the file again, atomically, with each missing cell of [`Self::table`] taken from `filled`.
    ///
    /// All else stays as it was, down to titles, quotes, line ends and the encoding. So does a cell that
    /// `filled` lacks too. Columns match by name, and `filled` may have more. A label that its column
    /// holds is spelled as it is there, and others are guarded as by [`Layout::write`].
    ///
    /// # Errors
    /// If `filled` lacks a column of the table or has it with another length or type, a label does not
    /// fit the file's encoding, or the file cannot be written. Any file that was there is then unchanged.
    pub fn write_filled(&self, path: impl AsRef<Path>, filled: &Table) -> Result<(), CsvError> {
        let path = path.as_ref();
        let mut writers = self.layout.writers(filled, self.rows.len(), path)?;
        writers.retain(|writer| writer.values.is_some());
        for ColumnWriter { column, bare_labels, .. } in &mut writers {
            if let Role::Labels(_) = column.role {
                bare_labels.extend(self.rows.iter().map(|&record| self.grid.cell(record, column.place)));
            }
        }

        let original = &self.grid.text;
        let (mut text, mut copied) = (String::with_capacity(original.len()), 0);
        for (row, &record) in self.rows.iter().enumerate() {
            for (writer, (_, own)) in writers.iter().zip(self.table.columns()) {
                let is_gap = match own {
                    Values::Numbers(own) => own[row].is_nan(),
                    Values::Labels(own) => own[row].is_none(),
                };
                if is_gap && let Some(filling) = writer.cell(row) {
                    let span = self.grid.span(record, writer.column.place);
                    text.extend([&original[copied..span.start], &filling]);
                    copied = span.end;
                }
            }
        }
        self.layout.save(text + &original[copied..], path)
    }
}
