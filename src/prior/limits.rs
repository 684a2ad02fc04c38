//! Bounds on the size of a structure.

use super::PriorError;

/// Most customers in a draw, unless the limit on width is higher.
const CUSTOMERS: usize = 10_000_000;

/// No limit on width counts for more than this, so that sizes in bytes cannot overflow.
const WIDEST: usize = if usize::BITS > 32 { u32::MAX as usize } else { usize::MAX >> 4 };

/// Bounds on the size of a structure. A plain draw past one is an error; inside MCMC it is a rejection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Limits {
    /// Most hidden layers. The default is 100.
    pub depth: usize,
    /// Most units in one hidden layer. The default is 10,000.
    pub width: usize,
    /// Most edges in all. The default is 20 million.
    pub edges: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { depth: 100, width: 10_000, edges: 20_000_000 }
    }
}

impl Limits {
    pub(super) const NONE: Self = Self { depth: usize::MAX, width: usize::MAX, edges: usize::MAX };

    /// Checks a number of hidden layers, the width of one of them, and a total of edges.
    ///
    /// # Errors
    /// Names the first of the three that is past its limit.
    pub fn check(&self, depth: usize, width: usize, edges: usize) -> Result<(), PriorError> {
        let widest = self.width.min(WIDEST);
        if depth > self.depth {
            Err(PriorError::TooDeep { depth, limit: self.depth })
        } else if width > widest {
            Err(PriorError::TooWide { width, limit: widest })
        } else if edges > self.edges {
            Err(PriorError::TooManyEdges { edges, limit: self.edges })
        } else {
            Ok(())
        }
    }

    /// A draw takes time for each customer, even one who takes no dish.
    pub(super) fn check_customers(&self, customers: usize) -> Result<(), PriorError> {
        let limit = self.width.clamp(CUSTOMERS, WIDEST);
        if customers > limit { Err(PriorError::TooManyCustomers { customers, limit }) } else { Ok(()) }
    }
}
