//! The trait through which a net sees its prior over structures.

use std::fmt::Debug;

use rand::{Rng, RngExt};

use super::{Affinity, ChildCounts, Ibp, PriorError, Structure};
use crate::math::draw;

/// A prior over layered structures, exchangeable in the units of each layer but for any [`affinity`](Self::affinity).
///
/// Layer 0 is visible. The `width` units of `layer` are the customers, and their parents in
/// `layer + 1` are the dishes. Every hidden unit has a child. The prior owns its hyperparameters:
/// kernels see only the numbers below.
pub trait StructurePrior: Debug + Send + Sync + 'static {
    /// The odds of an edge from one unit of `layer` to a parent with `other_children ≥ 1` other children.
    fn edge_odds(&self, layer: usize, width: usize, other_children: usize) -> f64;

    /// The rate λ of new parents for one unit of `layer`, when the layer above holds `parents` units:
    /// the factor by which one more single-child parent multiplies `exp(ln_layer)`.
    fn birth_rate(&self, layer: usize, width: usize, parents: usize) -> f64;

    /// The log density of the edges above `layer`, whose parents have these numbers of `children`.
    /// The parents are an unordered set, so there is no ln J! term. It is asked of the top layer
    /// too, with no parents.
    fn ln_layer(&self, layer: usize, width: usize, children: &[usize]) -> f64;

    /// Whether the units of `layer` may have parents. If not, nothing else is asked of that layer.
    fn allows_parents(&self, _layer: usize) -> bool {
        true
    }

    /// Seats one more unit in `layer`, making `width` in all. Appends the existing parents that it
    /// takes to `taken`, in increasing order, and returns its number of new parents.
    ///
    /// The default suits any prior whose birth rate does not depend on the number of parents.
    fn seat(
        &self,
        layer: usize,
        width: usize,
        children: &[usize],
        taken: &mut Vec<usize>,
        rng: &mut dyn Rng,
    ) -> usize {
        for (parent, &count) in children.iter().enumerate() {
            let odds = self.edge_odds(layer, width, count);
            if rng.random::<f64>() * (1.0 + odds) >= 1.0 {
                taken.push(parent);
            }
        }
        draw::poisson(self.birth_rate(layer, width, children.len()), rng)
    }

    /// Called when `layer` gains its first unit, with all layers below it open. Draws that layer's
    /// own hyperparameters from their untruncated prior, and returns whether they are within their bounds.
    fn open_layer(&mut self, _layer: usize, _rng: &mut dyn Rng) -> bool {
        true
    }

    /// Drops the hyperparameters of every layer from `first_empty` up.
    fn close_layers(&mut self, _first_empty: usize) {}

    /// How many layers that allow parents are open, if the prior keeps count. It is only for checking a loaded net.
    fn open_layers(&self) -> Option<usize> {
        None
    }

    /// Draws the hyperparameters that all layers share from their untruncated prior, and returns whether
    /// they are within their bounds. A forward draw calls this before it opens layer 0.
    fn draw_shared(&mut self, _rng: &mut dyn Rng) -> bool {
        true
    }

    /// One step on the hyperparameters that leaves their conditional, given `counts`, invariant.
    fn update(&mut self, _counts: &ChildCounts, _rng: &mut dyn Rng) {}

    /// The log density of the shared hyperparameters and those of the first `layers` layers.
    fn ln_hyperprior(&self, _layers: usize) -> f64 {
        0.0
    }

    /// The hyperparameters that govern an open `layer`, by name, for traces and tests.
    fn hyperparameters(&self, _layer: usize) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    /// Sets one of those in an open `layer`, for a model around the net.
    ///
    /// # Errors
    /// If there is none of this name, as by default, or the value is outside its range.
    fn set_hyperparameter(&mut self, layer: usize, name: &str, _value: f64) -> Result<(), PriorError> {
        PriorError::no_hyperparameter(layer, name)
    }

    /// The IBP that the edges above an open `layer` follow, if they follow one. It is only a shortcut:
    /// a forward draw then takes time linear in edges, instead of seating unit after unit.
    fn as_ibp(&self, _layer: usize) -> Option<&Ibp> {
        None
    }

    /// A further factor that knows which visible units the edges join. All the methods above leave it out.
    /// [`Tilted`](super::Tilted) adds one to any prior.
    fn affinity(&self) -> Option<&dyn Affinity> {
        None
    }

    /// The one structure that this prior allows, if there is only one. A net starts there and stays.
    fn fixed_structure(&self) -> Option<&Structure> {
        None
    }
}
