//! Shrinking a failing structure until no one layer, unit or edge can go.

use proptest::strategy::ValueTree;

use super::sizes::Sizes;
use crate::prior::{Edge, Structure};

#[derive(Debug, Clone, Copy)]
enum Removal {
    /// This layer and all above it.
    LayersFrom(usize),
    /// The visible layer, so that the next becomes visible.
    LowestLayer,
    Unit {
        layer: usize,
        unit: usize,
    },
    Edge(Edge),
}

impl Removal {
    /// Every removal from `structure`, the largest first.
    fn all(structure: &Structure) -> impl Iterator<Item = Self> {
        let layers = (1..=structure.depth()).map(Self::LayersFrom).chain([Self::LowestLayer]);
        let units = |layer| (0..structure.width(layer)).map(move |unit| Self::Unit { layer, unit });
        layers.chain((0..=structure.depth()).flat_map(units)).chain(structure.edges().map(Self::Edge))
    }

    /// What is left, less the ancestors that lose their last child. `None` if nothing is.
    fn apply(self, structure: &Structure) -> Option<Structure> {
        let (mut visible, mut matrices) = (structure.width(0), structure.matrices().to_vec());
        match self {
            Self::LayersFrom(layer) => matrices.truncate(layer - 1),
            Self::LowestLayer if matrices.is_empty() => return None,
            Self::LowestLayer => visible = matrices.remove(0).ncols(),
            Self::Unit { layer: 0, unit } => {
                visible -= 1;
                matrices.first_mut().map_or(Ok(()), |matrix| matrix.remove_row(unit)).ok()?;
            }
            Self::Unit { layer, unit } => {
                structure
                    .children(layer, unit)
                    .try_for_each(|child| matrices[layer - 1].set(child, unit, false))
                    .ok()?;
            }
            Self::Edge(Edge { layer, child, parent }) => matrices[layer].set(child, parent, false).ok()?,
        }
        let mut childless = Vec::new();
        for matrix in &mut matrices {
            childless.iter().rev().try_for_each(|&unit| matrix.remove_row(unit)).ok()?;
            childless = (0..matrix.ncols()).filter(|&unit| matrix.column(unit).is_empty()).collect();
            matrix.remove_empty_columns();
        }
        Structure::from_matrices(visible, matrices).ok()
    }
}

/// Tries removals in turn, keeps each that still fails, and stops after a whole pass that keeps none.
#[derive(Debug)]
pub(super) struct Shrinker {
    ranges: Sizes,
    failing: Structure,
    trial: Option<Structure>,
    /// The trial's place among the removals from `failing`.
    place: usize,
    shrunk_this_pass: bool,
}

impl Shrinker {
    pub fn new(failing: Structure, ranges: Sizes) -> Self {
        Self { ranges, failing, trial: None, place: 0, shrunk_this_pass: false }
    }

    fn find_trial(&mut self) {
        let found = Removal::all(&self.failing).enumerate().skip(self.place).find_map(|(place, removal)| {
            removal
                .apply(&self.failing)
                .filter(|smaller| self.ranges.allows(smaller))
                .map(|smaller| (place, Some(smaller)))
        });
        (self.place, self.trial) = found.unwrap_or((usize::MAX, None));
        if self.trial.is_none() && std::mem::take(&mut self.shrunk_this_pass) {
            self.place = 0;
            self.find_trial();
        }
    }
}

impl ValueTree for Shrinker {
    type Value = Structure;

    fn current(&self) -> Structure {
        self.trial.as_ref().unwrap_or(&self.failing).clone()
    }

    fn simplify(&mut self) -> bool {
        if let Some(smaller) = self.trial.take() {
            (self.failing, self.shrunk_this_pass) = (smaller, true);
        }
        self.find_trial();
        self.trial.is_some()
    }

    fn complicate(&mut self) -> bool {
        // Falling back to `failing` counts as a change, or proptest would stop shrinking other inputs.
        let was_on_trial = self.trial.is_some();
        if was_on_trial {
            self.place += 1;
            self.find_trial();
        }
        was_on_trial
    }
}
