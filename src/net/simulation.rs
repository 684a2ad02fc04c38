//! Ancestral sampling: states drawn from the top layer down.

use rand::Rng;

use super::{Unit, UnitParameters};
use crate::error::{Result, check};
use crate::math::{draw, parallel};
use crate::unit::Activations;

/// Most states that one simulation may hold: 16 GiB of them.
const MOST_SIMULATED: usize = 1 << 31;

/// By layer, each unit's rows side by side. There are no outputs in the visible layer, nor in one past the top.
pub(crate) struct Simulation {
    pub states: Vec<Vec<f64>>,
    pub outputs: Vec<Vec<f64>>,
}

/// Independent rows of each layer from the top down to `lowest`. Those below are left empty.
pub(crate) fn simulate(
    layers: &[Vec<UnitParameters>],
    lowest: usize,
    activations: &dyn Activations,
    rows: usize,
    seed: u64,
) -> Result<Simulation> {
    let fits = rows <= MOST_SIMULATED / layers.iter().map(Vec::len).sum::<usize>();
    check::that(fits, "the number of rows", rows as f64, "small enough to give at most 2³¹ states")?;
    let (mut states, mut outputs) = (vec![Vec::new(); layers.len()], vec![Vec::new(); layers.len() + 1]);
    if rows == 0 {
        return Ok(Simulation { states, outputs });
    }
    let mut seeds = parallel::stream(seed, 0);
    for (layer, units) in layers.iter().enumerate().skip(lowest).rev() {
        let seed = seeds.next_u64();
        let cost = rows * units.iter().map(|unit| 4 + unit.parents.len() / 4).sum::<usize>();
        states[layer] = vec![0.0; rows * units.len()];
        let jobs = units.iter().zip(states[layer].chunks_mut(rows)).enumerate();
        parallel::try_each(jobs, cost, |(index, (unit, states))| {
            draw_states(unit, 1.0, &outputs[layer + 1], states, &mut parallel::stream(seed, index));
            Unit::new(layer, index).all_finite("state", states)
        })?;
        if layer > 0 {
            outputs[layer] = checked_outputs(activations, layer, units, &states[layer], rows)?;
        }
    }
    Ok(Simulation { states, outputs })
}

/// A unit's state in every row, given the `outputs` of the layer above. `power` multiplies its precision.
pub(super) fn draw_states<R: Rng + ?Sized>(
    unit: &UnitParameters,
    power: f64,
    outputs: &[f64],
    states: &mut [f64],
    rng: &mut R,
) {
    unit.inputs(outputs, states.len(), 0, states);
    let sd = (power * unit.precision).sqrt().recip();
    states.iter_mut().for_each(|x| *x += sd * draw::normal(rng));
}

/// A whole hidden layer's outputs, unless one is not finite.
pub(super) fn checked_outputs(
    activations: &dyn Activations,
    layer: usize,
    units: &[UnitParameters],
    states: &[f64],
    rows: usize,
) -> Result<Vec<f64>> {
    let mut outputs = vec![0.0; states.len()];
    let columns = states.chunks(rows).zip(outputs.chunks_mut(rows));
    for (index, (unit, (states, outputs))) in units.iter().zip(columns).enumerate() {
        activations.of(layer, unit.activation).outputs(states, outputs);
        Unit::new(layer, index).all_finite("output", outputs)?;
    }
    Ok(outputs)
}
