//! An interval of values.

/// The values from `lower` to `upper`, ends included. Either may be infinite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Range {
    pub lower: f64,
    pub upper: f64,
}

impl Range {
    pub const ALL: Self = Self { lower: f64::NEG_INFINITY, upper: f64::INFINITY };

    #[inline]
    pub fn contains(self, value: f64) -> bool {
        self.lower <= value && value <= self.upper
    }

    #[inline]
    pub fn clip(self, value: f64) -> f64 {
        value.max(self.lower).min(self.upper)
    }

    pub fn within(self, other: Self) -> Self {
        Self { lower: self.lower.max(other.lower), upper: self.upper.min(other.upper) }
    }

    /// `None` for an open side, since JSON has no infinity.
    pub fn ends(self) -> (Option<f64>, Option<f64>) {
        (self.lower.is_finite().then_some(self.lower), self.upper.is_finite().then_some(self.upper))
    }

    #[cfg(feature = "serde")]
    pub fn from_ends((lower, upper): (Option<f64>, Option<f64>)) -> Self {
        Self { lower: lower.unwrap_or(f64::NEG_INFINITY), upper: upper.unwrap_or(f64::INFINITY) }
    }
}
