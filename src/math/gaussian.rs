//! The normal distribution, accurate far into its tails.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use rand::{Rng, RngExt};

use super::draw;

/// ln 2π.
pub(crate) const LN_TAU: f64 = 1.837_877_066_409_345_5;

/// Each rejection sampler below accepts at least a quarter of its proposals.
const MOST_REJECTIONS: usize = 200;

pub(crate) fn ln_density(x: f64, mean: f64, precision: f64) -> f64 {
    0.5 * (precision.ln() - LN_TAU - precision * (x - mean).powi(2))
}

/// The standard normal distribution function.
pub(crate) fn cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z * FRAC_1_SQRT_2)
}

/// The standard normal quantile, for `p` strictly between 0 and 1.
pub(crate) fn quantile(p: f64) -> f64 {
    -SQRT_2 * statrs::function::erf::erfc_inv(2.0 * p)
}

pub(crate) fn ln_cdf(z: f64) -> f64 {
    if z > -35.0 {
        return cdf(z).ln();
    }
    let t = z.powi(-2);
    ln_density(z, 0.0, 1.0) - (-z).ln() + (t * (-1.0 + t * (3.0 + t * (-15.0 + 105.0 * t)))).ln_1p()
}

/// The log probability that a standard normal lies between `lower` and `upper`.
pub(crate) fn ln_mass(lower: f64, upper: f64) -> f64 {
    let (lower, upper) = if lower + upper > 0.0 { (-upper, -lower) } else { (lower, upper) };
    let (width, middle) = (upper - lower, 0.5 * (lower + upper));
    if width * (1.0 - middle) < 1e-2 {
        // The difference below would cancel; the midpoint rule with its first correction does not.
        return ln_density(middle, 0.0, 1.0)
            + (width * (1.0 + width * width * (middle * middle - 1.0) / 24.0)).ln();
    }
    let below_upper = ln_cdf(upper);
    if lower == f64::NEG_INFINITY || below_upper == f64::NEG_INFINITY {
        return below_upper;
    }
    below_upper + (-(ln_cdf(lower) - below_upper).exp_m1()).ln()
}

/// A draw from a normal truncated to `lower..=upper`. Either end may be infinite.
#[inline(always)]
pub(crate) fn draw_between<R: Rng + ?Sized>(
    (mean, sd): (f64, f64),
    (lower, upper): (f64, f64),
    rng: &mut R,
) -> f64 {
    // A mean well inside needs no more than this, and a failed try biases nothing.
    if lower + sd < mean && mean < upper - sd {
        let x = mean + sd * draw::normal(rng);
        if lower <= x && x <= upper {
            return x;
        }
    }
    let per_sd = sd.recip();
    let z = standard_between((lower - mean) * per_sd, (upper - mean) * per_sd, rng);
    (mean + sd * z).max(lower).min(upper)
}

/// Rejection from a uniform, a normal or an exponential (Robert 1995), whichever fits.
#[inline]
fn standard_between<R: Rng + ?Sized>(lower: f64, upper: f64, rng: &mut R) -> f64 {
    let nearest = 0f64.max(lower).min(upper);
    let (near, far) = (nearest.abs(), (-lower).max(upper));
    let inside = |z: f64| (lower..=upper).contains(&z);
    for _ in 0..MOST_REJECTIONS {
        if (far - near) * (far + near) < 2.5 {
            let z = lower + (upper - lower) * rng.random::<f64>();
            if draw::accepts(0.5 * (nearest - z) * (nearest + z), rng) {
                return z;
            }
        } else if near < 0.4 {
            let z = draw::normal(rng);
            let z = if near > 0.0 { z.copysign(nearest) } else { z };
            if inside(z) {
                return z;
            }
        } else {
            let rate = 0.5 * (near + (near * near + 4.0).sqrt());
            let z = near + draw::exponential(rng) / rate;
            if z <= far && draw::accepts(-0.5 * (z - rate).powi(2), rng) {
                return z.copysign(nearest);
            }
        }
    }
    nearest
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;
    use crate::math::parallel::stream;

    const INF: f64 = f64::INFINITY;

    #[test]
    fn masses_add_up_across_every_branch() {
        for (lower, upper) in [(-1.0, 2.0), (0.3, 0.31), (34.0, 36.0), (-90.0, -89.0), (5.0, 5.002)] {
            let cut = 0.75 * lower + 0.25 * upper;
            let parts = crate::math::slices::ln_sum_exp(&[ln_mass(lower, cut), ln_mass(cut, upper)]);
            assert_relative_eq!(parts, ln_mass(lower, upper), epsilon = 1e-10);
        }
        assert_eq!(ln_mass(-INF, INF), 0.0);
        assert_relative_eq!(ln_mass(0.0, INF), 0.5f64.ln());
        assert_relative_eq!(ln_cdf(-36.0), cdf(-36.0).ln(), epsilon = 1e-11);
    }

    /// Kolmogorov-Smirnov at 2.5/√n: a false alarm in under 1e-4 of seeds, over all intervals.
    #[test]
    fn truncated_draws_follow_their_distribution() {
        let draws = 20_000;
        let cases = [
            (-INF, INF),
            (-1.1, 1.2),
            (-0.5, 1.0),
            (-0.1, 3.0),
            (0.2, INF),
            (-INF, -0.3),
            (1.0, 2.5),
            (-INF, -40.0),
            (7.0, 7.1),
        ];
        for (case, (lower, upper)) in cases.into_iter().enumerate() {
            let mut rng = stream(1, case);
            let mut ranks: Vec<f64> = (0..draws)
                .map(|_| {
                    (draw_between((3.0, 2.0), (3.0 + 2.0 * lower, 3.0 + 2.0 * upper), &mut rng) - 3.0) / 2.0
                })
                .map(|z| (ln_mass(lower, z) - ln_mass(lower, upper)).exp())
                .collect();
            ranks.sort_by(f64::total_cmp);
            let gap = ranks
                .iter()
                .enumerate()
                .map(|(i, rank)| (rank - i as f64 / draws as f64).abs())
                .fold(0.0, f64::max);
            assert!(gap < 2.5 / (draws as f64).sqrt(), "{lower}..{upper}: {gap}");
        }
    }
}
