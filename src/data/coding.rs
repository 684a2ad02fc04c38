//! The map between a column's values and its visible units' states.

use super::measure::SAME_STATE;
use super::{Constraint, Factor, Measure};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Coding {
    Measure(Measure),
    /// One unit, whose state falls between the `cuts` around one of the increasing `levels`.
    Ordered {
        levels: Vec<f64>,
        cuts: Vec<f64>,
    },
    /// One unit for each of the increasing `levels`.
    Unordered {
        levels: Vec<f64>,
    },
    /// No unit, but an effect of each level on every visible unit.
    Factor(Factor),
    /// No unit, but an effect of `(value - center) / spread` on every visible unit.
    Covariate {
        center: f64,
        spread: f64,
    },
}

impl Coding {
    pub fn units(&self) -> usize {
        match self {
            Self::Measure(_) | Self::Ordered { .. } => 1,
            Self::Unordered { levels } => levels.len(),
            Self::Factor(_) | Self::Covariate { .. } => 0,
        }
    }

    /// The number of its effects on each visible unit.
    pub fn terms(&self) -> usize {
        match self {
            Self::Factor(factor) => factor.levels.len(),
            other => usize::from(matches!(other, Self::Covariate { .. })),
        }
    }

    pub fn levels(&self) -> &[f64] {
        match self {
            Self::Measure(_) | Self::Covariate { .. } => &[],
            Self::Ordered { levels, .. }
            | Self::Unordered { levels }
            | Self::Factor(Factor { levels, .. }) => levels,
        }
    }

    /// Whether they are the same, but for the last bits in which machines differ.
    pub(super) fn matches(&self, other: &Self) -> bool {
        let near = |own: &[f64], other: &[f64]| {
            own.len() == other.len()
                && own.iter().zip(other).all(|(own, other)| (own - other).abs() <= SAME_STATE)
        };
        self.levels() == other.levels()
            && match (self, other) {
                (Self::Measure(own), Self::Measure(other)) => own.matches(other),
                (Self::Ordered { cuts: own, .. }, Self::Ordered { cuts, .. }) => near(own, cuts),
                (Self::Factor(own), Self::Factor(other)) => {
                    own.parent == other.parent && near(&own.probabilities, &other.probabilities)
                }
                (&Self::Covariate { center: own, spread: unit }, &Self::Covariate { center, spread }) => {
                    near(&[(own - center) / unit, spread / unit], &[0.0, 1.0])
                }
                _ => self == other,
            }
    }

    /// A value between levels counts as the nearest, and one beyond ordered levels goes on along their line.
    #[inline]
    pub(super) fn constraint(&self, value: f64) -> Constraint {
        match self {
            Self::Measure(measure) => measure.constraint(value),
            Self::Ordered { levels, cuts } => {
                let (lowest, highest) = (levels[0], levels[levels.len() - 1]);
                if cuts.is_empty() || (lowest..=highest).contains(&value) {
                    return between_cuts(cuts, nearest(levels, value));
                }
                let [low, high] = [0, cuts.len()].map(|level| between_cuts(cuts, level).plain_state(0));
                Constraint::Point(low + (high - low) * (value - lowest) / (highest - lowest))
            }
            // A lone unit wins whatever its state. Kernels know a `Winner` by its column having several.
            Self::Unordered { levels } if levels.len() == 1 => {
                Constraint::Between(f64::NEG_INFINITY, f64::INFINITY)
            }
            Self::Unordered { levels } => Constraint::Winner(nearest(levels, value)),
            Self::Factor(_) | Self::Covariate { .. } => Constraint::Missing,
        }
    }

    /// The value that these states of the column's units show. An input has no units, and gives NaN.
    #[inline]
    pub fn value(&self, state: impl Fn(usize) -> f64) -> f64 {
        match self {
            Self::Measure(measure) => measure.round(measure.unrounded(state(0))),
            Self::Ordered { levels, cuts } => {
                let x = state(0);
                levels[cuts.partition_point(|&cut| cut < x)]
            }
            Self::Unordered { levels } => {
                levels[(0..levels.len()).max_by(|&a, &b| state(a).total_cmp(&state(b))).unwrap_or(0)]
            }
            Self::Factor(_) | Self::Covariate { .. } => f64::NAN,
        }
    }
}

#[inline]
fn between_cuts(cuts: &[f64], level: usize) -> Constraint {
    let lower = level.checked_sub(1).map_or(f64::NEG_INFINITY, |below| cuts[below]);
    Constraint::Between(lower, cuts.get(level).copied().unwrap_or(f64::INFINITY))
}

/// The index of the nearest of some increasing levels.
#[inline]
pub(crate) fn nearest(levels: &[f64], value: f64) -> usize {
    let above = levels.partition_point(|&level| level < value).min(levels.len() - 1);
    if above > 0 && value - levels[above - 1] < levels[above] - value { above - 1 } else { above }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_category_of_one_level_leaves_its_state_free() {
        let constraint = Coding::Unordered { levels: vec![3.0] }.constraint(3.0);
        assert_eq!(constraint, Constraint::Between(f64::NEG_INFINITY, f64::INFINITY));
    }
}
