//! The activations from which a net's units take theirs.

use std::fmt;

use super::UnitActivation;
use crate::error::{Result, check};

/// The most activations that a unit can choose from.
pub(crate) const MOST_CHOICES: usize = 16;

/// A net's activations, with their type erased.
pub trait Activations: Sync {
    /// The activation of a unit in `layer ≥ 1` whose [`activation`](crate::net::UnitParameters::activation) is `choice`.
    fn of(&self, layer: usize, choice: usize) -> &dyn UnitActivation;

    /// How many each unit can choose from.
    fn choices(&self) -> usize;
}

#[derive(Clone, PartialEq)]
pub(crate) struct ActivationList<A> {
    pub entries: Vec<A>,
    /// Whether each unit picks an entry. If not, each hidden layer has its own, and the last serves all deeper layers.
    pub is_by_unit: bool,
}

impl<A> ActivationList<A> {
    pub fn by_layer(entries: impl IntoIterator<Item = A>) -> Self {
        Self { entries: entries.into_iter().collect(), is_by_unit: false }
    }

    pub fn by_unit(entries: impl IntoIterator<Item = A>) -> Self {
        Self { is_by_unit: true, ..Self::by_layer(entries) }
    }

    pub fn choices(&self) -> usize {
        if self.is_by_unit { self.entries.len() } else { 1 }
    }

    pub fn entry(&self, layer: usize, choice: usize) -> &A {
        &self.entries[if self.is_by_unit { choice } else { layer.clamp(1, self.entries.len()) - 1 }]
    }

    pub fn check(&self) -> Result<()> {
        check::some("the number of activations", self.entries.len())?;
        let choices = self.choices();
        check::that(choices <= MOST_CHOICES, "the choice of activations", choices as f64, "at most 16")
            .map(drop)
    }
}

impl<A: fmt::Debug> fmt::Debug for ActivationList<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", if self.is_by_unit { "any of " } else { "" }, self.entries)
    }
}

impl<A: UnitActivation> Activations for ActivationList<A> {
    fn of(&self, layer: usize, choice: usize) -> &dyn UnitActivation {
        self.entry(layer, choice)
    }

    fn choices(&self) -> usize {
        self.choices()
    }
}
