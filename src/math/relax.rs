//! Over-relaxed steps (Adler 1981), which land on the far side of a conditional's mean.
//!
//! Gibbs updates of tightly coupled blocks diffuse. A step whose correlation with the present value
//! is γ multiplies its block's share of the autocorrelation time by (1 + γ)/(1 − γ).

use rand::{Rng, RngExt};

use super::draw;

/// Below this shape, a Gamma variable's cube root is too far from normal.
const LEAST_SHAPE: f64 = 2.0;
/// An over-relaxed step from far out in a Gamma's tail overshoots 0, so some steps draw afresh.
const FRESH_PROBABILITY: f64 = 0.125;

/// The correlation of a step with the present value, above −1 and at most 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Relaxation {
    pub correlation: f64,
    /// The fresh noise that keeps the variance: √(1 − correlation²).
    pub jitter: f64,
}

impl Relaxation {
    /// Independent draws.
    pub const NONE: Self = Self { correlation: 0.0, jitter: 1.0 };

    pub fn new(correlation: f64) -> Self {
        Self { correlation, jitter: (1.0 - correlation * correlation).sqrt() }
    }

    /// A reversible step on a normal.
    #[inline(always)]
    pub fn normal<R: Rng + ?Sized>(self, current: f64, (mean, sd): (f64, f64), rng: &mut R) -> f64 {
        mean + self.correlation * (current - mean) + self.jitter * sd * draw::normal(rng)
    }

    /// A step that leaves Gamma(`shape`, `rate`), truncated to `lowest..=highest`, invariant. It proposes as if the
    /// cube root were normal (Wilson and Hilferty 1931), and corrects by Metropolis-Hastings.
    pub fn truncated_gamma<R: Rng + ?Sized>(
        self,
        current: f64,
        (shape, rate): (f64, f64),
        (lowest, highest): (f64, f64),
        rng: &mut R,
    ) -> f64 {
        if self == Self::NONE
            || shape < LEAST_SHAPE
            || !(lowest..=highest).contains(&(shape / rate))
            || rng.random_bool(FRESH_PROBABILITY)
        {
            return draw::truncated_gamma_step(current, (shape, rate), (lowest, highest), rng);
        }
        let (mean, sd) = (1.0 - (9.0 * shape).recip(), (9.0 * shape).sqrt().recip());
        let old = (current * rate / shape).cbrt();
        let new = self.normal(old, (mean, sd), rng);
        let excess = |cube_root: f64| 0.5 * ((cube_root - mean) / sd).powi(2) - shape * cube_root.powi(3);
        let ln_ratio = (3.0 * shape - 1.0) * (new / old).ln() + excess(new) - excess(old);
        let next = new.powi(3) * shape / rate;
        if (lowest..=highest).contains(&next) && draw::accepts(ln_ratio, rng) { next } else { current }
    }
}

/// N(L/P, 1/P), by its natural parameters P and L.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Gaussian {
    pub precision: f64,
    pub linear: f64,
}

impl Gaussian {
    /// A reversible step from `current`, unless overflow has spoilt it.
    #[inline]
    pub fn step<R: Rng + ?Sized>(self, relaxation: Relaxation, current: f64, rng: &mut R) -> Option<f64> {
        let variance = self.precision.recip();
        let next = relaxation.normal(current, (self.linear * variance, variance.sqrt()), rng);
        next.is_finite().then_some(next)
    }

    /// An independent draw, likewise.
    #[inline]
    pub fn draw<R: Rng + ?Sized>(self, rng: &mut R) -> Option<f64> {
        self.step(Relaxation::NONE, 0.0, rng)
    }
}
