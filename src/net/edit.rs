//! An edit: a log of inverse changes, which is committed or rolled back.

use std::collections::HashSet;
use std::ops::Deref;
use std::panic::resume_unwind;
use std::sync::PoisonError;

use super::NetState;
use super::change::{Address, Change};
use crate::error::Result;

/// A shorter log is not worth compacting.
const SHORT_LOG: usize = 256;

/// A change to a net in progress. Dropping it rolls the change back.
///
/// Each method either leaves a valid net, or returns an error and changes nothing. Meanwhile the
/// edited net can be read through the edit. Writing one value again and again does not make it grow.
///
/// ```
/// use cibp::prelude::*;
///
/// # let mut rng = StdRng::seed_from_u64(1);
/// # let data = Dataset::from_matrix(&DMatrix::from_fn(9, 2, |row, column| (row * row + column) as f64))?;
/// # let mut net = DeepBeliefNet::builder(data).build(&mut rng)?;
/// let unit = Unit::new(0, 1);
/// let bias = net.unit(unit)?.bias + rng.random_range(-0.5..0.5);
/// let mut edit = net.edit();
/// edit.set_bias(unit, bias)?;
/// if rng.random::<f64>().ln() < edit.ln_density_change() {
///     edit.commit();
/// }
/// # Ok::<(), cibp::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "an edit is rolled back unless it is committed"]
pub struct Edit<'a> {
    pub(super) net: &'a mut NetState,
    pub(super) undo: Vec<Change>,
    /// Places in the log to which steps in progress may have to return.
    open_marks: usize,
    compacts_at: usize,
    /// Units with this id or a later one were born in the edit.
    pub(super) first_new_id: u64,
}

impl NetState {
    /// Starts an edit.
    pub fn edit(&mut self) -> Edit<'_> {
        let undo = std::mem::take(&mut self.spares.0.undo);
        Edit { first_new_id: self.next_id, net: self, undo, open_marks: 0, compacts_at: SHORT_LOG }
    }
}

impl Deref for Edit<'_> {
    type Target = NetState;
    fn deref(&self) -> &NetState {
        self.net
    }
}

impl Drop for Edit<'_> {
    fn drop(&mut self) {
        self.undo_to(0);
        self.net.close_layers_from(self.net.depth() + 1);
        self.net.spares.0.undo = std::mem::take(&mut self.undo);
        self.resume_any_panic();
    }
}

impl Edit<'_> {
    /// Keeps the changes.
    pub fn commit(mut self) {
        while let Some(change) = self.undo.pop() {
            self.net.recycle(change);
        }
    }

    /// Undoes the changes, as dropping the edit does.
    pub fn roll_back(self) {}

    pub(super) fn record(&mut self, change: Change) {
        self.compact();
        let inverse = self.net.apply(change);
        self.undo.push(inverse);
    }

    fn undo_to(&mut self, mark: usize) {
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
