//! The answer to an imputation.

use std::sync::Arc;

use nalgebra::DMatrix;

use super::inference::{Predictive, likeliest, relative_error};
use crate::data::{Censoring, Coding, Schema, Table};

/// A cell's summary is so many [`Figures`], and then the probability of each level.
const FIGURES: usize = 5;

/// The predictive distribution of every missing cell of some rows, in the caller's units.
#[derive(Debug, Clone, PartialEq)]
pub struct Imputation {
    schema: Arc<Schema>,
    pub(super) given: Arc<DMatrix<f64>>,
    pub(super) censoring: Censoring,
    coverage: f64,
    /// The missing cells' summaries, row by row.
    summaries: Vec<f64>,
    /// Where each row's begin.
    starts: Vec<usize>,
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
    /// The predictive mean. A categorical column has none, so this and the next two are its likeliest level.
    pub mean: f64,
    /// The lower end of the interval.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
    /// The predictive standard deviation, or for a categorical column the square root of the probability that two draws differ.
    pub sd: f64,
    /// The Monte Carlo standard error of the mean, or for a categorical column the square root of the summed squared
    /// errors of its probabilities. It includes what the choice of draws adds.
    pub error: f64,
    /// The probability of each of the column's [levels](crate::data::Column::levels), if it has any.
    pub probabilities: &'a [f64],
}

impl Imputation {
    /// Its incomplete rows are then to be [pushed](Self::push), in order.
    pub(super) fn of(schema: &Schema, given: Arc<DMatrix<f64>>, censoring: Censoring, coverage: f64) -> Self {
        let mut starts = vec![0];
        for row in 0..given.nrows() {
            let lengths =
                missing_columns(&given, row).map(|column| FIGURES + schema.columns()[column].levels().len());
            starts.push(starts[row] + lengths.sum::<usize>());
        }
        Self {
            schema: Arc::new(schema.clone()),
            summaries: Vec::with_capacity(starts[given.nrows()]),
            given,
            censoring,
            coverage,
            starts,
        }
    }

    pub(super) fn push<'a>(&mut self, cells: impl Iterator<Item = Predictive<'a>>) {
        for cell in cells {
            self.summaries.extend(Figures::of(&cell, self.coverage).to_array());
            self.summaries.extend(cell.probabilities());
        }
    }

    /// The Monte Carlo error over the predictive standard deviation, as a root mean square over a row's missing cells.
    pub(super) fn relative_error(&self, row: usize) -> f64 {
        relative_error(
            self.cells_in(row)
                .map(|cell| (&self.schema.columns()[cell.column].coding, cell.error, cell.sd.powi(2))),
        )
    }

    /// Pools a row's answer with an independent one. Errors are rough, so all its cells share one weight.
    pub(super) fn blend<'a>(&mut self, row: usize, cells: impl Iterator<Item = Predictive<'a>>) {
        let cells: Vec<Predictive<'a>> = cells.collect();
        let (old_error, new_error) =
            (self.relative_error(row), relative_error(cells.iter().map(Predictive::error_terms)));
        let weight = (old_error / old_error.hypot(new_error).max(f64::MIN_POSITIVE)).powi(2);
        let mut rest = &mut self.summaries[self.starts[row]..];
        for (cell, column) in cells.iter().zip(missing_columns(&self.given, row)) {
            let column = &self.schema.columns()[column];
            let (own, later) = rest.split_at_mut(FIGURES + column.levels().len());
            let (figures, probabilities) = own.split_at_mut(FIGURES);
            for (own, new) in probabilities.iter_mut().zip(cell.probabilities()) {
                *own += weight * (new - *own);
            }
            let level = column.is_unordered().then(|| likeliest(column.levels(), probabilities));
            let blend = Figures::read(figures).blend(Figures::of(cell, self.coverage), weight, level);
            figures.copy_from_slice(&blend.to_array());
            rest = later;
        }
    }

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

    /// The row and column of each given cell that was [set aside](crate::data::Column::sets_aside), column by
    /// column. Such a cell keeps its value, and played no part in filling its row.
    pub fn set_aside(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        let cells =
            (0..self.given.ncols()).flat_map(|column| (0..self.given.nrows()).map(move |row| (row, column)));
        cells.filter(|&(row, column)| self.schema.columns()[column].sets_aside(self.given[(row, column)]))
    }

    fn cells_in(&self, row: usize) -> impl Iterator<Item = FilledCell<'_>> {
        let mut rest = &self.summaries[self.starts[row]..];
        missing_columns(&self.given, row).map(move |column| {
            let coding = &self.schema.columns()[column].coding;
            let (summary, later) = rest.split_at(FIGURES + coding.levels().len());
            rest = later;
            let (Figures { mean, lower, upper, error, sd }, probabilities) =
                (Figures::read(summary), &summary[FIGURES..]);
            let value = match coding {
                Coding::Measure(measure) => measure.round(mean),
                _ => likeliest(coding.levels(), probabilities),
            };
            FilledCell { row, column, value, mean, lower, upper, error, sd, probabilities }
        })
    }

    fn filled_by(&self, value: impl Fn(&FilledCell<'_>) -> f64) -> DMatrix<f64> {
        let mut filled = (*self.given).clone();
        self.cells().for_each(|cell| filled[(cell.row, cell.column)] = value(&cell));
        filled
    }
}

/// See [`FilledCell`].
#[derive(Clone, Copy)]
struct Figures {
    mean: f64,
    lower: f64,
    upper: f64,
    error: f64,
    sd: f64,
}

impl Figures {
    fn of(cell: &Predictive<'_>, coverage: f64) -> Self {
        let [lower, upper] = cell.interval(coverage);
        Self { mean: cell.mean(), lower, upper, error: cell.error(), sd: cell.variance().sqrt() }
    }

    fn read(summary: &[f64]) -> Self {
        let [mean, lower, upper, error, sd] = std::array::from_fn(|at| summary[at]);
        Self { mean, lower, upper, error, sd }
    }

    fn to_array(self) -> [f64; FIGURES] {
        [self.mean, self.lower, self.upper, self.error, self.sd]
    }

    /// Those of a mixture that gives `new` this weight. For a category, `level` is the mixture's likeliest.
    fn blend(self, new: Self, weight: f64, level: Option<f64>) -> Self {
        let mix = |old: f64, new: f64| old + weight * (new - old);
        let error = ((1.0 - weight) * self.error).hypot(weight * new.error);
        if let Some(level) = level {
            return Self { mean: level, lower: level, upper: level, error, sd: mix(self.sd, new.sd) };
        }
        let between = weight * (1.0 - weight) * (new.mean - self.mean).powi(2);
        let sd = (mix(self.sd.powi(2), new.sd.powi(2)) + between).sqrt();
        // The ends stay values that the column can hold.
        let Self { lower, upper, .. } = if weight < 0.5 { self } else { new };
        Self { mean: mix(self.mean, new.mean), lower, upper, error, sd }
    }
}

pub(super) fn incomplete_rows(rows: &DMatrix<f64>) -> Vec<usize> {
    (0..rows.nrows()).filter(|&row| missing_columns(rows, row).next().is_some()).collect()
}

pub(super) fn missing_columns(rows: &DMatrix<f64>, row: usize) -> impl Iterator<Item = usize> + '_ {
    (0..rows.ncols()).filter(move |&column| rows[(row, column)].is_nan())
}
