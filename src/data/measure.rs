//! The coding of measurements.

use super::grid::Grid;
use super::scale::Scale;
use super::{Constraint, Range};

/// No value is reported beyond this, so that sums of values stay finite.
pub(super) const LARGEST_VALUE: f64 = 1e150;

/// Two scales are the same if they put a value's state within this of each other.
pub(super) const SAME_STATE: f64 = 1e-6;

/// Numbers on a line, perhaps rounded, and perhaps piled up at either end or at atoms between.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Measure {
    pub scale: Scale,
    pub grid: Grid,
    /// Every state beyond an end gives that end.
    pub bounds: Range,
    /// The increasing values that the scale gives a wide interval of states.
    pub atoms: Vec<f64>,
}

impl Measure {
    /// A value past a bound goes on along the scale, though the column never gives it.
    #[inline]
    pub fn constraint(&self, value: f64) -> Constraint {
        // Version 1 censored there, and the states in its checkpoints obey that.
        let value = if matches!(self.scale, Scale::Warp(_)) { self.bounds.clip(value) } else { value };
        let bounds = if self.bounds.contains(value) { self.bounds } else { Range::ALL };
        let (from, to) = (value - 0.5 * self.grid.step, value + 0.5 * self.grid.step);
        let lower = if from <= bounds.lower { f64::NEG_INFINITY } else { self.scale.least_state(from) };
        let upper = if to >= bounds.upper { f64::INFINITY } else { self.scale.state(to) };
        if lower < upper { Constraint::Between(lower, upper) } else { Constraint::Point(upper) }
    }

    /// The value of a state, before rounding.
    #[inline]
    pub fn unrounded(&self, state: f64) -> f64 {
        self.clip(self.scale.value(state))
    }

    #[inline]
    pub fn round(&self, value: f64) -> f64 {
        self.clip(self.grid.round(value))
    }

    #[inline]
    fn clip(&self, value: f64) -> f64 {
        self.bounds.within(Range { lower: -LARGEST_VALUE, upper: LARGEST_VALUE }).clip(value)
    }

    /// Whether the value is away from the bounds and atoms, so that its state is a point or lies within one step.
    #[inline]
    pub fn is_interior(&self, value: f64) -> bool {
        let step = self.grid.step;
        self.bounds.lower + step < value && value < self.bounds.upper - step && !self.atoms.contains(&value)
    }

    /// The width of a typical interior cell, in states.
    pub fn typical_width(&self) -> f64 {
        let states = [0.0, 0.5, -0.5, 1.0, -1.0, 2.0, -2.0];
        let mut values = states.into_iter().map(|state| self.round(self.unrounded(state)));
        let middle = values.find(|&value| self.is_interior(value)).unwrap_or_else(|| self.unrounded(0.0));
        self.scale.state(middle + 0.5 * self.grid.step) - self.scale.state(middle - 0.5 * self.grid.step)
    }

    /// Scales are compared by the states that they give, since machines differ in the last bits.
    pub(super) fn matches(&self, other: &Self) -> bool {
        let values = (-6..=6).map(|half_units| self.unrounded(0.5 * f64::from(half_units)));
        (self.grid, self.bounds, &self.atoms) == (other.grid, other.bounds, &other.atoms)
            && values
                .into_iter()
                .all(|value| (self.scale.state(value) - other.scale.state(value)).abs() <= SAME_STATE)
    }
}
