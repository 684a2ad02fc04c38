//! How well each column is filled.

use super::{FilledCell, Imputation};
use crate::data::Column;
use crate::math::slices::mean;

/// The expected error of one column's fills, against that of filling in its mean or commonest label.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Skill {
    /// The column, by its place in the model's [`Schema`](crate::data::Schema).
    pub column: usize,
    /// Its missing cells.
    pub cells: usize,
    /// The root mean squared error of the predictive means, or for labels the share of wrong ones.
    pub error: f64,
    /// The same for the mean or commonest label of the observed cells.
    pub plain_error: f64,
    /// 1 less the square root of the ratio of the squared errors, or of the shares: 0 for no gain, and 1 for no error.
    pub skill: f64,
}

impl Imputation {
    /// For each column with gaps, the errors that the predictive distributions of those very cells lead one to expect.
    /// A column without observed cells is held against the mean of its fills.
    pub fn skill(&self) -> Vec<Skill> {
        let mut by_column = vec![Vec::new(); self.schema().columns().len()];
        self.cells().for_each(|cell| by_column[cell.column].push(cell));
        let of_column = |(index, cells): (usize, &Vec<FilledCell<'_>>)| {
            let column = &self.schema().columns()[index];
            let observed: Vec<f64> = self
                .given
                .column(index)
                .iter()
                .copied()
                .filter(|&value| !value.is_nan() && !column.sets_aside(value))
                .collect();
            let is_number = column.is_number();
            let [loss, plain] = if is_number {
                squared_errors(cells, &observed)
            } else {
                wrong_shares(column, cells, &observed)
            };
            let (error, plain_error) = if is_number { (loss.sqrt(), plain.sqrt()) } else { (loss, plain) };
            Skill {
                column: index,
                cells: cells.len(),
                error,
                plain_error,
                skill: if plain > 0.0 { 1.0 - (loss / plain).sqrt() } else { 0.0 },
            }
        };
        by_column.iter().enumerate().filter(|(_, cells)| !cells.is_empty()).map(of_column).collect()
    }
}

fn average(cells: &[FilledCell<'_>], of: impl Fn(&FilledCell<'_>) -> f64) -> f64 {
    cells.iter().map(of).sum::<f64>() / cells.len() as f64
}

fn squared_errors(cells: &[FilledCell<'_>], observed: &[f64]) -> [f64; 2] {
    let plain = if observed.is_empty() { average(cells, |cell| cell.mean) } else { mean(observed) };
    // Monte Carlo error adds to the fills' loss, and is no part of what they know.
    let known = average(cells, |cell| (cell.mean - plain).powi(2) - cell.error.powi(2)).max(0.0);
    let variance = average(cells, |cell| cell.sd.powi(2));
    [variance + average(cells, |cell| cell.error.powi(2)), variance + known]
}

fn wrong_shares(column: &Column, cells: &[FilledCell<'_>], observed: &[f64]) -> [f64; 2] {
    let mut counts: Vec<f64> =
        (0..column.levels().len()).map(|level| average(cells, |cell| cell.probabilities[level])).collect();
    observed.iter().filter_map(|&value| column.level_of(value)).for_each(|level| counts[level] += 1.0);
    let commonest = (0..counts.len()).max_by(|&a, &b| counts[a].total_cmp(&counts[b])).unwrap_or(0);
    [
        average(cells, |cell| 1.0 - cell.probabilities.iter().copied().fold(0.0, f64::max)),
        average(cells, |cell| 1.0 - cell.probabilities[commonest]),
    ]
    .map(|share| share.max(0.0))
}
