//! The one-, two- and three-parameter Indian buffet process.

use rand::Rng;

use super::error::{POSITIVE, within};
use super::hyperprior::Hyperparameter;
use super::urn::Urn;
use super::{BinaryMatrix, ChildCounts, Hyperprior, Limits, PriorError};
use crate::math::draw;
use crate::math::special::{ln_rising, ln_rising_ratio, reciprocal_sum};

/// The Indian buffet process with mass α, concentration β and discount σ, which is 0 unless given.
///
/// Customer i (from 1) takes a dish that n others took with probability (n − σ)/(β + i − 1), and then
/// Poisson(λᵢ) new dishes, where λᵢ = α Γ(1 + β) Γ(i − 1 + β + σ) / (Γ(i + β) Γ(β + σ)). Each customer
/// takes α dishes on average. A small β makes all take the same ones, and a large β makes each take its own.
///
/// Without a discount λᵢ = αβ/(β + i − 1). With K customers, H = Σ_{i<K} β/(β + i), and J dishes that
/// have nₖ takers, the [unordered](super::Labelling) log density is
///
/// J ln(αβ) − αH + Σₖ ln B(nₖ, K − nₖ + β).
///
/// The number of dishes grows like αβ ln K, or like K^σ with a discount.
///
/// In a net it gives one hidden layer of unbounded width, and α and β are inferred (see [`Hyperprior`]).
/// The discount stays as given.
///
/// **Cost.** A draw is linear in customers and ones, a log probability is linear in dishes, and moments
/// take constant time.
///
/// **Sources.** Griffiths and Ghahramani (2005) for β = 1; Ghahramani, Griffiths and Sollich (2007) for
/// β; Teh and Görür (2009) for σ.
///
/// ```
/// use cibp::prior::{Ibp, Labelling, MatrixPrior};
/// use cibp::rand::{RngExt, SeedableRng, rngs::StdRng};
///
/// let ibp = Ibp::new(5.0, 1.0)?;
/// let z = StdRng::seed_from_u64(1).sample(ibp.matrices(100)?);
/// assert_eq!(z.nrows(), 100);
/// assert!(ibp.ln_pmf(&z, Labelling::LeftOrdered) > ibp.ln_pmf(&z, Labelling::Labelled));
/// assert_eq!(ibp.expected_dishes(100).round(), 26.0);
/// # Ok::<(), cibp::prior::PriorError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ibp {
    pub(super) alpha: Hyperparameter,
    pub(super) beta: Hyperparameter,
    discount: f64,
}

impl Ibp {
    /// The two-parameter process.
    ///
    /// # Errors
    /// If a parameter is outside 1e-100 to 1e100.
    pub fn new(alpha: f64, beta: f64) -> Result<Self, PriorError> {
        Self::three_parameter(alpha, beta, 0.0)
    }

    /// The one-parameter process: β is 1, and stays so.
    ///
    /// # Errors
    /// If α is outside 1e-100 to 1e100.
    pub fn one_parameter(alpha: f64) -> Result<Self, PriorError> {
        Self::new(alpha, 1.0)?.with_beta_prior(Hyperprior::FIXED)
    }

    /// The three-parameter process. With a discount β may be 0 or negative; it is then never inferred.
    ///
    /// # Errors
    /// Unless the discount is 0 or from 1e-100 to below 1, and α and β + `discount` are from 1e-100 to 1e100.
    pub fn three_parameter(alpha: f64, beta: f64, discount: f64) -> Result<Self, PriorError> {
        let (lowest, highest) = POSITIVE.into_inner();
        if discount != 0.0 {
            within("discount", discount, lowest..=1.0_f64.next_down())?;
        }
        let lowest_beta = (lowest - discount).max((-discount).next_up());
        Ok(Self {
            alpha: Hyperparameter::new("alpha", alpha, POSITIVE)?,
            beta: Hyperparameter::new("beta", beta, lowest_beta..=highest)?,
            discount,
        })
    }

    /// Replaces the prior on α.
    ///
    /// # Errors
    /// If α is past the new bound.
    pub fn with_alpha_prior(self, prior: Hyperprior) -> Result<Self, PriorError> {
        Ok(Self { alpha: self.alpha.with_prior("alpha", prior)?, ..self })
    }

    /// Replaces the prior on β.
    ///
    /// # Errors
    /// If β is past the new bound, or is not positive and the prior is not fixed.
    pub fn with_beta_prior(self, prior: Hyperprior) -> Result<Self, PriorError> {
        Ok(Self { beta: self.beta.with_prior("beta", prior)?, ..self })
    }

    /// Fixes both α and β.
    #[must_use]
    pub fn fixed(mut self) -> Self {
        (self.alpha.prior, self.beta.prior) = (Hyperprior::FIXED, Hyperprior::FIXED);
        self
    }

    /// The present α.
    pub fn alpha(&self) -> f64 {
        self.alpha.value
    }

    /// The present β.
    pub fn beta(&self) -> f64 {
        self.beta.value
    }

    /// The discount σ.
    pub fn discount(&self) -> f64 {
        self.discount
    }

    /// The Poisson rate λ of the dishes that one of `customers` takes alone.
    pub fn new_dish_rate(&self, customers: usize) -> f64 {
        let Urn { taken, passed } = self.urn();
        let later = passed + customers.saturating_sub(1) as f64;
        if self.discount == 0.0 {
            self.alpha() * passed / later
        } else {
            self.alpha() * (ln_rising(passed, taken) - ln_rising(later, taken)).exp()
        }
    }

    pub(super) fn urn(&self) -> Urn {
        Urn { taken: 1.0 - self.discount, passed: self.beta() + self.discount }
    }

    /// H, the expected number of dishes for α = 1.
    pub(super) fn exposure(&self, customers: usize) -> f64 {
        let Some(later) = customers.checked_sub(1) else { return 0.0 };
        let (start, discount) = (1.0 + self.beta(), self.discount);
        // With a discount the sum of the rates telescopes.
        let growth = if discount == 0.0 {
            reciprocal_sum(start, later)
        } else {
            ln_rising_ratio(start, discount, later).exp_m1() / discount
        };
        1.0 + self.urn().passed * growth
    }

    /// The log density of unordered dishes with these numbers of `takers`.
    pub(super) fn ln_dishes(&self, customers: usize, takers: &[usize]) -> f64 {
        takers.len() as f64 * self.new_dish_rate(customers).ln() - self.alpha() * self.exposure(customers)
            + self.urn().ln_sharing(customers, takers)
    }

    pub(super) fn draw_dish_count<R: Rng + ?Sized>(&self, customers: usize, rng: &mut R) -> usize {
        draw::poisson(self.alpha() * self.exposure(customers), rng)
    }

    /// Draws a matrix given its size. `edges` is a running total, checked against `limits`.
    pub(super) fn draw_columns<R: Rng + ?Sized>(
        &self,
        customers: usize,
        dishes: usize,
        edges: &mut usize,
        limits: &Limits,
        rng: &mut R,
    ) -> Result<BinaryMatrix, PriorError> {
        self.urn().draw_columns(customers, dishes, self.exposure(customers), edges, limits, rng)
    }

    /// Updates α and β given the `layers` of a structure, all of which they govern.
    pub(super) fn update_given(
        &mut self,
        counts: &ChildCounts,
        layers: std::ops::Range<usize>,
        rng: &mut dyn Rng,
    ) {
        let dishes: usize = layers.clone().map(|layer| counts.width(layer + 1)).sum();
        let exposure = layers.clone().map(|layer| self.exposure(counts.width(layer))).sum();
        self.alpha.conjugate_step(dishes as f64, exposure, rng);

        let present = *self;
        let ln_likelihood = |value: f64| {
            let trial = Self { beta: Hyperparameter { value, ..present.beta }, ..present };
            layers.clone().map(|layer| trial.ln_dishes(counts.width(layer), counts.of_parents(layer))).sum()
        };
        self.beta.slice_step(ln_likelihood, rng);
    }
}

/// α = β = 1.
impl Default for Ibp {
    fn default() -> Self {
        Self::new(1.0, 1.0).expect("1 is a valid parameter")
    }
}
