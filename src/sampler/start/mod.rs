//! A wide, deep starting point, built from the data.

mod curve;
mod layers;

use faer::MatRef;
use rand::Rng;

use super::{Hyperparameters, Parameters, Report, Sampler, VisibleStates};
use crate::error::Result;
use crate::net::{NetState, Parts, Unit, UnitParameters};
use curve::along_a_curve;
use layers::{connect, states_along};

/// Each layer's units, and the hidden layers' states after an empty entry for the visible one.
type Start = (Vec<Vec<UnitParameters>>, Vec<Vec<f64>>);

/// A warm-up move that gives an empty net a stack of hidden layers, each built from the one below.
///
/// Where a few principal components stand out from the noise, they become the next layer, rotated by
/// varimax to be sparse. Where a wide layer has many, as images do, each new unit instead stands for a
/// small group of correlated columns. Two or three columns that lie on curves or in clumps get a
/// path through them, if the activations are shaped like the sigmoid.
///
/// It acts only in the first step of warm-up, and only if the net has no hidden unit and nothing
/// frozen. Its exact step does nothing. Births and deaths then revise the widths.
#[derive(Debug, Clone, Copy)]
pub struct WideStart {
    widest: usize,
}

impl Default for WideStart {
    fn default() -> Self {
        Self::at_most(Self::WIDEST)
    }
}

impl WideStart {
    pub(crate) const WIDEST: usize = 640;

    /// With at most this many units in a layer. The default is 640.
    pub fn at_most(widest: usize) -> Self {
        Self { widest }
    }

    /// The most units that the layer above `layer` may be given.
    fn room(self, net: &NetState, layer: usize, width: usize, edges: usize) -> usize {
        let (prior, limits) = (net.structure_prior(), net.limits());
        if layer >= limits.depth || !prior.allows_parents(layer) {
            return 0;
        }
        let most = self.widest.min(limits.width).min((limits.edges - edges) / width);
        (0..most).take_while(|&parents| prior.birth_rate(layer, width, parents) > 0.0).count()
    }

    fn grow(self, net: &mut NetState, rng: &mut dyn Rng) -> Result<()> {
        // Each unit of a curve has an edge from above too.
        let switches = self.room(net, 0, net.width(0) + 1, 0);
        let has_top = switches > 0 && self.room(net, 1, switches, 0) > 0;
        let curve = has_top.then(|| along_a_curve(net, switches, rng)).flatten();
        let is_curve = curve.is_some();
        let (layers, states) = curve.unwrap_or_else(|| self.layer_by_layer(net, rng));
        if layers.len() > 1 {
            // Cells at a bound all begin with one state. Fitted as they are, a column of them would seem noiseless, and stay so.
            net.step(&mut VisibleStates::default(), rng)?;
            net.replace_all(layers, states, rng)?;
            if is_curve {
                // A curve's weights are set and large, so their prior must follow them. The others' are still 0.
                net.step(&mut Hyperparameters.repeated(10), rng)?;
            }
            net.step(&mut Parameters::always_jointly().then(Hyperparameters).repeated(3), rng)?;
        }
        Ok(())
    }

    fn layer_by_layer(self, net: &NetState, rng: &mut dyn Rng) -> Start {
        let (mut layers, mut states) = (vec![net.layer(0).to_vec()], vec![Vec::new()]);
        loop {
            let (layer, edges) =
                (layers.len() - 1, layers.iter().flatten().map(|unit| unit.parents.len()).sum());
            let below = if layer == 0 { &net.layers[0].states } else { &states[layer] };
            let below = MatRef::from_column_major_slice(below, net.rows(), layers[layer].len());
            let narrower = if layer == 0 { 3 * below.ncols() / 4 } else { below.ncols() / 2 };
            let room = self.room(net, layer, below.ncols(), edges).min(narrower);
            let Some(directions) = connect(&mut layers[layer], below, room, rng) else { break };
            states.push(states_along(below, directions.as_ref()));
            layers.push(vec![UnitParameters::new(0.0, layers[0][0].precision); directions.ncols()]);
        }
        (layers, states)
    }
}

impl Sampler for WideStart {
    fn step(&mut self, _net: &mut NetState, _rng: &mut dyn Rng) -> Result<Report> {
        Ok(Report::default())
    }

    fn warm_up_step(&mut self, net: &mut NetState, progress: f64, rng: &mut dyn Rng) -> Result<Report> {
        let is_free = |index| net.frozen_in(Unit::new(0, index)).is_empty();
        if progress == 0.0 && net.depth() == 0 && (0..net.width(0)).all(is_free) {
            self.grow(net, rng)?;
        }
        Ok(Report::default())
    }

    fn moves(&self) -> Parts {
        Parts::empty()
    }
}
