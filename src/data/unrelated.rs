//! Gives normal scores to light-tailed columns that depend on no other.
//!
//! A straight scale keeps the lines between such a column and the rest. Where there are none, it only leaves the
//! column's shape to hidden units, which learn it slowly and stand for no cause.

use faer::Mat;
use nalgebra::DMatrix;

use super::scale::Scale;
use super::shape::Shape;
use super::{Coding, Column};
use crate::math::dependence::{MOST_ROWS, dependent_sets};
use crate::math::parallel;

pub(super) fn normalise_unrelated(columns: &mut [Column], values: &DMatrix<f64>) {
    // The tests of dependence cannot see the effects of an input.
    if columns.iter().any(|column| column.coding.units() == 0) {
        return;
    }
    let rows: Vec<usize> = (0..values.nrows()).step_by(values.nrows().div_ceil(MOST_ROWS)).collect();
    let light_tailed = |index: usize| {
        let column @ Column { coding: Coding::Measure(measure), declared: false, .. } = &columns[index]
        else {
            return None;
        };
        let cells = measure.scale.is_linear().then(|| values.column(index))?;
        let mut sorted: Vec<f64> = cells
            .iter()
            .copied()
            .filter(|&value| !value.is_nan() && !column.sets_aside(value))
            .map(|value| measure.grid.round_stray(value))
            .collect();
        sorted.sort_unstable_by(f64::total_cmp);
        Shape::of(&sorted, measure.grid.step).spline_for_light_tails(measure.bounds)
    };
    let mut splines = parallel::map(0..columns.len(), 20 * values.len(), light_tailed);
    if splines.iter().all(Option::is_none) {
        return;
    }
    let units: Vec<(usize, usize)> = columns
        .iter()
        .enumerate()
        .flat_map(|(index, column)| (0..column.coding.units()).map(move |own| (index, own)))
        .collect();
    let states = Mat::from_fn(rows.len(), units.len(), |row, unit| {
        let (index, own) = units[unit];
        let value = values[(rows[row], index)];
        if value.is_nan() { 0.0 } else { columns[index].constraint(value).plain_state(own) }
    });
    for unit in dependent_sets(states.as_ref(), &mut parallel::stream(0, 0)).concat() {
        splines[units[unit].0] = None;
    }
    for (column, spline) in columns.iter_mut().zip(splines) {
        if let (Coding::Measure(measure), Some(spline)) = (&mut column.coding, spline) {
            measure.scale = Scale::Spline(spline);
        }
    }
}
