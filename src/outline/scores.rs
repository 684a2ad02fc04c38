//! Each row's place on the causes.

use nalgebra::DMatrix;

use super::{Outline, Place};
use crate::data::Rows;
use crate::error::Result;

/// An effect near 1 would give its child all the weight, on the strength of a rough estimate.
const LEAST_NOISE: f64 = 0.02;

/// A Gaussian likelihood of one cause: ln L(f) = `linear` f − `precision` f²/2.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Evidence {
    precision: f64,
    linear: f64,
}

impl Outline {
    /// Each row's score on each of the [`causes`](Self::causes), in standard deviations of that cause. It is the
    /// cause's mean given the observed cells below it, so with few of them it is nearer 0. Only main children that
    /// are not curved count.
    ///
    /// # Errors
    /// If the rows do not fit the columns.
    pub fn scores(&self, rows: &impl Rows) -> Result<DMatrix<f64>> {
        Ok(self.scores_of(&*rows.conform(&self.schema)?))
    }

    /// Passes Gaussian messages up the tree.
    pub(super) fn scores_of(&self, rows: &DMatrix<f64>) -> DMatrix<f64> {
        let mut evidence = DMatrix::from_element(rows.nrows(), self.causes.len(), Evidence::default());
        for (at, cause) in self.causes.iter().enumerate() {
            for child in cause.children.iter().filter(|child| child.is_main && !child.is_curved) {
                let noise = (1.0 - child.effect.powi(2)).max(LEAST_NOISE);
                let features =
                    self.features.iter().find(|features| child.place == Place::Column(features.index));
                for row in 0..rows.nrows() {
                    let Evidence { precision, linear } = match child.place {
                        Place::Cause(lower) => evidence[(row, lower)].through(noise),
                        Place::Column(column) => features
                            .and_then(|features| features.of(&self.schema, rows[(row, column)]))
                            .map_or_else(Evidence::default, |own| Evidence::of_cell(own[0], noise)),
                    };
                    evidence[(row, at)].precision += child.effect.powi(2) * precision;
                    evidence[(row, at)].linear += child.effect * linear;
                }
            }
        }
        evidence.map(|Evidence { precision, linear }| linear / (1.0 + precision))
    }
}

impl Evidence {
    /// What a standardised cell says of its input, given the variance of its noise.
    fn of_cell(value: f64, noise: f64) -> Self {
        Self { precision: noise.recip(), linear: value / noise }
    }

    /// What it says of the cause's input, given the variance of the cause's own noise.
    fn through(self, noise: f64) -> Self {
        let loss = 1.0 + noise * self.precision;
        Self { precision: self.precision / loss, linear: self.linear / loss }
    }
}
