//! Gross outliers, which would otherwise set a column's scale and noise.

use super::Range;

/// A gross value is at least this many times as far from the median as any other on its side.
const LEAST_RATIO: f64 = 1.8;
/// The tail's weight is judged by one value in so many, within these bounds.
const VALUES_PER_TAIL_VALUE: usize = 15;
const FEWEST_IN_TAIL: usize = 10;
const MOST_IN_TAIL: usize = 30;

/// The fences beyond which some increasing values are gross. A side without such a value stays open.
///
/// At most √n/3 of n values on a side can be gross. More are a cluster, which a net can learn.
pub(super) fn fences(sorted: &[f64]) -> Range {
    let Some(&median) = sorted.get(sorted.len() / 2) else { return Range::ALL };
    let gaps = sorted.windows(2).map(|pair| pair[1] - pair[0]);
    let resolution = gaps.filter(|&gap| gap > 0.0).fold(f64::INFINITY, f64::min);
    let most_gross = sorted.len().isqrt() / 3;
    let in_tail = (sorted.len() / VALUES_PER_TAIL_VALUE).clamp(FEWEST_IN_TAIL, MOST_IN_TAIL);
    let farthest = |values: &mut dyn Iterator<Item = &f64>, sign: f64| -> Vec<f64> {
        let distances = values.map(|value| sign * (value - median)).take_while(|&distance| distance > 0.0);
        distances.take(most_gross + 3 * in_tail).collect()
    };
    let (below, above) = (farthest(&mut sorted.iter(), -1.0), farthest(&mut sorted.iter().rev(), 1.0));
    let reach = |own: &[f64], other: &[f64]| {
        // A side whose tail would reach most of the way to the median borrows the other's values.
        let ordinary = |gross: usize| {
            if own.len() == most_gross + 3 * in_tail {
                own[gross..].to_vec()
            } else {
                let mut pooled = [&own[gross..], other].concat();
                pooled.sort_by(|a, b| b.total_cmp(a));
                pooled
            }
        };
        let fence = |gross: usize| fence_between(own[gross - 1], &ordinary(gross), in_tail, resolution);
        // On the short side of a skewed column, a gap can be wide for its side and small for the column.
        let scale = other.get(in_tail).map_or(0.0, |usual| LEAST_RATIO * usual);
        (1..=most_gross.min(own.len()))
            .rev()
            .filter(|&gross| own[gross - 1] > scale)
            .find_map(fence)
            .unwrap_or(f64::INFINITY)
    };
    Range { lower: median - reach(&below, &above), upper: median + reach(&above, &below) }
}

/// A distance between `suspect` and the decreasing `ordinary` ones, if their tail cannot explain the gap.
///
/// In a Pareto tail of index γ, the log ratio of the two largest values is exponential with mean γ. The bar is
/// 4γ for a tail like the normal's, whose estimate of γ (Hill 1975) is far too high, and 8γ for one with no variance.
fn fence_between(suspect: f64, ordinary: &[f64], in_tail: usize, resolution: f64) -> Option<f64> {
    let (threshold, tail) = ordinary[..ordinary.len().min(in_tail + 1)].split_last()?;
    // Rounded values above the threshold begin half a step beyond it.
    let threshold = threshold + 0.5 * resolution;
    let index = tail.iter().map(|distance| (distance / threshold).ln()).sum::<f64>() / tail.len() as f64;
    // From 1 on a tail has no mean, and so high an estimate is more often the fault of a small sample.
    let index = index.clamp(0.0, 1.0);
    let (next, bar) = (ordinary[0] + resolution, (index * (2.0 + 9.5 * index)).exp().max(LEAST_RATIO));
    (tail.len() >= FEWEST_IN_TAIL && suspect > bar * next).then(|| next * (suspect / next).sqrt())
}
