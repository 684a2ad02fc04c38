//! The names of a layer's hyperparameters, and their ranges.

use crate::error::{Result, check};

/// One of the six numbers that set a layer's priors.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Hyper {
    /// The center of the prior on the weights into the layer.
    WeightMean,
    /// That prior's precision, or one over its squared scale if it is Cauchy.
    WeightPrecision,
    /// The mean of the Gaussian prior on the layer's biases.
    BiasMean,
    /// That prior's precision.
    BiasPrecision,
    /// The shape of the Gamma prior on the layer's noise precisions.
    PrecisionShape,
    /// That prior's mean: its shape over its rate.
    PrecisionMean,
}

impl Hyper {
    /// All six.
    pub const ALL: [Self; 6] = [
        Self::WeightMean,
        Self::WeightPrecision,
        Self::BiasMean,
        Self::BiasPrecision,
        Self::PrecisionShape,
        Self::PrecisionMean,
    ];

    /// Its name in traces and errors.
    pub fn name(self) -> &'static str {
        [
            "weight_mean",
            "weight_precision",
            "bias_mean",
            "bias_precision",
            "precision_shape",
            "precision_mean",
        ][self as usize]
    }

    pub(super) fn is_positive(self) -> bool {
        !matches!(self, Self::WeightMean | Self::BiasMean)
    }

    /// Onto the whole line, where its prior is normal: the logarithm of a positive one.
    pub fn unconstrain(self, value: f64) -> f64 {
        if self.is_positive() { value.ln() } else { value }
    }

    /// The inverse of [`unconstrain`](Self::unconstrain).
    pub fn constrain(self, position: f64) -> f64 {
        if self.is_positive() { position.exp() } else { position }
    }

    pub(crate) fn check(self, value: f64) -> Result<f64> {
        if self.is_positive() {
            check::positive(self.name(), value)
        } else {
            check::finite(self.name(), value)
        }
    }
}
