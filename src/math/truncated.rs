//! The standard normal between two ends, in every lane at once and however far out in a tail.

use fearless_simd::Simd;

use super::gaussian::LN_TAU;
use super::lanes::Wide;

/// The Chebyshev interpolant of (z + 4) Φ(−z) exp(z²/2) in (z − 4)/(z + 4), for z ≥ 0. It is good to 3e-13.
const SCALED_TAIL: [f64; 18] = [
    0.7552851304155501,
    -0.6078966419717883,
    0.38713740077493836,
    -0.1865218579765935,
    0.060396574009208226,
    -0.007540188513046174,
    -0.003479683136399853,
    0.0016308137757731704,
    0.0001332953153709108,
    -0.0002310706890635592,
    -1.7595543669004753e-06,
    3.507397341056477e-05,
    4.436977923837227e-07,
    -5.798655460390969e-06,
    -3.2128643094135145e-07,
    8.995308588863629e-07,
    5.996520889716015e-08,
    -8.927347355185904e-08,
];
/// With r = √(−2 ln q), that of r (r + Φ⁻¹(q)) in 1.94 − 9.3/(ln r + 3), for q ≤ 1/2. It is good to 1e-10.
const QUANTILE_GAP: [f64; 24] = [
    2.7692846089772685,
    2.306044494102185,
    1.3953159337468437,
    0.6918060137787339,
    0.3158488933576389,
    0.1361247062099113,
    0.07023672471501524,
    0.06536489540173088,
    0.05407599265503412,
    0.012773700923181266,
    -0.0159249744597787,
    -0.0031319418866739106,
    0.015693641945745185,
    0.005485310877096102,
    -0.00996355213798476,
    -0.002609142963289438,
    0.007783126865736753,
    0.0021926348369258144,
    -0.004075734526850283,
    -0.001297521560142438,
    0.0013303670566529036,
    0.00048124681537350033,
    -0.00018671248108148575,
    -7.277230421702068e-05,
];
/// Past this ln r, where the interpolant ends, the function rises as ln r does.
const LAST_LN_RADIUS: f64 = 6.89;
/// Below this width, times the slope of the log density, a difference of tails cancels and the midpoint rule does not.
const THIN: f64 = 1e-4;
/// Stands in for an infinite end, whose products would be NaN.
const FAR: f64 = 1e100;

/// Φ(−z) exp(z²/2), for z ≥ 0.
#[inline(always)]
fn scaled_tail<S: Simd>(z: Wide<S>) -> Wide<S> {
    let reciprocal = z.constant(1.0) / (z + 4.0);
    ((z - 4.0) * reciprocal).polynomial(&SCALED_TAIL) * reciprocal
}

/// Φ(z). Below z = −37 it is about 1e-306, and not 0.
#[inline(always)]
pub(crate) fn cdf<S: Simd>(z: Wide<S>) -> Wide<S> {
    let size = z.abs().at_most(z.constant(FAR));
    let tail = scaled_tail(size.at_most(z.constant(40.0))) * (size * size * -0.5).exp();
    z.if_below(z.constant(0.0), tail, z.constant(1.0) - tail)
}

/// An interval, mirrored if need be so that its upper end is the one nearer the bulk.
#[derive(Clone, Copy)]
pub(crate) struct Interval<S: Simd> {
    /// −1 where it is mirrored.
    sign: Wide<S>,
    lower: Wide<S>,
    upper: Wide<S>,
    /// Φ at the two ends is these times exp(`ln_scale`), which could underflow.
    below_lower: Wide<S>,
    below_upper: Wide<S>,
    ln_scale: Wide<S>,
}

impl<S: Simd> Interval<S> {
    /// Either end may be infinite.
    #[inline(always)]
    pub fn new(lower: Wide<S>, upper: Wide<S>) -> Self {
        let (zero, far) = (lower.constant(0.0), lower.constant(FAR));
        let (from, to) = (lower.at_least(far * -1.0), upper.at_most(far));
        let sign = zero.if_below(from + to, zero - 1.0, zero + 1.0);
        let (lower, upper) = ((from * sign).at_most(to * sign), (from * sign).at_least(to * sign));
        let (nearest, tail) = (upper.at_most(zero), scaled_tail(upper.abs()));
        let below_upper = upper.if_below(zero, tail, zero + 1.0 - tail * (upper * upper * -0.5).exp());
        let below_lower = if (far * -1.0).lanes_below(lower) == 0 {
            zero
        } else {
            scaled_tail(lower.abs()) * ((nearest - lower) * (nearest + lower) * 0.5).exp()
        };
        Self { sign, lower, upper, below_lower, below_upper, ln_scale: nearest * nearest * -0.5 }
    }

    /// The log of its probability. For an interval of no width, the log density there.
    #[inline(always)]
    pub fn ln_mass(&self) -> Wide<S> {
        let (width, middle) = (self.upper - self.lower, (self.upper + self.lower) * 0.5);
        let (thinness, thin) = (width * (middle.abs() + 1.0), width.constant(THIN));
        let span = width.constant(0.0).if_below(width, width, width.constant(1.0));
        thinness.if_below(thin, span, self.below_upper - self.below_lower).ln()
            + thinness.if_below(thin, (middle * middle + LN_TAU) * -0.5, self.ln_scale)
    }

    /// The mean of a standard normal within it.
    #[inline(always)]
    pub fn mean(&self) -> Wide<S> {
        let ln_total = self.ln_mass() + 0.5 * LN_TAU;
        let from = (self.lower * self.lower * -0.5 - ln_total).exp();
        let to = (self.upper * self.upper * -0.5 - ln_total).exp();
        (from - to).at_least(self.lower).at_most(self.upper) * self.sign
    }

    /// The point with this share of its probability on one side. Uniform shares give exact draws.
    #[inline(always)]
    pub fn quantile(&self, share: Wide<S>) -> Wide<S> {
        let (zero, half) = (share.constant(0.0), share.constant(0.5));
        // Where the scale is not 1, the scaled probability is at most a half.
        let below = share.mul_add(self.below_lower - self.below_upper, self.below_upper);
        let tail = below.at_most(zero + 1.0 - below).at_least(share.constant(f64::MIN_POSITIVE));
        let radius = ((tail.ln() + self.ln_scale) * -2.0).sqrt();
        let ln_radius = radius.ln();
        let covered = ln_radius.at_most(share.constant(LAST_LN_RADIUS));
        let gap =
            (zero + 1.94 - (zero + 9.3) / (covered + 3.0)).polynomial(&QUANTILE_GAP) + (ln_radius - covered);
        let size = radius - gap / radius;
        below.if_below(half, zero - size, size).at_least(self.lower).at_most(self.upper) * self.sign
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use fearless_simd::dispatch;
    use proptest::prelude::*;

    use super::*;
    use crate::math::gaussian;
    use crate::math::lanes::tests::levels;

    proptest! {
        #[test]
        fn masses_means_and_quantiles_match_scalar(
            middle in prop_oneof![-4.0..4.0f64, -60.0..60.0f64],
            reaches in prop::array::uniform2(prop_oneof![1e-7..1e-3, 0.01..3.0, Just(f64::INFINITY)]),
            share in 0.001..0.999f64,
        ) {
            let (lower, upper) = (middle - reaches[0], middle + reaches[1]);
            for level in levels() {
                let [ln_mass, mean, point, below] = dispatch!(level, simd => {
                    let interval = Interval::new(Wide::splat(simd, lower), Wide::splat(simd, upper));
                    let point = interval.quantile(Wide::splat(simd, share));
                    [interval.ln_mass().store()[3], interval.mean().store()[3], point.store()[3], cdf(Wide::splat(simd, middle)).store()[3]]
                });
                let exact = gaussian::ln_mass(lower, upper);
                assert_relative_eq!(ln_mass, exact, epsilon = 1e-7);
                let [from, to] = [lower, upper].map(|end| (gaussian::ln_density(end, 0.0, 1.0) - exact).exp());
                assert_relative_eq!(mean, from - to, epsilon = 1e-3);
                assert_relative_eq!(below, gaussian::cdf(middle), epsilon = 1e-300, max_relative = 1e-11);
                let share_below = (gaussian::ln_mass(lower, point) - exact).exp();
                let miss = (share_below - share).abs().min((1.0 - share_below - share).abs());
                prop_assert!(miss < 1e-8 + 1e-9 / (upper - lower), "{miss}");
            }
        }
    }
}
