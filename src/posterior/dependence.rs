//! Which columns depend on each other, and how strongly.

use faer::{Mat, MatRef};
use nalgebra::DMatrix;
use rand::Rng;

use super::query::check_size;
use super::{Draw, Model, Query};
use crate::data::Schema;
use crate::error::{Result, check};
use crate::math::components::product;
use crate::math::slices::mean_and_variance;
use crate::net::simulate;

/// Rows simulated over all draws, and at least from each. They add up to 0.011 to a correlation's standard error.
const SIMULATED_ROWS: usize = 8_192;
const FEWEST_ROWS: usize = 256;

/// One number that describes a column.
#[derive(Clone, Copy)]
struct Variable {
    /// That of its column among those asked for.
    place: usize,
    source: Source,
}

/// A visible unit's state, or whether a category without units has one level.
#[derive(Clone, Copy)]
enum Source {
    Unit(usize),
    Level { column: usize, level: usize },
}

/// How some columns depend on each other, given any input columns. Both matrices are symmetric, in the order asked for.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Dependence {
    /// The posterior probability that two columns share an ancestor. Without one they are independent.
    /// A category that has no visible units is an ancestor of every column.
    pub shared_ancestor: DMatrix<f64>,
    /// The size of the effect: the correlation of the two columns' visible states, which is about
    /// their rank correlation. A shared ancestor can have a negligible effect, and a dependence that
    /// is not monotonic can have no correlation. For a categorical column it is that of the level with the largest.
    pub correlation: DMatrix<f64>,
}

impl Query<'_> {
    /// How each pair of these columns depends on each other.
    ///
    /// # Errors
    /// If there are no draws or no such column, the answer would pass 2³¹ cells, or an activation fails.
    pub fn dependence<R: Rng + ?Sized>(&self, columns: &[usize], rng: &mut R) -> Result<Dependence> {
        let (schema, draws) = self.checked()?;
        let mut variables = Vec::new();
        for (place, &column) in columns.iter().enumerate() {
            check::index("column", column, schema.columns().len())?;
            variables.extend(sources(schema, column).map(|source| Variable { place, source }));
        }
        let size = variables.len().max(columns.len());
        check_size("the number of columns", size, 4 * size)?;

        let mut shared_ancestor = DMatrix::zeros(columns.len(), columns.len());
        let mut sums = DMatrix::zeros(variables.len(), variables.len());
        let rows = (SIMULATED_ROWS / draws.len()).max(FEWEST_ROWS);
        for draw in &draws {
            let are_related = relatives(schema, draw, columns);
            shared_ancestor += are_related.map(f64::from);
            let correlations = correlations(self.model(draw)?, &variables, rows, rng.next_u64())?;
            // Unrelated columns are independent, and need no Monte Carlo error.
            sums += DMatrix::from_fn(variables.len(), variables.len(), |a, b| {
                if are_related[(variables[a].place, variables[b].place)] { correlations[(a, b)] } else { 0.0 }
            });
        }

        let mut correlation =
            DMatrix::from_fn(columns.len(), columns.len(), |a, b| f64::from(columns[a] == columns[b]));
        for (a, first) in variables.iter().enumerate() {
            for (b, second) in variables.iter().enumerate() {
                let value = sums[(a.min(b), a.max(b))] / draws.len() as f64;
                let largest = &mut correlation[(first.place, second.place)];
                if value.abs() > largest.abs() {
                    *largest = value;
                }
            }
        }
        Ok(Dependence { shared_ancestor: shared_ancestor / draws.len() as f64, correlation })
    }
}

fn sources(schema: &Schema, column: usize) -> impl Iterator<Item = Source> {
    let is_factor = schema.modelled_factors().any(|factor| factor == column);
    let levels = if is_factor { schema.terms_of(column).len() } else { 0 };
    schema
        .units_of(column)
        .map(Source::Unit)
        .chain((0..levels).map(move |level| Source::Level { column, level }))
}

/// Under one draw, but for the diagonal. The visible units' noise is not simulated, and only adds to their variances.
fn correlations(model: Model<'_>, variables: &[Variable], rows: usize, seed: u64) -> Result<Mat<f64>> {
    let hidden = simulate(model.layers, 1, model.activations, rows, seed)?;
    let (levels, mut scaled) = (model.draw_levels(rows, seed), vec![0.0; rows * variables.len()]);
    for (variable, values) in variables.iter().zip(scaled.chunks_mut(rows)) {
        let noise_variance = match variable.source {
            Source::Unit(index) => {
                model.layers[0][index].inputs(&hidden.outputs[1], rows, 0, values);
                model.add_effects(&levels, index, values);
                model.layers[0][index].precision.recip()
            }
            Source::Level { column, level } => {
                for (value, &own) in values.iter_mut().zip(&levels[column]) {
                    *value = f64::from(usize::from(own) == level);
                }
                f64::MIN_POSITIVE
            }
        };
        let (mean, variance) = mean_and_variance(values);
        let scale = (rows as f64 * (variance + noise_variance)).sqrt().recip();
        values.iter_mut().for_each(|value| *value = (*value - mean) * scale);
    }
    let scaled = MatRef::from_column_major_slice(&scaled, rows, variables.len());
    Ok(product(scaled.transpose(), scaled))
}

/// For each pair of these columns, whether they share an ancestor.
fn relatives(schema: &Schema, draw: &Draw, columns: &[usize]) -> DMatrix<bool> {
    let by_unit = roots(draw);
    let mut by_column = vec![vec![0; by_unit[0].len()]; columns.len()];
    for (own, &column) in by_column.iter_mut().zip(columns) {
        schema.units_of(column).for_each(|unit| unite(own, &by_unit[unit]));
    }
    let has_factor = schema.modelled_factors().next().is_some();
    let is_modelled = |place: usize| !schema.columns()[columns[place]].kind().is_input();
    DMatrix::from_fn(columns.len(), columns.len(), |a, b| {
        columns[a] == columns[b]
            || (has_factor && is_modelled(a) && is_modelled(b))
            || by_column[a].iter().zip(&by_column[b]).any(|(a, b)| a & b != 0)
    })
}

/// For each visible unit, a bit for each of its ancestors that has no parents. Two units share an
/// ancestor exactly if they share one of these.
fn roots(draw: &Draw) -> Vec<Vec<u64>> {
    let words = draw.layers[1..].iter().flatten().filter(|unit| unit.parents.is_empty()).count().div_ceil(64);
    let (mut above, mut found) = (Vec::<Vec<u64>>::new(), 0);
    for (layer, units) in draw.layers.iter().enumerate().rev() {
        let mut own = vec![vec![0; words]; units.len()];
        for (bits, unit) in own.iter_mut().zip(units) {
            unit.parents.iter().for_each(|link| unite(bits, &above[link.unit]));
            if layer > 0 && unit.parents.is_empty() {
                bits[found / 64] = 1 << (found % 64);
                found += 1;
            }
        }
        above = own;
    }
    above
}

fn unite(bits: &mut [u64], others: &[u64]) {
    bits.iter_mut().zip(others).for_each(|(bits, others)| *bits |= others);
}
