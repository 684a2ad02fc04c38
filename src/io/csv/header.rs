//! Finds the row of column names below any titles, notes and group names.

use std::cmp::Reverse;

use super::grid::{Grid, Record};
use super::number::parse_either_way;
use super::punctuation::{SAMPLE_RECORDS, median};

/// The place of the header among the records: the first of the fullest that could be names.
/// `None` where taking it might drop or misname data.
pub(super) fn find_header(grid: &Grid, records: &[Record]) -> Option<usize> {
    let sample: Vec<(usize, Record)> = records
        .iter()
        .copied()
        .enumerate()
        .filter(|&(_, record)| !grid.is_blank(record))
        .take(SAMPLE_RECORDS)
        .collect();
    let filled = |record| grid.cells(record).filter(|cell| !cell.is_empty()).count();
    // Row numbers are often saved without a name.
    let named = |record| filled(record) + usize::from(grid.cell(record, 0).is_empty());

    let usual_cells = median(sample.iter().map(|(_, record)| record.cells))?;
    let could_be_names = |record| grid.extent(record) <= usual_cells && numbers_could_be_names(grid, record);
    let candidates = sample.iter().enumerate().filter(|(_, (_, record))| could_be_names(*record));
    let (rank, &(place, header)) = candidates.min_by_key(|(_, (_, record))| Reverse(named(*record)))?;
    let (above, below) = (&sample[..rank], &sample[rank + 1..]);

    let names_most_columns =
        2 * named(header) > median(below.iter().map(|&(_, record)| filled(record))).unwrap_or(0);
    let data_above =
        above.iter().any(|&(_, record)| record.cells == header.cells && filled(record) >= filled(header));
    let recurs =
        |(column, name): (usize, _)| below.iter().any(|&(_, record)| grid.cell(record, column) == name);
    // Rows that were split at their decimal commas still hold the true delimiter.
    let is_split_wrongly = !above.is_empty()
        && (0..header.cells).any(|column| grid.text[grid.span(header, column)].contains([';', '\t']));
    let mut words = grid.cells(header).enumerate().filter(|(_, name)| !name.is_empty() && !is_number(name));
    // Skipping rows needs better evidence than taking the first.
    let is_data = if above.is_empty() {
        !grid.cells(header).any(|name| is_number(&name)) && words.all(recurs)
    } else {
        words.any(recurs) || below.is_empty()
    };
    (names_most_columns && !data_above && !is_data && !is_split_wrongly).then_some(place)
}

fn is_number(cell: &str) -> bool {
    parse_either_way(cell).is_some()
}

/// Numbers are names only as years, as a count from 0, or as an even series such as wavelengths.
fn numbers_could_be_names(grid: &Grid, record: Record) -> bool {
    let numbers: Vec<f64> = grid.cells(record).filter_map(|cell| parse_either_way(&cell)).collect();
    let steps: Vec<f64> = numbers.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let is_year = |number: &f64| number.fract() == 0.0 && (1800.0..2200.0).contains(number);
    let is_series = steps.len() >= 2 && steps.iter().all(|step| (step - steps[0]).abs() < 1e-6 * steps[0]);
    numbers.iter().all(is_year) || numbers == [0.0, 1.0] || is_series
}
