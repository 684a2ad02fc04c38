//! A caller's activation may panic, and must leave the net whole.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::unit::UnitActivation;

pub(super) type Panic = Box<dyn Any + Send>;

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
