//! The elementary changes from which edits are made.

use super::{Hyper, Unit, UnitId};

#[derive(Debug)]
pub(super) enum Change {
    Bias(Unit, f64),
    Precision(Unit, f64),
    Activation(Unit, usize),
    /// `None` is no edge.
    Weight {
        child: Unit,
        parent: usize,
        weight: Option<f64>,
    },
    State {
        unit: Unit,
        row: usize,
        value: f64,
    },
    States(Unit, Vec<f64>),
    Hyper {
        layer: usize,
        hyper: Hyper,
        value: f64,
    },
    /// A unit without edges joins the end of a layer.
    Push {
        layer: usize,
        id: UnitId,
        bias: f64,
        precision: f64,
        activation: usize,
        states: Vec<f64>,
    },
    /// The last unit of a layer, which has no edges, leaves.
    Pop {
        layer: usize,
    },
    /// Two units of a layer trade places.
    Swap {
        layer: usize,
        first: usize,
        second: usize,
    },
}

/// Where a change writes, while no unit comes, goes or trades places.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Address {
    Bias(Unit),
    Precision(Unit),
    Activation(Unit),
    Weight(Unit, usize),
    State(Unit, usize),
    States(Unit),
    Hyper(usize, Hyper),
}

impl Address {
    pub fn of(change: &Change) -> Option<Self> {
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
