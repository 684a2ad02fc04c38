//! The joint log density, and its tempering.

use std::convert::Infallible;
use std::ops::Range;

use super::{NetState, Unit};
use crate::error::{Result, check};
use crate::math::gaussian::LN_TAU;
use crate::math::parallel;
use crate::math::slices::{add_scaled, centered_dot};

/// Rows handled at a time, so that the work stays on the stack and in cache.
const CHUNK: usize = 256;

impl NetState {
    /// The joint log density of hyperparameters, structure, parameters and all states, at the
    /// net's temperature. It costs rows × edges.
    ///
    /// It is a density in x and ν. A layer is an unordered set of units, so there is no ln J! term.
    /// The limits truncate the density without renormalising it.
    pub fn ln_joint(&self) -> f64 {
        self.ln_joint_tempered(self.inverse_temperature)
    }

    /// What [`ln_joint`](Self::ln_joint) would be at another inverse temperature, as a swap between
    /// tempered chains needs.
    ///
    /// # Errors
    /// Unless it is above 0 and at most 1.
    pub fn ln_joint_at(&self, inverse_temperature: f64) -> Result<f64> {
        Ok(self.ln_joint_tempered(self.check_inverse_temperature(inverse_temperature)?))
    }

    /// The log density of the visible states given the hidden ones, untempered.
    ///
    /// It is not the likelihood of the cells, which [`ln_density_of_cells`](Self::ln_density_of_cells) gives. Nor does
    /// tempering start from a density of total 1. So it serves no estimate of the evidence; see [`comparison`](crate::comparison).
    pub fn ln_likelihood(&self) -> f64 {
        self.ln_layer_states(0, 1.0)
    }

    /// The log density of one unit's states given its parents', at the net's temperature.
    ///
    /// # Errors
    /// If there is no such unit.
    pub fn ln_unit_likelihood(&self, unit: Unit) -> Result<f64> {
        self.unit(unit)?;
        Ok(self.ln_states(unit, self.inverse_temperature))
    }

    /// The power to which the likelihood is raised. It is 1 unless set.
    pub fn inverse_temperature(&self) -> f64 {
        self.inverse_temperature
    }

    /// Raises the density of each visible state to this power. Where a cell is missing, at a bound
    /// or categorical, its state is unbounded and that density is renormalised, which is the same
    /// as multiplying its precision by the power.
    ///
    /// # Errors
    /// Unless it is above 0 and at most 1.
    pub fn set_inverse_temperature(&mut self, power: f64) -> Result<()> {
        self.inverse_temperature = self.check_inverse_temperature(power)?;
        Ok(())
    }

    pub(super) fn check_inverse_temperature(&self, power: f64) -> Result<f64> {
        check::that(power > 0.0 && power <= 1.0, "the inverse temperature", power, "above 0 and at most 1")
    }

    /// The factor on the precisions of a layer's units, in their squared errors: the inverse temperature in the
    /// visible layer, and 1 in the others.
    pub fn power_in(&self, layer: usize) -> f64 {
        if layer == 0 { self.inverse_temperature } else { 1.0 }
    }

    /// The cells that let the unit's state run off to infinity.
    pub(super) fn open_in(&self, unit: Unit) -> usize {
        if unit.layer == 0 { self.open_cells[unit.index] } else { 0 }
    }

    fn ln_joint_tempered(&self, power: f64) -> f64 {
        let parameters: f64 = self.units().map(|unit| self.ln_parameters(unit)).sum();
        let states: f64 = (0..=self.depth()).map(|layer| self.ln_layer_states(layer, power)).sum();
        parameters
            + states
            + self.ln_structure()
            + self.ln_hyperparameters()
            + self.effects.ln_density(&self.data)
    }

    fn ln_layer_states(&self, layer: usize, visible_power: f64) -> f64 {
        let terms: usize = self.layer(layer).iter().map(|unit| 4 + unit.parents.len()).sum();
        let Ok([sum]) = parallel::try_sum(0..self.width(layer), terms * self.rows() / 4, |index| {
            Ok::<_, Infallible>([self.ln_states(Unit::new(layer, index), visible_power)])
        });
        sum
    }

    pub(super) fn ln_structure(&self) -> f64 {
        let prior = self.model.prior();
        let layers = (0..=self.depth()).filter(|&layer| prior.allows_parents(layer));
        layers
            .map(|layer| prior.ln_layer(layer, self.width(layer), self.counts.of_parents(layer)))
            .sum::<f64>()
            + self.ln_affinity()
            + self.ln_activations()
    }

    /// The log density of all hyperparameters, the structure prior's included.
    pub fn ln_hyperparameters(&self) -> f64 {
        self.hyper.ln_density(self.depth() + 1) + self.model.prior().ln_hyperprior(self.depth() + 1)
    }

    pub(super) fn ln_parameters(&self, unit: Unit) -> f64 {
        let (own, priors) = (&self.layer(unit.layer)[unit.index], &self.hyper.layers[unit.layer]);
        let weights = self.weight_prior(unit.layer);
        own.parents.iter().map(|link| weights.ln_density(link.weight)).sum::<f64>()
            + priors.ln_bias(own.bias)
            + priors.ln_precision(own.precision)
    }

    pub(super) fn ln_states(&self, unit: Unit, visible_power: f64) -> f64 {
        let power = if unit.layer == 0 { visible_power } else { 1.0 };
        let (open, precision) = (self.open_in(unit), self.layer(unit.layer)[unit.index].precision);
        let normaliser =
            effective_rows(self.rows(), open, power) * (precision.ln() - LN_TAU) + open as f64 * power.ln();
        0.5 * (normaliser - power * precision * self.squared_error(unit, 0..self.rows()))
    }

    /// The sum over these rows of the squared difference between a unit's state and its input.
    pub(super) fn squared_error(&self, unit: Unit, rows: Range<usize>) -> f64 {
        let mut buffer = [0.0; CHUNK];
        let of_chunk = |(chunk, states): (usize, &[f64])| {
            let residuals = &mut buffer[..states.len()];
            self.inputs_of(unit, rows.start + chunk * CHUNK, residuals);
            add_scaled(residuals, -1.0, states);
            centered_dot(residuals, 0.0, residuals, 0.0)
        };
        self.states_of(unit)[rows.clone()].chunks(CHUNK).enumerate().map(of_chunk).sum()
    }
}

/// Twice the power of ν in the density of a unit's states. Tempering leaves the `open` cells' densities normalised.
pub(super) fn effective_rows(rows: usize, open: usize, power: f64) -> f64 {
    open as f64 + power * (rows - open) as f64
}
