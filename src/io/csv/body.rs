//! Tells the rows of data from the header and from what people put around a table.

use std::path::Path;

use super::CsvError;
use super::formula::unguard;
use super::grid::{Grid, Record};
use super::header::find_header;
use super::labels::fold;

#[derive(Debug, Clone, Copy, Default)]
pub(super) enum Header {
    #[default]
    Detect,
    AtLine(usize),
    Absent,
}

pub(super) struct Body {
    /// Empty where the header has no name.
    pub names: Vec<String>,
    pub rows: Vec<Record>,
    pub skipped_lines: Vec<usize>,
}

impl Body {
    pub fn of(
        grid: &Grid,
        mut rows: Vec<Record>,
        header: Header,
        keep_blank_rows: bool,
        path: &Path,
    ) -> Result<Self, CsvError> {
        let delimiter = char::from(grid.punctuation.delimiter);
        let place = match header {
            Header::Detect => find_header(grid, &rows),
            Header::AtLine(line) => rows.iter().position(|record| record.line == line),
            Header::Absent => rows.iter().position(|&record| !grid.is_blank(record)),
        };
        let place = place.ok_or_else(|| CsvError::NoHeader { path: path.into(), delimiter })?;
        let mut skipped: Vec<Record> = rows.drain(..place).collect();
        let names: Vec<String> = match header {
            Header::Absent => (0..rows[0].cells).map(name_by_place).collect(),
            _ => grid.cells(rows.remove(0)).map(|name| unguard(&name).into()).collect(),
        };

        let is_kept = |record: Record| keep_blank_rows && record.cells > 1;
        if rows.len() > 1 && !is_kept(rows[0]) && is_rule(grid, rows[0]) {
            skipped.push(rows.remove(0));
        }
        skipped.extend(rows.extract_if(.., |&mut record| !is_kept(record) && grid.is_blank(record)));
        if ends_in_totals(grid, &rows) {
            skipped.extend(rows.pop());
        }

        let expected = names.len();
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        if let Some(ragged) =
            rows.iter().find(|&&record| record.cells < named || grid.extent(record) > expected)
        {
            return Err(CsvError::RaggedRow {
                path: path.into(),
                row: ragged.line,
                found: ragged.cells,
                expected,
                delimiter,
            });
        }
        if rows.is_empty() {
            return Err(CsvError::NoRows { path: path.into() });
        }
        let mut skipped_lines: Vec<usize> = skipped.iter().map(|record| record.line).collect();
        skipped_lines.sort_unstable();
        Ok(Self { names, rows, skipped_lines })
    }
}

pub(super) fn name_by_place(place: usize) -> String {
    format!("column {}", place + 1)
}

/// Dashes that underline the header, or stand for its lack of units.
fn is_rule(grid: &Grid, record: Record) -> bool {
    record.cells > 1 && grid.cells(record).all(|cell| cell.bytes().all(|byte| byte == b'-'))
}

/// Sums would pass for a gross outlier if the word above them stood in a column of labels.
fn ends_in_totals(grid: &Grid, rows: &[Record]) -> bool {
    let [above @ .., last] = rows else { return false };
    let Some((place, word)) = grid.cells(*last).enumerate().find(|(_, cell)| !cell.is_empty()) else {
        return false;
    };
    matches!(fold(&word).trim_end_matches(':'), "total" | "totals" | "grand total" | "sum")
        && above.len() > 1
        && above.iter().all(|&record| grid.cell(record, place) != word)
}
