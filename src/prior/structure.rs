//! A layered structure as a plain value.

use std::fmt;

use super::{BinaryMatrix, ChildCounts, Edge, PriorError};

/// The units and edges of a net. Layer 0 is visible, and every hidden unit has a child.
///
/// Units are numbered, so two structures that differ by a renumbering are not equal.
///
/// ```
/// use cibp::prior::{Edge, Structure};
///
/// let edges = [(0, 0, 0), (0, 2, 0), (0, 2, 1), (1, 1, 0)];
/// let structure = Structure::from_edges(3, edges.map(|(layer, child, parent)| Edge { layer, child, parent }))?;
/// assert_eq!(structure.widths(), [3, 2, 1]);
/// assert!(structure.parents(0, 2).eq([0, 1]));
/// assert!(structure.children(1, 0).eq([0, 2]));
/// # Ok::<(), cibp::prior::PriorError>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Structure {
    visible: usize,
    matrices: Vec<BinaryMatrix>,
    /// Each matrix's (child, parent) pairs in increasing order, to look parents up.
    by_child: Vec<Vec<(usize, usize)>>,
}

impl Structure {
    /// A structure from its edges, in any order. They imply the hidden widths.
    ///
    /// # Errors
    /// If there is no visible unit, an edge is repeated or has no such child, or a hidden unit has no child.
    pub fn from_edges(visible: usize, edges: impl IntoIterator<Item = Edge>) -> Result<Self, PriorError> {
        let mut edges: Vec<Edge> = edges.into_iter().collect();
        edges.sort_unstable_by_key(|edge| (edge.layer, edge.parent, edge.child));
        if let Some(pair) = edges.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(PriorError::DuplicateEdge { edge: pair[0] });
        }
        let mut matrices = Vec::new();
        let mut width_below = visible;
        for (layer, edges) in edges.chunk_by(|a, b| a.layer == b.layer).enumerate() {
            let width = if edges[0].layer == layer { width_below } else { 0 };
            if let Some(&edge) = edges.iter().find(|edge| edge.child >= width) {
                return Err(PriorError::NoSuchChild { edge, width });
            }
            let mut columns = Vec::new();
            for (unit, edges) in edges.chunk_by(|a, b| a.parent == b.parent).enumerate() {
                if edges[0].parent != unit {
                    return Err(PriorError::Childless { layer: layer + 1, unit });
                }
                columns.push(edges.iter().map(|edge| edge.child).collect());
            }
            width_below = columns.len();
            matrices.push(BinaryMatrix::from_sorted_columns(width, columns));
        }
        Self::from_matrices(visible, matrices)
    }

    /// A structure from its edge matrices, lowest first. The columns of one are the rows of the next.
    /// Matrices without columns at the top are dropped.
    ///
    /// # Errors
    /// If there is no visible unit, the sizes do not chain, or a column is empty.
    pub fn from_matrices(
        visible: usize,
        matrices: impl IntoIterator<Item = BinaryMatrix>,
    ) -> Result<Self, PriorError> {
        if visible == 0 {
            return Err(PriorError::NoVisibleUnits);
        }
        let mut structure = Self { visible, matrices: Vec::new(), by_child: Vec::new() };
        for (layer, matrix) in matrices.into_iter().enumerate() {
            let width = structure.width(layer);
            if matrix.nrows() != width {
                return Err(PriorError::WrongRows { layer, width, rows: matrix.nrows() });
            }
            if let Some(unit) = matrix.columns().position(<[usize]>::is_empty) {
                return Err(PriorError::Childless { layer: layer + 1, unit });
            }
            if matrix.ncols() > 0 {
                let mut pairs: Vec<_> = matrix.ones().collect();
                pairs.sort_unstable();
                structure.by_child.push(pairs);
                structure.matrices.push(matrix);
            }
        }
        Ok(structure)
    }

    /// The number of hidden layers.
    pub fn depth(&self) -> usize {
        self.matrices.len()
    }

    /// The number of units in `layer`, which is 0 above the top.
    pub fn width(&self, layer: usize) -> usize {
        layer
            .checked_sub(1)
            .map_or(self.visible, |below| self.matrices.get(below).map_or(0, BinaryMatrix::ncols))
    }

    /// The width of every layer, the visible one first.
    pub fn widths(&self) -> Vec<usize> {
        (0..=self.depth()).map(|layer| self.width(layer)).collect()
    }

    /// The width of every hidden layer, the lowest first.
    pub fn hidden_widths(&self) -> Vec<usize> {
        self.matrices.iter().map(BinaryMatrix::ncols).collect()
    }

    /// The edge matrices. The rows of matrix m are the units of layer m.
    pub fn matrices(&self) -> &[BinaryMatrix] {
        &self.matrices
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.by_child.iter().map(Vec::len).sum()
    }

    /// Every edge, ordered by layer, then child, then parent.
    pub fn edges(&self) -> impl Iterator<Item = Edge> + Clone {
        let layers = self.by_child.iter().enumerate();
        layers.flat_map(|(layer, pairs)| {
            pairs.iter().map(move |&(child, parent)| Edge { layer, child, parent })
        })
    }

    /// The parents, in `layer + 1`, of a unit of `layer`, in increasing order. None if there is no such unit.
    pub fn parents(&self, layer: usize, unit: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
        let pairs = self.by_child.get(layer).map_or(&[][..], Vec::as_slice);
        let own = pairs.partition_point(|pair| pair.0 < unit)..pairs.partition_point(|pair| pair.0 <= unit);
        pairs[own].iter().map(|&(_, parent)| parent)
    }

    /// The children, in `layer - 1`, of a unit of `layer`, in increasing order. None if there is no such unit.
    pub fn children(&self, layer: usize, unit: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
        let matrix = layer.checked_sub(1).and_then(|below| self.matrices.get(below));
        matrix.map_or(&[][..], |matrix| matrix.column(unit)).iter().copied()
    }

    /// Each hidden unit's number of children, as [`StructurePrior::update`](super::StructurePrior::update) takes them.
    pub fn child_counts(&self) -> ChildCounts {
        let mut counts = ChildCounts::new(self.visible);
        for (layer, matrix) in self.matrices.iter().enumerate() {
            *counts.of_parents_mut(layer) = matrix.takers();
        }
        counts
    }
}

impl fmt::Debug for Structure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let children: Vec<Vec<_>> = self.matrices.iter().map(|matrix| matrix.columns().collect()).collect();
        f.debug_struct("Structure").field("widths", &self.widths()).field("children", &children).finish()
    }
}
