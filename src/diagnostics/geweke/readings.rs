//! The statistics that a Geweke test watches.

use std::borrow::Cow;
use std::fmt;

use crate::math::slices::centered_dot;
use crate::net::{Hyper, NetState, TiedPrior, Unit};

/// This layer's statistics take in all deeper layers, which are too rare to be judged alone.
const POOLED_LAYER: usize = 2;

/// Named statistics of one state of a chain. A name that a state lacks counts as 0, and the values of a
/// repeated name add up.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct Readings(pub(super) Vec<(Name, f64)>);

/// Kept in pieces, so that reading a net formats nothing.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Name {
    layer: Option<usize>,
    stem: Cow<'static, str>,
    suffix: &'static str,
}

impl Name {
    /// Whether it is this standard statistic of some layer.
    pub fn is_of_a_layer(&self, stem: &str) -> bool {
        self.layer.is_some() && self.stem == stem && self.suffix.is_empty()
    }
}

/// A smaller change, relative to the values, is rounding error, which need not have mean 0.
pub(super) fn has_changed(start: f64, end: f64) -> bool {
    (end - start).abs() > 1e-11 * start.abs().max(end.abs())
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.stem, self.suffix)?;
        self.layer.map_or(Ok(()), |layer| write!(f, ".{layer}"))
    }
}

impl Readings {
    /// The standard statistics of a net. A name ending in `.0` or `.1` is that layer's, and one ending in
    /// `.2` sums over all deeper layers. Most are means of clipped values, and come with the mean of their
    /// squares, as in `noise_squared.0`.
    ///
    /// | Name | What it measures |
    /// | --- | --- |
    /// | `depth`, `parents`, `edges`, `singletons` | counts; `parents.0` is the first hidden layer's width |
    /// | `sharing` | the sum over parents of the logarithm of their number of children |
    /// | `weight`, `bias`, `ln_precision` | the parameters |
    /// | `standard_weight`, `standard_bias`, `standard_precision` | the same, measured against their layer's priors |
    /// | `activation`, `same_activation` | where units choose: the choice, and the logarithm of how many in the layer share it |
    /// | `state` | the states x |
    /// | `noise` | a state less its input, in standard deviations; in layer 0, the fit to the data |
    /// | `unit_noise` | a unit's noise, summed over rows and standardised |
    /// | `edge_noise` | the same, weighted by what one parent adds to the input |
    /// | `effect`, `ln_effect_scale`, `level`, `effect_by_state` | with input columns: their effects, the scales of those, the rows' levels, and a cell's effects times the rest of its state |
    /// | `weight_mean` and the other [`Hyper`]s | a layer's value less the global one, or the global value less its center, in spreads |
    /// | `alpha`, `beta` | the structure prior's hyperparameters; `alpha_by_parents` ties one to the structure |
    pub fn of(net: &NetState) -> Self {
        let mut readings = Self(Vec::with_capacity(48 * (net.depth() + 2))).with("depth", net.depth() as f64);
        for hyper in Hyper::ALL {
            readings.hyperparameter(net, hyper);
        }
        for layer in 0..=net.depth() {
            readings.structure(net, layer);
            readings.parameters(net, layer);
            readings.states(net, layer);
        }
        if !net.effects.table.is_empty() {
            readings.inputs(net);
        }
        readings
    }

    /// Adds one statistic.
    pub fn with(mut self, name: impl Into<Cow<'static, str>>, value: f64) -> Self {
        self.0.push((Name { layer: None, stem: name.into(), suffix: "" }, value));
        self
    }

    pub(super) fn differ_from(&self, other: &Self) -> bool {
        self.0.len() != other.0.len()
            || self.0.iter().zip(&other.0).any(|(own, other)| has_changed(own.1, other.1))
    }

    fn push(&mut self, layer: Option<usize>, stem: &'static str, suffix: &'static str, value: f64) {
        let layer = layer.map(|layer| layer.min(POOLED_LAYER));
        self.0.push((Name { layer, stem: stem.into(), suffix }, value));
    }

    /// Clipping keeps the tails thin enough for a z-score, whatever the prior.
    fn moments(&mut self, layer: Option<usize>, stem: &'static str, values: impl IntoIterator<Item = f64>) {
        let (mut count, mut sum, mut squares) = (0.0_f64, 0.0, 0.0);
        for value in values.into_iter().filter(|value| !value.is_nan()).map(|value| value.clamp(-3.0, 3.0)) {
            (count, sum, squares) = (count + 1.0, sum + value, squares + value * value);
        }
        self.push(layer, stem, "", sum / count.max(1.0));
        self.push(layer, stem, "_squared", squares / count.max(1.0));
    }

    /// Each value that is free, standardised by its prior.
    fn hyperparameter(&mut self, net: &NetState, hyper: Hyper) {
        let TiedPrior { center, global_spread, layer_spread } = net.hyperpriors()[hyper];
        let global = hyper.unconstrain(net.global_priors()[hyper]);
        if global_spread > 0.0 {
            self.moments(None, hyper.name(), [(global - hyper.unconstrain(center)) / global_spread]);
        }
        if layer_spread > 0.0 {
            for (layer, own) in net.layer_priors().iter().enumerate() {
                self.moments(
                    Some(layer),
                    hyper.name(),
                    [(hyper.unconstrain(own[hyper]) - global) / layer_spread],
                );
            }
        }
    }

    fn structure(&mut self, net: &NetState, layer: usize) {
        let children = || net.child_counts().of_parents(layer).iter().map(|&children| children as f64);
        let (at, parents) = (Some(layer), net.width(layer + 1) as f64);
        self.push(at, "parents", "", parents);
        self.push(at, "edges", "", children().sum());
        self.push(at, "singletons", "", net.singletons(layer).count() as f64);
        self.push(at, "sharing", "", children().map(f64::ln).sum());
        if net.structure_prior().allows_parents(layer) {
            for (name, value) in net.structure_prior().hyperparameters(layer) {
                // Like a logarithm, but a hyperparameter may be negative.
                self.moments(at, name, [value.asinh()]);
                self.push(at, name, "_by_parents", value.asinh() * parents.ln_1p());
            }
        }
    }

    fn parameters(&mut self, net: &NetState, layer: usize) {
        let (at, units, priors) = (Some(layer), net.layer(layer), &net.layer_priors()[layer]);
        let weights = || units.iter().flat_map(|unit| &unit.parents).map(|link| link.weight);
        let biases = || units.iter().map(|unit| unit.bias);
        let ln_precisions = || units.iter().map(|unit| unit.precision.ln());
        let standard = |mean: f64, precision: f64| move |value: f64| (value - mean) * precision.sqrt();
        self.moments(at, "weight", weights());
        self.moments(at, "bias", biases());
        if layer > 0 && net.activation_choices() > 1 {
            let last = (net.activation_choices() - 1) as f64;
            self.moments(at, "activation", units.iter().map(|unit| unit.activation as f64 / last));
            let alike = |own: usize| units.iter().filter(|unit| unit.activation == own).count() as f64;
            self.moments(at, "same_activation", units.iter().map(|unit| alike(unit.activation).ln()));
        }
        self.moments(at, "ln_precision", ln_precisions());
        self.moments(
            at,
            "standard_weight",
            weights().map(standard(priors.weight_mean, priors.weight_precision)),
        );
        self.moments(at, "standard_bias", biases().map(standard(priors.bias_mean, priors.bias_precision)));
        let standard_precision = standard(priors.precision_mean.ln(), priors.precision_shape);
        self.moments(at, "standard_precision", ln_precisions().map(standard_precision));
    }

    fn inputs(&mut self, net: &NetState) {
        let effects = &net.effects;
        let cells = (0..net.width(0)).flat_map(|unit| (0..net.rows()).map(move |row| (unit, row)));
        self.moments(None, "effect", effects.table.iter().copied());
        self.moments(None, "ln_effect_scale", effects.ln_scales.iter().copied());
        self.moments(None, "level", effects.levels.iter().flatten().map(|&level| f64::from(level).ln_1p()));
        let by_state =
            |(unit, row)| effects.offset(net.data(), unit, row) * net.states_of(Unit::new(0, unit))[row];
        self.moments(None, "effect_by_state", cells.map(by_state));
    }

    fn states(&mut self, net: &NetState, layer: usize) {
        let (at, rows) = (Some(layer), net.rows());
        let (mut noise, mut edge_noise) = (vec![0.0; rows * net.width(layer)], Vec::new());
        for (index, (parameters, noise)) in net.layer(layer).iter().zip(noise.chunks_mut(rows)).enumerate() {
            let (unit, sqrt_precision) =
                (Unit::new(layer, index), (net.power_in(layer) * parameters.precision).sqrt());
            net.inputs_of(unit, 0, noise);
            noise
                .iter_mut()
                .zip(net.states_of(unit))
                .for_each(|(input, x)| *input = (x - *input) * sqrt_precision);
            edge_noise.extend(parameters.parents.iter().map(|link| {
                let outputs = net.outputs_of(Unit::new(layer + 1, link.unit));
                let dot = |other: &[f64]| centered_dot(outputs, 0.0, other, 0.0);
                link.weight.signum() * dot(noise) / dot(outputs).sqrt()
            }));
        }
        self.moments(at, "state", net.states(layer).iter().copied());
        self.moments(
            at,
            "unit_noise",
            noise.chunks(rows).map(|unit| unit.iter().sum::<f64>() / (rows as f64).sqrt()),
        );
        self.moments(at, "edge_noise", edge_noise);
        self.moments(at, "noise", noise);
    }
}
