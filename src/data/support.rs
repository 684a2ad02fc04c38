//! What a column makes of a value, be it one that it holds, one that training never saw, or an impossible one.

use super::measure::LARGEST_VALUE;
use super::{Coding, Column, Constraint, DataError, nearest};

/// A state further out than this would swamp every sum of squares it enters.
pub(super) const FARTHEST_STATE: f64 = 1e9;
/// A value that an inferred column does not hold is followed only this far.
const FARTHEST_UNSEEN_STATE: f64 = 12.0;
/// The log of the probability granted to such a value: about that of a surprise after 10,000 rows.
const LN_UNSEEN: f64 = -9.0;
/// The log density of a value that is set aside: about the least whose exponential is not 0.
const LN_SET_ASIDE: f64 = -708.0;

#[derive(Clone, Copy, PartialEq)]
enum Support {
    Held,
    /// Past an inferred bound, or not among inferred, ordered levels.
    Unseen,
    /// Beyond a fence, or unseen and far out.
    Gross,
    /// With what is wrong with it.
    Invalid(&'static str),
}

impl Column {
    /// Whether the value is impossible here, or a gross outlier. A fit treats such a cell as missing. So does
    /// a query when it infers the rest of the row, and it gives the cell a log density of −708.
    pub fn sets_aside(&self, value: f64) -> bool {
        matches!(self.support(value), Support::Gross | Support::Invalid(_))
    }

    /// Whether this is a measurement whose state is a point or lies within one step.
    #[inline]
    pub(crate) fn is_interior(&self, value: f64) -> bool {
        matches!(&self.coding, Coding::Measure(measure) if measure.is_interior(value))
            && self.fences.contains(value)
    }

    /// Whether the column can give this value.
    pub(crate) fn holds(&self, value: f64) -> bool {
        self.support(value) == Support::Held
    }

    #[inline]
    pub(crate) fn constraint(&self, value: f64) -> Constraint {
        let (constraint, _) = self.read(value);
        constraint
    }

    fn support(&self, value: f64) -> Support {
        let (_, support) = self.read(value);
        support
    }

    /// The index of a value among the levels, unless it is missing or not one of them.
    #[inline]
    pub(crate) fn level_of(&self, value: f64) -> Option<usize> {
        Some(nearest(self.levels(), value)).filter(|&level| self.levels()[level] == value)
    }

    #[inline]
    fn read(&self, value: f64) -> (Constraint, Support) {
        if value.is_nan() {
            return (Constraint::Missing, Support::Held);
        }
        if !self.fences.contains(value) {
            return (Constraint::Missing, Support::Gross);
        }
        let constraint = self.coding.constraint(value);
        let fault = match &self.coding {
            Coding::Measure(measure) => {
                (!measure.bounds.contains(value)).then_some("is outside the column's bounds")
            }
            Coding::Covariate { center, spread } => {
                (((value - center) / spread).abs() > FARTHEST_STATE).then_some(TOO_FAR)
            }
            _ => self.level_of(value).is_none().then_some("is not one of the column's levels"),
        };
        match fault {
            None if constraint.is_within(FARTHEST_STATE) => (constraint, Support::Held),
            None => (Constraint::Missing, Support::Invalid(TOO_FAR)),
            Some(fault) if !self.extrapolates() => (Constraint::Missing, Support::Invalid(fault)),
            Some(_) if constraint.is_within(FARTHEST_UNSEEN_STATE) => (constraint, Support::Unseen),
            Some(_) => (Constraint::Missing, Support::Gross),
        }
    }

    /// Whether its numbers lie on a line, and only inference has said which of them occur.
    fn extrapolates(&self) -> bool {
        !self.declared
            && self.labels.is_empty()
            && matches!(self.coding, Coding::Measure(_) | Coding::Ordered { .. })
    }

    /// What turns the log probability of a value's constraint into its log density in the caller's units.
    pub(crate) fn ln_jacobian(&self, value: f64) -> f64 {
        let (constraint, support) = self.read(value);
        let of_units = match (&self.coding, constraint) {
            (Coding::Measure(measure), Constraint::Point(_)) => measure.scale.ln_jacobian(value),
            (Coding::Measure(measure), Constraint::Between(..)) if measure.grid.step > 0.0 => {
                -measure.grid.step.ln()
            }
            _ => 0.0,
        };
        match support {
            Support::Held => of_units,
            Support::Unseen => of_units + LN_UNSEEN,
            Support::Gross | Support::Invalid(_) => LN_SET_ASIDE,
        }
    }

    /// Refuses a value that a query cannot take.
    pub(crate) fn check_readable(&self, row: usize, value: f64) -> Result<(), DataError> {
        check_magnitude(&self.name, row, value)?;
        match self.coding {
            Coding::Covariate { .. } if value.is_nan() => {
                Err(DataError::MissingInput { row, column: self.name.clone() })
            }
            Coding::Covariate { .. } => self.check_valid(row, value),
            _ => Ok(()),
        }
    }

    /// Refuses a value that a data set cannot hold.
    pub(crate) fn check(&self, row: usize, value: f64) -> Result<(), DataError> {
        self.check_readable(row, value).and_then(|()| self.check_valid(row, value))
    }

    fn check_valid(&self, row: usize, value: f64) -> Result<(), DataError> {
        let Support::Invalid(reason) = self.support(value) else { return Ok(()) };
        Err(DataError::InvalidCell { row, column: self.name.clone(), value, reason })
    }
}

const TOO_FAR: &str = "is over a billion times the column's spread from its center";

pub(super) fn check_magnitude(column: &str, row: usize, value: f64) -> Result<(), DataError> {
    if value.abs() > LARGEST_VALUE {
        let reason = if value.is_finite() { "is beyond ±1e150" } else { "is not finite" };
        return Err(DataError::InvalidCell { row, column: column.into(), value, reason });
    }
    Ok(())
}
