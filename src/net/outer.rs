//! Hyperparameters that a model around the net sets.

use super::{Hyper, NetState, TiedPrior};
use crate::error::{Error, Result, check};

impl NetState {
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
        let (mut changed, prior) = (self.hyper.clone(), self.hyper.priors[hyper]);
        changed.global[hyper] = hyper.check(value)?;
        if prior.global_spread == 0.0 {
            changed.priors = changed.priors.with(hyper, TiedPrior { center: value, ..prior });
        }
        if prior.layer_spread == 0.0 {
            changed.layers.iter_mut().for_each(|layer| layer[hyper] = value);
        }
        if let Some(layer) = (0..=self.depth()).find(|&layer| !changed.is_within_bounds(layer)) {
            return Err(Error::HyperparametersOutOfBounds { layer });
        }
        self.hyper = changed;
        Ok(())
    }
}
