//! Allocations kept between edits, so that a rejected proposal allocates nothing.

use std::ops::Range;
use std::sync::Mutex;

use super::change::Change;
use super::panics::Panic;
use super::{Link, Movable, UnitParameters};
use crate::prior::Edge;

#[derive(Default)]
pub(super) struct Spares {
    pub undo: Vec<Change>,
    pub columns: Vec<Vec<f64>>,
    pub links: Vec<Vec<Link>>,
    pub seating: Seating,
    /// The copy of a layer that a kernel moves, and its parents' numbers of children.
    pub units: Vec<UnitParameters>,
    pub children: Vec<usize>,
    pub columns_to_move: Vec<(usize, Movable)>,
    /// An activation's, on its way to the caller. The lock only keeps the net `Sync`.
    pub panic: Option<Mutex<Panic>>,
}

/// The units and edges that one birth brings.
#[derive(Default)]
pub(super) struct Seating {
    /// The indices of the new units, in each layer from the newborn's up.
    pub new_units: Vec<Range<usize>>,
    pub edges: Vec<Edge>,
    pub children: Vec<usize>,
    pub taken: Vec<usize>,
}
