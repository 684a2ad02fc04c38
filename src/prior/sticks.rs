//! Stick-breaking constructions of the Indian buffet process.

use rand::Rng;
use rand::seq::SliceRandom;

use super::error::within;
use super::urn::scatter;
use super::{BinaryMatrix, Ibp, Limits, MatrixPrior, PriorError};
use crate::math::draw;

/// The weights πₖ behind an [`Ibp`]: given them, each customer takes dish k with probability πₖ.
///
/// There are infinitely many, so each method takes a number of `steps` at which to truncate.
///
/// | Construction | One step | Expected weight left after s steps |
/// | --- | --- | --- |
/// | [`ordered`](Self::ordered), β = 1 | πₖ = vₖ πₖ₋₁, with vₖ ~ Beta(α, 1) | α (α/(1 + α))ˢ |
/// | [`rounds`](Self::rounds), any β | round i (from 0) has Poisson(αβ/(β + i)) weights from Beta(1, β + i) | αβ/(β + s) |
///
/// **Cost.** Constant for an ordered weight, and logarithmic in `steps` for a weight of the rounds: empty
/// rounds are skipped, so a billion of them are cheap.
///
/// **Sources.** Teh, Görür and Ghahramani (2007) for the ordered weights; Thibaux and Jordan (2007) for the rounds.
///
/// ```
/// use cibp::prior::StickBreaking;
/// use cibp::rand::{SeedableRng, rngs::StdRng};
///
/// let sticks = StickBreaking::ordered(3.0)?;
/// let steps = sticks.steps_for(100, 1e-9)?;
/// let weights: Vec<f64> = sticks.weights(steps, &mut StdRng::seed_from_u64(1)).collect();
/// assert!(weights.is_sorted_by(|a, b| a >= b));
/// # Ok::<(), cibp::prior::PriorError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct StickBreaking {
    ibp: Ibp,
    pub(super) construction: Construction,
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Construction {
    Ordered { alpha: f64 },
    Rounds { alpha: f64, beta: f64 },
}

impl StickBreaking {
    /// The weights of the one-parameter IBP, in decreasing order.
    ///
    /// # Errors
    /// If α is outside 1e-100 to 1e100.
    pub fn ordered(alpha: f64) -> Result<Self, PriorError> {
        Ok(Self { ibp: Ibp::one_parameter(alpha)?, construction: Construction::Ordered { alpha } })
    }

    /// The weights of the two-parameter IBP, round by round.
    ///
    /// # Errors
    /// If a parameter is outside 1e-100 to 1e100.
    pub fn rounds(alpha: f64, beta: f64) -> Result<Self, PriorError> {
        Ok(Self { ibp: Ibp::new(alpha, beta)?, construction: Construction::Rounds { alpha, beta } })
    }

    /// The process that this constructs. Ask it for log probabilities and moments.
    pub fn ibp(&self) -> &Ibp {
        &self.ibp
    }

    /// Draws the weights of the first `steps` steps, lazily.
    pub fn weights<R: Rng + ?Sized>(&self, steps: usize, rng: &mut R) -> impl Iterator<Item = f64> {
        let Self { ibp, construction } = *self;
        // Both constructions are maps of a Poisson process of rate 1.
        let (mut arrival, mut drawn) = (0.0, 0);
        std::iter::from_fn(move || {
            arrival += draw::exponential(rng);
            drawn += 1;
            match construction {
                Construction::Ordered { alpha } => (drawn <= steps).then(|| (-arrival / alpha).exp()),
                Construction::Rounds { .. } => {
                    let rounds = least(steps, |rounds| ibp.expected_dishes(rounds) > arrival)?;
                    Some(-(-ibp.urn().draw_hazard(rounds - 1, rng)).exp_m1())
                }
            }
        })
    }

    /// A bound on the probability that any of `customers` takes a dish beyond `steps`, and so on the total
    /// variation distance from the IBP. It is the expected number of ones lost, or 1 if that is less.
    pub fn truncation_error(&self, customers: usize, steps: usize) -> f64 {
        let weight_left = match self.construction {
            Construction::Ordered { alpha } => alpha * (-(steps as f64) * alpha.recip().ln_1p()).exp(),
            Construction::Rounds { .. } => self.ibp.new_dish_rate(steps.saturating_add(1)),
        };
        (customers as f64 * weight_left).min(1.0)
    }

    /// The fewest steps whose [`truncation_error`](Self::truncation_error) is at most `tolerance`.
    ///
    /// # Errors
    /// If no `usize` is enough. The error gives the least tolerance that can be met.
    pub fn steps_for(&self, customers: usize, tolerance: f64) -> Result<usize, PriorError> {
        within("tolerance", tolerance, self.truncation_error(customers, usize::MAX)..=f64::INFINITY)?;
        Ok(least(usize::MAX, |steps| self.truncation_error(customers, steps) <= tolerance)
            .unwrap_or(usize::MAX))
    }

    /// Draws a matrix from the weights of the first `steps` steps. It has no empty columns, and the rest
    /// are in uniformly random order.
    ///
    /// # Errors
    /// If the draw passes a limit. Every weight counts towards the width, even one that nobody takes.
    pub fn draw<R: Rng + ?Sized>(
        &self,
        customers: usize,
        steps: usize,
        limits: &Limits,
        rng: &mut R,
    ) -> Result<BinaryMatrix, PriorError> {
        limits.check_customers(customers)?;
        let counted = self
            .weights(steps, rng)
            .zip(1..)
            .map(|(weight, count)| limits.check(1, count, 0).map(|()| weight));
        let (mut columns, mut edges) = (Vec::new(), 0);
        for weight in counted.collect::<Result<Vec<f64>, _>>()? {
            let mut column = Vec::new();
            scatter(-(-weight).ln_1p(), 0..customers, &mut column, rng);
            edges += column.len();
            limits.check(0, 0, edges)?;
            columns.extend((!column.is_empty()).then_some(column));
        }
        columns.shuffle(rng);
        Ok(BinaryMatrix::from_sorted_columns(customers, columns))
    }
}

/// The least number up to `most` that is `enough`, by bisection.
fn least(most: usize, enough: impl Fn(usize) -> bool) -> Option<usize> {
    if !enough(most) {
        return None;
    }
    let (mut low, mut high) = (0, most);
    while low < high {
        let middle = low.midpoint(high);
        if enough(middle) { high = middle } else { low = middle + 1 }
    }
    Some(high)
}
