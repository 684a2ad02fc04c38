//! The steps of an edit that all births and deaths share.

use crate::error::{Error, Result};
use crate::net::{Edit, Unit};

/// Rolls the edit back otherwise. Gives `accepted`.
pub(in crate::sampler) fn commit_if(accepted: bool, edit: Edit<'_>) -> bool {
    if accepted {
        edit.commit();
    }
    accepted
}

/// Says whether the unit could go: a frozen part in it, its child or a dying ancestor keeps it.
pub(super) fn try_remove(edit: &mut Edit<'_>, unit: Unit) -> Result<bool> {
    match edit.remove_unit(unit) {
        Err(Error::ForbiddenEdit { .. }) => Ok(false),
        removed => removed.map(|()| true),
    }
}
