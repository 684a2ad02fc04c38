//! The finite beta-Bernoulli prior.

use rand::{Rng, RngExt};
use rand_distr::Binomial;

use super::error::{POSITIVE, within};
use super::hyperprior::Hyperparameter;
use super::urn::Urn;
use super::{BinaryMatrix, ChildCounts, Hyperprior, Limits, MatrixPrior, PriorError, StructurePrior};
use crate::math::draw;
use crate::math::special::{ln_rising, ln_rising_ratio};

/// The finite prior on J columns, which tends to the [`Ibp`](super::Ibp) as J grows.
///
/// With a = αβ/J, column k has a weight πₖ ~ Beta(a, β), and its entries are Bernoulli(πₖ). A customer
/// takes αJ/(α + J) dishes on average.
///
/// Only the J₊ columns that are not empty are stored or counted. With K customers and nₖ takers, the
/// [unordered](super::Labelling) log density is
///
/// ln(J!/(J − J₊)!) + Σₖ ln(B(nₖ + a, K − nₖ + β)/B(a, β)),
///
/// summed over all J columns. Subtract the first term for the probability of one full K × J matrix.
///
/// In a net it gives one hidden layer of at most J units, and α and β are inferred (see [`Hyperprior`]).
///
/// **Cost.** As for the IBP; nothing depends on J.
///
/// **Source.** Ghahramani, Griffiths and Sollich (2007).
///
/// ```
/// use cibp::prior::{BetaBernoulli, MatrixPrior};
/// use cibp::rand::{RngExt, SeedableRng, rngs::StdRng};
///
/// let prior = BetaBernoulli::new(8, 2.0, 1.0)?;
/// assert!(StdRng::seed_from_u64(1).sample(prior.matrices(1_000)?).ncols() <= 8);
/// # Ok::<(), cibp::prior::PriorError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BetaBernoulli {
    columns: usize,
    pub(super) alpha: Hyperparameter,
    pub(super) beta: Hyperparameter,
}

impl BetaBernoulli {
    /// The prior on J = `columns` columns.
    ///
    /// # Errors
    /// If J is outside 1 to 1e15, or α or β is outside 1e-100 to 1e100.
    pub fn new(columns: usize, alpha: f64, beta: f64) -> Result<Self, PriorError> {
        within("columns", columns as f64, 1.0..=1e15)?;
        let alpha = Hyperparameter::new("alpha", alpha, POSITIVE)?;
        Ok(Self { columns, alpha, beta: Hyperparameter::new("beta", beta, POSITIVE)? })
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
    /// If β is past the new bound.
    pub fn with_beta_prior(self, prior: Hyperprior) -> Result<Self, PriorError> {
        Ok(Self { beta: self.beta.with_prior("beta", prior)?, ..self })
    }

    /// Fixes both α and β.
    #[must_use]
    pub fn fixed(mut self) -> Self {
        (self.alpha.prior, self.beta.prior) = (Hyperprior::FIXED, Hyperprior::FIXED);
        self
    }

    /// The number of columns J.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The present α.
    pub fn alpha(&self) -> f64 {
        self.alpha.value
    }

    /// The present β.
    pub fn beta(&self) -> f64 {
        self.beta.value
    }

    /// The first shape of a column's weight, a = αβ/J.
    fn shape(&self) -> f64 {
        self.alpha() * self.beta() / self.columns as f64
    }

    fn urn(&self) -> Urn {
        Urn { taken: 1.0 + self.shape(), passed: self.beta() }
    }

    /// The odds that one of `customers` takes a column that the others leave empty.
    fn odds_of_unused(&self, customers: usize) -> f64 {
        self.shape() / (self.beta() + customers.saturating_sub(1) as f64)
    }

    fn ln_probability_empty(&self, customers: usize) -> f64 {
        -ln_rising_ratio(self.beta(), self.shape(), customers)
    }

    fn probability_used(&self, customers: usize) -> f64 {
        -self.ln_probability_empty(customers).exp_m1()
    }

    fn with_values(mut self, alpha: f64, beta: f64) -> Self {
        (self.alpha.value, self.beta.value) = (alpha, beta);
        self
    }
}

fn binomial<R: Rng + ?Sized>(trials: usize, probability: f64, rng: &mut R) -> usize {
    // For a small mean the library rounds 1 − `probability`, and raises that error to the power `trials`.
    if probability > 0.0 && probability < 1e-6 && trials as f64 * probability < 10.0 {
        let (rate, mut used) = (-(-probability).ln_1p(), 0.0);
        let is_success = |_: &usize| {
            used += 1.0 + (draw::exponential(rng) / rate).floor();
            used <= trials as f64
        };
        return (0..trials).take_while(is_success).count();
    }
    Binomial::new(trials as u64, probability.min(1.0)).map_or(0, |binomial| rng.sample(binomial) as usize)
}

impl MatrixPrior for BetaBernoulli {
    fn draw<R: Rng + ?Sized>(
        &self,
        customers: usize,
        limits: &Limits,
        rng: &mut R,
    ) -> Result<BinaryMatrix, PriorError> {
        limits.check_customers(customers)?;
        let probability_used = self.probability_used(customers);
        let dishes = binomial(self.columns, probability_used, rng);
        limits.check(dishes.min(1), dishes, dishes)?;
        let exposure = probability_used / self.probability_used(1);
        self.urn().draw_columns(customers, dishes, exposure, &mut 0, limits, rng)
    }

    fn draw_own_dishes<R: Rng + ?Sized>(&self, customers: usize, other_dishes: usize, rng: &mut R) -> usize {
        let odds = self.odds_of_unused(customers);
        binomial(self.columns.saturating_sub(other_dishes), odds / (1.0 + odds), rng)
    }

    fn expected_dishes(&self, customers: usize) -> f64 {
        self.columns as f64 * self.probability_used(customers)
    }

    fn expected_parents(&self) -> f64 {
        self.expected_dishes(1)
    }

    fn children_per_edge(&self, customers: usize) -> f64 {
        self.urn().takers_per_edge(customers)
    }
}

impl StructurePrior for BetaBernoulli {
    fn edge_odds(&self, _layer: usize, width: usize, other_children: usize) -> f64 {
        self.urn().odds(width, other_children)
    }

    fn birth_rate(&self, _layer: usize, width: usize, parents: usize) -> f64 {
        self.columns.saturating_sub(parents) as f64 * self.odds_of_unused(width)
    }

    fn ln_layer(&self, _layer: usize, width: usize, children: &[usize]) -> f64 {
        let Some(unused) = self.columns.checked_sub(children.len()) else { return f64::NEG_INFINITY };
        let used = children.len() as f64;
        // From the empty matrix, by one birth for each parent and then its other edges.
        self.columns as f64 * self.ln_probability_empty(width)
            + ln_rising(unused as f64 + 1.0, used)
            + used * self.odds_of_unused(width).ln()
            + self.urn().ln_sharing(width, children)
    }

    fn allows_parents(&self, layer: usize) -> bool {
        layer == 0
    }

    fn seat(
        &self,
        _layer: usize,
        width: usize,
        children: &[usize],
        taken: &mut Vec<usize>,
        rng: &mut dyn Rng,
    ) -> usize {
        self.urn().take_dishes(width, children, taken, rng);
        self.draw_own_dishes(width, children.len(), rng)
    }

    fn draw_shared(&mut self, rng: &mut dyn Rng) -> bool {
        self.alpha.redraw(rng) && self.beta.redraw(rng)
    }

    fn update(&mut self, counts: &ChildCounts, rng: &mut dyn Rng) {
        let start = *self;
        let ln_likelihood =
            |alpha, beta| start.with_values(alpha, beta).ln_layer(0, counts.width(0), counts.of_parents(0));
        self.alpha.slice_step(|alpha| ln_likelihood(alpha, start.beta()), rng);
        let alpha = self.alpha();
        self.beta.slice_step(|beta| ln_likelihood(alpha, beta), rng);
    }

    fn ln_hyperprior(&self, _layers: usize) -> f64 {
        self.alpha.ln_prior() + self.beta.ln_prior()
    }

    fn set_hyperparameter(&mut self, layer: usize, name: &str, value: f64) -> Result<(), PriorError> {
        match (layer, name) {
            (0, "alpha") => self.alpha.set("alpha", within("alpha", value, POSITIVE)?),
            (0, "beta") => self.beta.set("beta", within("beta", value, POSITIVE)?),
            _ => PriorError::no_hyperparameter(layer, name),
        }
    }

    fn hyperparameters(&self, layer: usize) -> Vec<(&'static str, f64)> {
        if layer == 0 { vec![("alpha", self.alpha()), ("beta", self.beta())] } else { Vec::new() }
    }
}
