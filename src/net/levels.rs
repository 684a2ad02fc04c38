//! The levels of the categories that act as inputs, drawn in the order in which they depend on each other.

use rand::{Rng, RngExt};

use crate::data::{Coding, Dataset, Schema};
use crate::math::slices::quantile_index;

/// By column, a factor's level in each of so many rows, from its prior given its parent's level. Empty without inputs.
pub(crate) fn draw_levels(schema: &Schema, rows: usize, rng: &mut dyn Rng) -> Vec<Vec<u16>> {
    fill_levels(schema, rows, |_, _, prior| quantile_index(prior.iter().copied(), rng.random()))
}

/// The same for the rows of `data`, but observed levels stay. Also gives the log probability of the modelled ones of those.
pub(super) fn weighted_levels(data: &Dataset, rng: &mut dyn Rng) -> (Vec<Vec<u16>>, f64) {
    let mut ln_weight = 0.0;
    let levels = fill_levels(data.schema(), data.rows(), |row, index, prior| {
        let column = &data.columns()[index];
        let Some(level) = column.level_of(data.cells(index)[row]) else {
            return quantile_index(prior.iter().copied(), rng.random());
        };
        if !column.kind().is_input() {
            ln_weight += prior[level].ln();
        }
        level
    });
    (levels, ln_weight)
}

/// `choose` gets a row, a factor's column and the prior probabilities of its levels there.
fn fill_levels(
    schema: &Schema,
    rows: usize,
    mut choose: impl FnMut(usize, usize, &[f64]) -> usize,
) -> Vec<Vec<u16>> {
    let columns = if schema.inputs().is_empty() { 0 } else { schema.columns().len() };
    let mut levels = vec![Vec::<u16>::new(); columns];
    for &column in schema.inputs() {
        let Coding::Factor(factor) = &schema.columns()[column].coding else { continue };
        let level = |row: usize| {
            choose(row, column, factor.probabilities(|parent| levels[parent][row].into())) as u16
        };
        levels[column] = (0..rows).map(level).collect();
    }
    levels
}
