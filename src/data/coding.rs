//! The map between a column's values and its visible units' states.

use super::warp::Warp;

const WHOLE_LINE: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);

/// No value is reported beyond this, so that sums of values stay finite.
pub(super) const LARGEST_VALUE: f64 = 1e150;

/// Two scales are the same if they put a value's state within this of each other.
const SAME_STATE: f64 = 1e-6;

/// What a cell says about its column's visible units.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Constraint {
    Missing,
    Point(f64),
    /// Either end may be infinite.
    Between(f64, f64),
    /// This one of the column's units has the largest state.
    Winner(usize),
}

impl Constraint {
    /// Whether the state can run off to infinity.
    pub fn is_open(self) -> bool {
        match self {
            Self::Point(_) => false,
            Self::Between(lower, upper) => (upper - lower).is_infinite(),
            Self::Missing | Self::Winner(_) => true,
        }
    }

    /// Whether every end that it has is within `reach` of 0.
    pub fn is_within(self, reach: f64) -> bool {
        match self {
            Self::Point(x) => x.abs() <= reach,
            Self::Between(lower, upper) => {
                (lower == WHOLE_LINE.0 || lower.abs() <= reach)
                    && (upper == WHOLE_LINE.1 || upper.abs() <= reach)
            }
            Self::Missing | Self::Winner(_) => true,
        }
    }

    /// A state that meets the constraint, for the column's `unit`.
    pub fn plain_state(self, unit: usize) -> f64 {
        match self {
            Self::Missing => 0.0,
            Self::Point(x) => x,
            Self::Between(lower, upper) => match (lower.is_finite(), upper.is_finite()) {
                (true, true) => 0.5 * (lower + upper),
                (true, false) => lower + 0.5,
                (false, true) => upper - 0.5,
                (false, false) => 0.0,
            },
            Self::Winner(winner) => {
                if unit == winner {
                    1.0
                } else {
                    -0.5
                }
            }
        }
    }
}

/// Numbers on a line, perhaps rounded and perhaps clipped at either end.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Measure {
    pub warp: Warp,
    /// The state is `(warped - center) / spread`.
    pub center: f64,
    pub spread: f64,
    /// 0 for exact values.
    pub step: f64,
    /// A value on the grid of steps.
    pub origin: f64,
    pub bounds: (f64, f64),
}

impl Measure {
    #[inline]
    pub fn state(&self, value: f64) -> f64 {
        (self.warp.apply(value) - self.center) / self.spread
    }

    #[inline]
    fn constraint(&self, value: f64) -> Constraint {
        let (lower, upper) = self.bounds;
        let value = value.max(lower).min(upper);
        let (from, to) = (value - 0.5 * self.step, value + 0.5 * self.step);
        if from <= lower || to >= upper {
            let from = if from <= lower { WHOLE_LINE.0 } else { self.state(from) };
            Constraint::Between(from, if to >= upper { WHOLE_LINE.1 } else { self.state(to) })
        } else if from < to {
            Constraint::Between(self.state(from), self.state(to))
        } else {
            Constraint::Point(self.state(value))
        }
    }

    /// The value of a state, before rounding.
    #[inline]
    pub fn unrounded(&self, state: f64) -> f64 {
        self.clip(self.warp.invert(self.center + self.spread * state))
    }

    pub fn round(&self, value: f64) -> f64 {
        if self.step == 0.0 {
            return value;
        }
        // Dividing by the reciprocal gives 0.3 where multiplying by 0.1 gives 0.30000000000000004.
        let steps = ((value - self.origin) / self.step).round();
        self.clip(self.origin + if self.step < 1.0 { steps / self.step.recip() } else { steps * self.step })
    }

    #[inline]
    fn clip(&self, value: f64) -> f64 {
        value.max(self.bounds.0.max(-LARGEST_VALUE)).min(self.bounds.1.min(LARGEST_VALUE))
    }
}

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
}

impl Coding {
    pub fn units(&self) -> usize {
        match self {
            Self::Unordered { levels } => levels.len(),
            _ => 1,
        }
    }

    pub fn levels(&self) -> &[f64] {
        match self {
            Self::Measure(_) => &[],
            Self::Ordered { levels, .. } | Self::Unordered { levels } => levels,
        }
    }

    /// Scales are compared by the states that they give, since a change of pivot can offset one of center.
    pub(super) fn matches(&self, other: &Self) -> bool {
        let near = |own: f64, other: f64| (own - other).abs() <= SAME_STATE;
        match (self, other) {
            _ if self == other => true,
            (Self::Measure(own), Self::Measure(other)) => {
                let values = [-3.0, -1.0, 0.0, 1.0, 3.0].map(|state| own.unrounded(state));
                (own.warp.curve, own.step, own.origin, own.bounds)
                    == (other.warp.curve, other.step, other.origin, other.bounds)
                    && values.into_iter().all(|value| near(own.state(value), other.state(value)))
            }
            (Self::Ordered { cuts: own, levels }, Self::Ordered { cuts, .. }) => {
                levels == other.levels() && own.iter().zip(cuts).all(|(&own, &cut)| near(own, cut))
            }
            _ => false,
        }
    }

    /// A value beyond the bounds counts as at the bound, and one between levels as the nearest.
    #[inline]
    pub fn constraint(&self, value: f64) -> Constraint {
        if value.is_nan() {
            return Constraint::Missing;
        }
        match self {
            Self::Measure(measure) => measure.constraint(value),
            Self::Ordered { levels, cuts } => {
                let level = nearest(levels, value);
                let from = level.checked_sub(1).map_or(WHOLE_LINE.0, |below| cuts[below]);
                Constraint::Between(from, cuts.get(level).copied().unwrap_or(WHOLE_LINE.1))
            }
            Self::Unordered { levels } => Constraint::Winner(nearest(levels, value)),
        }
    }

    /// What turns the log chance of a value's constraint into its log density in the caller's units.
    pub fn ln_unit_change(&self, value: f64) -> f64 {
        match (self, self.constraint(value)) {
            (Self::Measure(measure), Constraint::Point(_)) => {
                measure.warp.ln_slope(value) - measure.spread.ln()
            }
            (Self::Measure(measure), Constraint::Between(..)) if measure.step > 0.0 => -measure.step.ln(),
            _ => 0.0,
        }
    }

    /// The value that these states of the column's units show.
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
        }
    }

    /// Whether this is a measurement away from both bounds, whose state is a point or lies within one step.
    #[inline]
    pub fn is_interior(&self, value: f64) -> bool {
        matches!(self, Self::Measure(measure) if measure.bounds.0 + measure.step < value && value < measure.bounds.1 - measure.step)
    }

    /// How far a state can move within a typical cell that is closed at both ends.
    pub fn typical_slack(&self) -> f64 {
        match self {
            Self::Measure(measure) => {
                let middle = measure.unrounded(0.0);
                measure.state(middle + measure.step) - measure.state(middle)
            }
            _ => f64::INFINITY,
        }
    }
}

/// The index of the nearest of some increasing levels.
pub(super) fn nearest(levels: &[f64], value: f64) -> usize {
    let above = levels.partition_point(|&level| level < value).min(levels.len() - 1);
    if above > 0 && value - levels[above - 1] < levels[above] - value { above - 1 } else { above }
}
