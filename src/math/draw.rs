//! Scalar random draws that stay finite where the library ones do not.

use rand::{Rng, RngExt};
use rand_distr::{Distribution, Exp1, Gamma, Poisson, StandardNormal};

/// Most widths by which a slice is stepped out, and most times it is shrunk.
const SLICE_STEPS: u32 = 64;

#[inline(always)]
pub(crate) fn normal<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    rng.sample(StandardNormal)
}

pub(crate) fn exponential<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    rng.sample(Exp1)
}

/// A bell with exponential tails, for proposals that must not make the way back too unlikely.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Logistic {
    pub center: f64,
    pub scale: f64,
}

impl Logistic {
    pub fn draw<R: Rng + ?Sized>(self, rng: &mut R) -> f64 {
        let share: f64 = rng.sample(rand::distr::Open01);
        self.center + self.scale * (share / (1.0 - share)).ln()
    }

    pub fn ln_density(self, value: f64) -> f64 {
        let distance = ((value - self.center) / self.scale).abs();
        -distance - 2.0 * (-distance).exp().ln_1p() - self.scale.ln()
    }
}

/// The Metropolis decision. A NaN ratio never accepts.
pub(crate) fn accepts<R: Rng + ?Sized>(ln_ratio: f64, rng: &mut R) -> bool {
    ln_ratio > -exponential(rng)
}

/// A Poisson count: 0 for a rate that is not positive, `usize::MAX` for one too large to draw.
pub(crate) fn poisson<R: Rng + ?Sized>(rate: f64, rng: &mut R) -> usize {
    match Poisson::new(rate) {
        Ok(counts) => counts.sample(rng) as usize,
        Err(_) if rate > 0.0 => usize::MAX,
        Err(_) => 0,
    }
}

/// The logarithm of a Gamma(`shape`, rate 1) draw, which itself underflows for small shapes.
/// NaN unless `shape` is positive.
pub(crate) fn ln_gamma_variate<R: Rng + ?Sized>(shape: f64, rng: &mut R) -> f64 {
    if shape > 0.0 && shape < 1.0 {
        return ln_gamma_variate(shape + 1.0, rng) - exponential(rng) / shape;
    }
    Gamma::new(shape, 1.0).map_or(f64::NAN, |gamma| gamma.sample(rng).ln())
}

/// One slice-sampling step from `start` (Neal 2003), with bounded stepping out and shrinking.
/// A NaN density counts as zero.
pub(crate) fn slice_step<R: Rng + ?Sized>(
    start: f64,
    width: f64,
    mut ln_density: impl FnMut(f64) -> f64,
    rng: &mut R,
) -> f64 {
    let level = ln_density(start) - exponential(rng);
    let mut left = start - width * rng.random::<f64>();
    let mut right = left + width;
    let left_steps = rng.random_range(0..SLICE_STEPS);
    for _ in 0..left_steps {
        if ln_density(left) > level { left -= width } else { break }
    }
    for _ in left_steps + 1..SLICE_STEPS {
        if ln_density(right) > level { right += width } else { break }
    }
    for _ in 0..SLICE_STEPS {
        let candidate = left + (right - left) * rng.random::<f64>();
        if ln_density(candidate) > level {
            return candidate;
        }
        if candidate < start { left = candidate } else { right = candidate }
    }
    start
}

/// A step that leaves Gamma(`shape`, `rate`), truncated to `lowest..=highest`, invariant.
///
/// It is an independent draw when that lands in range, and a slice step from `current` otherwise.
/// The choice does not depend on `current`, so the mixture is exact.
pub(crate) fn truncated_gamma_step<R: Rng + ?Sized>(
    current: f64,
    (shape, rate): (f64, f64),
    (lowest, highest): (f64, f64),
    rng: &mut R,
) -> f64 {
    let allowed = |value: f64| value > 0.0 && (lowest..=highest).contains(&value);
    let fresh = ln_gamma_variate(shape, rng).exp() / rate;
    if allowed(fresh) {
        return fresh;
    }
    let ln_density = |t: f64| if allowed(t.exp()) { shape * t - rate * t.exp() } else { f64::NEG_INFINITY };
    Some(slice_step(current.ln(), 1.0, ln_density, rng).exp())
        .filter(|&next| allowed(next))
        .unwrap_or(current)
}
