//! What it takes to build a net's model again on other rows.

use std::any::Any;

use super::{Builder, DeepBeliefNet, Hyperpriors};
use crate::data::Dataset;
use crate::prior::{CascadingIbp, Limits, StructurePrior};
use crate::unit::UnitActivation;

/// A model without its data and activations.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Recipe {
    /// `None` for a prior of another type, or a net with frozen parts.
    pub cascade: Option<CascadingIbp>,
    hyperpriors: Hyperpriors,
    has_heavy_tails: bool,
    limits: Limits,
    precision_bounds: (f64, f64),
}

impl Recipe {
    pub fn of<P: StructurePrior, A: UnitActivation>(net: &DeepBeliefNet<P, A>) -> Self {
        let is_free = net.units().all(|unit| net.frozen_in(unit).is_empty());
        let mut cascade = (net.prior() as &dyn Any).downcast_ref::<CascadingIbp>().cloned();
        cascade.iter_mut().for_each(|cascade| cascade.close_layers(0));
        Self {
            cascade: if is_free { cascade } else { None },
            hyperpriors: *net.hyperpriors(),
            has_heavy_tails: net.has_heavy_tailed_weights(),
            limits: *net.limits(),
            precision_bounds: net.precision_bounds(),
        }
    }

    /// With everything but the prior over structures.
    pub fn builder(&self, data: Dataset) -> Builder {
        let (lowest, highest) = self.precision_bounds;
        Builder::new(data)
            .hyperpriors(self.hyperpriors)
            .heavy_tailed_weights(self.has_heavy_tails)
            .limits(self.limits)
            .precision_bounds(lowest, highest)
    }
}

#[cfg(feature = "checkpoint")]
impl<P: StructurePrior, A: UnitActivation + Clone> DeepBeliefNet<P, A> {
    /// The settings that this net was built with, but for its prior, whose hyperparameters have moved since.
    pub(crate) fn settings(&self) -> Builder<CascadingIbp, A> {
        Recipe::of(self).builder(self.data().clone()).activation_list(self.activation_list().clone())
    }
}
