//! One more unit in a layer, seated by a prior that may be the caller's own and so is not trusted.

use rand::Rng;

use super::error::within;
use super::{PriorError, StructurePrior};

/// The prior's birth rate, unless it is negative or not finite.
pub(crate) fn checked_birth_rate(
    prior: &dyn StructurePrior,
    layer: usize,
    width: usize,
    parents: usize,
) -> Result<f64, PriorError> {
    within("the prior's birth rate", prior.birth_rate(layer, width, parents), 0.0..=f64::MAX)
}

/// Seats the last of `width` units of `layer`, and lists its parents in `taken`. It is counted in `children`, which has
/// each parent's number of children and grows by its new parents.
///
/// `check_size` sees the new number of parents and the unit's number of edges, before any memory is taken for them.
pub(crate) fn seat_unit(
    prior: &dyn StructurePrior,
    layer: usize,
    width: usize,
    children: &mut Vec<usize>,
    taken: &mut Vec<usize>,
    check_size: impl FnOnce(usize, usize) -> Result<(), PriorError>,
    rng: &mut dyn Rng,
) -> Result<(), PriorError> {
    let old_parents = children.len();
    checked_birth_rate(prior, layer, width, old_parents)?;
    taken.clear();
    let new_parents = prior.seat(layer, width, children, taken, rng);
    if !taken.iter().chain([&old_parents]).is_sorted_by(|a, b| a < b) {
        return Err(PriorError::InvalidSeating { layer, taken: taken.clone(), parents: old_parents });
    }
    let parents = old_parents.saturating_add(new_parents);
    check_size(parents, taken.len().saturating_add(new_parents))?;
    taken.extend(old_parents..parents);
    children.resize(parents, 0);
    taken.iter().for_each(|&parent| children[parent] += 1);
    Ok(())
}
