//! A net without data.

use nalgebra::DMatrix;
use rand::Rng;

use super::layers::{check_layers, structure_of};
use super::{Unit, UnitParameters, simulate};
use crate::error::Result;
use crate::prior::Structure;
use crate::unit::{Activation, ActivationList, UnitActivation};

/// A structure with its parameters and activations, from which rows can be simulated.
///
/// ```
/// use cibp::net::{Network, UnitParameters};
/// use cibp::prelude::*;
///
/// let child = |weight| UnitParameters::new(0.0, 25.0).parent(0, weight);
/// let layers = vec![vec![child(2.0), child(-2.0)], vec![UnitParameters::new(0.0, 0.5)]];
/// let rows = Network::new(layers, [Sigmoid])?.simulate(1_000, &mut StdRng::seed_from_u64(1))?;
/// assert!(rows.column(0).dot(&rows.column(1)) < 0.0);
/// # Ok::<(), cibp::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Network<A = Activation> {
    pub(crate) layers: Vec<Vec<UnitParameters>>,
    pub(crate) activations: ActivationList<A>,
}

impl<A: UnitActivation> Network<A> {
    /// From each layer's units, the visible layer first, and the hidden layers' activations, the
    /// last of which serves all deeper layers.
    ///
    /// # Errors
    /// If a layer is empty, a parameter is invalid, an edge repeats or comes from no unit, a hidden
    /// unit has no child, or there is no activation.
    pub fn new(layers: Vec<Vec<UnitParameters>>, activations: impl IntoIterator<Item = A>) -> Result<Self> {
        Self::checked(layers, ActivationList::by_layer(activations))
    }

    /// As [`new`](Self::new), where each hidden unit's [`activation`](UnitParameters::activation) is an index into `choices`.
    ///
    /// # Errors
    /// As for [`new`](Self::new), and if a unit makes a choice that there is not.
    pub fn with_choices(
        layers: Vec<Vec<UnitParameters>>,
        choices: impl IntoIterator<Item = A>,
    ) -> Result<Self> {
        Self::checked(layers, ActivationList::by_unit(choices))
    }

    pub(super) fn checked(
        mut layers: Vec<Vec<UnitParameters>>,
        activations: ActivationList<A>,
    ) -> Result<Self> {
        activations.check()?;
        layers.iter_mut().flatten().for_each(|unit| unit.parents.sort_by_key(|link| link.unit));
        check_layers(&layers, (f64::MIN_POSITIVE, f64::MAX), activations.choices())?;
        Ok(Self { layers, activations })
    }

    /// Each layer's units, the visible layer first.
    pub fn layers(&self) -> &[Vec<UnitParameters>] {
        &self.layers
    }

    /// The activations as they were given: each hidden layer's, or those that a unit chooses from.
    pub fn activations(&self) -> &[A] {
        &self.activations.entries
    }

    /// One hidden unit's activation, if there is such a unit.
    pub fn unit_activation(&self, unit: Unit) -> Option<&A> {
        let choice = self.layers.get(unit.layer)?.get(unit.index)?.activation;
        (unit.layer > 0).then(|| self.activations.entry(unit.layer, choice))
    }

    /// The units and edges.
    pub fn structure(&self) -> Structure {
        structure_of(&self.layers)
    }

    /// Independent rows of the visible units' states.
    ///
    /// # Errors
    /// If a state or output is not finite, or there would be over 2³¹ states.
    pub fn simulate<R: Rng + ?Sized>(&self, rows: usize, rng: &mut R) -> Result<DMatrix<f64>> {
        Ok(self.simulate_layers(rows, rng)?.swap_remove(0))
    }

    /// Independent rows of every layer's states, the visible layer first.
    ///
    /// # Errors
    /// As for [`simulate`](Self::simulate).
    pub fn simulate_layers<R: Rng + ?Sized>(&self, rows: usize, rng: &mut R) -> Result<Vec<DMatrix<f64>>> {
        let simulated = simulate(&self.layers, 0, &self.activations, rows, rng.next_u64())?;
        let layers = simulated.states.into_iter().zip(&self.layers);
        Ok(layers.map(|(states, units)| DMatrix::from_vec(rows, units.len(), states)).collect())
    }
}
