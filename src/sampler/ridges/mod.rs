//! Moves along the ridges where a hidden unit's parameters trade against its states and outgoing weights.

mod slide;

use rand::Rng;
use rand::seq::SliceRandom;

use super::{Family, Report, Sampler};
use crate::error::Result;
use crate::math::parallel::{self, Scratch};
use crate::net::{NetState, Parts, Unit};

/// One unit in this many is moved in each step, but no more than `MOST_UNITS` of a layer.
const UNITS_PER_MOVE: usize = 8;
const MOST_UNITS: usize = 16;
const MOVED: Parts = Parts::PARAMETERS.union(Parts::HIDDEN_STATES);

/// Stretches, shifts and tilts one hidden unit's input, and rescales its noise, in all rows at once, while
/// its children's weights and biases undo the change in the mean and standard deviation of its output.
///
/// Only the output's shape is then left to change the likelihood. With many rows, Gibbs updates
/// crawl along these ridges, which set how noisy a unit is and how much of its bend it uses.
///
/// If the J incoming weights gain a factor a, the noise a factor s and the C outgoing weights a factor g,
/// the Metropolis ratio is that of the children's likelihood and the parameters' prior, times a^J g^C/s².
///
/// **Cost.** Rows × (its children + its layer's width) for each unit. A step moves one unit in eight,
/// and at most 16 of a layer.
///
/// **Source.** It is not in the paper. `docs/sampler.md` derives the ratio.
#[derive(Debug, Clone, Default)]
pub struct Ridges {
    order: Scratch<Vec<usize>>,
    /// Each with the change that its children saw, if it has moved.
    families: Scratch<Vec<(Family, Vec<f64>)>>,
}

impl Ridges {
    fn step_layer(&mut self, net: &mut NetState, layer: usize, rng: &mut dyn Rng) -> Result<Report> {
        let (order, families, width) = (&mut self.order.0, &mut self.families.0, net.width(layer));
        order.clear();
        order.extend(0..width);
        let (chosen, _) = order.partial_shuffle(rng, width.div_ceil(UNITS_PER_MOVE).min(MOST_UNITS));
        families.resize_with(families.len().max(chosen.len()), Default::default);
        let families = &mut families[..chosen.len()];

        // The costly sums over children are taken for all units at once, and corrected as each moves.
        let cost = chosen.len() * net.rows() * (width + net.width(layer - 1)) / 8;
        parallel::try_each(families.iter_mut().zip(&*chosen), cost, |((family, change), &index)| {
            change.clear();
            family.load(net, Unit::new(layer, index))
        })?;
        let mut report = Report::default();
        for at in 0..families.len() {
            let (done, rest) = families.split_at_mut(at);
            let (family, change) = &mut rest[0];
            if family.is_free(net, MOVED) {
                done.iter().for_each(|(sibling, change)| family.catch_up(sibling.unit().index, change));
                report += slide::slide(net, family, change, rng)?;
            }
        }
        Ok(report)
    }
}

impl Sampler for Ridges {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        if net.frozen().intersects(MOVED) {
            return Ok(Report::default());
        }
        (1..=net.depth()).map(|layer| self.step_layer(net, layer, rng)).sum()
    }

    fn moves(&self) -> Parts {
        MOVED
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::{Network, UnitParameters};
    use crate::prelude::*;

    /// A Geweke test has little power against a stale gradient.
    #[test]
    fn catching_up_matches_loading_afresh() -> crate::Result<()> {
        let (mut rng, parent) = (StdRng::seed_from_u64(1), UnitParameters::new(0.5, 1.0));
        let child = |weight| UnitParameters::new(0.0, 2.0).parent(0, weight).parent(1, -1.5);
        let network = Network::new(vec![vec![child(1.0), child(2.0)], vec![parent; 2]], [Sigmoid])?;
        let data = Dataset::from_matrix_as(DMatrix::zeros(20, 2), ColumnSpec::raw())?;
        let mut net = DeepBeliefNet::builder(data).start_from(network).build(&mut rng)?;
        let loaded = |net: &NetState, index| {
            let mut family = Family::default();
            family.load(net, Unit::new(1, index)).map(|()| family)
        };
        let (first, mut second, mut change) = (loaded(&net, 0)?, loaded(&net, 1)?, Vec::new());
        slide::slide(&mut net, &first, &mut change, &mut rng)?;

        let fresh = loaded(&net, 1)?;
        let largest_gap = |family: &Family| {
            family.gradients().iter().zip(fresh.gradients()).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
        };
        assert!(largest_gap(&second) > 1e-4);
        second.catch_up(0, &change);
        assert!(largest_gap(&second) < 1e-10);
        Ok(())
    }
}
