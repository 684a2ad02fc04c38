//! The prior that allows one structure.

use rand::Rng;
use rand::distr::Distribution;

use super::{Structure, StructurePrior};

/// All the probability on one given structure, so that a net learns only its parameters.
///
/// It has no hyperparameters, its log probability is 0, and a draw is a copy.
///
/// ```
/// use cibp::prior::{Edge, FixedStructure, Structure};
///
/// let one_factor = Structure::from_edges(4, (0..4).map(|child| Edge { layer: 0, child, parent: 0 }))?;
/// let prior = FixedStructure::new(one_factor.clone());
/// assert_eq!(one_factor.ln_pmf_labelled(&prior), 0.0);
/// # Ok::<(), cibp::prior::PriorError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct FixedStructure {
    structure: Structure,
}

impl FixedStructure {
    /// The prior that allows only `structure`.
    pub fn new(structure: Structure) -> Self {
        Self { structure }
    }

    /// The structure.
    pub fn structure(&self) -> &Structure {
        &self.structure
    }
}

impl Distribution<Structure> for FixedStructure {
    fn sample<R: Rng + ?Sized>(&self, _rng: &mut R) -> Structure {
        self.structure.clone()
    }
}

impl StructurePrior for FixedStructure {
    fn edge_odds(&self, _layer: usize, _width: usize, _other_children: usize) -> f64 {
        0.0
    }

    fn birth_rate(&self, _layer: usize, _width: usize, _parents: usize) -> f64 {
        0.0
    }

    fn ln_layer(&self, _layer: usize, _width: usize, _children: &[usize]) -> f64 {
        0.0
    }

    fn allows_parents(&self, layer: usize) -> bool {
        layer < self.structure.depth()
    }

    fn fixed_structure(&self) -> Option<&Structure> {
        Some(&self.structure)
    }
}
