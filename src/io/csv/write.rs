//! Writes plain tables, with text that a spreadsheet will not run.

use std::path::Path;

use super::CsvError;
use super::number::format_number;
use crate::data::{Table, Values};
use crate::io::FileError;

/// Writes a table in UTF-8 with commas, decimal points, and `NA` for a missing cell.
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

pub(super) fn write_records(path: &Path, records: impl Iterator<Item = Vec<String>>) -> Result<(), CsvError> {
    let write_all = || {
        let mut writer = csv::Writer::from_writer(std::fs::File::create(path)?);
        for record in records {
            writer.write_record(record)?;
        }
        writer.flush()
    };
    Ok(write_all().map_err(FileError::writing(path))?)
}

/// Keeps a name or label from running as a formula.
pub(super) fn guard(text: &str) -> String {
    if is_formula(text) { format!("'{text}") } else { text.into() }
}

pub(super) fn unguard(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(text)
}

/// A number, or a label of bare signs such as `+`, can do nothing.
fn is_formula(text: &str) -> bool {
    let text = text.trim_start();
    let is_harmless = text.parse().is_ok_and(f64::is_finite) || text.trim_matches(['+', '-']).is_empty();
    text.starts_with(['=', '+', '-', '@']) && !is_harmless
}
