//! Which children a newborn gets, and how strongly it acts on each.
//!
//! A *loading* is the correlation that the newborn's output is to have with a child's old noise.

use rand::{Rng, RngExt};

use super::residuals::Residuals;
use crate::math::draw::Logistic;
use crate::net::Link;

/// The probability that a partner's loading follows the residuals' correlation, and is not uniform.
const FOLLOWING_PROBABILITY: f64 = 0.7;
/// A group takes a unit at even odds when its squared z-score is this plus 2 ln K, and never surely.
const GROUP_THRESHOLD: f64 = 2.0;
const HIGHEST_INCLUSION: f64 = 0.95;

/// Each kind of birth is reversed by its own kind of death.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::sampler) enum Brood {
    /// The anchor alone.
    Single,
    /// With one partner whose residuals depend on the anchor's, linearly or not.
    Pair,
    /// With all whose residuals are clearly correlated with the anchor's.
    Group,
    /// With the partner at this index. A death finds its own.
    With(usize),
}

impl Brood {
    /// Whether a unit with this many children can be born, or die, in this way.
    pub fn admits(self, children: usize) -> bool {
        match self {
            Self::Single => children == 1,
            Self::Pair | Self::With(_) => children == 2,
            Self::Group => children >= 2,
        }
    }
}

/// The distribution of the children and their loadings, given the anchor, in the net without the newborn.
pub(super) struct Aim<'a> {
    pub brood: Brood,
    pub anchor: usize,
    pub width: usize,
    pub residuals: &'a Residuals,
}

impl Aim<'_> {
    /// Appends the other children, for this loading of the anchor. Each link's weight is a loading.
    pub fn draw_others(&self, anchor_loading: f64, others: &mut Vec<Link>, rng: &mut dyn Rng) {
        match self.brood {
            Brood::Single => {}
            Brood::With(unit) => {
                others.push(Link { unit, weight: self.loading(unit, anchor_loading).draw(rng) })
            }
            Brood::Pair => {
                let mut left =
                    rng.random::<f64>() * self.candidates().map(|unit| self.appeal(unit)).sum::<f64>();
                let reaches = |&unit: &usize| {
                    left -= self.appeal(unit);
                    left < 0.0
                };
                if let Some(unit) = self.candidates().find(reaches) {
                    let follows = rng.random_bool(FOLLOWING_PROBABILITY);
                    let weight = if follows {
                        self.loading(unit, anchor_loading).draw(rng)
                    } else {
                        rng.random_range(-1.0..1.0)
                    };
                    others.push(Link { unit, weight });
                }
            }
            Brood::Group => {
                for unit in self.candidates() {
                    if rng.random::<f64>() < self.inclusion(unit) {
                        others.push(Link { unit, weight: self.loading(unit, anchor_loading).draw(rng) });
                    }
                }
            }
        }
    }

    /// The log density of that draw. `others` is in increasing order of unit.
    pub fn ln_others(&self, anchor_loading: f64, others: &[Link]) -> f64 {
        let ln_following = |link: &Link| self.loading(link.unit, anchor_loading).ln_density(link.weight);
        match (self.brood, others) {
            (Brood::Pair, [partner]) => {
                let total: f64 = self.candidates().map(|unit| self.appeal(unit)).sum();
                let density =
                    FOLLOWING_PROBABILITY * ln_following(partner).exp() + 0.5 * (1.0 - FOLLOWING_PROBABILITY);
                (density * self.appeal(partner.unit) / total).ln()
            }
            (Brood::With(_), [partner]) => ln_following(partner),
            (Brood::Group, _) => {
                let of_unit = |unit| match others.binary_search_by_key(&unit, |link| link.unit) {
                    Ok(at) => self.inclusion(unit).ln() + ln_following(&others[at]),
                    Err(_) => (-self.inclusion(unit)).ln_1p(),
                };
                self.candidates().map(of_unit).sum()
            }
            _ => 0.0,
        }
    }

    fn candidates(&self) -> impl Iterator<Item = usize> {
        (0..self.width).filter(|&unit| unit != self.anchor)
    }

    fn appeal(&self, unit: usize) -> f64 {
        1.0 + (self.residuals.dependence(self.anchor, unit) / 4.0).powi(2)
    }

    fn inclusion(&self, unit: usize) -> f64 {
        let squared_score = self.residuals.rows() * self.residuals.correlation(self.anchor, unit).powi(2);
        HIGHEST_INCLUSION / (1.0 + self.width as f64 * (0.5 * (GROUP_THRESHOLD - squared_score)).exp())
    }

    /// Two loadings multiply to give their residuals' correlation.
    fn loading(&self, unit: usize, anchor_loading: f64) -> Logistic {
        Logistic {
            center: self.residuals.correlation(self.anchor, unit) / anchor_loading,
            scale: 0.7 / (anchor_loading.abs() * self.residuals.rows().sqrt()),
        }
    }
}
