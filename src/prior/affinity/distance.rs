//! The distance-dependent Indian buffet process.

use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt};

use super::{Affinity, Tilted};
use crate::math::special::{ln_factorial, reciprocal_sum};
use crate::prior::error::within;
use crate::prior::{BinaryMatrix, Ibp, PriorError};

/// It holds a proximity for each pair.
const MOST_UNITS: usize = 10_000;

/// What turns the one-parameter IBP into the [distance-dependent one](Tilted::distance_dependent_ibp).
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Vec<Vec<f64>>", into = "Vec<Vec<f64>>")
)]
pub struct DistanceDependence {
    /// Of each unit to every earlier one.
    proximities: Vec<Vec<f64>>,
    /// One more than the sum of those.
    totals: Vec<f64>,
}

impl Tilted<Ibp, DistanceDependence> {
    /// The distance-dependent IBP with sequential distances (Gershman, Frazier and Blei 2015), in which visible units
    /// that are near each other share more parents. It gives one hidden layer.
    ///
    /// `proximity(i, j)`, for j < i, is the decayed distance, from 0 to 1. With hᵢ = 1 + Σⱼ proximity(i, j), unit i is the
    /// first child of a number of parents in proportion to 1/hᵢ. It joins an earlier parent with the probability that is its
    /// summed proximity to that parent's earlier children, over hᵢ. If every proximity is 1, that is the IBP.
    ///
    /// There are as many parents as in the IBP with this α, which is inferred in the same way. The source's α is this one
    /// times Σᵢ(1/i) / Σᵢ(1/hᵢ).
    ///
    /// # Errors
    /// If α or a proximity is out of range, or there are over 10,000 units.
    pub fn distance_dependent_ibp(
        alpha: f64,
        visible: usize,
        proximity: impl Fn(usize, usize) -> f64,
    ) -> Result<Self, PriorError> {
        within("the number of visible units", visible as f64, 1.0..=MOST_UNITS as f64)?;
        let rows = (0..visible).map(|unit| (0..unit).map(|earlier| proximity(unit, earlier)).collect());
        Ok(Self::new(Ibp::one_parameter(alpha)?, rows.collect::<Vec<_>>().try_into()?))
    }
}

/// From each unit's proximities to the earlier ones. It is the distance-dependent IBP only over a one-parameter [`Ibp`].
impl TryFrom<Vec<Vec<f64>>> for DistanceDependence {
    type Error = PriorError;

    fn try_from(proximities: Vec<Vec<f64>>) -> Result<Self, PriorError> {
        for (unit, own) in proximities.iter().enumerate() {
            within("a unit's number of proximities", own.len() as f64, unit as f64..=unit as f64)?;
            own.iter().try_for_each(|&proximity| within("a proximity", proximity, 0.0..=1.0).map(drop))?;
        }
        Ok(Self {
            totals: proximities.iter().map(|own| 1.0 + own.iter().sum::<f64>()).collect(),
            proximities,
        })
    }
}

impl From<DistanceDependence> for Vec<Vec<f64>> {
    fn from(dependence: DistanceDependence) -> Self {
        dependence.proximities
    }
}

impl DistanceDependence {
    fn joining_probability(&self, unit: usize, earlier_children: &[usize]) -> f64 {
        earlier_children.iter().map(|&child| self.proximities[unit][child]).sum::<f64>() / self.totals[unit]
    }

    /// The log rate of parents with just these children, for the source's α = 1.
    fn ln_rate(&self, children: &[usize]) -> f64 {
        let Some(&first) = children.first() else { return 0.0 };
        let (mut seen, mut ln_rate) = (1, -self.totals[first].ln());
        for unit in first + 1..self.totals.len() {
            let (probability, joins) =
                (self.joining_probability(unit, &children[..seen]), children.get(seen) == Some(&unit));
            ln_rate += if joins { probability.ln() } else { (-probability).ln_1p() };
            seen += usize::from(joins);
        }
        ln_rate
    }
}

impl Affinity for DistanceDependence {
    /// For each parent, the probability of its children under this process over that under the IBP.
    fn ln_factor(&self, edges: &BinaryMatrix) -> f64 {
        let units = self.totals.len();
        if edges.nrows() != units {
            return f64::NEG_INFINITY;
        }
        let ln_masses =
            (reciprocal_sum(1.0, units) / self.totals.iter().map(|total| total.recip()).sum::<f64>()).ln();
        let ln_ibp_rate =
            |count: usize| ln_factorial(count - 1) + ln_factorial(units - count) - ln_factorial(units);
        let used = edges.columns().filter(|children| !children.is_empty());
        used.map(|children| ln_masses + self.ln_rate(children) - ln_ibp_rate(children.len())).sum()
    }

    fn start(&self, visible: usize) -> Result<BinaryMatrix, PriorError> {
        let units = self.totals.len() as f64;
        within("the number of visible units", visible as f64, units..=units)
            .map(|_| BinaryMatrix::new(visible))
    }

    fn redraw(&self, edges: BinaryMatrix, rng: &mut dyn Rng) -> Option<BinaryMatrix> {
        let firsts = WeightedIndex::new(self.totals.iter().map(|total| total.recip())).ok()?;
        let draw_children = |_| {
            let mut children = vec![rng.sample(&firsts)];
            for unit in children[0] + 1..self.totals.len() {
                if rng.random::<f64>() < self.joining_probability(unit, &children) {
                    children.push(unit);
                }
            }
            children
        };
        Some(BinaryMatrix::from_sorted_columns(
            self.totals.len(),
            (0..edges.ncols()).map(draw_children).collect(),
        ))
    }
}
