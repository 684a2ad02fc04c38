//! Scorings of a category's levels.

use faer::{Mat, MatRef};
use nalgebra::DMatrix;

use super::Terms;
use crate::data::Schema;
use crate::math::components::product;
use crate::math::decompositions::eigen;
use crate::math::slices::add_scaled;

/// A category in a sample.
pub(super) struct Levels {
    pub index: usize,
    of_rows: Vec<usize>,
    counts: Vec<f64>,
}

impl Levels {
    pub fn of(schema: &Schema, index: usize, sample: &DMatrix<f64>) -> Self {
        let column = &schema.columns()[index];
        let of_rows: Vec<usize> =
            sample.column(index).iter().map(|&value| column.level_of(value).unwrap_or(0)).collect();
        let mut counts = vec![0.0; column.levels().len()];
        of_rows.iter().for_each(|&level| counts[level] += 1.0);
        Self { index, of_rows, counts }
    }

    /// The leading directions of a correspondence analysis against all other columns.
    pub fn scorings(&self, numeric: MatRef<'_, f64>, categories: &[Self]) -> Vec<Terms> {
        let (count, rows) = (self.counts.len(), self.of_rows.len() as f64);
        // The sums of other columns' standardised functions in each level, one function after another.
        let mut sums = vec![0.0; count * numeric.ncols()];
        for (sums, feature) in sums.chunks_mut(count).zip(numeric.col_iter()) {
            self.of_rows.iter().zip(feature.iter()).for_each(|(&level, value)| sums[level] += value);
        }
        for other in categories.iter().filter(|other| other.index != self.index) {
            let mut table = vec![0.0; count * other.counts.len()];
            self.of_rows
                .iter()
                .zip(&other.of_rows)
                .for_each(|(&own, &theirs)| table[theirs * count + own] += 1.0);
            for (joint, &total) in
                table.chunks_mut(count).zip(&other.counts).filter(|(_, total)| **total > 0.0)
            {
                add_scaled(joint, -total / rows, &self.counts);
                sums.extend(joint.iter().map(|excess| excess * (rows / total).sqrt()));
            }
        }
        let mass_scale = |level: usize| self.counts[level].max(1.0).sqrt().recip();
        let scaled = Mat::from_fn(count, sums.len() / count, |level, function| {
            sums[function * count + level] * mass_scale(level)
        });
        let directions = eigen(product(scaled.as_ref(), scaled.transpose()).as_ref());
        let directions = directions.map_or_else(|| Mat::identity(count, count), |(_, vectors)| vectors);
        let term = |level: usize, term: usize| match count.checked_sub(term) {
            _ if term == 0 => 1.0,
            // A direction's sign is arbitrary, so the first level fixes it.
            Some(direction) => {
                directions[(level, direction)] * mass_scale(level) * -directions[(0, direction)].signum()
            }
            None => 0.0,
        };
        (0..count).map(|level| Terms::from_fn(|at, _| term(level, at))).collect()
    }
}
