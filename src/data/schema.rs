//! All the columns of a model.

use std::ops::Range;

use nalgebra::DMatrix;

use super::validity::Rules;
use super::{Coding, Column, DataError, Factor, Table};
use crate::math::parallel;

/// The columns of a data set, in order, and the visible units that stand for each.
#[derive(Debug, Clone, PartialEq)]
pub struct Schema {
    columns: Vec<Column>,
    /// Column `c` has the units from entry `c` up to entry `c + 1`.
    first_units: Vec<usize>,
    /// Likewise for its terms: the effects that it has on each visible unit.
    first_terms: Vec<usize>,
    /// The columns that have terms.
    inputs: Vec<usize>,
}

impl Schema {
    pub(super) fn new(columns: Vec<Column>) -> Result<Self, DataError> {
        let (mut first_units, mut first_terms) = (vec![0], vec![0]);
        for (index, column) in columns.iter().enumerate() {
            first_units.push(first_units[index] + column.coding.units());
            first_terms.push(first_terms[index] + column.coding.terms());
            if let Coding::Factor(factor) = &column.coding {
                check_parent(&column.name, factor, &columns[..index])?;
            }
        }
        if first_units[columns.len()] == 0 {
            return Err(DataError::OnlyInputs);
        }
        let inputs = (0..columns.len()).filter(|&column| columns[column].coding.terms() > 0).collect();
        Ok(Self { columns, first_units, first_terms, inputs })
    }

    /// The columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The index of the column of this name.
    ///
    /// # Errors
    /// If there is none.
    pub fn position(&self, name: &str) -> Result<usize, DataError> {
        self.columns
            .iter()
            .position(|column| column.name == name)
            .ok_or_else(|| DataError::NoSuchColumn { column: name.into() })
    }

    /// The columns that act on the visible units and have none of their own.
    pub(crate) fn inputs(&self) -> &[usize] {
        &self.inputs
    }

    pub(crate) fn terms(&self) -> usize {
        self.first_terms[self.columns.len()]
    }

    pub(crate) fn terms_of(&self, column: usize) -> Range<usize> {
        self.first_terms[column]..self.first_terms[column + 1]
    }

    /// All but the declared inputs.
    pub(crate) fn modelled_columns(&self) -> Vec<usize> {
        (0..self.columns.len()).filter(|&column| !self.columns[column].kind().is_input()).collect()
    }

    /// The categories that act as inputs do, but are modelled.
    pub(crate) fn modelled_factors(&self) -> impl Iterator<Item = usize> + '_ {
        self.inputs().iter().copied().filter(|&column| !self.columns[column].kind().is_input())
    }

    /// The number of visible units: one for each column, but one for each level of a categorical column, and
    /// none for an input or a category that acts as one.
    pub fn visible_units(&self) -> usize {
        self.first_units[self.columns.len()]
    }

    /// The visible units of a column. Empty if there is no such column.
    pub fn units_of(&self, column: usize) -> Range<usize> {
        match self.first_units.get(column..) {
            Some(&[first, next, ..]) => first..next,
            _ => 0..0,
        }
    }

    /// One visible unit's column.
    pub(crate) fn owner(&self, unit: usize) -> usize {
        self.first_units.partition_point(|&first| first <= unit) - 1
    }

    /// Each visible unit's column.
    pub(crate) fn owners(&self) -> Vec<usize> {
        (0..self.visible_units()).map(|unit| self.owner(unit)).collect()
    }

    /// A matrix in this schema's coding as a table with its names and labels.
    ///
    /// # Errors
    /// If the matrix has another number of columns.
    pub fn table(&self, rows: &DMatrix<f64>) -> Result<Table, DataError> {
        self.check_width(rows)?;
        Ok(self.decode(rows))
    }

    pub(crate) fn decode(&self, rows: &DMatrix<f64>) -> Table {
        let columns = self.columns.iter().zip(rows.column_iter());
        columns.fold(Table::new(), |table, (column, cells)| {
            table.with(&column.name, column.decode(cells.iter().copied()))
        })
    }

    /// The first way in which another schema differs, in words.
    pub(crate) fn difference(&self, other: &Self) -> Option<String> {
        if self.columns.len() != other.columns.len() {
            return Some(format!(
                "one has {} columns and the other {}",
                self.columns.len(),
                other.columns.len()
            ));
        }
        let (own, other) =
            self.columns.iter().zip(&other.columns).find(|(own, other)| !own.matches(other))?;
        Some(if own.name == other.name {
            format!("column {:?} has another kind, scale or set of levels", own.name)
        } else {
            format!("one has column {:?} where the other has {:?}", own.name, other.name)
        })
    }

    pub(crate) fn check(&self, rows: &DMatrix<f64>) -> Result<(), DataError> {
        self.check_cells(rows, Column::check)
    }

    pub(super) fn check_cells(
        &self,
        rows: &DMatrix<f64>,
        check: fn(&Column, usize, f64) -> Result<(), DataError>,
    ) -> Result<(), DataError> {
        self.check_width(rows)?;
        let check = |(column, cells): (&Column, &[f64])| {
            cells.iter().enumerate().try_for_each(|(row, &value)| check(column, row, value))
        };
        parallel::try_each(
            self.columns.iter().zip(rows.as_slice().chunks(rows.nrows().max(1))),
            5 * rows.len(),
            check,
        )
    }

    fn check_width(&self, rows: &DMatrix<f64>) -> Result<(), DataError> {
        let (expected, found) = (self.columns.len(), rows.ncols());
        if found == expected { Ok(()) } else { Err(DataError::WrongWidth { expected, found }) }
    }
}

/// A factor has a row of probabilities for each level of its parent, which must be an earlier factor.
fn check_parent(name: &str, factor: &Factor, earlier: &[Column]) -> Result<(), DataError> {
    let parent_levels = |parent: usize| match &earlier.get(parent)?.coding {
        Coding::Factor(parent) => Some(parent.levels.len()),
        _ => None,
    };
    let (rows, count) = (factor.parent.map_or(Some(1), parent_levels), factor.probabilities.len());
    let fits = rows.is_some_and(|rows| count == rows * factor.levels.len());
    let expected = "its levels times those of its parent, an earlier factor";
    Rules(name).require(fits, "number of probabilities", count as f64, expected)
}
