//! Keeps a linear scale for columns that are tied by a linear identity, as parts are to their total.
//!
//! Normal scores suit each column alone, and would bend the identity into something that a net can hardly learn.

use nalgebra::DMatrix;

use super::residuals::Residuals;
use super::scale::{Scale, Spline};
use super::shape::mean_and_sd;
use super::{Coding, Column, Measure};
use crate::math::slices::mean;

/// The other columns must leave this many times less of a column's variance in its raw values than in its states.
const LEAST_RATIO: f64 = 3.0;
/// The cost is cubic in the columns that are looked at together, so wider tables go by neighbouring blocks.
const MOST_COLUMNS: usize = 100;
/// An identity shows in few rows, but with under so many a column a regression fits anything.
const MOST_ROWS: usize = 500;
const ROWS_PER_COLUMN: usize = 4;

pub(super) fn linearise_identities(columns: &mut [Column], values: &DMatrix<f64>) {
    let measured: Vec<usize> =
        (0..columns.len()).filter(|&index| matches!(columns[index].coding, Coding::Measure(_))).collect();
    let rows: Vec<usize> = (0..values.nrows()).step_by(values.nrows().div_ceil(MOST_ROWS)).collect();
    for block in measured.chunks((rows.len() / ROWS_PER_COLUMN).clamp(1, MOST_COLUMNS)) {
        if block.len() < 2 || block.iter().all(|&index| linearisable(&columns[index]).is_none()) {
            continue;
        }
        let raw = DMatrix::from_fn(rows.len(), block.len(), |row, at| {
            let value = values[(rows[row], block[at])];
            if columns[block[at]].sets_aside(value) { f64::NAN } else { value }
        });
        let states = raw.map_with_location(|_, at, value| {
            if value.is_nan() { value } else { columns[block[at]].constraint(value).plain_state(0) }
        });
        let (of_raw, of_states) = (Residuals::of(&raw), Residuals::of(&states));
        for (at, &index) in block.iter().enumerate() {
            let column = &columns[index];
            let Some(measure) = linearisable(column) else { continue };
            let interior = raw.column(at).into_iter().filter(|&&value| column.is_interior(value));
            let ln_jacobians: Vec<f64> = interior.map(|&value| measure.scale.ln_jacobian(value)).collect();
            // A few shared extremes can make heavy tails look linear, but cannot make a linear scale the likelier.
            let is_likelier = of_states.ln_sd(at) - mean(&ln_jacobians) > of_raw.ln_sd(at);
            if is_likelier && of_states.unexplained[at] >= LEAST_RATIO * of_raw.unexplained[at] {
                let mut kept: Vec<f64> = values.column(index).iter().copied().collect();
                kept.retain(|&value| !value.is_nan() && !column.sets_aside(value));
                let (center, sd) = mean_and_sd(&kept);
                let scale = Scale::Spline(Spline::straight(center, sd));
                columns[index].coding = Coding::Measure(Measure { scale, ..measure.clone() });
            }
        }
    }
}

/// The coding of a column whose scale is curved, unless it has an atom that a linear scale could not hold.
fn linearisable(column: &Column) -> Option<&Measure> {
    let Coding::Measure(measure) = &column.coding else { return None };
    let is_at_bound = |&atom: &f64| atom == measure.bounds.lower || atom == measure.bounds.upper;
    (!measure.scale.is_linear() && measure.atoms.iter().all(is_at_bound)).then_some(measure)
}
