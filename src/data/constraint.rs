//! A cell as a constraint on states.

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
                (lower == f64::NEG_INFINITY || lower.abs() <= reach)
                    && (upper == f64::INFINITY || upper.abs() <= reach)
            }
            Self::Missing | Self::Winner(_) => true,
        }
    }

    /// Whether these states of a column's `units` meet it, or miss by at most `tolerance` relative to their size.
    pub fn is_met(self, units: usize, state: impl Fn(usize) -> f64, tolerance: f64) -> bool {
        let in_order = |low: f64, high: f64| low <= high + tolerance * (1.0 + low.abs().min(high.abs()));
        match self {
            Self::Missing => true,
            Self::Point(x) => in_order(x, state(0)) && in_order(state(0), x),
            Self::Between(lower, upper) => in_order(lower, state(0)) && in_order(state(0), upper),
            Self::Winner(winner) => (0..units).all(|unit| in_order(state(unit), state(winner))),
        }
    }

    /// The nearest state that meets it, for a column of one unit.
    pub fn nearest(self, state: f64) -> f64 {
        match self {
            Self::Point(x) => x,
            Self::Between(lower, upper) => state.max(lower).min(upper),
            Self::Missing | Self::Winner(_) => state,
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
