//! A wide, deep starting point, built from the data.

mod bends;
mod clusters;
mod layers;
mod switches;

use faer::MatRef;
use rand::Rng;

use super::{Hyperparameters, Parameters, Report, Sampler, VisibleStates};
use crate::error::Result;
use crate::math::draw;
use crate::net::{NetState, Parts, Unit, UnitParameters};
use clusters::{Clusters, Misfit};
use layers::{connect, states_along};
use switches::Switches;

/// The shares of warm-up after which the net is checked against the data, and the remedy for a misfit at each.
const CHECKS: [(f64, Remedy); 2] = [(0.15, Remedy::Bends), (0.5, Remedy::Mixture)];
/// Bent units for each visible one, and the most clusters with which their need is judged.
const BENDS_PER_UNIT: usize = 2;
const CLUSTERS_FOR_BENDS: usize = 16;
/// The units that one remedy adds have at most this many states.
const MOST_STATES: usize = 1 << 26;
/// Saved once for each check that is still to come. No other built-in kernel saves a negative number.
const CHECK_IS_DUE: f64 = -1.0;
/// Rounds in which the weights, and the priors on them, are fitted to a start's states.
const FIRST_FITS: usize = 3;

/// A warm-up move that gives an empty net a stack of hidden layers, each built from the one below.
///
/// Where a few principal components stand out from the noise, they become the next layer, rotated by
/// varimax to be sparse. How far they must stand out is random, so chains start at different widths. Where a wide
/// layer has many, as images do, each new unit instead stands for a small group of correlated columns.
///
/// Twice during warm-up it compares the data with the net's fantasies, in each set of dependent columns. If some lie in
/// clumps or on curves that the net has missed, it starts again: the first time with a layer of bent units for them, and
/// the second time with a mixture. A mixture needs an activation shaped like the sigmoid.
///
/// It acts only on a net that began warm-up with no hidden unit and nothing frozen. Its exact step does nothing.
#[derive(Debug, Clone, Copy)]
pub struct WideStart {
    widest: usize,
    /// How many of the `CHECKS` are still to come.
    checks_left: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Remedy {
    Bends,
    Mixture,
}

/// Each layer's units and their states. Empty visible states stand for the present ones.
struct Start {
    layers: Vec<Vec<UnitParameters>>,
    states: Vec<Vec<f64>>,
}

impl Start {
    fn push(&mut self, layer: usize, unit: UnitParameters, states: impl IntoIterator<Item = f64>) -> Unit {
        let count = self.layers.len().max(layer + 1);
        self.layers.resize(count, Vec::new());
        self.states.resize(count, Vec::new());
        self.layers[layer].push(unit);
        self.states[layer].extend(states);
        Unit::new(layer, self.layers[layer].len() - 1)
    }

    /// Gives these visible units edges of weight 0 from `parent`.
    fn join(&mut self, children: &[usize], parent: Unit) {
        children.iter().for_each(|&child| _ = self.layers[0][child].replace_weight(parent.index, Some(0.0)));
    }

    /// Replaces the net, and fits the parameters of all units but those that are `ready`.
    fn install(mut self, net: &mut NetState, ready: &[Unit], rng: &mut dyn Rng) -> Result<()> {
        let (lowest, highest) = net.precision_bounds();
        self.layers
            .iter_mut()
            .flatten()
            .for_each(|unit| unit.precision = unit.precision.clamp(lowest, highest));
        net.replace_all(self.layers, self.states, rng)?;
        ready.iter().try_for_each(|&unit| net.freeze_unit(unit, Parts::PARAMETERS))?;
        let fitted =
            net.step(&mut Parameters::always_jointly().then(Hyperparameters).repeated(FIRST_FITS), rng);
        ready.iter().try_for_each(|&unit| net.freeze_unit(unit, Parts::empty()))?;
        fitted.map(drop)
    }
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
        Self { widest, checks_left: 0 }
    }

    /// The most units that the layer above `layer` may be given.
    fn room(self, net: &NetState, layer: usize, width: usize, edges: usize) -> usize {
        let (prior, limits) = (net.structure_prior(), net.limits());
        if layer >= limits.depth || !prior.allows_parents(layer) || prior.affinity().is_some() {
            return 0;
        }
        let most = self.widest.min(limits.width).min((limits.edges - edges) / width);
        (0..most).take_while(|&parents| prior.birth_rate(layer, width, parents) > 0.0).count()
    }

    fn grow(self, net: &mut NetState, rng: &mut dyn Rng) -> Result<()> {
        let start = self.layer_by_layer(net, &net.layers[0].states, rng);
        if start.layers.len() > 1 {
            // Cells at a bound all begin with one state. Fitted as they are, a column of them would seem noiseless, and stay so.
            net.step(&mut VisibleStates::default(), rng)?;
            start.install(net, &[], rng)?;
        }
        Ok(())
    }

    /// Starts again if any set of columns needs this remedy, with layers for whatever the remedy leaves.
    fn remedy(self, remedy: Remedy, net: &mut NetState, rng: &mut dyn Rng) -> Result<()> {
        // Each switch has an edge from above too.
        let mut room = self.room(net, 0, net.width(0) + 1, 0).min(MOST_STATES / net.rows());
        let switches = Switches::of(net).filter(|_| room > 0 && self.room(net, 1, room, 0) > 0);
        let bent = (0..net.activation_choices())
            .find(|&choice| !net.model.activations().of(1, choice).is_identity());
        let most = match remedy {
            Remedy::Bends => bent.map_or(0, |_| room.min(CLUSTERS_FOR_BENDS)),
            Remedy::Mixture => switches.map_or(0, |_| room),
        };
        let mut found = Vec::new();
        for misfit in Misfit::all(net, most, rng)? {
            let wanted =
                if remedy == Remedy::Bends { BENDS_PER_UNIT * misfit.units.len() } else { misfit.size };
            let size = wanted.min(room);
            room -= size;
            found.extend((size > 1).then(|| misfit.cluster(size, rng)).flatten());
        }
        if found.is_empty() {
            return Ok(());
        }

        let (mut states, mut residuals) = (net.states(0).into_owned(), net.states(0).into_owned());
        for Clusters { units, mixture, labels, cloud } in &found {
            for (row, point) in cloud.points.column_iter().enumerate() {
                cloud.gaps[row].iter().for_each(|&axis| states[(row, units[axis])] = point[axis]);
                for (axis, &unit) in units.iter().enumerate() {
                    residuals[(row, unit)] = match remedy {
                        Remedy::Bends => draw::normal(rng),
                        Remedy::Mixture => point[axis] - mixture.means[(axis, labels[row])],
                    };
                }
            }
        }
        let (mut start, mut ready) = (self.layer_by_layer(net, residuals.as_slice(), rng), Vec::new());
        start.states[0] = states.data.into();
        for clusters in &found {
            match (remedy, bent, switches) {
                (Remedy::Bends, Some(choice), _) => bends::add(clusters, choice, &mut start, rng),
                (_, _, Some(switches)) => ready.extend(switches.add(net, clusters, &mut start, rng)),
                _ => {}
            }
        }
        match start.install(net, &ready, rng) {
            Err(error) if error.is_past_limit() => Ok(()),
            installed => installed,
        }
    }

    /// Layers that explain the correlations in `visible`, which is laid out as the visible states are.
    fn layer_by_layer(self, net: &NetState, visible: &[f64], rng: &mut dyn Rng) -> Start {
        let orphan = |unit: &UnitParameters| UnitParameters::new(unit.bias, unit.precision.min(1.0));
        let (mut layers, mut states) =
            (vec![net.layer(0).iter().map(orphan).collect::<Vec<_>>()], vec![Vec::new()]);
        loop {
            let (layer, edges) =
                (layers.len() - 1, layers.iter().flatten().map(|unit| unit.parents.len()).sum());
            let below = if layer == 0 { visible } else { &states[layer] };
            let below = MatRef::from_column_major_slice(below, net.rows(), layers[layer].len());
            let narrower = if layer == 0 { 3 * below.ncols() / 4 } else { below.ncols() / 2 };
            let room = self.room(net, layer, below.ncols(), edges).min(narrower);
            let Some(parents) = connect(&mut layers[layer], below, room, rng) else { break };
            let choice = net.linear_choice(layer + 1).filter(|_| parents.are_factors);
            states.push(states_along(below, parents.directions.as_ref()));
            let unit = UnitParameters::new(0.0, 1.0).with_activation(choice.unwrap_or(0));
            layers.push(vec![unit; parents.directions.ncols()]);
        }
        Start { layers, states }
    }
}

impl Sampler for WideStart {
    fn step(&mut self, _net: &mut NetState, _rng: &mut dyn Rng) -> Result<Report> {
        Ok(Report::default())
    }

    fn warm_up_step(&mut self, net: &mut NetState, progress: f64, rng: &mut dyn Rng) -> Result<Report> {
        let is_free = |net: &NetState| net.units().all(|unit| net.frozen_in(unit).is_empty());
        if progress == 0.0 && net.depth() == 0 && is_free(net) {
            self.grow(net, rng)?;
            self.checks_left = if self.widest > 0 { CHECKS.len() } else { 0 };
        } else if let Some(&(due, remedy)) = CHECKS.get(CHECKS.len() - self.checks_left)
            && progress >= due
            && is_free(net)
        {
            self.checks_left -= 1;
            self.remedy(remedy, net, rng)?;
        }
        Ok(Report::default())
    }

    fn end_warm_up(&mut self) {
        self.checks_left = 0;
    }

    fn save_adaptation(&self, saved: &mut Vec<f64>) {
        saved.extend(std::iter::repeat_n(CHECK_IS_DUE, self.checks_left));
    }

    fn restore_adaptation(&mut self, saved: &mut &[f64]) -> Result<()> {
        self.checks_left =
            saved.iter().take(CHECKS.len()).take_while(|&&value| value == CHECK_IS_DUE).count();
        *saved = &saved[self.checks_left..];
        Ok(())
    }

    fn moves(&self) -> Parts {
        Parts::empty()
    }
}
