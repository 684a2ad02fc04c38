//! One kept draw.

use std::sync::OnceLock;

use super::Residuals;
use super::inference::{Exemplars, Model};
use crate::data::Schema;
use crate::math::lanes::{LANES, Lanes};
use crate::net::{NetState, RowBlock, UnitParameters};
use crate::unit::Activations;

/// The hidden units up to which a net is small.
const SMALL_NET: f64 = 64.0;
const MOST_SLOWNESS: f64 = 3.0;
/// More exemplars start a row nearer its modes, and make each draw larger to store and slower to search.
const MOST_EXEMPLARS: usize = 2_048;
const FEWEST_EXEMPLARS: usize = 16;
/// Bounds the exemplars' hidden states, which are stored, and their visible inputs, which the first query computes and keeps.
const MOST_HIDDEN_STATES: usize = 1 << 19;
const MOST_VISIBLE_INPUTS: usize = 1 << 21;

#[derive(Debug)]
pub(crate) struct Draw {
    pub layers: Vec<Vec<UnitParameters>>,
    /// The hidden states of some training rows, one row after another, lowest layer first.
    pub exemplars: Vec<f32>,
    /// Every input term's effect, for one visible unit after another.
    pub effects: Vec<f64>,
    pub residuals: Residuals,
    /// Filled by the first query that needs it.
    pub(super) prepared: OnceLock<Exemplars>,
}

impl Draw {
    /// Successive values of `draw_index` take different rows as exemplars.
    pub fn of(net: &NetState, draw_index: usize, residuals: Residuals) -> Self {
        let (rows, hidden) = (net.rows(), || net.units().filter(|unit| unit.layer > 0));
        let room = (MOST_HIDDEN_STATES / hidden().count().max(1)).min(MOST_VISIBLE_INPUTS / net.width(0));
        let count = room.clamp(FEWEST_EXEMPLARS, MOST_EXEMPLARS).min(rows);
        let columns: Vec<&[f64]> = hidden().map(|unit| net.states_of(unit)).collect();
        let states = |exemplar: usize| {
            let row = (exemplar * rows / count + draw_index) % rows;
            columns.iter().map(move |states| (states[row] as f32).clamp(f32::MIN, f32::MAX))
        };
        Self {
            layers: (0..=net.depth()).map(|layer| net.layer(layer).to_vec()).collect(),
            exemplars: (0..count).flat_map(states).collect(),
            effects: net.effects.table.clone(),
            residuals,
            prepared: OnceLock::new(),
        }
    }

    pub(super) fn model<'a>(&'a self, schema: &'a Schema, activations: &'a dyn Activations) -> Model<'a> {
        Model {
            schema,
            activations,
            layers: &self.layers,
            effects: &self.effects,
            residuals: &self.residuals,
        }
    }

    pub(super) fn exemplars(&self, model: Model<'_>) -> &Exemplars {
        let load = |chosen: [usize; LANES], block: &mut RowBlock| {
            self.load_exemplars(|lane| chosen[lane], 1, model.activations, block)
        };
        self.prepared.get_or_init(|| Exemplars::of(model, self.exemplar_count(), load))
    }

    pub fn width(&self, layer: usize) -> usize {
        self.layers.get(layer).map_or(0, Vec::len)
    }

    pub fn hidden_units(&self) -> usize {
        self.layers[1..].iter().map(Vec::len).sum()
    }

    /// Without hidden units there are none.
    pub fn exemplar_count(&self) -> usize {
        self.exemplars.len().checked_div(self.hidden_units()).unwrap_or(0)
    }

    /// Shapes `block` for this draw's layers up to `top`, with zeros for states.
    pub fn shape(&self, top: usize, block: &mut RowBlock) {
        block.reset(self.layers.len());
        block.rows = 0..LANES;
        for (states, units) in block.states.iter_mut().zip(&self.layers).take(top.saturating_add(1)) {
            states.resize(units.len(), Lanes::default());
        }
    }

    /// Puts the exemplar that `choose` names for each lane into `block`, as far up as layer `top`.
    pub fn load_exemplars(
        &self,
        choose: impl Fn(usize) -> usize,
        top: usize,
        activations: &dyn Activations,
        block: &mut RowBlock,
    ) {
        self.shape(top, block);
        let hidden = self.hidden_units();
        let lanes = if hidden > 0 { block.rows() } else { 0..0 };
        for lane in lanes {
            let exemplar = &self.exemplars[choose(lane) % self.exemplar_count() * hidden..];
            block.states[1..]
                .iter_mut()
                .flatten()
                .zip(exemplar)
                .for_each(|(lanes, &state)| lanes[lane] = state.into());
        }
        block.refresh_outputs(activations, |layer| &self.layers[layer]);
    }

    /// How many times as slowly as a small net's its particles move.
    pub fn slowness(&self) -> f64 {
        (self.hidden_units() as f64 / SMALL_NET).sqrt().clamp(1.0, MOST_SLOWNESS)
    }

    /// A rough cost of one pass over a block.
    pub fn nanoseconds_per_pass(&self) -> usize {
        200 * self.hidden_units()
            + self.layers.iter().flatten().map(|unit| 20 + 3 * unit.parents.len()).sum::<usize>()
    }
}
