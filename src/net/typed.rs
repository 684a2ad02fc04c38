//! The net that callers hold, which knows the types of its prior and activation.

use std::ops::{Deref, DerefMut};

use super::state::Model;
use super::{NetState, Network};
use crate::prior::{CascadingIbp, StructurePrior};
use crate::unit::{Activation, ActivationList, Activations, UnitActivation};

/// A deep, sparse belief network with its data: one state of a Markov chain over structures,
/// parameters and hidden states.
///
/// Make one with [`builder`](Self::builder) and move it with [`step`](NetState::step). It dereferences
/// to [`NetState`], which has the methods that read and edit it.
///
/// ```
/// use cibp::prelude::*;
///
/// let mut rng = StdRng::seed_from_u64(1);
/// let rows = DMatrix::from_fn(50, 4, |row, column| (row as f64).sin() + 0.1 * ((row * column) as f64).cos());
/// let mut net = DeepBeliefNet::builder(Dataset::from_matrix(&rows)?).build(&mut rng)?;
/// let mut sampler = Sweep::default();
/// for _ in 0..100 {
///     net.step(&mut sampler, &mut rng)?;
/// }
/// println!("widths {:?}, log density {:.1}", net.hidden_widths(), net.ln_joint());
/// # Ok::<(), cibp::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct DeepBeliefNet<P = CascadingIbp, A = Activation> {
    pub(crate) state: NetState<Typed<P, A>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Typed<P, A> {
    pub prior: P,
    pub activations: ActivationList<A>,
}

impl<P: StructurePrior, A: UnitActivation> Model for Typed<P, A> {
    fn prior(&self) -> &dyn StructurePrior {
        &self.prior
    }

    fn prior_mut(&mut self) -> &mut dyn StructurePrior {
        &mut self.prior
    }

    fn activations(&self) -> &dyn Activations {
        &self.activations
    }
}

impl<P: StructurePrior, A: UnitActivation> DeepBeliefNet<P, A> {
    /// The prior over structures, with its hyperparameters as they stand.
    pub fn prior(&self) -> &P {
        &self.state.model.prior
    }

    /// The activations as they were given: each hidden layer's, or those that a unit chooses from.
    pub fn activations(&self) -> &[A] {
        &self.state.model.activations.entries
    }

    pub(crate) fn activation_list(&self) -> &ActivationList<A> {
        &self.state.model.activations
    }

    /// The present structure and parameters, without the data.
    pub fn network(&self) -> Network<A>
    where
        A: Clone,
    {
        Network {
            layers: self.occupied().iter().map(|layer| layer.units.clone()).collect(),
            activations: self.activation_list().clone(),
        }
    }
}

impl<P: StructurePrior, A: UnitActivation> Deref for DeepBeliefNet<P, A> {
    type Target = NetState;
    fn deref(&self) -> &NetState {
        &self.state
    }
}

impl<P: StructurePrior, A: UnitActivation> DerefMut for DeepBeliefNet<P, A> {
    fn deref_mut(&mut self) -> &mut NetState {
        &mut self.state
    }
}
