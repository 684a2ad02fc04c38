//! Changes of one unit's activation, offset and scale, which its children's parameters can follow.

use super::Family;
use crate::error::{Result, check};
use crate::math::lanes::LANES;
use crate::net::{Edit, NetState, Unit};

/// The rows over which the moments of a curved unit's output are averaged.
const MOMENT_ROWS: usize = 256;
/// The trapezoid rule over the unit's noise has a node in each lane, this many standard deviations apart.
const NODE_SPACING: f64 = 0.6;

/// A change to a [`Family`]. The unit's state x, input and noise alike, becomes `shift + stretch · x`, and
/// its children see `gain · f(x) + bias_shift` where they saw its output.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Reshape {
    /// The choice of activation f.
    pub activation: usize,
    /// The factor on the unit's bias, incoming weights and noise.
    pub stretch: f64,
    /// What its bias then gains.
    pub shift: f64,
    /// The factor on its outgoing weights.
    pub gain: f64,
    /// What each child's bias gains, for each unit of its old weight.
    pub bias_shift: f64,
}

/// Of a unit's output, over rows and noise.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OutputMoments {
    /// The mean.
    pub mean: f64,
    /// The variance.
    pub variance: f64,
}

impl OutputMoments {
    /// Whether the output varies by more than rounding. A move that divides by its spread must check both its ends.
    pub fn varies(&self) -> bool {
        self.variance.is_finite() && self.variance > 1e-12 * (1.0 + self.mean * self.mean)
    }
}

impl Family {
    /// The change that changes nothing.
    pub fn unchanged(&self) -> Reshape {
        Reshape { activation: self.activation, stretch: 1.0, shift: 0.0, gain: 1.0, bias_shift: 0.0 }
    }

    /// The moments of the reshaped unit's own output, by quadrature. They depend on neither its states nor
    /// its children, so a proposal may use them.
    ///
    /// # Errors
    /// If there is no such activation, or it gives an output that is not finite.
    pub fn output_moments(&self, net: &NetState, reshape: &Reshape) -> Result<OutputMoments> {
        let activation = net.chosen_activation(self.layer, reshape.activation)?;
        let center = reshape.shift + reshape.stretch * self.input_mean;
        if activation.is_identity() {
            return Ok(OutputMoments { mean: center, variance: (reshape.stretch * self.state_sd()).powi(2) });
        }
        let nodes: [f64; LANES] = std::array::from_fn(|node| NODE_SPACING * (node as f64 - 7.5));
        let shares = nodes.map(|node| (-0.5 * node * node).exp());
        let rows = if self.has_parents { MOMENT_ROWS } else { 1 }.min(self.inputs.len());
        // Sums about a value near the mean do not cancel.
        let pivot = self.unit().finite("output", activation.output(center))?;
        let (mut outputs, mut sums, mut squares) = ([0.0; LANES], [0.0; LANES], [0.0; LANES]);
        for input in (0..rows).map(|row| self.inputs[row * self.inputs.len() / rows]) {
            let states = nodes.map(|node| reshape.shift + reshape.stretch * (input + self.noise_sd * node));
            activation.outputs(&states, &mut outputs);
            for node in 0..LANES {
                sums[node] += outputs[node] - pivot;
                squares[node] += (outputs[node] - pivot).powi(2);
            }
        }
        let total = rows as f64 * shares.iter().sum::<f64>();
        let average =
            |sums: [f64; LANES]| sums.iter().zip(shares).map(|(sum, share)| sum * share).sum::<f64>() / total;
        let offset = self.unit().finite("output", average(sums))?;
        Ok(OutputMoments { mean: pivot + offset, variance: (average(squares) - offset * offset).max(0.0) })
    }

    /// The change in the log prior density of all that a reshape moves, plus the log Jacobian of its scalings of the
    /// weights and the precision. The unit's bias is left to the proposal, which sets it through `shift`. It is −∞ if the unit's precision would leave its bounds.
    ///
    /// # Errors
    /// If the unit or the activation does not exist.
    pub fn ln_prior_change(&self, net: &NetState, reshape: &Reshape) -> Result<f64> {
        let Reshape { activation, stretch, shift, gain, bias_shift } = *reshape;
        let (own, priors) = (net.unit(self.unit())?, &net.layer_priors()[self.layer]);
        let (precision, (lowest, highest)) = (own.precision / (stretch * stretch), net.precision_bounds());
        if !(lowest..=highest).contains(&precision) {
            return Ok(f64::NEG_INFINITY);
        }
        let weights = net.weight_prior(self.layer);
        let incoming: f64 =
            own.parents.iter().map(|link| weights.ln_ratio(link.weight, stretch * link.weight)).sum();
        Ok(incoming
            + priors.ln_bias_ratio(own.bias, shift + stretch * own.bias)
            + (priors.ln_precision(precision) - priors.ln_precision(own.precision))
            + (own.parents.len() as f64 - 2.0) * stretch.abs().ln()
            + net.ln_activation_odds(self.unit(), activation)?
            + self.ln_children_prior_change(net, gain, bias_shift)?)
    }

    /// The children's share of [`ln_prior_change`](Self::ln_prior_change).
    ///
    /// # Errors
    /// If a child does not exist.
    pub fn ln_children_prior_change(&self, net: &NetState, gain: f64, bias_shift: f64) -> Result<f64> {
        let mut change = self.children.len() as f64 * gain.abs().ln();
        for link in &self.children {
            let layer = self.layer - 1;
            let bias = net.unit(Unit::new(layer, link.unit))?.bias;
            change += net.weight_prior(layer).ln_ratio(link.weight, gain * link.weight)
                + net.layer_priors()[layer].ln_bias_ratio(bias, bias + bias_shift * link.weight);
        }
        Ok(change)
    }

    /// Makes a reshape, with these new states for the unit.
    ///
    /// # Errors
    /// As for the edits that it makes.
    pub fn apply(&self, edit: &mut Edit<'_>, reshape: &Reshape, states: &[f64]) -> Result<()> {
        let (unit, Reshape { activation, stretch, shift, gain, bias_shift }) = (self.unit(), *reshape);
        edit.set_activation(unit, activation)?;
        edit.set_states(unit, states)?;
        edit.set_bias(unit, shift + stretch * edit.unit(unit)?.bias)?;
        edit.set_precision(unit, edit.unit(unit)?.precision / (stretch * stretch))?;
        for at in 0..edit.unit(unit)?.parents.len() {
            let link = edit.unit(unit)?.parents[at];
            edit.set_weight(unit, link.unit, stretch * link.weight)?;
        }
        self.apply_to_children(edit, gain, bias_shift)
    }

    /// The children's share of [`apply`](Self::apply).
    ///
    /// # Errors
    /// As for the edits that it makes.
    pub fn apply_to_children(&self, edit: &mut Edit<'_>, gain: f64, bias_shift: f64) -> Result<()> {
        self.children.iter().try_for_each(|link| {
            let child = Unit::new(self.layer - 1, link.unit);
            edit.set_weight(child, self.index, gain * link.weight)?;
            edit.set_bias(child, edit.unit(child)?.bias + bias_shift * link.weight)
        })
    }

    /// Refuses a net that this family was not loaded from, as far as its shape shows.
    pub(super) fn check(&self, net: &NetState) -> Result<()> {
        net.unit(self.unit())?;
        check::length("rows", net.rows(), self.inputs.len()).map(drop)
    }
}
