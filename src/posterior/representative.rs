//! One draw, looked at closely.

use nalgebra::DMatrix;
use rand::Rng;

use super::inference::{Effort, Model, Particles, Row};
use super::query::check_size;
use super::{Draw, Posterior};
use crate::data::{Censoring, Coding, Column, Rows};
use crate::error::{Error, Result};
use crate::math::lanes::{LANES, Lanes};
use crate::math::slices::{mean, mean_and_variance};
use crate::math::{gaussian, parallel};
use crate::net::{Network, RowBlock, Unit};
use crate::unit::{Behaviour, UnitActivation};

/// One draw is all that a transform has, so it spends much on it.
const TRANSFORM_EFFORT: Effort = Effort { particles: LANES, passes: 64 };

/// The draw that stands for a posterior. See [`Posterior::representative`].
///
/// Everything here lists the hidden units in one order: that of [`units`](Self::units).
#[derive(Debug, Clone, Copy)]
pub struct Representative<'a, A> {
    posterior: &'a Posterior<A>,
    draw: &'a Draw,
}

impl<'a, A: UnitActivation + Clone> Representative<'a, A> {
    pub(super) fn of(posterior: &'a Posterior<A>) -> Result<Self> {
        let draws = &posterior.draws;
        let layers = draws.iter().map(|draw| draw.layers.len()).max().unwrap_or(0);
        let totals: Vec<usize> =
            (0..layers).map(|layer| draws.iter().map(|draw| draw.width(layer)).sum()).collect();
        let distance = |draw: &Draw| {
            totals
                .iter()
                .enumerate()
                .map(|(layer, total)| total.abs_diff(draws.len() * draw.width(layer)))
                .sum::<usize>()
        };
        let draw = draws.iter().rev().min_by_key(|draw| distance(draw)).ok_or(Error::NoDraws)?;
        Ok(Self { posterior, draw })
    }

    /// Its structure and parameters.
    pub fn network(&self) -> Network<A> {
        self.posterior.network(self.draw)
    }

    /// Its hidden units, lowest layer first.
    pub fn units(&self) -> Vec<Unit> {
        (1..self.draw.layers.len())
            .flat_map(|layer| (0..self.draw.width(layer)).map(move |index| Unit::new(layer, index)))
            .collect()
    }

    /// How each hidden unit behaves on the training rows.
    pub fn behaviours(&self) -> Vec<Behaviour> {
        let behaviour = |(place, unit): (usize, Unit)| {
            let own = &self.draw.layers[unit.layer][unit.index];
            let activation = self.posterior.activations.entry(unit.layer, own.activation);
            Behaviour::of(activation, &self.exemplar_states(place), own.precision)
        };
        self.units().into_iter().enumerate().map(behaviour).collect()
    }

    /// Each hidden unit's feature in data space, one a row: the change in every column, in the
    /// caller's units, when the unit's state goes from one standard deviation below its mean to one above.
    /// It is averaged over 16 training rows, whose other noises are held. For a categorical column
    /// it is the share of those rows whose likeliest level changes. A column without visible units has 0.
    ///
    /// # Errors
    /// If an activation fails.
    pub fn features(&self) -> Result<DMatrix<f64>> {
        let (model, units) = (self.model()?, self.units());
        let mut base = RowBlock::default();
        let spread_out = |lane| lane * self.draw.exemplar_count() / LANES;
        self.draw.load_exemplars(spread_out, usize::MAX, model.activations, &mut base);
        let cost = units.len() * self.draw.nanoseconds_per_pass();
        let features = parallel::try_map(units.iter().enumerate(), cost, |(place, &unit)| {
            let (center, variance) = mean_and_variance(&self.exemplar_states(place));
            let low = response(model, &base, unit, center - variance.sqrt())?;
            let high = response(model, &base, unit, center + variance.sqrt())?;
            let columns = model.schema.columns().iter().enumerate();
            Ok::<Vec<f64>, Error>(
                columns.map(|(at, column)| mean_change(column, &low[at], &high[at])).collect(),
            )
        })?;
        Ok(DMatrix::from_fn(units.len(), model.schema.columns().len(), |unit, column| features[unit][column]))
    }

    /// Each row's hidden activations: the posterior mean of every hidden unit's output, given the
    /// row's observed cells. The width is fixed for a posterior, and survives saving and loading.
    ///
    /// # Errors
    /// If the rows do not fit the columns, or an activation fails.
    pub fn transform<R: Rng + ?Sized>(&self, rows: &impl Rows, rng: &mut R) -> Result<DMatrix<f64>> {
        let model = self.model()?;
        let (given, hidden) = (rows.conform(model.schema)?, self.draw.hidden_units());
        check_size("the number of rows", given.nrows(), hidden)?;
        let censoring = Censoring::of_rows(model.schema, &given, rows)?;
        let seed = rng.next_u64();
        let mut activations = vec![0.0; given.nrows() * hidden];
        let cost = given.nrows().saturating_mul(TRANSFORM_EFFORT.passes * self.draw.nanoseconds_per_pass());
        parallel::try_each(activations.chunks_mut(hidden.max(1)).enumerate(), cost, |(row, activations)| {
            let (asked, mut readouts) = (Row::of(model.schema, &given, &censoring, row), 0.0);
            let add_to_means = |particles: &mut Particles<'_>| {
                readouts += 1.0;
                for (running, outputs) in
                    activations.iter_mut().zip(particles.own.block.outputs.iter().flatten())
                {
                    *running += (mean(&outputs[..]) - *running) / readouts;
                }
            };
            let sample =
                |particles: &mut Particles<'_>| particles.sample(self.draw, TRANSFORM_EFFORT, add_to_means);
            Particles::with(model, &[&asked], LANES, parallel::stream(seed, row), sample)
                .map_err(|error| error.with_row(|_| row))
        })?;
        Ok(DMatrix::from_row_slice(given.nrows(), hidden, &activations))
    }

    fn model(&self) -> Result<Model<'a>> {
        Ok(self.draw.model(self.posterior.schema()?, &self.posterior.activations))
    }

    fn exemplar_states(&self, place: usize) -> Vec<f64> {
        self.draw.exemplars[place..]
            .iter()
            .step_by(self.draw.hidden_units())
            .map(|&state| state.into())
            .collect()
    }
}

/// For a category, the share of the lanes whose level changes.
fn mean_change(column: &Column, low: &Lanes, high: &Lanes) -> f64 {
    let change = |lane: usize| {
        if column.is_unordered() { f64::from(high[lane] != low[lane]) } else { high[lane] - low[lane] }
    };
    mean(&std::array::from_fn::<_, LANES, _>(change))
}

/// Each column's central value in the rows of `base`, once `unit` is set to `state` and its descendants have followed.
fn response(model: Model<'_>, base: &RowBlock, unit: Unit, state: f64) -> Result<Vec<Lanes>> {
    let (layers, mut block) = (model.layers, base.clone());
    block.states[unit.layer][unit.index].fill(state);
    block.refresh_outputs(model.activations, |layer| &layers[layer]);
    for layer in (1..unit.layer).rev() {
        for (states, unit) in block.states[layer].iter_mut().zip(&layers[layer]) {
            let (now, before) =
                (unit.block_inputs(&block.outputs[layer + 1]), unit.block_inputs(&base.outputs[layer + 1]));
            (0..LANES).for_each(|lane| states[lane] += now[lane] - before[lane]);
        }
        block.refresh_outputs(model.activations, |layer| &layers[layer]);
    }
    block.check().map_err(|error| error.with_row(|_| None))?;
    let inputs: Vec<Lanes> = layers[0].iter().map(|unit| unit.block_inputs(&block.outputs[1])).collect();
    let central = |(index, column): (usize, &Column)| {
        let first = model.schema.units_of(index).start;
        Lanes(std::array::from_fn(|lane| match &column.coding {
            Coding::Measure(measure) => measure.unrounded(inputs[first][lane]),
            Coding::Ordered { levels, cuts } => {
                let probability_above = |cut: &f64| {
                    gaussian::cdf((inputs[first][lane] - cut) * layers[0][first].precision.sqrt())
                };
                levels[0]
                    + levels
                        .windows(2)
                        .zip(cuts)
                        .map(|(pair, cut)| (pair[1] - pair[0]) * probability_above(cut))
                        .sum::<f64>()
            }
            Coding::Factor(_) | Coding::Covariate { .. } => 0.0,
            unordered => unordered.value(|unit| inputs[first + unit][lane]),
        }))
    };
    Ok(model.schema.columns().iter().enumerate().map(central).collect())
}
