//! The priors on the layers' hyperparameters.

use std::ops::Index;

use super::{Hyper, LayerPriors};
use crate::error::{Result, check};

/// The prior on one [`Hyper`], across all layers.
///
/// A global value g is N(`center`, `global_spread`²), and each layer's value is N(g, `layer_spread`²).
/// For the four positive hyperparameters this holds of their logarithms, and `center` is the median.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TiedPrior {
    /// The typical value.
    pub center: f64,
    /// How far the global value lies from the center. 0 fixes it there.
    pub global_spread: f64,
    /// How far a layer lies from the global value. 0, with a fixed global value, fixes every layer.
    pub layer_spread: f64,
}

impl TiedPrior {
    /// The same known value in every layer.
    pub const fn fixed(value: f64) -> Self {
        Self { center: value, global_spread: 0.0, layer_spread: 0.0 }
    }
}

/// A [`TiedPrior`] for each [`Hyper`]. By default all are inferred.
///
/// ```
/// use cibp::net::{Hyper, Hyperpriors};
///
/// let centered_weights = Hyperpriors::default().fix(Hyper::WeightMean, 0.0);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Hyperpriors([TiedPrior; 6]);

impl Default for Hyperpriors {
    fn default() -> Self {
        let tied = |center, global_spread, layer_spread| TiedPrior { center, global_spread, layer_spread };
        Self(Hyper::ALL.map(|hyper| match hyper {
            Hyper::WeightMean => tied(0.0, 0.1, 0.1),
            Hyper::WeightPrecision => tied(1.0, 0.7, 1.0),
            Hyper::BiasMean => tied(0.0, 0.3, 0.5),
            Hyper::BiasPrecision => tied(1.0, 0.5, 1.0),
            Hyper::PrecisionShape => tied(2.0, 0.3, 0.5),
            Hyper::PrecisionMean => tied(2.0, 0.7, 1.0),
        }))
    }
}

impl Hyperpriors {
    /// Fixes all six, in every layer.
    pub fn fixed(priors: LayerPriors) -> Self {
        Self(Hyper::ALL.map(|hyper| TiedPrior::fixed(priors[hyper])))
    }

    /// Fixes one, in every layer.
    pub fn fix(self, hyper: Hyper, value: f64) -> Self {
        self.with(hyper, TiedPrior::fixed(value))
    }

    /// Replaces one's prior.
    pub fn with(mut self, hyper: Hyper, prior: TiedPrior) -> Self {
        self.0[hyper as usize] = prior;
        self
    }

    /// The most that a layer's value may be. In the visible layer, the biases' precision and the Gamma
    /// shape never pass their centers. Scaled columns all have the bias 0 and the precision 1 until they
    /// are explained, and a layer that learnt as much would refuse every parent.
    pub fn ceiling(&self, layer: usize, hyper: Hyper) -> f64 {
        let measures_likeness = matches!(hyper, Hyper::BiasPrecision | Hyper::PrecisionShape);
        if layer == 0 && measures_likeness { self[hyper].center } else { f64::INFINITY }
    }

    pub(super) fn check(&self) -> Result<()> {
        for (hyper, prior) in Hyper::ALL.into_iter().zip(self.0) {
            hyper.check(prior.center)?;
            for spread in [prior.global_spread, prior.layer_spread] {
                check::that((0.0..=10.0).contains(&spread), "a hyperprior's spread", spread, "from 0 to 10")?;
            }
            let shared_but_free = prior.layer_spread == 0.0 && prior.global_spread > 0.0;
            check::that(!shared_but_free, "layer_spread", 0.0, "positive when global_spread is")?;
        }
        Ok(())
    }
}

impl Index<Hyper> for Hyperpriors {
    type Output = TiedPrior;
    fn index(&self, hyper: Hyper) -> &TiedPrior {
        &self.0[hyper as usize]
    }
}
