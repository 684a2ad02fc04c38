//! Over-relaxed steps (Adler 1981), which land on the far side of a conditional's mean.
//!
//! Gibbs updates of tightly coupled blocks diffuse. A step whose correlation with the present value
//! is γ multiplies its block's share of the autocorrelation time by (1 + γ)/(1 − γ).

use rand::{Rng, RngExt};

use super::draw;

/// Below this shape, a Gamma variable's cube root is too far from normal.
const LEAST_SHAPE: f64 = 2.0;
/// An over-relaxed step from far out in a Gamma's tail overshoots 0, so some steps draw afresh.
const FRESH_CHANCE: f64 = 0.125;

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
    pub fn normal<R: Rng + ?Sized>(self, current: f64, (mean, deviation): (f64, f64), rng: &mut R) -> f64 {
        mean + self.correlation * (current - mean) + self.jitter * deviation * draw::normal(rng)
    }

    /// A step that leaves Gamma(`shape`, `rate`), cut to `lowest..=highest`, invariant. It proposes as if the
    /// cube root were normal (Wilson and Hilferty 1931), and corrects by Metropolis-Hastings.
    pub fn cut_gamma<R: Rng + ?Sized>(
        self,
        current: f64,
        (shape, rate): (f64, f64),
        (lowest, highest): (f64, f64),
        rng: &mut R,
    ) -> f64 {
        if self == Self::NONE
            || shape < LEAST_SHAPE
            || !(lowest..=highest).contains(&(shape / rate))
            || rng.random_bool(FRESH_CHANCE)
        {
            return draw::cut_gamma_step(current, (shape, rate), (lowest, highest), rng);
        }
        let (mean, deviation) = (1.0 - (9.0 * shape).recip(), (9.0 * shape).sqrt().recip());
        let old = (current * rate / shape).cbrt();
        let new = self.normal(old, (mean, deviation), rng);
        let excess = |root: f64| 0.5 * ((root - mean) / deviation).powi(2) - shape * root.powi(3);
        let ln_ratio = (3.0 * shape - 1.0) * (new / old).ln() + excess(new) - excess(old);
        let next = new.powi(3) * shape / rate;
        if (lowest..=highest).contains(&next) && draw::accepts(ln_ratio, rng) { next } else { current }
    }
}
