//! Writes a file back with its gaps filled.

use std::path::Path;

use super::rows::ColumnWriter;
use crate::data::{Table, Values};
use crate::io::csv::column::Role;
use crate::io::csv::{CsvError, Document};

impl Document {
    /// Writes the file again, atomically, with each missing cell of [`Self::table`] taken from `filled`.
    ///
    /// All else stays as it was, down to titles, quotes, line ends and the encoding. So does a cell that
    /// `filled` lacks too. Columns match by name, and `filled` may have more. A label that its column
    /// holds is spelled as it is there, and others are guarded as by [`Layout::write`](crate::io::csv::Layout::write).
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
