//! Differences of log-gamma and digamma values, in constant time and without cancellation.

pub(crate) use libm::lgamma as ln_gamma;

/// The argument from which the asymptotic series below are exact to rounding.
const LARGE: f64 = 16.0;

/// ln n!
pub(crate) fn ln_factorial(n: usize) -> f64 {
    ln_gamma(n as f64 + 1.0)
}

/// The log of the rising factorial, ln Γ(x + n) − ln Γ(x), for x > 0 and real n ≥ 0.
pub(crate) fn ln_rising(x: f64, n: f64) -> f64 {
    if n == 0.0 {
        return 0.0;
    }
    if x < LARGE {
        return ln_gamma(x + n) - ln_gamma(x);
    }
    let stirling_tail = |z: f64| {
        polynomial(&[1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0, 1.0 / 1188.0], z.powi(-2)) / z
    };
    (x - 0.5) * (n / x).ln_1p() + n * ((x + n).ln() - 1.0) + (stirling_tail(x + n) - stirling_tail(x))
}

/// Σ 1/(x + i) over i < n, which is ψ(x + n) − ψ(x), for x > 0.
pub(crate) fn reciprocal_sum(x: f64, n: usize) -> f64 {
    let (head, x, rest) = sum_until(LARGE, x, n, f64::recip);
    if rest == 0.0 {
        return head;
    }
    let digamma_tail = |z: f64| {
        let coefficients = [0.0, 1.0 / 12.0, -1.0 / 120.0, 1.0 / 252.0, -1.0 / 240.0, 1.0 / 132.0];
        polynomial(&coefficients, z.powi(-2))
    };
    head + (rest / x).ln_1p() + 0.5 * (rest / x) / (x + rest) + (digamma_tail(x) - digamma_tail(x + rest))
}

/// Σ ln(1 + shift/(x + i)) over i < n, for x > 0 and shift ≥ 0: the log of a ratio of two rising
/// factorials, with a small relative error even when the ratio is close to one.
pub(crate) fn ln_rising_ratio(x: f64, shift: f64, n: usize) -> f64 {
    /// Below this `shift / x`, three-point quadrature is good to about 1e-13.
    const SMALL_SHIFT: f64 = 1.0 / 32.0;
    let (head, x, rest) = sum_until(SMALL_SHIFT.recip(), x, n, |z| (shift / z).ln_1p());
    if rest == 0.0 {
        return head;
    }
    if shift > SMALL_SHIFT * x {
        // The sum is symmetric in these two, and the shorter product cancels less.
        let (length, offset) = (shift.min(rest), shift.max(rest));
        return head + ln_rising(x + offset, length) - ln_rising(x, length);
    }
    // The derivative in `shift` is a reciprocal sum: integrate it by Gauss-Legendre.
    let slope = |t: f64| reciprocal_sum(x + t * shift, rest as usize);
    let node = 0.15_f64.sqrt();
    head + shift * (5.0 * slope(0.5 - node) + 8.0 * slope(0.5) + 5.0 * slope(0.5 + node)) / 18.0
}

/// Sums `term(x + i)` over i < n while x + i is below `threshold`. Returns the sum, the next
/// argument and the number of terms left.
fn sum_until(threshold: f64, x: f64, n: usize, term: impl Fn(f64) -> f64) -> (f64, f64, f64) {
    let terms = n.min((threshold - x).ceil() as usize);
    ((0..terms).map(|i| term(x + i as f64)).sum(), x + terms as f64, (n - terms) as f64)
}

fn polynomial(coefficients: &[f64], z: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * z + coefficient)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn closed_forms_match_their_sums() {
        let scales = [1e-90, 1e-8, 0.3, 0.99, 1.5, 15.5, 16.0, 31.9, 40.0, 1e3, 1e8, 1e12, 1e90];
        for x in scales {
            for n in [0, 1, 2, 15, 17, 33, 100, 3_000] {
                let sum = |term: &dyn Fn(f64) -> f64| (0..n).map(|i| term(x + i as f64)).sum::<f64>();
                assert_relative_eq!(ln_rising(x, n as f64), sum(&f64::ln), max_relative = 1e-12);
                assert_relative_eq!(
                    reciprocal_sum(x, n),
                    sum(&f64::recip),
                    epsilon = 0.0,
                    max_relative = 1e-12
                );
                for shift in scales {
                    let expected = sum(&|z| (shift / z).ln_1p());
                    assert_relative_eq!(
                        ln_rising_ratio(x, shift, n),
                        expected,
                        epsilon = 0.0,
                        max_relative = 1e-11
                    );
                }
            }
        }
    }
}
