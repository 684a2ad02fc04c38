//! Columns that are exact weighted sums of columns with few levels, such as a questionnaire's total score.
//!
//! A level only bounds its state, so no net of smooth units keeps such a sum exact. One step unit for each
//! cut between levels does: a part counts its own steps, and the total counts them all.

use faer::{Mat, MatRef};
use rand::Rng;

use super::draft::Draft;
use crate::data::{Coding, Dataset};
use crate::math::components::product;
use crate::math::decompositions::inverse;
use crate::math::draw;
use crate::math::slices::{mean, standardise};
use crate::net::{NetState, UnitParameters};

/// Sums are sought in at most this many evenly spaced rows.
const MOST_ROWS: usize = 2_048;
/// The search needs this many rows for each column, and a sum this many complete rows for each of its parts.
const ROWS_PER_COLUMN: usize = 10;
/// A column is tried as a part if its partial correlation with the total is this large.
const LEAST_PARTIAL_CORRELATION: f64 = 0.2;
/// Added to the correlations' diagonal. An exact sum makes them singular, which the search must survive and the test must not blur.
const SEARCH_RIDGE: f64 = 1e-3;
const EXACT_RIDGE: f64 = 1e-10;
/// In the total's standard deviations.
const TOLERANCE: f64 = 1e-6;
/// The standard deviation of the noise that sets a step unit's first states apart from its part's.
const STEP_NOISE: f64 = 0.3;

/// Of columns.
pub(super) struct Sum {
    total: usize,
    parts: Vec<usize>,
}

impl Sum {
    pub fn all(data: &Dataset) -> Vec<Self> {
        let levels = |column: usize| match &data.columns()[column].coding {
            Coding::Ordered { levels, .. } => levels.len(),
            Coding::Measure(_) => usize::MAX,
            _ => 0,
        };
        let columns: Vec<usize> = (0..data.columns().len()).filter(|&column| levels(column) > 1).collect();
        let rows: Vec<usize> = (0..data.rows()).step_by(data.rows().div_ceil(MOST_ROWS)).collect();
        let discrete = columns.iter().filter(|&&column| levels(column) < usize::MAX).count();
        let is_possible = discrete > 1 && rows.len() >= ROWS_PER_COLUMN * columns.len();
        let Some(precisions) = is_possible
            .then(|| precisions(standardised(data, &rows, &columns).as_ref(), SEARCH_RIDGE))
            .flatten()
        else {
            return Vec::new();
        };
        let sum = |(at, &total): (usize, &usize)| {
            let is_part = |&(other, &part): &(usize, &usize)| {
                let scale = (precisions[(at, at)] * precisions[(other, other)]).sqrt();
                levels(part) < levels(total)
                    && precisions[(at, other)].abs() > LEAST_PARTIAL_CORRELATION * scale
            };
            Self { total, parts: columns.iter().enumerate().filter(is_part).map(|(_, &part)| part).collect() }
                .exact(data, &rows)
        };
        columns.iter().enumerate().filter_map(sum).collect()
    }

    /// The visible units of all these sums.
    pub fn units(sums: &[Self], data: &Dataset) -> Vec<usize> {
        let columns = sums.iter().flat_map(|sum| sum.parts.iter().chain([&sum.total]));
        columns.map(|&column| data.schema().units_of(column).start).collect()
    }

    /// The sum without its idle parts, if it holds in every complete row and has two parts or more.
    fn exact(mut self, data: &Dataset, rows: &[usize]) -> Option<Self> {
        let (count, columns) = (self.parts.len(), [&self.parts[..], &[self.total]].concat());
        let is_complete = |row: &usize| columns.iter().all(|&column| !data.cells(column)[*row].is_nan());
        let rows: Vec<usize> = rows.iter().copied().filter(is_complete).collect();
        if count < 2 || rows.len() < ROWS_PER_COLUMN * count {
            return None;
        }
        let values = standardised(data, &rows, &columns);
        let (parts, total) = (values.subcols(0, count), values.subcols(count, 1));
        let weights =
            product(precisions(parts, EXACT_RIDGE)?.as_ref(), product(parts.transpose(), total).as_ref());
        let holds = (product(parts, weights.as_ref()) - total).norm_l2() < TOLERANCE;
        let mut weights = weights.col(0).iter();
        self.parts.retain(|_| weights.next().is_some_and(|weight| weight.abs() > TOLERANCE));
        (holds && self.parts.len() > 1).then_some(self)
    }
}

/// Adds the steps of every part, with this activation. Their outgoing weights are still 0.
pub(super) fn add_steps(net: &NetState, sums: &[Sum], choice: usize, draft: &mut Draft, rng: &mut dyn Rng) {
    let (data, unit_of) = (net.data(), |column| net.data().schema().units_of(column).start);
    for (part, column) in data.columns().iter().enumerate() {
        let totals = sums.iter().filter(|sum| sum.parts.contains(&part)).map(|sum| unit_of(sum.total));
        let children: Vec<usize> = totals.chain([unit_of(part)]).collect();
        let (Coding::Ordered { cuts, .. }, 2..) = (&column.coding, children.len()) else { continue };
        for cut in cuts {
            let state = |row| {
                let above = net.gross_state(unit_of(part), row) - cut;
                (above + STEP_NOISE * draw::normal(rng)).copysign(above)
            };
            let step = draft.push(
                1,
                UnitParameters::new(-cut, 1.0).with_activation(choice),
                (0..net.rows()).map(state),
            );
            draft.join(&children, step);
        }
    }
}

/// The inverse of the correlations among standardised columns.
fn precisions(values: MatRef<'_, f64>, ridge: f64) -> Option<Mat<f64>> {
    let mut correlations = product(values.transpose(), values);
    (0..values.ncols()).for_each(|column| correlations[(column, column)] += ridge);
    inverse(correlations)
}

/// Each column centred and of length 1, with its mean in its gaps.
fn standardised(data: &Dataset, rows: &[usize], columns: &[usize]) -> Mat<f64> {
    let mut values = Mat::from_fn(rows.len(), columns.len(), |row, at| data.cells(columns[at])[rows[row]]);
    for at in 0..columns.len() {
        let cells = values.col_as_slice_mut(at);
        let center = mean(&cells.iter().copied().filter(|cell| !cell.is_nan()).collect::<Vec<_>>());
        cells.iter_mut().filter(|cell| cell.is_nan()).for_each(|cell| *cell = center);
        standardise(cells, 1.0);
    }
    values
}
