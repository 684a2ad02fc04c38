//! What a hidden unit's parents and children say about it in each row.

use super::MOVED;
use crate::math::parallel::{self, refill};
use crate::math::slices::add_scaled;
use crate::net::{Link, NetState, Unit};

const JOB_ROWS: usize = 2_048;

#[derive(Default)]
pub(super) struct Family {
    pub index: usize,
    pub layer: usize,
    /// The children, with the weights of the edges to them.
    pub children: Vec<Link>,
    pub inputs: Vec<f64>,
    /// The slope of the children's log density in the unit's output, in each row, up to a constant.
    pub pulls: Vec<f64>,
    /// How the output of each unit of the layer enters that slope.
    couplings: Vec<f64>,
    /// If the unit has moved, the change in what its children see in each row, up to a constant.
    pub change: Vec<f64>,
}

impl Family {
    pub fn unit(&self) -> Unit {
        Unit::new(self.layer, self.index)
    }

    /// The children's Σ νw².
    pub fn curvature(&self) -> f64 {
        self.couplings[self.index]
    }

    pub fn load(&mut self, net: &NetState, unit: Unit) {
        let below = net.layer(unit.layer - 1);
        (self.layer, self.index) = (unit.layer, unit.index);
        self.change.clear();
        self.children.clear();
        self.children.extend(net.children(unit).map(|(child, weight)| Link { unit: child.index, weight }));

        refill(&mut self.couplings, net.width(unit.layer), 0.0);
        let factor = |link: &Link| net.power_in(unit.layer - 1) * below[link.unit].precision * link.weight;
        for link in &self.children {
            let factor = factor(link);
            below[link.unit]
                .parents
                .iter()
                .for_each(|other| self.couplings[other.unit] += factor * other.weight);
        }

        refill(&mut self.pulls, net.rows(), 0.0);
        self.inputs.resize(net.rows(), 0.0);
        let (children, couplings) = (&self.children, &self.couplings);
        let jobs = self
            .pulls
            .chunks_mut(JOB_ROWS)
            .zip(self.inputs.chunks_mut(JOB_ROWS))
            .zip((0..).step_by(JOB_ROWS));
        parallel::each(
            jobs,
            net.rows() * (children.len() + couplings.len()) / 4,
            |((pulls, inputs), first)| {
                net.inputs_of(unit, first, inputs);
                for link in children {
                    add_scaled(
                        pulls,
                        factor(link),
                        &net.states_of(Unit::new(unit.layer - 1, link.unit))[first..],
                    );
                }
                for (other, &coupling) in
                    couplings.iter().enumerate().filter(|(_, coupling)| **coupling != 0.0)
                {
                    add_scaled(pulls, -coupling, &net.outputs_of(Unit::new(unit.layer, other))[first..]);
                }
            },
        );
    }

    pub fn is_free(&self, net: &NetState) -> bool {
        let members = self.children.iter().map(|link| Unit::new(self.layer - 1, link.unit));
        members.chain([self.unit()]).all(|member| !net.frozen_in(member).intersects(MOVED))
    }

    /// Allows for the moves of other units of the layer since all were loaded.
    pub fn catch_up(&mut self, others: &[Self]) {
        others
            .iter()
            .for_each(|other| add_scaled(&mut self.pulls, -self.couplings[other.index], &other.change));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::slices::mean_and_variance;
    use crate::net::{Network, UnitParameters};
    use crate::prelude::*;
    use crate::sampler::ridges::slide::slide;

    /// A Geweke test has little power against a stale pull.
    #[test]
    fn catching_up_matches_loading_afresh() -> crate::Result<()> {
        let (mut rng, parent) = (StdRng::seed_from_u64(1), UnitParameters::new(0.5, 1.0));
        let child = |weight| UnitParameters::new(0.0, 2.0).parent(0, weight).parent(1, -1.5);
        let network = Network::new(vec![vec![child(1.0), child(2.0)], vec![parent; 2]], [Sigmoid])?;
        let data = Dataset::from_matrix_as(DMatrix::zeros(20, 2), ColumnSpec::raw())?;
        let mut net = DeepBeliefNet::builder(data).start_from(network).build(&mut rng)?;
        let loaded = |net: &NetState, index| {
            let mut family = Family::default();
            family.load(net, Unit::new(1, index));
            family
        };
        let (mut first, mut second) = (loaded(&net, 0), loaded(&net, 1));
        slide(&mut net, &mut first, &mut rng)?;

        let fresh = loaded(&net, 1).pulls;
        let variance_of_gap = |family: &Family| {
            mean_and_variance(&family.pulls.iter().zip(&fresh).map(|(a, b)| a - b).collect::<Vec<_>>()).1
        };
        assert!(variance_of_gap(&second) > 1e-8);
        second.catch_up(&[first]);
        assert!(variance_of_gap(&second) < 1e-20);
        Ok(())
    }
}
