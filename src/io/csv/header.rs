//! Finds the row of column names below any titles, notes and group names.

use std::cmp::Reverse;

use super::grid::{Grid, Record};
use super::number::parse_either_way;
use super::punctuation::{SAMPLE_RECORDS, median};

/// The place of the header among the records: the first of the fullest that could be names.
/// `None` where taking it might drop or misname data.
pub(super) fn find_header(grid: &Grid, records: &[Record]) -> Option<usize> {
    let sample: Vec<Record> =
        records.iter().copied().filter(|&record| !grid.is_blank(record)).take(SAMPLE_RECORDS).collect();
    let filled = |record: Record| grid.cells(record).filter(|cell| !cell.is_empty()).count();
    // Row numbers are often saved without a name.
    let named = |record: Record| filled(record) + usize::from(grid.cell(record, 0).is_empty());

    let usual_cells = median(sample.iter().map(|record| record.cells))?;
    let rank = (0..sample.len())
        .filter(|&rank| {
            grid.extent(sample[rank]) <= usual_cells && numbers_could_be_names(grid, sample[rank])
        })
        .min_by_key(|&rank| Reverse(named(sample[rank])))?;
    let (above, header, below) = (&sample[..rank], sample[rank], &sample[rank + 1..]);

    let usually_filled = median(below.iter().copied().map(filled)).unwrap_or(0);
    let has_data_above =
        above.iter().any(|&record| record.cells == header.cells && filled(record) >= filled(header));
    if 2 * named(header) <= usually_filled || has_data_above || looks_like_data(grid, header, below, rank > 0)
    {
        return None;
    }
    records.iter().position(|record| record.line == header.line)
}

/// Labels recur further down their column, and names do not. Skipping rows needs better evidence than taking the first.
fn looks_like_data(grid: &Grid, candidate: Record, below: &[Record], skips_rows: bool) -> bool {
    let is_number = |cell: &str| parse_either_way(cell).is_some();
    let words = grid.cells(candidate).enumerate().filter(|(_, cell)| !cell.is_empty() && !is_number(cell));
    let mut recurrences = words.map(|(column, word)| below.iter().any(|&row| grid.cell(row, column) == word));
    if !skips_rows {
        return !grid.cells(candidate).any(|cell| is_number(&cell)) && recurrences.all(|recurs| recurs);
    }
    // Rows that were split at their decimal commas still hold the true delimiter.
    let holds_delimiter = |column| grid.text[grid.span(candidate, column)].contains([';', '\t']);
    below.is_empty() || recurrences.any(|recurs| recurs) || (0..candidate.cells).any(holds_delimiter)
}

/// Numbers are names only as years, as a count from 0, or as an even series such as wavelengths.
fn numbers_could_be_names(grid: &Grid, record: Record) -> bool {
    let numbers: Vec<f64> = grid.cells(record).filter_map(|cell| parse_either_way(&cell)).collect();
    let steps: Vec<f64> = numbers.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let is_year = |number: &f64| number.fract() == 0.0 && (1800.0..2200.0).contains(number);
    let is_series = steps.len() >= 2 && steps.iter().all(|step| (step - steps[0]).abs() < 1e-6 * steps[0]);
    numbers.iter().all(is_year) || numbers == [0.0, 1.0] || is_series
}
