//! How odd each observed cell is, given the rest of its row.

use nalgebra::DMatrix;
use rand::Rng;

use super::Query;
use super::impute::Prediction;
use super::inference::{Pace, Predictive, Row};
use crate::data::{Censoring, Rows, Schema};
use crate::error::Result;

/// A row with more observed cells than this has every so-manieth hidden at once. It is prime, so that they are
/// seldom neighbours in an image.
const MOST_FOLDS: usize = 17;
/// A cell this far in its tail would make the rest of its row look odd too, so they are judged again without it.
const ABSURD: f64 = 1e-9;
/// Each costs its row another round of imputations.
const MOST_ABSURD_CELLS: usize = 3;

/// One observed cell, judged by the rest of its row.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct CellAnomaly {
    /// The cell's row.
    pub row: usize,
    /// The cell's column, by its place in the model's [`Schema`].
    pub column: usize,
    /// What it holds.
    pub value: f64,
    /// Its predictive mean, or for a categorical column its likeliest level.
    pub expected: f64,
    /// The probability of a value at least as far out: twice the nearer tail, or for a categorical column that of
    /// all levels that are no likelier. It is 0 for a value that the column never gives.
    pub tail_probability: f64,
    /// Ranks cells whose tails are equal, as when they underflow.
    distance: f64,
}

/// Every observed cell of some rows, but for those of input columns. See [`Query::anomalies`].
#[derive(Debug, Clone, PartialEq)]
pub struct Anomalies {
    rows: Vec<Vec<CellAnomaly>>,
}

impl Anomalies {
    /// Every cell, row by row.
    pub fn cells(&self) -> impl Iterator<Item = &CellAnomaly> {
        self.rows.iter().flatten()
    }

    /// The cell of a row with the least tail probability, if it has any cell.
    pub fn oddest(&self, row: usize) -> Option<&CellAnomaly> {
        oddest(self.rows.get(row)?.iter())
    }
}

fn oddest<'a>(cells: impl Iterator<Item = &'a CellAnomaly>) -> Option<&'a CellAnomaly> {
    cells.min_by(|a, b| {
        a.tail_probability.total_cmp(&b.tail_probability).then(b.distance.total_cmp(&a.distance))
    })
}

impl Query<'_> {
    /// Each observed cell's expected value and tail probability, given the rest of its row. The rows may be new
    /// ones or the training [`Dataset`](crate::data::Dataset).
    ///
    /// It costs an imputation for each observed cell, and at most 17 for a row: in a wider row, a cell is judged
    /// without every 17th of the others.
    ///
    /// # Errors
    /// As for [`impute`](Self::impute).
    pub fn anomalies<R: Rng + ?Sized>(&self, rows: &impl Rows, rng: &mut R) -> Result<Anomalies> {
        let schema = self.checked()?.0;
        let mut rest = (*rows.conform(schema)?).clone();
        let censoring = Censoring::of_rows(schema, &rest, rows)?;
        let judged = |values: &DMatrix<f64>, row: usize| -> Vec<usize> {
            (0..values.ncols())
                .filter(|&column| {
                    !values[(row, column)].is_nan() && !schema.columns()[column].kind().is_input()
                })
                .collect()
        };
        let folds = (0..rest.nrows()).map(|row| judged(&rest, row).len().min(MOST_FOLDS)).sum();
        let mut pace = Pace::new(self, folds, rng.next_u64())?;
        let mut found = vec![Vec::<CellAnomaly>::new(); rest.nrows()];
        let mut pending: Vec<usize> = (0..rest.nrows()).collect();
        for _ in 0..=MOST_ABSURD_CELLS {
            let columns: Vec<Vec<usize>> = pending.iter().map(|&row| judged(&rest, row)).collect();
            // Absurd cells have left `rest`, and keep the judgement that they had.
            pending.iter().for_each(|&row| found[row].retain(|cell| rest[(row, cell.column)].is_nan()));
            let folds = pending
                .iter()
                .zip(&columns)
                .flat_map(|(&row, columns)| folds_of(Row::of(schema, &rest, &censoring, row), columns));
            pace.answer(&Prediction(schema), folds, |fold, tally| {
                let row = fold.index;
                let cells = fold.targets.iter().zip(tally.predictives(schema, fold));
                found[row].extend(
                    cells.map(|(target, cell)| judge(schema, row, target.column, target.value, &cell)),
                );
            })?;
            pending.retain(|&row| {
                // A cell that is set aside has played no part.
                let in_use = found[row].iter().filter(|cell| {
                    !rest[(row, cell.column)].is_nan()
                        && !schema.columns()[cell.column].sets_aside(cell.value)
                });
                let absurd = oddest(in_use).filter(|cell| cell.tail_probability < ABSURD);
                if let Some(cell) = absurd {
                    rest[(row, cell.column)] = f64::NAN;
                }
                absurd.is_some()
            });
        }
        found.iter_mut().for_each(|cells| cells.sort_by_key(|cell| cell.column));
        Ok(Anomalies { rows: found })
    }
}

fn folds_of(row: Row, columns: &[usize]) -> impl Iterator<Item = Row> {
    (0..columns.len().min(MOST_FOLDS))
        .map(move |fold| row.hiding(columns[fold..].iter().copied().step_by(MOST_FOLDS)))
}

fn judge(schema: &Schema, row: usize, column: usize, value: f64, cell: &Predictive<'_>) -> CellAnomaly {
    let own = &schema.columns()[column];
    let tail_probability = if own.holds(value) { cell.tail_probability(value) } else { 0.0 };
    let distance = if own.sets_aside(value) { f64::INFINITY } else { cell.distance(value) };
    CellAnomaly { row, column, value, expected: cell.mean(), tail_probability, distance }
}
