//! Bounds on the size of a structure.

/// Bounds on the size of a structure. A plain draw past one is an error; inside MCMC it is a rejection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Limits {
    /// Most hidden layers. The default is 1,000.
    pub depth: usize,
    /// Most units in one hidden layer. The default is 100,000.
    pub width: usize,
    /// Most edges in all. The default is 20 million.
    pub edges: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { depth: 1_000, width: 100_000, edges: 20_000_000 }
    }
}
