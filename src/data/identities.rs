//! Keeps a straight scale for columns that are tied by a linear identity, as parts are to their total.
//!
//! Normal scores suit each column alone, and would bend the identity into something that a net can hardly learn.

use nalgebra::{DMatrix, DVector};

use super::scale::{Scale, Spline};
use super::shape::mean_and_sd;
use super::{Coding, Column, Measure};
use crate::math::slices::mean;

/// The other columns must leave this many times less of a column's variance on the plain scales than on the coded ones.
const LEAST_RATIO: f64 = 3.0;
/// The cost is cubic in the columns that are looked at together, so wider tables go by neighbouring blocks.
const MOST_COLUMNS: usize = 100;
const MOST_ROWS: usize = 500;
const ROWS_PER_COLUMN: usize = 4;
const EM_STEPS: usize = 25;
const RIDGE: f64 = 1e-3;

pub(super) fn straighten(columns: &mut [Column], values: &DMatrix<f64>) {
    let measured: Vec<usize> =
        (0..columns.len()).filter(|&index| matches!(columns[index].coding, Coding::Measure(_))).collect();
    let rows: Vec<usize> = (0..values.nrows()).step_by(values.nrows().div_ceil(MOST_ROWS)).collect();
    for block in measured.chunks(MOST_COLUMNS.min(rows.len() / ROWS_PER_COLUMN).max(1)) {
        if block.len() < 2 || !block.iter().any(|&index| bent(&columns[index]).is_some()) {
            continue;
        }
        let plain = DMatrix::from_fn(rows.len(), block.len(), |row, at| {
            Some(values[(rows[row], block[at])])
                .filter(|&value| !columns[block[at]].sets_aside(value))
                .unwrap_or(f64::NAN)
        });
        let coded = plain.map_with_location(|_, at, value| {
            if value.is_nan() { value } else { columns[block[at]].constraint(value).plain_state(0) }
        });
        let (on_plain, on_coded) = (Residuals::of(&plain), Residuals::of(&coded));
        for (at, &index) in block.iter().enumerate() {
            let column = &columns[index];
            let Some(measure) = bent(column) else { continue };
            let interior = plain
                .column(at)
                .iter()
                .copied()
                .filter(|&value| column.is_interior(value))
                .collect::<Vec<_>>();
            let ln_jacobian =
                mean(&interior.iter().map(|&value| measure.scale.ln_jacobian(value)).collect::<Vec<_>>());
            // A few shared extremes can make heavy tails look linear, but cannot make a straight scale the likelier.
            let is_likelier = on_coded.ln_sd(at) - ln_jacobian > on_plain.ln_sd(at);
            if on_coded.shares[at] >= LEAST_RATIO * on_plain.shares[at] && is_likelier {
                let kept: Vec<f64> = values
                    .column(index)
                    .iter()
                    .copied()
                    .filter(|&value| !value.is_nan() && !column.sets_aside(value))
                    .collect();
                let (center, sd) = mean_and_sd(&kept);
                columns[index].coding = Coding::Measure(Measure {
                    scale: Scale::Spline(Spline::straight(center, sd)),
                    ..measure.clone()
                });
            }
        }
    }
}

/// The coding of a column whose scale bends, unless it has an atom that a straight scale could not hold.
fn bent(column: &Column) -> Option<&Measure> {
    let Coding::Measure(measure @ Measure { scale: Scale::Spline(spline), bounds, atoms, .. }) =
        &column.coding
    else {
        return None;
    };
    let [lower, upper] = spline.tail_slopes();
    ((spline.knots.len() > 1 || lower != upper)
        && atoms.iter().all(|&atom| atom == bounds.lower || atom == bounds.upper))
    .then_some(measure)
}

/// What a linear regression on all other columns leaves of each.
struct Residuals {
    sds: Vec<f64>,
    /// Of its variance.
    shares: DVector<f64>,
}

impl Residuals {
    /// By EM for a multivariate normal with missing cells (Dempster, Laird and Rubin 1977).
    fn of(cells: &DMatrix<f64>) -> Self {
        let observed =
            |at: usize| cells.column(at).iter().copied().filter(|cell| !cell.is_nan()).collect::<Vec<_>>();
        let (centers, sds): (Vec<f64>, Vec<f64>) =
            (0..cells.ncols()).map(|at| mean_and_sd(&observed(at))).unzip();
        let (rows, width) = cells.shape();
        let gaps: Vec<Vec<usize>> =
            (0..rows).map(|row| (0..width).filter(|&at| cells[(row, at)].is_nan()).collect()).collect();
        let mut filled = DMatrix::from_fn(width, rows, |at, row| {
            Some((cells[(row, at)] - centers[at]) / sds[at]).filter(|z| z.is_finite()).unwrap_or(0.0)
        });
        let (mut precision, mut center) = (DMatrix::identity(width, width), DVector::zeros(width));
        for _ in 0..if gaps.iter().all(Vec::is_empty) { 1 } else { EM_STEPS } {
            let mut doubt = DMatrix::identity(width, width) * RIDGE * rows as f64;
            for (mut row, gaps) in filled.column_iter_mut().zip(&gaps).filter(|(_, gaps)| !gaps.is_empty()) {
                let own = precision.select_columns(gaps);
                let Some(covariance) = own.select_rows(gaps).cholesky().map(|factor| factor.inverse()) else {
                    continue;
                };
                let step = &covariance * own.tr_mul(&(&row - &center));
                for (a, &at) in gaps.iter().enumerate() {
                    row[at] -= step[a];
                    gaps.iter().enumerate().for_each(|(b, &other)| doubt[(at, other)] += covariance[(a, b)]);
                }
            }
            center = filled.column_mean();
            let covariance =
                (&filled * filled.transpose() + doubt) / rows as f64 - &center * center.transpose();
            precision = covariance.cholesky().map_or(precision, |factor| factor.inverse());
        }
        Self { sds, shares: precision.diagonal().map(f64::recip) }
    }

    fn ln_sd(&self, at: usize) -> f64 {
        self.sds[at].ln() + 0.5 * self.shares[at].ln()
    }
}
