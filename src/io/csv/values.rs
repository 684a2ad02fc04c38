//! Turns the cells of modelled columns into numbers and labels.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use super::column::{Column, Role};
use super::decimal_mark::MarkEvidence;
use super::grid::{Grid, Record};
use super::missing::Missing;
use super::number::{Numeral, decimals_of};
use super::number_format::NumberFormat;
use super::{CsvError, DecimalMark, Respelling};
use crate::data::{Table, Values};

/// The rows of data in a file.
pub(super) struct Cells<'a> {
    pub path: &'a Path,
    pub grid: &'a Grid,
    pub rows: &'a [Record],
}

impl Cells<'_> {
    pub fn column(&self, place: usize) -> Vec<Cow<'_, str>> {
        self.rows.iter().map(|&record| self.grid.cell(record, place)).collect()
    }

    /// Learns each column's symbol, the file's spellings of missing, and what speaks for either decimal mark.
    pub fn scan_numbers(&self, columns: &mut [Column], missing: &mut Missing) -> MarkEvidence {
        let mut evidence = MarkEvidence::default();
        for column in columns {
            let Role::Numbers(format) = &mut column.role else { continue };
            let mut symbols = BTreeMap::new();
            for cell in self.column(column.place) {
                if !missing.among_numbers(&cell) {
                    *symbols.entry(Numeral::of(&cell).symbol).or_insert(0_usize) += 1;
                    evidence.add(&cell);
                } else if !missing.anywhere(&cell) {
                    missing.own.push(cell.into());
                }
            }
            let commonest = symbols.into_iter().max_by_key(|&(_, count)| count);
            format.symbol = commonest.map_or(format.symbol, |(symbol, _)| symbol);
        }
        evidence
    }

    pub fn table(
        &self,
        columns: &mut [Column],
        missing: &Missing,
        mark: Option<DecimalMark>,
    ) -> Result<(Table, Vec<Respelling>), CsvError> {
        let (mut table, mut respellings) = (Table::new(), Vec::new());
        for Column { place, name, role } in columns {
            let values = match role {
                Role::Passed(_) => continue,
                Role::Labels(spellings) => {
                    let cells = self.column(*place);
                    let cells: Vec<_> =
                        cells.iter().map(|cell| (!missing.anywhere(cell)).then_some(&**cell)).collect();
                    Values::Labels(spellings.unify(name, &cells, &mut respellings))
                }
                Role::Numbers(format) => Values::Numbers(self.numbers(*place, name, format, missing, mark)?),
            };
            table = table.with(&*name, values);
        }
        Ok((table, respellings))
    }

    /// Each must have the column's symbol and, when the mark is unknown, mean the same with either.
    fn numbers(
        &self,
        place: usize,
        name: &str,
        format: &mut NumberFormat,
        missing: &Missing,
        mark: Option<DecimalMark>,
    ) -> Result<Vec<f64>, CsvError> {
        let (mut values, mut shown) = (vec![f64::NAN; self.rows.len()], usize::MAX);
        let assumed = mark.unwrap_or(DecimalMark::Point);
        for (slot, &record) in values.iter_mut().zip(self.rows) {
            let cell = self.grid.cell(record, place);
            if missing.among_numbers(&cell) {
                continue;
            }
            let numeral = Numeral::of(&cell);
            let value = numeral.value(assumed);
            let is_ambiguous = mark.is_none()
                && cell.contains(['.', ','])
                && numeral.value(DecimalMark::Comma).is_some_and(|with_comma| Some(with_comma) != value);
            match value {
                Some(value) if !is_ambiguous && numeral.symbol == format.symbol => *slot = value,
                _ => {
                    let (path, row, column, cell) = (self.path.into(), record.line, name.into(), cell.into());
                    return Err(if is_ambiguous {
                        CsvError::AmbiguousNumber { path, row, column, cell }
                    } else {
                        CsvError::NotANumber { path, row, column, cell }
                    });
                }
            }
            format.make_room_for(*slot);
            format.brackets |= numeral.is_negative && cell.contains('(');
            shown = shown.min(decimals_of(numeral.digits, assumed));
        }
        format.shown_decimals = shown.try_into().unwrap_or(format.shown_decimals);
        Ok(values)
    }
}
