//! Parts of a net that samplers must leave alone.

use super::{NetState, Parts, Unit};
use crate::error::Result;

impl NetState {
    /// The parts frozen in the whole net. A fixed-structure prior freezes the structure for good.
    pub fn frozen(&self) -> Parts {
        if self.model.prior().fixed_structure().is_some() {
            self.frozen | Parts::STRUCTURE
        } else {
            self.frozen
        }
    }

    /// The parts frozen in one unit, whether for it alone or in the whole net.
    pub fn frozen_in(&self, unit: Unit) -> Parts {
        self.frozen() | self.stored(unit.layer).frozen.get(unit.index).copied().unwrap_or_default()
    }

    /// Freezes exactly these parts in the whole net. Samplers then condition on them, and edits refuse to move them.
    pub fn freeze(&mut self, parts: Parts) {
        self.frozen = parts;
    }

    /// Freezes exactly these parts of one unit. A unit with a frozen part of its own cannot die.
    ///
    /// # Errors
    /// If there is no such unit.
    pub fn freeze_unit(&mut self, unit: Unit, parts: Parts) -> Result<()> {
        self.unit(unit)?;
        self.layers[unit.layer].frozen[unit.index] = parts;
        Ok(())
    }
}
