//! Required and forbidden edges.

use super::Affinity;
use crate::prior::matrix::check_index;
use crate::prior::{BinaryMatrix, PriorError};

/// Factors that must exist, each with edges that it must and must not have, as in confirmatory factor analysis.
///
/// A structure is allowed if each factor can be given a unit of the first hidden layer of its own. Their other edges are
/// learnt. So are any further units, unless the base prior has room for no more, as a
/// [`BetaBernoulli`](crate::prior::BetaBernoulli) with one column for each factor.
///
/// ```
/// use cibp::prior::{BetaBernoulli, EdgePattern, Tilted};
///
/// // Two factors. Columns 2 and 3 may load on either, both or neither.
/// let pattern = EdgePattern::default().factor([0, 1], [4, 5]).factor([4, 5], [0, 1]);
/// let prior = Tilted::new(BetaBernoulli::new(2, 1.0, 1.0)?, pattern);
/// # Ok::<(), cibp::prior::PriorError>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use]
pub struct EdgePattern {
    factors: Vec<Factor>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Factor {
    required: Vec<usize>,
    forbidden: Vec<usize>,
}

impl EdgePattern {
    /// Adds a factor, by the visible units that must be its children and those that must not. It needs at least one
    /// of the first. That is checked when a net is built.
    pub fn factor(
        mut self,
        required: impl IntoIterator<Item = usize>,
        forbidden: impl IntoIterator<Item = usize>,
    ) -> Self {
        self.factors
            .push(Factor { required: Vec::from_iter(required), forbidden: Vec::from_iter(forbidden) });
        self
    }

    /// For each factor, a column of `edges` that it can be, all different. `None` if the edges are not allowed.
    pub fn units_in(&self, edges: &BinaryMatrix) -> Option<Vec<usize>> {
        let mut owners = vec![None; edges.ncols()];
        for factor in 0..self.factors.len() {
            self.place(factor, edges, &mut owners, &mut vec![false; edges.ncols()]).then_some(())?;
        }
        (0..self.factors.len()).map(|factor| owners.iter().position(|&owner| owner == Some(factor))).collect()
    }

    /// One augmenting path of a bipartite matching: it may move other factors to make room.
    fn place(
        &self,
        factor: usize,
        edges: &BinaryMatrix,
        owners: &mut [Option<usize>],
        tried: &mut [bool],
    ) -> bool {
        let Factor { required, forbidden } = &self.factors[factor];
        (0..edges.ncols()).any(|column| {
            let has = |&child: &usize| edges.get(child, column);
            if tried[column] || !required.iter().all(has) || forbidden.iter().any(has) {
                return false;
            }
            tried[column] = true;
            let is_free = owners[column].is_none_or(|owner| self.place(owner, edges, owners, tried));
            if is_free {
                owners[column] = Some(factor);
            }
            is_free
        })
    }
}

impl Affinity for EdgePattern {
    fn ln_factor(&self, edges: &BinaryMatrix) -> f64 {
        if self.units_in(edges).is_some() { 0.0 } else { f64::NEG_INFINITY }
    }

    fn start(&self, visible: usize) -> Result<BinaryMatrix, PriorError> {
        let mut forbidden = self.factors.iter().flat_map(|factor| &factor.forbidden);
        forbidden.try_for_each(|&child| check_index("row", child, visible).map(drop))?;
        BinaryMatrix::from_columns(visible, self.factors.iter().map(|factor| factor.required.iter().copied()))
    }
}
