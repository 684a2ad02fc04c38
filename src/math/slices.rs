//! SIMD operations on whole slices.

use super::lanes::{LANES, Lanes, Wide, with_simd};

/// Sets each element of `out` to an expression in the matching element of `input`, as a [`Wide`].
/// An element's result does not depend on its position.
macro_rules! map_slice {
    ($input:expr, $out:expr, |$x:ident| $value:expr) => {{
        use $crate::math::lanes::{LANES, Lanes, Wide, with_simd};
        with_simd!(simd => for (input, out) in $input.chunks(LANES).zip($out.chunks_mut(LANES)) {
            let $x = Wide::load(simd, &Lanes::padded(input));
            $value.store().write_to(out);
        })
    }};
}
pub(crate) use map_slice;

/// Adds `factor` times `x` to `y`.
pub(crate) fn add_scaled(y: &mut [f64], factor: f64, x: &[f64]) {
    with_simd!(_ => for (y, x) in y.iter_mut().zip(x) {
        *y += factor * x;
    })
}

/// Adds each term's factor times its slice to `y`. Taking four at a time spares most passes over `y`.
pub(crate) fn add_all_scaled<'a>(y: &mut [f64], terms: impl Iterator<Item = (f64, &'a [f64])>) {
    let (mut group, mut count, len) = ([(0.0, &[][..]); 4], 0, y.len());
    for (factor, x) in terms {
        (group[count], count) = ((factor, &x[..len]), (count + 1) % 4);
        if count == 0 {
            let [(p, a), (q, b), (r, c), (s, d)] = group;
            with_simd!(_ => for ((((y, a), b), c), d) in y.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                *y = *y + p * a + q * b + r * c + s * d;
            });
        }
    }
    group[..count].iter().for_each(|&(factor, x)| add_scaled(y, factor, x));
}

/// The sum of `(x - x_center) (y - y_center)` over two slices of one length.
pub(crate) fn centered_dot(x: &[f64], x_center: f64, y: &[f64], y_center: f64) -> f64 {
    let ((x_blocks, x_rest), (y_blocks, y_rest)) = (x.as_chunks::<LANES>(), y.as_chunks::<LANES>());
    let rest: f64 = x_rest.iter().zip(y_rest).map(|(x, y)| (x - x_center) * (y - y_center)).sum();
    if x_blocks.is_empty() {
        return rest;
    }
    rest + with_simd!(simd => {
        let mut sum = Wide::splat(simd, 0.0);
        for (x, y) in x_blocks.iter().zip(y_blocks) {
            sum = (Wide::load(simd, x) - x_center).mul_add(Wide::load(simd, y) - y_center, sum);
        }
        sum.sum()
    })
}

/// The mean, or 0 of nothing.
pub(crate) fn mean(x: &[f64]) -> f64 {
    let total = with_simd!(simd => {
        let mut sum = Wide::splat(simd, 0.0);
        for block in x.chunks(LANES) {
            sum = sum + Wide::load(simd, &Lanes::padded(block));
        }
        sum.sum()
    });
    total / x.len().max(1) as f64
}

/// The mean, and the mean squared deviation from it.
pub(crate) fn mean_and_variance(x: &[f64]) -> (f64, f64) {
    let center = mean(x);
    (center, centered_dot(x, center, x, center) / x.len().max(1) as f64)
}

/// Centres values, and scales them to this Euclidean length. Values that differ only by rounding become zeros.
pub(crate) fn standardise(values: &mut [f64], length: f64) {
    let (center, variance) = mean_and_variance(values);
    let varies = variance.sqrt() > 1e-12 * center.abs();
    let scale = if varies { length * (values.len() as f64 * variance).sqrt().recip() } else { 0.0 };
    values.iter_mut().for_each(|value| *value = (*value - center) * scale);
}

/// The first value that is NaN or infinite.
pub(crate) fn first_non_finite(x: &[f64]) -> Option<f64> {
    // A finite sum clears the whole slice at SIMD speed.
    if mean(x).is_finite() { None } else { x.iter().copied().find(|value| !value.is_finite()) }
}

/// The first index at which the running total of some probabilities passes `share`, or else the last.
pub(crate) fn quantile_index(probabilities: impl ExactSizeIterator<Item = f64>, share: f64) -> usize {
    let (last, mut total) = (probabilities.len().saturating_sub(1), 0.0);
    let passes = |probability: f64| {
        total += probability;
        total > share
    };
    probabilities.into_iter().position(passes).unwrap_or(last)
}

/// ln Σ exp, which is −∞ of nothing.
pub(crate) fn ln_sum_exp(terms: &[f64]) -> f64 {
    let top = terms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if top.is_infinite() { top } else { top + terms.iter().map(|term| (term - top).exp()).sum::<f64>().ln() }
}

pub(crate) fn ln_mean_exp(terms: &[f64]) -> f64 {
    ln_sum_exp(terms) - (terms.len() as f64).ln()
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn slice_kernels_match_scalar(pairs in prop::collection::vec((-9.0..9.0f64, -9.0..9.0f64), 1..70)) {
            let (x, mut y): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
            let dot: f64 = pairs.iter().map(|(x, y)| (x - 1.0) * (y + 2.0)).sum();
            assert_relative_eq!(centered_dot(&x, 1.0, &y, -2.0), dot, epsilon = 1e-10);
            assert_relative_eq!(mean(&x), x.iter().sum::<f64>() / x.len() as f64, epsilon = 1e-13);
            add_scaled(&mut y, 3.0, &x);
            prop_assert!(y.iter().zip(&pairs).all(|(sum, (x, y))| *sum == y + 3.0 * x));
            map_slice!(x, y, |x| (x * x).sqrt());
            prop_assert!(y.iter().zip(&x).all(|(root, x)| *root == (x * x).sqrt()));
        }
    }
}
