//! A net under construction, with its states.

use faer::MatRef;
use rand::Rng;

use super::layers::{connect, states_along};
use crate::error::Result;
use crate::net::{NetState, Parts, Unit, UnitParameters};
use crate::sampler::{Hyperparameters, Parameters, Sampler};

/// Rounds in which the weights, and the priors on them, are fitted to the states.
const FIRST_FITS: usize = 3;

pub(super) struct Draft {
    layers: Vec<Vec<UnitParameters>>,
    /// Empty visible states stand for the net's.
    states: Vec<Vec<f64>>,
    /// Units whose parameters are not to be fitted.
    ready: Vec<Unit>,
    widest: usize,
}

impl Draft {
    /// A copy of the net, which may grow to `widest` units in a layer.
    pub fn of(net: &NetState, widest: usize) -> Self {
        let layers = (0..=net.depth()).map(|layer| net.layer(layer).to_vec()).collect();
        let hidden = (1..=net.depth()).map(|layer| net.states(layer).iter().copied().collect());
        Self { layers, states: [Vec::new()].into_iter().chain(hidden).collect(), ready: Vec::new(), widest }
    }

    pub fn width(&self, layer: usize) -> usize {
        self.layers.get(layer).map_or(0, Vec::len)
    }

    /// How many more parents, of this many children each, `layer` may be given.
    pub fn room(&self, net: &NetState, layer: usize, children: usize) -> usize {
        let (prior, limits, parents) = (net.structure_prior(), net.limits(), self.width(layer + 1));
        if layer >= limits.depth || !prior.allows_parents(layer) {
            return 0;
        }
        let edges: usize = self.layers.iter().flatten().map(|unit| unit.parents.len()).sum();
        let most =
            self.widest.min(limits.width).min(parents + limits.edges.saturating_sub(edges) / children.max(1));
        (parents..most)
            .take_while(|&parents| prior.birth_rate(layer, self.width(layer).max(1), parents) > 0.0)
            .count()
    }

    pub fn push(
        &mut self,
        layer: usize,
        unit: UnitParameters,
        states: impl IntoIterator<Item = f64>,
    ) -> Unit {
        let count = self.layers.len().max(layer + 1);
        self.layers.resize(count, Vec::new());
        self.states.resize(count, Vec::new());
        self.layers[layer].push(unit);
        self.states[layer].extend(states);
        Unit::new(layer, self.layers[layer].len() - 1)
    }

    /// Gives these units of the layer below edges of weight 0 from `parent`.
    pub fn join(&mut self, children: &[usize], parent: Unit) {
        let below = &mut self.layers[parent.layer - 1];
        children.iter().for_each(|&child| _ = below[child].replace_weight(parent.index, Some(0.0)));
    }

    /// Keeps a unit's parameters as they are given.
    pub fn keep(&mut self, unit: Unit) {
        self.ready.push(unit);
    }

    /// Gives a visible unit's missing cell another state.
    pub fn fill(&mut self, net: &NetState, unit: usize, row: usize, state: f64) {
        if self.states[0].is_empty() {
            self.states[0].extend(net.states(0).iter());
        }
        self.states[0][unit * net.rows() + row] = state;
    }

    /// Gives these units of `layer` parents that explain the correlations in `values`, which has a column for each.
    pub fn add_parents(
        &mut self,
        net: &NetState,
        layer: usize,
        children: &[usize],
        values: MatRef<'_, f64>,
        rng: &mut dyn Rng,
    ) {
        let narrower = if layer == 0 { 3 * children.len() / 4 } else { children.len() / 2 };
        let mut edges = vec![UnitParameters::default(); children.len()];
        let room = self.room(net, layer, children.len()).min(narrower);
        let Some(parents) = connect(&mut edges, values, room, rng) else { return };
        let choice = if parents.are_factors { net.linear_choice(layer + 1).unwrap_or(0) } else { 0 };
        let first = self.width(layer + 1);
        for states in states_along(values, parents.directions.as_ref()).chunks(net.rows()) {
            self.push(
                layer + 1,
                UnitParameters::new(0.0, 1.0).with_activation(choice),
                states.iter().copied(),
            );
        }
        for (&child, edges) in children.iter().zip(edges) {
            edges
                .parents
                .iter()
                .for_each(|link| self.join(&[child], Unit::new(layer + 1, first + link.unit)));
        }
    }

    /// Adds layers on top for as long as the last one has correlations.
    pub fn add_layers(&mut self, net: &NetState, rng: &mut dyn Rng) {
        let mut layer = 1;
        while layer + 1 == self.layers.len() {
            let (states, units) =
                (std::mem::take(&mut self.states[layer]), (0..self.width(layer)).collect::<Vec<_>>());
            self.add_parents(
                net,
                layer,
                &units,
                MatRef::from_column_major_slice(&states, net.rows(), units.len()),
                rng,
            );
            self.states[layer] = states;
            layer += 1;
        }
    }

    /// Replaces the net, and fits its parameters to its states. A draft that is past a limit is dropped.
    pub fn install(mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<()> {
        let (lowest, highest) = net.precision_bounds();
        self.layers
            .iter_mut()
            .flatten()
            .for_each(|unit| unit.precision = unit.precision.clamp(lowest, highest));
        let visible_states = self.states.remove(0);
        match net.replace_units(self.layers, self.states, rng) {
            Err(error) if error.is_past_limit() => return Ok(()),
            replaced => replaced?,
        }
        for (index, states) in visible_states.chunks(net.rows()).enumerate() {
            let mut edit = net.edit();
            edit.set_states(Unit::new(0, index), states)?;
            edit.commit();
        }
        self.ready.iter().try_for_each(|&unit| net.freeze_unit(unit, Parts::PARAMETERS))?;
        let fitted =
            net.step(&mut Parameters::always_jointly().then(Hyperparameters).repeated(FIRST_FITS), rng);
        self.ready.iter().try_for_each(|&unit| net.freeze_unit(unit, Parts::empty()))?;
        fitted.map(drop)
    }
}
