//! Writes plain tables, with text that a spreadsheet will not run.

mod filled;
mod rows;
mod traces;

use std::path::Path;

pub use traces::write_traces;

use super::CsvError;
use super::formula::guard;
use super::number_format::format_number;
use crate::data::{Table, Values};
use crate::io::write_atomically;

/// Writes a table, atomically, in UTF-8 with commas, decimal points, and `NA` for a missing cell.
///
/// A name or label that a spreadsheet would take for a formula gets a leading apostrophe, which
/// [`read`](super::read) removes. Negative numbers do not, even as labels.
///
/// # Errors
/// If the columns differ in length, or the file cannot be written.
pub fn write(path: impl AsRef<Path>, table: &Table) -> Result<(), CsvError> {
    let (path, rows) = (path.as_ref(), table.rows());
    if let Some((name, _)) = table.columns().find(|(_, values)| values.len() != rows) {
        return Err(CsvError::TableMismatch { path: path.into(), column: name.into(), rows, kind: "cells" });
    }
    let cell = |values: &Values, row: usize| match values {
        Values::Numbers(cells) => (!cells[row].is_nan()).then(|| format_number(cells[row])),
        Values::Labels(cells) => cells[row].as_deref().map(guard),
    };
    let record =
        |row| table.columns().map(|(_, values)| cell(values, row).unwrap_or_else(|| "NA".into())).collect();
    let header = table.columns().map(|(name, _)| guard(name)).collect();
    write_records(path, std::iter::once(header).chain((0..rows).map(record)))
}

fn write_records(path: &Path, records: impl Iterator<Item = Vec<String>>) -> Result<(), CsvError> {
    Ok(write_atomically(path, |file| {
        let mut writer = csv::Writer::from_writer(file);
        records.into_iter().try_for_each(|record| writer.write_record(record))?;
        writer.flush()
    })?)
}
