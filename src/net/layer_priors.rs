//! The priors on one layer's weights, biases and precisions.

use std::ops::{Index, IndexMut};

use rand::Rng;

use super::{Hyper, UnitParameters};
use crate::math::{draw, gaussian};

/// The priors on one layer's parameters. It can be indexed by [`Hyper`], which describes the fields.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LayerPriors {
    /// See [`Hyper::WeightMean`].
    pub weight_mean: f64,
    /// See [`Hyper::WeightPrecision`].
    pub weight_precision: f64,
    /// See [`Hyper::BiasMean`].
    pub bias_mean: f64,
    /// See [`Hyper::BiasPrecision`].
    pub bias_precision: f64,
    /// See [`Hyper::PrecisionShape`].
    pub precision_shape: f64,
    /// See [`Hyper::PrecisionMean`].
    pub precision_mean: f64,
}

macro_rules! field_of {
    ($priors:ident, $hyper:ident, $($borrow:tt)+) => {
        match $hyper {
            Hyper::WeightMean => $($borrow)+ $priors.weight_mean,
            Hyper::WeightPrecision => $($borrow)+ $priors.weight_precision,
            Hyper::BiasMean => $($borrow)+ $priors.bias_mean,
            Hyper::BiasPrecision => $($borrow)+ $priors.bias_precision,
            Hyper::PrecisionShape => $($borrow)+ $priors.precision_shape,
            Hyper::PrecisionMean => $($borrow)+ $priors.precision_mean,
        }
    };
}

impl Index<Hyper> for LayerPriors {
    type Output = f64;
    fn index(&self, hyper: Hyper) -> &f64 {
        field_of!(self, hyper, &)
    }
}

impl IndexMut<Hyper> for LayerPriors {
    fn index_mut(&mut self, hyper: Hyper) -> &mut f64 {
        field_of!(self, hyper, &mut)
    }
}

impl LayerPriors {
    pub(super) fn from_fn(mut value: impl FnMut(Hyper) -> f64) -> Self {
        let mut priors = Self::default();
        for hyper in Hyper::ALL {
            priors[hyper] = value(hyper);
        }
        priors
    }

    /// The rate of the Gamma prior on precisions.
    pub fn precision_rate(&self) -> f64 {
        self.precision_shape / self.precision_mean
    }

    /// The log prior density of a Gaussian weight. [`NetState::weight_prior`](super::NetState::weight_prior) serves heavy tails too.
    pub fn ln_weight(&self, weight: f64) -> f64 {
        gaussian::ln_density(weight, self.weight_mean, self.weight_precision)
    }

    /// The log prior density of a bias.
    pub fn ln_bias(&self, bias: f64) -> f64 {
        gaussian::ln_density(bias, self.bias_mean, self.bias_precision)
    }

    /// The change in that when a bias goes from `old` to `new`.
    pub fn ln_bias_ratio(&self, old: f64, new: f64) -> f64 {
        0.5 * self.bias_precision * (old - new) * (old + new - 2.0 * self.bias_mean)
    }

    /// The log prior density of a precision, not renormalised to the net's bounds.
    pub fn ln_precision(&self, precision: f64) -> f64 {
        self.ln_precisions(1.0, precision, precision.ln())
    }

    /// The same for `count` precisions with this sum and this sum of logarithms.
    pub(crate) fn ln_precisions(&self, count: f64, sum: f64, ln_sum: f64) -> f64 {
        let (shape, rate) = (self.precision_shape, self.precision_rate());
        count * (shape * rate.ln() - libm::lgamma(shape)) + (shape - 1.0) * ln_sum - rate * sum
    }

    /// The log prior density of all a unit's parameters, with Gaussian weights.
    pub fn ln_parameters(&self, unit: &UnitParameters) -> f64 {
        let weights: f64 = unit.parents.iter().map(|link| self.ln_weight(link.weight)).sum();
        weights + self.ln_bias(unit.bias) + self.ln_precision(unit.precision)
    }

    /// A Gaussian weight from the prior.
    pub fn draw_weight(&self, rng: &mut dyn Rng) -> f64 {
        self.weight_mean + draw::normal(rng) / self.weight_precision.sqrt()
    }

    /// A bias and a precision from the prior. The precision may fall outside a net's bounds.
    pub fn draw_unit(&self, rng: &mut dyn Rng) -> UnitParameters {
        let bias = self.bias_mean + draw::normal(rng) / self.bias_precision.sqrt();
        UnitParameters::new(
            bias,
            draw::ln_gamma_variate(self.precision_shape, rng).exp() / self.precision_rate(),
        )
    }
}
