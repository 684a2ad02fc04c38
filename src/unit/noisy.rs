//! One unit on its own.

use rand::Rng;
use rand_distr::Distribution;

use super::{Preimage, UnitActivation};
use crate::error::{Error, Result, check};
use crate::math::{draw, gaussian};

/// The distribution of one unit's output f(x), where x ~ N(`input`, 1/`precision`).
///
/// ```
/// use cibp::rand::{distr::Distribution, rng};
/// use cibp::unit::{NoisyUnit, Sigmoid};
///
/// let unit = NoisyUnit::new(Sigmoid, 0.5, 4.0)?;
/// let u = unit.sample(&mut rng());
/// assert!(u.abs() < 1.0 && unit.ln_density(u)?.is_finite());
/// # Ok::<(), cibp::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NoisyUnit<A> {
    activation: A,
    input: f64,
    precision: f64,
}

impl<A: UnitActivation> NoisyUnit<A> {
    /// A unit whose bias and parents add up to `input`.
    ///
    /// # Errors
    /// If `input` is not finite, or `precision` is not positive and finite.
    pub fn new(activation: A, input: f64, precision: f64) -> Result<Self> {
        Ok(Self {
            activation,
            input: check::finite("input", input)?,
            precision: check::positive("precision", precision)?,
        })
    }

    /// The log density of the output `u`; or its log probability, where a whole interval of states gives it.
    ///
    /// # Errors
    /// If `u` is not finite, or the activation gives no preimage or slope.
    pub fn ln_density(&self, u: f64) -> Result<f64> {
        let unsupported = || Error::NoOutputDensity { activation: format!("{:?}", self.activation) };
        let standard = |x: f64| (x - self.input) * self.precision.sqrt();
        match self.activation.preimage(check::finite("output", u)?) {
            Preimage::Unknown => Err(unsupported()),
            Preimage::Empty => Ok(f64::NEG_INFINITY),
            Preimage::Interval(lower, upper) => Ok(gaussian::ln_mass(standard(lower), standard(upper))),
            Preimage::Point(x) => {
                let slope = self.activation.slope(x).ok_or_else(unsupported)?;
                Ok(gaussian::ln_density(x, self.input, self.precision)
                    - slope.abs().max(f64::MIN_POSITIVE).ln())
            }
        }
    }
}

impl<A: UnitActivation> Distribution<f64> for NoisyUnit<A> {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.activation.output(self.input + draw::normal(rng) / self.precision.sqrt())
    }
}
