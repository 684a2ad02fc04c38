//! One edge of a structure.

/// An edge from unit `parent` of layer `layer + 1` down to unit `child` of `layer`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Edge {
    /// The child's layer. Layer 0 is visible.
    pub layer: usize,
    /// The child's number in its layer.
    pub child: usize,
    /// The parent's number in the layer above.
    pub parent: usize,
}
