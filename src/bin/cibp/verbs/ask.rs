//! Queries that show their progress and keep to the clock.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use cibp::posterior::Query;

use crate::clock::Clock;
use crate::progress::Progress;

/// With a time limit, spare time goes into an error this low. Less gains nothing that a user would see.
const TIMED_TOLERANCE: f64 = 0.04;

/// Asks a question that may take this share of the time that is left.
pub fn ask<T>(
    query: Query<'_>,
    name: &str,
    clock: &Clock,
    share: f64,
    question: impl FnOnce(Query<'_>) -> T,
) -> T {
    let progress = Mutex::new(Progress::new());
    let show = |done| {
        progress.lock().unwrap_or_else(PoisonError::into_inner).show_share(done, name);
        ControlFlow::Continue(())
    };
    let timed = |left: std::time::Duration| query.tolerance(TIMED_TOLERANCE).time_limit(left.mul_f64(share));
    question(clock.time_left().map_or(query, timed).observer(&show))
}
