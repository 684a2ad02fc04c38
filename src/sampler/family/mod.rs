//! What a hidden unit's parents and children say about it in each row.

mod integral;
mod reshape;

pub use reshape::{OutputMoments, Reshape};

use crate::error::{EditFault, Result};
use crate::math::parallel::{self, refill};
use crate::math::slices::{add_all_scaled, add_scaled, mean_and_variance};
use crate::net::{Link, NetState, Parts, Unit};

/// Rows in one parallel job.
const JOB_ROWS: usize = 2_048;

/// One hidden unit between its parents and its children, in every row.
///
/// Moving the unit's output by d in one row changes its children's log density by
/// `gradient · d − curvature · d²/2`, however many children there are. So a change to the unit can be
/// priced without making it, and its state can be integrated out in one dimension.
///
/// A family describes the net as it was when [loaded](Self::load). Keep one to reuse its buffers.
///
/// ```
/// use cibp::net::{Network, UnitParameters};
/// use cibp::prelude::*;
/// use cibp::sampler::Family;
///
/// let mut rng = StdRng::seed_from_u64(1);
/// let child = UnitParameters::new(0.0, 4.0).parent(0, 1.0);
/// let network = Network::new(vec![vec![child; 3], vec![UnitParameters::new(0.0, 1.0)]], [Sigmoid])?;
/// let data = Dataset::from_matrix_as(network.simulate(200, &mut rng)?, ColumnSpec::raw())?;
/// let net = DeepBeliefNet::builder(data).start_from(network).build(&mut rng)?;
///
/// let mut family = Family::default();
/// family.load(&net, Unit::new(1, 0))?;
/// let (same, mut louder) = (family.unchanged(), family.unchanged());
/// louder.gain = 3.0;
/// assert!(family.ln_evidence(&net, &same, 1)? > family.ln_evidence(&net, &louder, 2)?);
/// # Ok::<(), cibp::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Family {
    layer: usize,
    index: usize,
    activation: usize,
    noise_sd: f64,
    has_parents: bool,
    children: Vec<Link>,
    inputs: Vec<f64>,
    /// The mean and variance of the inputs over rows.
    input_mean: f64,
    input_variance: f64,
    gradients: Vec<f64>,
    /// How the output of each unit of the layer lowers the gradient.
    couplings: Vec<f64>,
}

impl Family {
    /// Reads this hidden unit's family, at the net's temperature.
    ///
    /// # Errors
    /// If there is no such hidden unit.
    pub fn load(&mut self, net: &NetState, unit: Unit) -> Result<()> {
        let own = net.unit(unit)?;
        if unit.layer == 0 {
            return unit.forbid(EditFault::Visible);
        }
        let below = net.layer(unit.layer - 1);
        (self.layer, self.index, self.activation) = (unit.layer, unit.index, own.activation);
        (self.noise_sd, self.has_parents) = (own.precision.sqrt().recip(), !own.parents.is_empty());
        self.children.clear();
        self.children.extend(net.children(unit).map(|(child, weight)| Link { unit: child.index, weight }));

        refill(&mut self.couplings, net.width(unit.layer), 0.0);
        let factor = |link: &Link| net.power_in(unit.layer - 1) * below[link.unit].precision * link.weight;
        let mut from_biases = 0.0;
        for link in &self.children {
            let (factor, child) = (factor(link), &below[link.unit]);
            from_biases -= factor * child.bias;
            child.parents.iter().for_each(|other| self.couplings[other.unit] += factor * other.weight);
        }

        refill(&mut self.gradients, net.rows(), from_biases);
        self.inputs.resize(net.rows(), 0.0);
        let (children, couplings) = (&self.children, &self.couplings);
        let jobs = self.gradients.chunks_mut(JOB_ROWS).zip(self.inputs.chunks_mut(JOB_ROWS)).enumerate();
        let cost = net.rows() * (children.len() + couplings.len()) / 4;
        parallel::each(jobs, cost, |(job, (gradients, inputs))| {
            let first = job * JOB_ROWS;
            net.inputs_of(unit, first, inputs);
            let states =
                |link: &Link| (factor(link), &net.states_of(Unit::new(unit.layer - 1, link.unit))[first..]);
            let coupled = couplings.iter().enumerate().filter(|(_, coupling)| **coupling != 0.0);
            let outputs = coupled
                .map(|(other, coupling)| (-coupling, &net.outputs_of(Unit::new(unit.layer, other))[first..]));
            add_all_scaled(gradients, children.iter().map(states).chain(outputs));
        });
        (self.input_mean, self.input_variance) = mean_and_variance(&self.inputs);
        Ok(())
    }

    /// The unit.
    pub fn unit(&self) -> Unit {
        Unit::new(self.layer, self.index)
    }

    /// Its children, with the weights of the edges to them.
    pub fn children(&self) -> &[Link] {
        &self.children
    }

    /// Its input in each row.
    pub fn inputs(&self) -> &[f64] {
        &self.inputs
    }

    /// The mean of its state over rows and noise, given its parents' outputs.
    pub fn state_mean(&self) -> f64 {
        self.input_mean
    }

    /// The standard deviation that goes with [`state_mean`](Self::state_mean).
    pub fn state_sd(&self) -> f64 {
        (self.input_variance + self.noise_sd.powi(2)).sqrt()
    }

    /// The slope of its children's log density in its output, in each row.
    pub fn gradients(&self) -> &[f64] {
        &self.gradients
    }

    /// Its children's Σ νw².
    pub fn curvature(&self) -> f64 {
        self.couplings.get(self.index).copied().unwrap_or(0.0)
    }

    /// Whether none of these parts is frozen, in the unit or in any child.
    pub fn is_free(&self, net: &NetState, parts: Parts) -> bool {
        let members = self.children.iter().map(|link| Unit::new(self.layer - 1, link.unit));
        members.chain([self.unit()]).all(|member| !net.frozen_in(member).intersects(parts))
    }

    /// Allows for a move, since both were loaded, of another unit of the same layer. `change` is what
    /// that unit's children have seen its output gain in each row, at their old weights.
    pub fn catch_up(&mut self, sibling: usize, change: &[f64]) {
        add_scaled(&mut self.gradients, -self.couplings.get(sibling).unwrap_or(&0.0), change);
    }
}
