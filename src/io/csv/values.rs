//! Turns the cells of modelled columns into numbers and labels.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use super::column::{Column, Role};
use super::decimal_mark::MarkEvidence;
use super::grid::{Grid, Record};
use super::missing::Missing;
use super::number::{Symbol, parse, parse_either_way};
use super::{CsvError, DecimalMark};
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
    pub fn survey_numbers(&self, columns: &mut [Column], missing: &mut Missing) -> MarkEvidence {
        let mut evidence = MarkEvidence::default();
        for column in columns {
            let Role::Numbers(symbol) = &mut column.role else { continue };
            let cells = self.column(column.place);
            *symbol = usual_symbol(&cells, missing).unwrap_or(*symbol);
            for cell in cells {
                if missing.among_numbers(&cell) { missing.adopt(&cell) } else { evidence.add(&cell) }
            }
        }
        evidence
    }

    pub fn table(
        &self,
        columns: &mut [Column],
        missing: &Missing,
        mark: Option<DecimalMark>,
    ) -> Result<Table, CsvError> {
        let mut table = Table::new();
        for Column { place, name, role } in columns {
            let values = match role {
                Role::Passed(_) => continue,
                Role::Labels(spellings) => {
                    let cells = self.column(*place);
                    let cells: Vec<_> =
                        cells.iter().map(|cell| (!missing.anywhere(cell)).then_some(&**cell)).collect();
                    Values::Labels(spellings.unify(&cells))
                }
                Role::Numbers(symbol) => {
                    let number = |&record: &Record| match self.grid.cell(record, *place) {
                        cell if missing.among_numbers(&cell) => Ok(f64::NAN),
                        cell => read_number(&cell, *symbol, mark)
                            .ok_or_else(|| self.refusal(record, name, &cell, mark)),
                    };
                    Values::Numbers(self.rows.iter().map(number).collect::<Result<_, _>>()?)
                }
            };
            table = table.with(&*name, values);
        }
        Ok(table)
    }

    fn refusal(&self, record: Record, column: &str, cell: &str, mark: Option<DecimalMark>) -> CsvError {
        let is_ambiguous = mark.is_none() && cell.contains(['.', ',']) && parse_either_way(cell).is_some();
        let (path, row, column, cell) = (self.path.into(), record.row, column.into(), cell.into());
        if is_ambiguous {
            CsvError::AmbiguousNumber { path, row, column, cell }
        } else {
            CsvError::NotANumber { path, row, column, cell }
        }
    }
}

/// The symbol, or lack of one, that most cells have. `None` if all are missing.
fn usual_symbol(cells: &[Cow<'_, str>], missing: &Missing) -> Option<Option<Symbol>> {
    let mut counts = BTreeMap::new();
    for cell in cells.iter().filter(|cell| !missing.among_numbers(cell)) {
        *counts.entry(Symbol::split(cell).0).or_insert(0_usize) += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(symbol, _)| symbol)
}

/// A cell's value, if it has the column's symbol and, when the mark is unknown, means the same with either.
fn read_number(cell: &str, symbol: Option<Symbol>, mark: Option<DecimalMark>) -> Option<f64> {
    let (own_symbol, text) = Symbol::split(cell);
    let value = parse(&text, mark.unwrap_or(DecimalMark::Point))?;
    let is_clear = mark.is_some() || parse(&text, DecimalMark::Comma).is_none_or(|other| other == value);
    (own_symbol == symbol && is_clear).then_some(value)
}
