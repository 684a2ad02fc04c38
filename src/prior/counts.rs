//! The sufficient statistics of a structure.

/// How many children each hidden unit has: all that an exchangeable prior needs of a structure.
#[derive(Debug, Clone, Default)]
pub struct ChildCounts {
    visible: usize,
    /// Entry `m` is for the units of layer `m + 1`. Emptied layers stay, to keep their allocation.
    counts: Vec<Vec<usize>>,
}

impl ChildCounts {
    pub(crate) fn new(visible: usize) -> Self {
        Self { visible, counts: Vec::new() }
    }

    /// The number of layers that have units, the visible one included.
    pub fn layers(&self) -> usize {
        1 + self.counts.iter().take_while(|counts| !counts.is_empty()).count()
    }

    /// The number of units in `layer`.
    pub fn width(&self, layer: usize) -> usize {
        layer.checked_sub(1).map_or(self.visible, |below| self.of_parents(below).len())
    }

    /// For each unit of layer `layer + 1`, its number of children in `layer`.
    pub fn of_parents(&self, layer: usize) -> &[usize] {
        self.counts.get(layer).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn of_parents_mut(&mut self, layer: usize) -> &mut Vec<usize> {
        if self.counts.len() <= layer {
            self.counts.resize_with(layer + 1, Vec::new);
        }
        &mut self.counts[layer]
    }
}
