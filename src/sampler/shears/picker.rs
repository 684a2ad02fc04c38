//! The choice of two units to shear.

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::seq::IteratorRandom;
use rand::{Rng, RngExt};

use super::pair::Pair;
use crate::net::{NetState, Unit};

/// A source's odds of being picked are this plus the number of children that it shares with the target.
const LEAST_ODDS: f64 = 0.2;

#[derive(Debug, Clone, Copy)]
pub(super) struct Picker {
    pub affordable_edges: usize,
}

impl Picker {
    pub fn pick(self, net: &NetState, layer: usize, rng: &mut dyn Rng) -> Option<Pair> {
        let target = linear_units(net, layer).choose(rng)?;
        let goes_ahead = rng.random::<f64>() < self.probability_of_going_ahead(net, target);
        let source = WeightedIndex::new(goes_ahead.then(|| source_odds(net, target))?).ok()?.sample(rng);
        Some(Pair { source: Unit::new(layer, source), target })
    }

    pub fn ln_pick(self, net: &NetState, Pair { source, target }: Pair) -> f64 {
        let (odds, targets) = (source_odds(net, target), linear_units(net, target.layer).count() as f64);
        (self.probability_of_going_ahead(net, target) * odds[source.index]
            / (odds.iter().sum::<f64>() * targets))
            .ln()
    }

    fn probability_of_going_ahead(self, net: &NetState, target: Unit) -> f64 {
        let edges: usize =
            net.children(target).map(|(child, _)| net.layer(child.layer)[child.index].parents.len()).sum();
        (self.affordable_edges as f64 / edges.max(1) as f64).powi(2).min(1.0)
    }
}

pub(super) fn is_linear(net: &NetState, unit: Unit) -> bool {
    net.activation_of(unit).is_identity()
}

pub(super) fn linear_units(net: &NetState, layer: usize) -> impl Iterator<Item = Unit> + '_ {
    (0..net.width(layer)).map(move |index| Unit::new(layer, index)).filter(|&unit| is_linear(net, unit))
}

fn source_odds(net: &NetState, target: Unit) -> Vec<f64> {
    let mut odds = vec![LEAST_ODDS; net.width(target.layer)];
    for (child, _) in net.children(target) {
        net.layer(child.layer)[child.index].parents.iter().for_each(|link| odds[link.unit] += 1.0);
    }
    odds[target.index] = 0.0;
    odds
}
