//! Random draws in every lane at once.

use fearless_simd::Simd;
use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

use super::lanes::{LANES, Lanes, Wide, with_simd};
use super::parallel::Stream;

/// The Taylor series of sin(πx)/x in x². It is good to 1e-15 up to x = 1/2.
const SINE: [f64; 10] = {
    use std::f64::consts::PI;
    let (mut terms, mut k) = ([PI; 10], 1);
    while k < 10 {
        terms[k] = -terms[k - 1] * PI * PI / (2 * k * (2 * k + 1)) as f64;
        k += 1;
    }
    terms
};

impl<S: Simd> Wide<S> {
    /// Independent uniform draws, strictly between 0 and 1.
    #[inline(always)]
    pub fn uniforms(self, rng: &mut Stream) -> Self {
        // This generator hashes a counter, so the compiler can take all its steps side by side.
        let (mut bits, mut lanes) = (SplitMix64::from_seed(rng.next_u64().to_le_bytes()), Lanes::default());
        for lane in &mut lanes.0 {
            *lane = f64::from_bits(1f64.to_bits() | bits.next_u64() >> 12);
        }
        self.reload(&lanes) - (1.0 - 0.5 * f64::EPSILON)
    }

    /// Two sets of independent standard normal draws (Box and Muller 1958). One is cheaper if the other goes unused.
    #[inline(always)]
    pub fn normals(self, rng: &mut Stream) -> [Self; 2] {
        let (radius, angle) = ((self.uniforms(rng).ln() * -2.0).sqrt(), self.uniforms(rng) * 2.0 - 1.0);
        // The angle is in units of π. Its negated cosine and its sine are both sines of angles within ±1/2.
        let (zero, from_top) = (self.constant(0.0), angle.abs() - 0.5);
        let from_axis = angle.abs().at_most(zero + 1.0 - angle.abs());
        [radius * from_top.sin_pi(), angle.if_below(zero, zero - radius, radius) * from_axis.sin_pi()]
    }

    /// sin(πx), for x within ±1/2.
    #[inline(always)]
    fn sin_pi(self) -> Self {
        self * (self * self).polynomial(&SINE)
    }
}

/// Adds independent normal noise to each value.
pub(crate) fn add_noise(values: &mut [f64], sd: f64, rng: &mut Stream) {
    with_simd!(simd => for pair in values.chunks_mut(2 * LANES) {
        for (values, normals) in pair.chunks_mut(LANES).zip(Wide::splat(simd, 0.0).normals(rng)) {
            (normals.reload(&Lanes::padded(values)) + normals * sd).store().write_to(values);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::slices::centered_dot;
    use crate::math::{gaussian, parallel};

    /// It fails by chance for about one seed in 10,000.
    #[test]
    fn noise_is_normal_and_uncorrelated_between_lanes() {
        let mut values = vec![0.0; 1 << 20];
        add_noise(&mut values, 1.0, &mut parallel::stream(1, 0));
        let count = values.len() as f64;
        for lag in 1..=32 {
            assert!(
                centered_dot(&values[lag..], 0.0, &values[..values.len() - lag], 0.0).abs()
                    < 5.0 * count.sqrt()
            );
        }
        for cut in [-3.5, -2.0, -1.0, -0.3, 0.0, 0.3, 1.0, 2.0, 3.5] {
            let (below, share) =
                (values.iter().filter(|&&value| value < cut).count() as f64, gaussian::cdf(cut));
            assert!((below - count * share).abs() < 4.5 * (count * share * (1.0 - share)).sqrt(), "{cut}");
        }
    }
}
