//! The answer to an imputation.

use std::sync::Arc;

use nalgebra::DMatrix;

use super::tally::{likeliest, summary_len};
use crate::data::{Schema, Table};

/// The predictive distribution of every missing cell of some rows, in the caller's units.
#[derive(Debug, Clone, PartialEq)]
pub struct Imputation {
    pub(super) schema: Arc<Schema>,
    pub(super) given: Arc<DMatrix<f64>>,
    /// The missing cells' summaries, row by row.
    pub(super) summaries: Vec<f64>,
    /// Where each row's begin.
    pub(super) starts: Vec<usize>,
}

/// One missing cell's predictive distribution.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct FilledCell<'a> {
    /// The cell's row.
    pub row: usize,
    /// The cell's column, by its place in the model's [`Schema`].
    pub column: usize,
    /// The one value to fill in: the likeliest level of an ordinal, binary or categorical column,
    /// and otherwise the mean, rounded to the column's step.
    pub value: f64,
    /// The predictive mean, with values that are far out both for the column and for this cell
    /// pulled in. A categorical column has none, so this and the next two are its likeliest level.
    pub mean: f64,
    /// The lower end of the central interval.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
    /// The probability of each of the column's [levels](crate::data::Column::levels), if it has any.
    pub probabilities: &'a [f64],
}

impl Imputation {
    /// The rows with each missing cell at its predictive mean.
    pub fn mean(&self) -> DMatrix<f64> {
        self.filled_by(|cell| cell.mean)
    }

    /// The rows with each missing cell at the lower end of its interval.
    pub fn lower(&self) -> DMatrix<f64> {
        self.filled_by(|cell| cell.lower)
    }

    /// The rows with each missing cell at the upper end of its interval.
    pub fn upper(&self) -> DMatrix<f64> {
        self.filled_by(|cell| cell.upper)
    }

    /// The rows with names and labels, and each missing cell at its [`value`](FilledCell::value).
    pub fn table(&self) -> Table {
        self.schema.decode(&self.filled_by(|cell| cell.value))
    }

    /// The model's columns.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Every cell that was missing, row by row.
    pub fn cells(&self) -> impl Iterator<Item = FilledCell<'_>> {
        (0..self.given.nrows()).flat_map(|row| self.cells_in(row))
    }

    /// One cell, if it was missing.
    pub fn cell(&self, row: usize, column: usize) -> Option<FilledCell<'_>> {
        (row < self.given.nrows()).then(|| self.cells_in(row).find(|cell| cell.column == column))?
    }

    fn cells_in(&self, row: usize) -> impl Iterator<Item = FilledCell<'_>> {
        let mut rest = &self.summaries[self.starts[row]..];
        missing_columns(&self.given, row).map(move |column| {
            let coding = &self.schema.columns()[column].coding;
            let (summary, later) = rest.split_at(summary_len(coding));
            rest = later;
            let (mean, probabilities) = (summary[0], &summary[3..]);
            let value = match coding {
                crate::data::Coding::Measure(measure) => measure.round(mean),
                _ => likeliest(coding.levels(), probabilities),
            };
            FilledCell { row, column, value, mean, lower: summary[1], upper: summary[2], probabilities }
        })
    }

    fn filled_by(&self, value: impl Fn(&FilledCell<'_>) -> f64) -> DMatrix<f64> {
        let mut filled = (*self.given).clone();
        self.cells().for_each(|cell| filled[(cell.row, cell.column)] = value(&cell));
        filled
    }
}

pub(super) fn missing_columns(rows: &DMatrix<f64>, row: usize) -> impl Iterator<Item = usize> + '_ {
    (0..rows.ncols()).filter(move |&column| rows[(row, column)].is_nan())
}
