//! An exchangeable prior times an affinity.

use rand::Rng;

use super::Affinity;
use crate::prior::{ChildCounts, Ibp, PriorError, Structure, StructurePrior};

/// A prior times an [`Affinity`].
///
/// The factor multiplies the joint prior of the structure and its hyperparameters, as a limit does, and log
/// densities are not renormalised for it. A net under this prior gets no wide start, and each scan of its lowest edges
/// evaluates the factor once for every pair of child and parent.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tilted<P, F> {
    base: P,
    affinity: F,
}

impl<P: StructurePrior, F: Affinity> Tilted<P, F> {
    /// The product. If `base` is itself tilted, its own affinity is replaced.
    pub fn new(base: P, affinity: F) -> Self {
        Self { base, affinity }
    }

    /// The exchangeable prior, with its hyperparameters as they stand.
    pub fn base(&self) -> &P {
        &self.base
    }
}

/// Methods that the base answers.
macro_rules! of_base {
    ($(fn $name:ident(&self $(, $argument:ident: $type:ty)*) -> $result:ty;)+) => {
        $(fn $name(&self $(, $argument: $type)*) -> $result { self.base.$name($($argument),*) })+
    };
    ($(fn $name:ident(&mut self $(, $argument:ident: $type:ty)*) -> $result:ty;)+) => {
        $(fn $name(&mut self $(, $argument: $type)*) -> $result { self.base.$name($($argument),*) })+
    };
}

impl<P: StructurePrior, F: Affinity> StructurePrior for Tilted<P, F> {
    of_base! {
        fn edge_odds(&self, layer: usize, width: usize, other_children: usize) -> f64;
        fn birth_rate(&self, layer: usize, width: usize, parents: usize) -> f64;
        fn ln_layer(&self, layer: usize, width: usize, children: &[usize]) -> f64;
        fn allows_parents(&self, layer: usize) -> bool;
        fn seat(&self, layer: usize, width: usize, children: &[usize], taken: &mut Vec<usize>, rng: &mut dyn Rng) -> usize;
        fn open_layers(&self) -> Option<usize>;
        fn ln_hyperprior(&self, layers: usize) -> f64;
        fn hyperparameters(&self, layer: usize) -> Vec<(&'static str, f64)>;
        fn as_ibp(&self, layer: usize) -> Option<&Ibp>;
        fn fixed_structure(&self) -> Option<&Structure>;
    }

    of_base! {
        fn open_layer(&mut self, layer: usize, rng: &mut dyn Rng) -> bool;
        fn close_layers(&mut self, first_empty: usize) -> ();
        fn draw_shared(&mut self, rng: &mut dyn Rng) -> bool;
        fn update(&mut self, counts: &ChildCounts, rng: &mut dyn Rng) -> ();
        fn set_hyperparameter(&mut self, layer: usize, name: &str, value: f64) -> Result<(), PriorError>;
    }

    fn affinity(&self) -> Option<&dyn Affinity> {
        Some(&self.affinity)
    }
}
