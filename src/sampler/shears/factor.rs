//! The proposal of a shear's factor.

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::source::{Source, weight_error};
use crate::math::draw::Logistic;
use crate::math::slices::{centered_dot, mean_and_variance};
use crate::net::{NetState, Unit};

/// The probability of a factor that is not aimed. It is the way back from a shear that has dropped edges.
const UNAIMED: f64 = 0.25;

#[derive(Clone, Copy)]
pub(super) enum Goal {
    /// Cancel the source's weight on one of the children that the two share.
    FewerEdges,
    /// Cancel the correlation between their noises.
    Independence,
}

/// An equal mixture of the aimed parts, if there are any, and a broad one.
pub(super) struct Factor {
    aimed: Vec<Logistic>,
    broad: Logistic,
}

impl Factor {
    /// `noise` is the target's state less its input.
    pub fn new(net: &NetState, target: Unit, source: &Source, noise: &[f64], goal: Goal) -> Self {
        let target_sd = mean_and_variance(net.states_of(target)).1.sqrt();
        let aimed = match goal {
            Goal::FewerEdges => {
                let cancelling = |(child, weight): (Unit, f64)| {
                    let center = net.layer(child.layer)[child.index].weight(source.index)? / weight;
                    Some(Logistic {
                        center,
                        scale: 0.5 * weight_error(net, child, source.variance) / weight.abs(),
                    })
                };
                net.children(target).filter_map(cancelling).collect()
            }
            Goal::Independence => {
                let ((own_mean, own), (other_mean, other)) =
                    (mean_and_variance(noise), mean_and_variance(&source.noise));
                let rows = noise.len() as f64;
                let covariance = centered_dot(noise, own_mean, &source.noise, other_mean) / rows;
                let scale = 0.6 * (own / (other * rows)).sqrt() / source.slope.abs();
                vec![Logistic { center: -covariance / (source.slope * other), scale }]
            }
        };
        Self { aimed, broad: Logistic { center: 0.0, scale: 0.4 * target_sd / source.variance.sqrt() } }
    }

    pub fn draw(&self, rng: &mut dyn Rng) -> f64 {
        let is_aimed = !rng.random_bool(UNAIMED);
        match self.aimed.choose(rng) {
            Some(aimed) if is_aimed => aimed.draw(rng),
            _ => self.broad.draw(rng),
        }
    }

    pub fn ln_density(&self, factor: f64) -> f64 {
        if self.aimed.is_empty() {
            return self.broad.ln_density(factor);
        }
        let aimed: f64 = self.aimed.iter().map(|part| part.ln_density(factor).exp()).sum();
        (UNAIMED * self.broad.ln_density(factor).exp() + (1.0 - UNAIMED) * aimed / self.aimed.len() as f64)
            .ln()
    }
}
