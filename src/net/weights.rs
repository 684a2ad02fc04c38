//! The prior on one layer's weights.

use rand::Rng;

use super::LayerPriors;
use crate::math::{draw, gaussian};

/// The prior on the weights into one layer: Gaussian, or Cauchy if the model has
/// [heavy-tailed weights](super::Builder::heavy_tailed_weights).
///
/// A Cauchy weight is Gaussian given a precision of its own. A kernel that needs conjugacy draws that
/// precision, uses it and forgets it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WeightPrior {
    mean: f64,
    precision: f64,
    is_heavy_tailed: bool,
}

impl WeightPrior {
    pub(super) fn new(priors: &LayerPriors, is_heavy_tailed: bool) -> Self {
        Self { mean: priors.weight_mean, precision: priors.weight_precision, is_heavy_tailed }
    }

    /// The center of the distribution.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The log density of a weight.
    pub fn ln_density(&self, weight: f64) -> f64 {
        if self.is_heavy_tailed {
            (self.precision.sqrt() / (std::f64::consts::PI * (1.0 + self.standard_square(weight)))).ln()
        } else {
            gaussian::ln_density(weight, self.mean, self.precision)
        }
    }

    /// The change in log density when a weight goes from `old` to `new`.
    pub fn ln_ratio(&self, old: f64, new: f64) -> f64 {
        let (old, new) = (self.standard_square(old), self.standard_square(new));
        if self.is_heavy_tailed { ((1.0 + old) / (1.0 + new)).ln() } else { 0.5 * (old - new) }
    }

    /// The derivative of the log density.
    pub fn gradient(&self, weight: f64) -> f64 {
        let damping = if self.is_heavy_tailed { 2.0 / (1.0 + self.standard_square(weight)) } else { 1.0 };
        damping * self.precision * (self.mean - weight)
    }

    /// A weight from the prior.
    pub fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.mean + draw::normal(rng) / self.draw_precision(None, rng).sqrt()
    }

    /// The precision under which one edge's weight is Gaussian, drawn given that weight, or from its
    /// prior if the edge is absent.
    #[inline]
    pub fn draw_precision<R: Rng + ?Sized>(&self, weight: Option<f64>, rng: &mut R) -> f64 {
        if !self.is_heavy_tailed {
            return self.precision;
        }
        let factor = match weight {
            Some(weight) => 2.0 * draw::exponential(rng) / (1.0 + self.standard_square(weight)),
            None => draw::normal(rng).powi(2),
        };
        (self.precision * factor).max(f64::MIN_POSITIVE)
    }

    fn standard_square(&self, weight: f64) -> f64 {
        self.precision * (weight - self.mean).powi(2)
    }
}
