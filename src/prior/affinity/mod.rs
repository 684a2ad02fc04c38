//! Priors that know which visible units an edge joins.

mod distance;
mod pattern;
mod tilted;

use std::fmt::Debug;

use rand::Rng;

pub use distance::DistanceDependence;
pub use pattern::EdgePattern;
pub use tilted::Tilted;

use super::{BinaryMatrix, PriorError};
use crate::math::draw;

/// A factor on a structure's prior probability that depends on which visible units each hidden unit joins.
/// [`Tilted`] applies it to any other prior.
///
/// It sees the lowest edge matrix, with a row for each visible unit and a column for each unit of the first hidden
/// layer. Hidden units have no identity, so it must not depend on the order of the columns.
///
/// ```
/// use cibp::prior::{Affinity, BinaryMatrix, CascadingIbp, Tilted};
///
/// /// No cause is shared by columns 0 and 1.
/// #[derive(Debug, Clone)]
/// struct Apart;
///
/// impl Affinity for Apart {
///     fn ln_factor(&self, edges: &BinaryMatrix) -> f64 {
///         if edges.row(0).any(|parent| edges.get(1, parent)) { f64::NEG_INFINITY } else { 0.0 }
///     }
/// }
///
/// let prior = Tilted::new(CascadingIbp::default(), Apart);
/// ```
pub trait Affinity: Debug + Send + Sync + 'static {
    /// The logarithm of the factor, which is −∞ for edges that are not allowed. Unless
    /// [`redraw`](Self::redraw) is overridden, it must be at most 0.
    fn ln_factor(&self, edges: &BinaryMatrix) -> f64;

    /// Allowed edges for a new net to start from. The default is none.
    ///
    /// # Errors
    /// If it does not suit this number of visible units.
    fn start(&self, visible: usize) -> Result<BinaryMatrix, PriorError> {
        Ok(BinaryMatrix::new(visible))
    }

    /// Turns edges that were drawn without the factor into a draw with it, of as many columns. `None` rejects the whole
    /// draw, which the default does with the probability that the factor lacks of 1. Only forward draws need it.
    fn redraw(&self, edges: BinaryMatrix, rng: &mut dyn Rng) -> Option<BinaryMatrix> {
        draw::accepts(self.ln_factor(&edges), rng).then_some(edges)
    }
}
