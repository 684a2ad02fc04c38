//! An edit's log of inverse changes.

use std::any::Any;
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::PoisonError;

use super::change::Change;
use super::{Edit, Hyper, Unit};
use crate::error::Result;
use crate::unit::UnitActivation;

/// A shorter log is not worth compacting.
pub(super) const SHORT_LOG: usize = 256;

pub(super) type Panic = Box<dyn Any + Send>;

/// Where a change writes, while no unit comes, goes or trades places.
#[derive(PartialEq, Eq, Hash)]
enum Address {
    Bias(Unit),
    Precision(Unit),
    Activation(Unit),
    Weight(Unit, usize),
    State(Unit, usize),
    States(Unit),
    Hyper(usize, Hyper),
}

impl Address {
    fn of(change: &Change) -> Option<Self> {
        Some(match *change {
            Change::Bias(unit, _) => Self::Bias(unit),
            Change::Precision(unit, _) => Self::Precision(unit),
            Change::Activation(unit, _) => Self::Activation(unit),
            Change::Weight { child, parent, .. } => Self::Weight(child, parent),
            Change::State { unit, row, .. } => Self::State(unit, row),
            Change::States(unit, _) => Self::States(unit),
            Change::Hyper { layer, hyper, .. } => Self::Hyper(layer, hyper),
            _ => return None,
        })
    }
}

impl Edit<'_> {
    pub(super) fn record(&mut self, change: Change) {
        self.compact();
        let inverse = self.net.apply(change);
        self.undo.push(inverse);
    }

    pub(super) fn undo_to(&mut self, mark: usize) {
        while self.undo.len() > mark
            && let Some(change) = self.undo.pop()
        {
            let spent = self.net.apply(change);
            self.net.recycle(spent);
        }
    }

    /// Undoes the steps if they fail or an activation panics in them.
    pub(super) fn atomically<T>(&mut self, steps: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.compact();
        let mark = self.undo.len();
        self.open_marks += 1;
        let outcome = steps(self);
        self.open_marks -= 1;
        if outcome.is_err() || self.net.spares.0.panic.is_some() {
            self.undo_to(mark);
        }
        if self.open_marks == 0 {
            self.resume_any_panic();
        }
        outcome
    }

    pub(super) fn resume_any_panic(&mut self) {
        if let Some(panic) = self.net.spares.0.panic.take()
            && !std::thread::panicking()
        {
            resume_unwind(panic.into_inner().unwrap_or_else(PoisonError::into_inner));
        }
    }

    /// Only the first write to each value needs undoing, so a long trajectory takes no more memory than a short one.
    fn compact(&mut self) {
        if self.open_marks > 0 || self.undo.len() < self.compacts_at {
            return;
        }
        let mut written = HashSet::new();
        self.undo.retain(|change| match Address::of(change) {
            Some(address) => written.insert(address),
            None => {
                written.clear();
                true
            }
        });
        self.compacts_at = SHORT_LOG.max(2 * self.undo.len());
    }
}

/// Computes outputs, and holds back any panic until the net is whole again.
///
/// A passing fault gets a second try, since a rollback needs its old outputs back. After a lasting one they
/// are NaN, which every kernel reports as an error.
pub(super) fn write_outputs(
    activation: &dyn UnitActivation,
    states: &[f64],
    outputs: &mut [f64],
) -> Option<Panic> {
    let mut attempt = || catch_unwind(AssertUnwindSafe(|| activation.outputs(states, outputs))).err();
    let panic = attempt()?;
    if attempt().is_some() {
        outputs.fill(f64::NAN);
    }
    Some(panic)
}
