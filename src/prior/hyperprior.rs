//! Priors on α and β.

use std::ops::RangeInclusive;

use rand::Rng;

use super::PriorError;
use super::error::{POSITIVE, within};
use crate::math::draw;
use crate::math::special::ln_gamma;

/// The prior on one α or β: fixed, or a Gamma density truncated at an upper bound.
///
/// By default a parameter given as v has a Gamma prior of shape 2 and mean v, truncated at the larger of
/// 10,000 and 100 v. A thin tail matters: under a wide uniform prior nearly every new unit of a
/// cascade needs an endless ancestry, and no birth is accepted.
///
/// ```
/// use cibp::prior::{CascadingIbp, Hyperprior};
///
/// let prior = CascadingIbp::new(2.0, 1.0)?
///     .with_alpha_prior(Hyperprior::gamma(2.0, 1.0, 50.0)?)?
///     .with_beta_prior(Hyperprior::FIXED)?;
/// # Ok::<(), cibp::prior::PriorError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hyperprior(pub(super) Option<TruncatedGamma>);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct TruncatedGamma {
    pub shape: f64,
    pub rate: f64,
    pub bound: f64,
}

impl Hyperprior {
    /// The parameter keeps its given value.
    pub const FIXED: Self = Self(None);

    /// The density proportional to x^(`shape` − 1) exp(−`rate` x), for x up to `bound`.
    ///
    /// # Errors
    /// If a number is outside 1e-100 to 1e100.
    pub fn gamma(shape: f64, rate: f64, bound: f64) -> Result<Self, PriorError> {
        Ok(Self(Some(TruncatedGamma {
            shape: within("the hyperprior's shape", shape, POSITIVE)?,
            rate: within("the hyperprior's rate", rate, POSITIVE)?,
            bound: within("the hyperprior's bound", bound, POSITIVE)?,
        })))
    }

    /// The default. A value that no Gamma density can have as its mean is fixed.
    fn around(value: f64) -> Self {
        Self::gamma(2.0, 2.0 / value, (100.0 * value).clamp(1e4, *POSITIVE.end())).unwrap_or(Self::FIXED)
    }
}

impl TruncatedGamma {
    fn support(&self) -> RangeInclusive<f64> {
        *POSITIVE.start()..=self.bound
    }

    fn ln_kernel(&self, value: f64) -> f64 {
        (self.shape - 1.0) * value.ln() - self.rate * value
    }
}

/// A hyperparameter's present value, always within the support of its prior.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Hyperparameter {
    pub value: f64,
    pub prior: Hyperprior,
}

impl Hyperparameter {
    pub fn new(name: &'static str, value: f64, range: RangeInclusive<f64>) -> Result<Self, PriorError> {
        Ok(Self { value: within(name, value, range)?, prior: Hyperprior::around(value) })
    }

    pub fn with_prior(self, name: &'static str, prior: Hyperprior) -> Result<Self, PriorError> {
        if let Some(gamma) = prior.0 {
            within(name, self.value, gamma.support())?;
        }
        Ok(Self { prior, ..self })
    }

    pub fn set(&mut self, name: &'static str, value: f64) -> Result<(), PriorError> {
        Self { value, ..*self }.with_prior(name, self.prior).map(|checked| *self = checked)
    }

    /// Draws from the untruncated prior. A draw outside the support is reported, and not kept.
    pub fn redraw(&mut self, rng: &mut dyn Rng) -> bool {
        let Some(gamma) = self.prior.0 else { return true };
        let value = draw::ln_gamma_variate(gamma.shape, rng).exp() / gamma.rate;
        let allowed = gamma.support().contains(&value);
        if allowed {
            self.value = value;
        }
        allowed
    }

    /// The log density of the untruncated prior: the bound is one of the model's limits, not renormalised.
    pub fn ln_prior(&self) -> f64 {
        self.prior.0.map_or(0.0, |gamma| {
            gamma.shape * gamma.rate.ln() - ln_gamma(gamma.shape) + gamma.ln_kernel(self.value)
        })
    }

    /// Updates a value v whose likelihood is v^`events` exp(−v `exposure`).
    pub fn conjugate_step(&mut self, events: f64, exposure: f64, rng: &mut dyn Rng) {
        if let Some(gamma) = self.prior.0 {
            let posterior = (gamma.shape + events, gamma.rate + exposure);
            self.value = draw::truncated_gamma_step(self.value, posterior, gamma.support().into_inner(), rng);
        }
    }

    /// Updates the value by a slice step on its logarithm.
    pub fn slice_step(&mut self, ln_likelihood: impl Fn(f64) -> f64, rng: &mut dyn Rng) {
        let Some(gamma) = self.prior.0 else { return };
        let ln_density = |ln_value: f64| match ln_value.exp() {
            value if gamma.support().contains(&value) => {
                ln_value + gamma.ln_kernel(value) + ln_likelihood(value)
            }
            _ => f64::NEG_INFINITY,
        };
        let next = draw::slice_step(self.value.ln(), 2.0, ln_density, rng).exp();
        if gamma.support().contains(&next) {
            self.value = next;
        }
    }
}
