//! The ranges of size within which structures are generated and shrunk.

use std::ops::RangeInclusive;

use crate::prior::Structure;

/// Generation visits every possible edge.
const MOST_POSSIBLE_EDGES: usize = 100_000_000;

#[derive(Debug, Clone)]
pub(super) struct Sizes {
    pub visible: RangeInclusive<usize>,
    pub depth: RangeInclusive<usize>,
    pub width: RangeInclusive<usize>,
}

impl Sizes {
    pub fn allows(&self, structure: &Structure) -> bool {
        self.visible.contains(&structure.width(0))
            && self.depth.contains(&structure.depth())
            && structure.hidden_widths().iter().all(|width| self.width.contains(width))
    }

    pub fn check(&self) -> Result<(), String> {
        let (visible, depth, width) = (*self.visible.end(), *self.depth.end(), *self.width.end());
        let children = visible.saturating_add(depth.saturating_sub(1).saturating_mul(width));
        if self.visible.is_empty() || self.depth.is_empty() || (depth > 0 && self.width.is_empty()) {
            Err(format!("a range is empty in {self:?}"))
        } else if depth > 0 && children.saturating_mul(width) > MOST_POSSIBLE_EDGES {
            Err(format!("{self:?} allows more than {MOST_POSSIBLE_EDGES} edges"))
        } else {
            Ok(())
        }
    }
}
