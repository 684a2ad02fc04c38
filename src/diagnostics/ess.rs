//! R-hat and effective sample size of chains of equal length, laid end to end in one slice.

use nalgebra::Complex;

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The sample variance; 0 for a lone value.
pub(super) fn variance(values: &[f64]) -> f64 {
    // Rounding in the mean would give equal values a tiny variance.
    if is_constant(values) {
        return 0.0;
    }
    let center = mean(values);
    values.iter().map(|value| (value - center).powi(2)).sum::<f64>() / (values.len() - 1) as f64
}

pub(super) fn is_constant(values: &[f64]) -> bool {
    values.iter().all(|&value| value == values[0])
}

/// The mean variance within a chain, and the estimate of the target's variance that adds the spread between them.
fn within_and_pooled_variance(draws: &[f64], length: usize) -> (f64, f64) {
    let (means, variances): (Vec<f64>, Vec<f64>) =
        draws.chunks(length).map(|chain| (mean(chain), variance(chain))).unzip();
    let within = mean(&variances);
    (within, within * (1.0 - 1.0 / length as f64) + variance(&means))
}

/// `None` if all draws are equal; infinite if each chain sits still, but not all at one value.
pub(super) fn rhat(draws: &[f64], length: usize) -> Option<f64> {
    let (within, pooled) = within_and_pooled_variance(draws, length);
    (pooled > 0.0).then(|| (pooled / within).sqrt())
}

/// Geyer's initial monotone sequence estimate, over autocorrelations pooled across chains.
pub(super) fn effective_size(draws: &[f64], length: usize) -> f64 {
    let count = draws.len() as f64;
    let (within, pooled) = within_and_pooled_variance(draws, length);
    if pooled == 0.0 {
        return count;
    }
    let mut correlations = mean_autocovariances(draws, length);
    correlations.iter_mut().for_each(|value| *value = 1.0 - (within - *value) / pooled);
    correlations[0] = 1.0;

    // Sums of adjacent pairs of lags are positive and falling for a reversible chain. Past that is noise.
    let pair_at = |lag: usize| correlations[lag] + correlations[lag + 1];
    let (mut lag, mut smallest_pair, mut total) = (0, f64::INFINITY, 0.0);
    while lag + 4 < length && pair_at(lag) > 0.0 {
        smallest_pair = smallest_pair.min(pair_at(lag));
        total += smallest_pair;
        lag += 2;
    }
    // Half a step more steadies the estimate for antithetic chains, as does the floor below.
    let last = if pair_at(lag) >= 0.0 { correlations[lag] } else { correlations[lag].max(0.0) };
    let correlation_time = 2.0 * total - 1.0 + last;
    count / correlation_time.max(1.0 / count.log10())
}

/// By Fourier transform, because a sticky chain needs nearly every lag.
fn mean_autocovariances(draws: &[f64], length: usize) -> Vec<f64> {
    // Padding keeps the end of a chain from wrapping round to its start.
    let padded = (2 * length).next_power_of_two();
    let root = |at: usize| (-std::f64::consts::TAU * at as f64 / padded as f64).sin_cos();
    let roots: Vec<_> = (0..padded / 2).map(root).map(|(sine, cosine)| Complex::new(cosine, sine)).collect();
    let mut power = vec![Complex::from(0.0); padded];
    for chain in draws.chunks(length) {
        let center = mean(chain);
        let mut spectrum: Vec<Complex<f64>> = chain.iter().map(|draw| Complex::from(draw - center)).collect();
        spectrum.resize(padded, Complex::from(0.0));
        fourier_transform(&mut spectrum, &roots);
        power.iter_mut().zip(&spectrum).for_each(|(sum, term)| sum.re += term.norm_sqr());
    }
    // The power is real and symmetric, so the forward transform also inverts it.
    fourier_transform(&mut power, &roots);
    let scale = padded as f64 * draws.len() as f64;
    power[..length].iter().map(|term| term.re / scale).collect()
}

/// Radix 2, in place. The length is a power of two, and `roots` are the first half of that many roots of unity.
fn fourier_transform(values: &mut [Complex<f64>], roots: &[Complex<f64>]) {
    let bits = values.len().ilog2();
    for at in 0..values.len() {
        let reversed = at.reverse_bits() >> (usize::BITS - bits);
        if at < reversed {
            values.swap(at, reversed);
        }
    }
    for half in (0..bits).map(|stage| 1 << stage) {
        for (evens, odds) in values.chunks_mut(2 * half).map(|block| block.split_at_mut(half)) {
            for ((even, odd), root) in
                evens.iter_mut().zip(odds).zip(roots.iter().step_by(roots.len() / half))
            {
                (*even, *odd) = (*even + root * *odd, *even - root * *odd);
            }
        }
    }
}
