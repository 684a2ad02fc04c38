//! What kind of unit a precision has made.

use super::UnitActivation;
use crate::math::slices::mean_and_variance;

/// The share of a state's variance below which its own noise does not matter.
const NEGLIGIBLE_NOISE: f64 = 0.05;
/// The share of the outputs' variance that may lie within their two groups. Uniform outputs leave 0.25 there.
const WITHIN_TWO_VALUES: f64 = 0.1;

/// How a hidden unit behaves on the data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
pub enum Behaviour {
    /// Its outputs sit at two values: split at their mean, the two groups' means explain over 90%
    /// of their variance. For Gaussian outputs that share is 64%, and for uniform ones 75%.
    NearlyBinary,
    /// Its outputs fill a range, and its own noise matters.
    Continuous,
    /// Its own noise gives under 5% of its state's variance: it is a function of its parents.
    NearlyDeterministic,
}

impl std::fmt::Display for Behaviour {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::NearlyBinary => "nearly binary",
            Self::Continuous => "continuous",
            Self::NearlyDeterministic => "nearly deterministic",
        })
    }
}

impl Behaviour {
    /// The behaviour of a unit with these `states` in the rows, and this noise `precision`.
    pub fn of(activation: &dyn UnitActivation, states: &[f64], precision: f64) -> Self {
        if precision.recip() < NEGLIGIBLE_NOISE * mean_and_variance(states).1 {
            return Self::NearlyDeterministic;
        }
        let mut outputs = states.to_vec();
        activation.outputs(states, &mut outputs);
        let (center, variance) = mean_and_variance(&outputs);
        let (low, high): (Vec<f64>, Vec<f64>) = outputs.iter().partition(|&&u| u < center);
        let within: f64 =
            [low, high].iter().map(|group| mean_and_variance(group).1 * group.len() as f64).sum();
        if within <= WITHIN_TWO_VALUES * variance * outputs.len() as f64 {
            Self::NearlyBinary
        } else {
            Self::Continuous
        }
    }
}
