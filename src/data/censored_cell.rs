//! A cell that is known only to lie in an interval.

/// A cell whose value is known only to be from `lower` to `upper`, both included. Either may be infinite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CensoredCell {
    /// Its row, from 0.
    pub row: usize,
    /// Its column, by its place in the model's [`Schema`](super::Schema).
    pub column: usize,
    /// The least that it may be. For a label, that is its index.
    pub lower: f64,
    /// The most.
    pub upper: f64,
}
