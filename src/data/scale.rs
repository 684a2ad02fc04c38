//! The increasing map from a column's values to its unit's states.

use super::warp::Warp;

/// A point that the map passes through.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Knot {
    pub value: f64,
    pub state: f64,
}

/// A piecewise linear map that goes on straight beyond its ends, so that every mean exists and an
/// absurd value lies absurdly far out. Two knots with one value make an atom: an interval of states.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Spline {
    /// At least one. Their states increase, and their values never fall.
    pub knots: Vec<Knot>,
    /// The value for each unit of state: below the first knot, between each two, and above the last.
    slopes: Vec<f64>,
}

impl Spline {
    pub fn new(knots: Vec<Knot>, lower_slope: f64, upper_slope: f64) -> Self {
        let inner =
            knots.windows(2).map(|pair| (pair[1].value - pair[0].value) / (pair[1].state - pair[0].state));
        Self { slopes: [lower_slope].into_iter().chain(inner).chain([upper_slope]).collect(), knots }
    }

    /// The state is `(value - center) / spread`.
    pub fn straight(center: f64, spread: f64) -> Self {
        Self::new(vec![Knot { value: center, state: 0.0 }], spread, spread)
    }

    pub fn tail_slopes(&self) -> [f64; 2] {
        [self.slopes[0], self.slopes[self.knots.len()]]
    }

    /// The piece with this many knots below it: a knot on it, and its slope.
    #[inline]
    fn piece(&self, knots_below: usize) -> (Knot, f64) {
        (self.knots[knots_below.saturating_sub(1)], self.slopes[knots_below])
    }

    #[inline]
    fn piece_of(&self, value: f64) -> (Knot, f64) {
        self.piece(self.knots.partition_point(|knot| knot.value <= value))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Scale {
    Spline(Spline),
    /// Only the columns of format version 1 have one.
    #[cfg_attr(not(feature = "serde"), allow(dead_code, reason = "only loading makes one"))]
    Warp(Warp),
}

impl Scale {
    pub fn is_linear(&self) -> bool {
        matches!(self, Self::Spline(Spline { slopes, .. }) if slopes.iter().all(|&slope| slope == slopes[0]))
    }

    /// The greatest state that gives this value.
    #[inline]
    pub fn state(&self, value: f64) -> f64 {
        match self {
            Self::Spline(spline) => {
                let (knot, slope) = spline.piece_of(value);
                knot.state + (value - knot.value) / slope
            }
            Self::Warp(warp) => warp.state(value),
        }
    }

    /// The least one, which differs only at an atom.
    #[inline]
    pub fn least_state(&self, value: f64) -> f64 {
        let Self::Spline(Spline { knots, .. }) = self else { return self.state(value) };
        match knots.get(knots.partition_point(|knot| knot.value < value)) {
            Some(knot) if knot.value == value => knot.state,
            _ => self.state(value),
        }
    }

    #[inline]
    pub fn value(&self, state: f64) -> f64 {
        match self {
            Self::Spline(spline) => {
                let (knot, slope) = spline.piece(spline.knots.partition_point(|knot| knot.state <= state));
                knot.value + slope * (state - knot.state)
            }
            Self::Warp(warp) => warp.value(state),
        }
    }

    /// The log of the state's derivative in the value.
    pub fn ln_jacobian(&self, value: f64) -> f64 {
        match self {
            Self::Spline(spline) => -spline.piece_of(value).1.ln(),
            Self::Warp(warp) => warp.ln_jacobian(value),
        }
    }
}
