//! Which columns depend on each other, and how strongly.

use faer::MatRef;
use nalgebra::DMatrix;
use rand::Rng;

use super::query::check_size;
use super::{Draw, Query};
use crate::error::{Result, check};
use crate::math::components::product;
use crate::math::parallel;
use crate::math::slices::mean_and_variance;
use crate::net::{outputs_of, simulate};

/// Rows simulated over all draws, and at least from each.
const SIMULATED_ROWS: usize = 8_192;
const FEWEST_ROWS: usize = 256;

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
        columns
            .iter()
            .try_for_each(|&column| check::index("column", column, schema.columns().len()).map(drop))?;
        let factors: Vec<usize> = schema.modelled_factors().collect();
        let sources = |(place, &column): (usize, &usize)| {
            let levels = if factors.contains(&column) { schema.terms_of(column).len() } else { 0 };
            let sources = schema
                .units_of(column)
                .map(Source::Unit)
                .chain((0..levels).map(move |level| Source::Level { column, level }));
            sources.map(move |source| (place, source))
        };
        // Each has the place of its column among those asked for.
        let units: Vec<(usize, Source)> = columns.iter().enumerate().flat_map(sources).collect();
        let is_modelled = |place: usize| !schema.columns()[columns[place]].kind().is_input();
        check_size("the number of columns", units.len(), 4 * units.len())?;

        let mut shared_ancestor = DMatrix::zeros(columns.len(), columns.len());
        let mut of_units = DMatrix::zeros(units.len(), units.len());
        for draw in &draws {
            let by_unit = roots(draw);
            let mut by_column = vec![vec![0; by_unit[0].len()]; columns.len()];
            for (own, &column) in by_column.iter_mut().zip(columns) {
                schema.units_of(column).for_each(|unit| unite(own, &by_unit[unit]));
            }
            let share = |a: usize, b: usize| {
                a == b
                    || (!factors.is_empty() && is_modelled(a) && is_modelled(b))
                    || by_column[a].iter().zip(&by_column[b]).any(|(a, b)| a & b != 0)
            };
            shared_ancestor += DMatrix::from_fn(columns.len(), columns.len(), |a, b| f64::from(share(a, b)));

            let rows = (SIMULATED_ROWS / draws.len()).max(FEWEST_ROWS);
            let inputs =
                self.standard_inputs(draw, units.iter().map(|&(_, unit)| unit), rows, rng.next_u64())?;
            let inputs = MatRef::from_column_major_slice(&inputs, rows, units.len());
            let products = product(inputs.transpose(), inputs);
            of_units += DMatrix::from_fn(units.len(), units.len(), |a, b| {
                if share(units[a].0, units[b].0) { products[(a, b)] } else { 0.0 }
            });
        }

        let mut correlation = DMatrix::<f64>::identity(columns.len(), columns.len());
        for (a, &(first, _)) in units.iter().enumerate() {
            for (b, &(second, _)) in units.iter().enumerate() {
                let value = of_units[(a.min(b), a.max(b))] / draws.len() as f64;
                if value.abs() > correlation[(first, second)].abs() {
                    correlation[(first, second)] = value;
                }
            }
        }
        Ok(Dependence { shared_ancestor: shared_ancestor / draws.len() as f64, correlation })
    }

    /// Simulated inputs of these visible units, centred and scaled so that their products are the states' correlations.
    fn standard_inputs(
        &self,
        draw: &Draw,
        sources: impl Iterator<Item = Source>,
        rows: usize,
        seed: u64,
    ) -> Result<Vec<f64>> {
        let states = simulate(&draw.layers, 1, self.activations, rows, seed)?;
        let outputs = outputs_of(
            self.activations,
            1,
            draw.layers.get(1).map_or(&[], Vec::as_slice),
            states.get(1).map_or(&[], Vec::as_slice),
            rows,
        )?;
        let (mut all, mut inputs) = (Vec::new(), vec![0.0; rows]);
        let model = self.model(draw)?;
        let levels = model.draw_levels(rows, &mut parallel::stream(seed, 1));
        for source in sources {
            let noise = match source {
                Source::Unit(index) => {
                    draw.layers[0][index].inputs(&outputs, rows, 0, &mut inputs);
                    model.add_effects(&levels, index, &mut inputs);
                    draw.layers[0][index].precision.recip()
                }
                Source::Level { column, level } => {
                    inputs
                        .iter_mut()
                        .zip(&levels[column])
                        .for_each(|(input, &own)| *input = f64::from(own == level));
                    f64::MIN_POSITIVE
                }
            };
            let (mean, variance) = mean_and_variance(&inputs);
            let scale = (rows as f64 * (variance + noise)).sqrt().recip();
            all.extend(inputs.iter().map(|input| (input - mean) * scale));
        }
        Ok(all)
    }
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
