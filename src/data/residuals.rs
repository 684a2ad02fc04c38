//! What a linear regression on all the other columns leaves of each, in a matrix with missing cells.

use nalgebra::{DMatrix, DVector};

use super::shape::mean_and_sd;

/// Enough to tell an exact identity from a loose one.
const EM_STEPS: usize = 25;
/// Added to the correlations' diagonal, so that an exact identity leaves them invertible.
const RIDGE: f64 = 1e-3;

pub(super) struct Residuals {
    sds: Vec<f64>,
    /// Each column's 1 − R².
    pub unexplained: DVector<f64>,
}

impl Residuals {
    /// By EM for a multivariate normal (Dempster, Laird and Rubin 1977).
    pub fn of(cells: &DMatrix<f64>) -> Self {
        let (rows, width) = cells.shape();
        let observed =
            |at: usize| cells.column(at).iter().copied().filter(|cell| !cell.is_nan()).collect::<Vec<_>>();
        let (means, sds): (Vec<f64>, Vec<f64>) = (0..width).map(|at| mean_and_sd(&observed(at))).unzip();
        let gaps: Vec<Vec<usize>> =
            (0..rows).map(|row| (0..width).filter(|&at| cells[(row, at)].is_nan()).collect()).collect();
        // Standardised, with an observation in each column.
        let mut filled = DMatrix::from_fn(width, rows, |at, row| {
            let z = (cells[(row, at)] - means[at]) / sds[at];
            if z.is_finite() { z } else { 0.0 }
        });

        let (mut precision, mut mean) = (DMatrix::identity(width, width), DVector::zeros(width));
        let steps = if gaps.iter().all(Vec::is_empty) { 1 } else { EM_STEPS };
        for _ in 0..steps {
            // E: each gap takes its conditional mean, and adds its conditional covariance to the scatter.
            let mut scatter = DMatrix::identity(width, width) * RIDGE * rows as f64;
            for (mut row, gaps) in filled.column_iter_mut().zip(&gaps).filter(|(_, gaps)| !gaps.is_empty()) {
                let of_gaps = precision.select_columns(gaps);
                let Some(factor) = of_gaps.select_rows(gaps).cholesky() else { continue };
                let covariance = factor.inverse();
                let excess = &covariance * of_gaps.tr_mul(&(&row - &mean));
                for (a, &at) in gaps.iter().enumerate() {
                    row[at] -= excess[a];
                    for (b, &other) in gaps.iter().enumerate() {
                        scatter[(at, other)] += covariance[(a, b)];
                    }
                }
            }
            // M: the moments of the completed rows.
            mean = filled.column_mean();
            let covariance =
                (&filled * filled.transpose() + scatter) / rows as f64 - &mean * mean.transpose();
            precision = covariance.cholesky().map_or(precision, |factor| factor.inverse());
        }
        Self { sds, unexplained: precision.diagonal().map(f64::recip) }
    }

    /// The log of a column's residual standard deviation, in its own units.
    pub fn ln_sd(&self, at: usize) -> f64 {
        self.sds[at].ln() + 0.5 * self.unexplained[at].ln()
    }
}
