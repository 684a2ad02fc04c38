//! Hyperparameters that are set without an edit: the structure prior's, and the global ones.

use rand::Rng;

use super::{Hyper, NetState, Parts, TiedPrior};
use crate::error::{Error, Result, check};

impl NetState {
    /// The structure prior's own [update](crate::prior::StructurePrior::update) of its hyperparameters, unless they are
    /// frozen. Says whether it ran.
    pub fn update_structure_hyperparameters(&mut self, rng: &mut dyn Rng) -> bool {
        let is_free = !self.frozen().contains(Parts::STRUCTURE_HYPERPARAMETERS);
        if is_free {
            self.model.prior_mut().update(&self.counts, rng);
        }
        is_free
    }

    /// Sets one of the structure prior's [hyperparameters](crate::prior::StructurePrior::hyperparameters) in an
    /// occupied layer, such as `"alpha"` or `"beta"`. Make it fixed in the prior, so that kernels leave it alone.
    ///
    /// A [shared](crate::prior::CascadingIbp::shared) cascade has one value for all layers, present and future.
    ///
    /// # Errors
    /// If there is no such layer or name, or the value is outside its range. Nothing then changes.
    pub fn set_structure_hyperparameter(&mut self, layer: usize, name: &str, value: f64) -> Result<()> {
        check::index("layer", layer, self.depth() + 1)?;
        Ok(self.model.prior_mut().set_hyperparameter(layer, name, value)?)
    }

    /// Sets one of the [global values](Self::global_priors). Give it a `global_spread` of 0, so that kernels leave
    /// it alone; its prior's center then moves with it. With a `layer_spread` of 0, so does every layer's value.
    ///
    /// # Errors
    /// If the value is invalid, or leaves a layer's [out of bounds](Error::is_past_limit). Nothing then changes.
    pub fn set_global_hyperparameter(&mut self, hyper: Hyper, value: f64) -> Result<()> {
        let (value, prior) = (hyper.check(value)?, self.hyper.priors[hyper]);
        let center = if prior.global_spread == 0.0 { value } else { prior.center };
        let priors = self.hyper.priors.with(hyper, TiedPrior { center, ..prior });
        if prior.layer_spread == 0.0 {
            self.hyper.layers.iter_mut().for_each(|layer| layer[hyper] = value);
        } else if self.hyper.layers[0][hyper] > priors.ceiling(0, hyper) {
            return Err(Error::HyperparametersOutOfBounds { layer: 0 });
        }
        (self.hyper.priors, self.hyper.global[hyper]) = (priors, value);
        Ok(())
    }
}
