//! The prior's factor on which visible units the lowest edges join.

use super::{NetState, UnitParameters};
use crate::error::{Result, check};
use crate::prior::{Affinity, BinaryMatrix, PriorError};

impl NetState {
    /// The log of the prior's [`Affinity`] factor, or 0 if it has none. It is a term of [`ln_joint`](Self::ln_joint) and of
    /// an edit's change in density. A kernel that works out its own ratio for edges into visible units must add its change.
    pub fn ln_affinity(&self) -> f64 {
        let affinity = self.structure_prior().affinity();
        affinity.map_or(0.0, |affinity| affinity.ln_factor(&edge_matrix(self.layer(0), self.width(1))))
    }

    /// Refuses edges into these `visible` units, from so many `parents`, to which the prior gives no probability, though their counts are allowed.
    pub(super) fn check_affinity(&self, visible: &[UnitParameters], parents: usize) -> Result<()> {
        let Some(affinity) = self.structure_prior().affinity() else { return Ok(()) };
        let edges = edge_matrix(visible, parents);
        let (prior, visible) = (self.structure_prior(), visible.len());
        let counts: Vec<usize> = edges.columns().map(<[usize]>::len).collect();
        let ln_counts = if prior.allows_parents(0) { prior.ln_layer(0, visible, &counts) } else { 0.0 };
        match affinity.ln_factor(&edges) + ln_counts {
            f64::NEG_INFINITY => Err(PriorError::ForbiddenStructure.into()),
            ln_prior => check::finite("the prior's affinity", ln_prior).map(drop),
        }
    }
}

fn edge_matrix(children: &[UnitParameters], parents: usize) -> BinaryMatrix {
    let mut columns = vec![Vec::new(); parents];
    for (child, unit) in children.iter().enumerate() {
        unit.parents.iter().for_each(|link| columns[link.unit].push(child));
    }
    BinaryMatrix::from_sorted_columns(children.len(), columns)
}

/// The lowest edges while a Gibbs scan turns them on and off.
pub(crate) struct AffinityScan<'a> {
    affinity: &'a dyn Affinity,
    edges: BinaryMatrix,
    ln_factor: f64,
    /// With the edge that was last asked about the other way round.
    ln_flipped: f64,
}

impl<'a> AffinityScan<'a> {
    pub fn new(affinity: &'a dyn Affinity, children: &[UnitParameters], parents: usize) -> Self {
        let edges = edge_matrix(children, parents);
        Self { affinity, ln_factor: affinity.ln_factor(&edges), ln_flipped: 0.0, edges }
    }

    /// The log of the factor with this edge over that without. It is infinite if either is forbidden.
    pub fn ln_odds(&mut self, child: usize, parent: usize) -> f64 {
        let was_on = self.edges.flip(child, parent);
        self.ln_flipped = self.affinity.ln_factor(&self.edges);
        self.edges.flip(child, parent);
        if was_on { self.ln_factor - self.ln_flipped } else { self.ln_flipped - self.ln_factor }
    }

    /// Turns the edge that was last asked about.
    pub fn flip(&mut self, child: usize, parent: usize) {
        self.edges.flip(child, parent);
        self.ln_factor = self.ln_flipped;
    }
}
