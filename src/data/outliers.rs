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
    let rule = Rule {
        most_gross: sorted.len().isqrt() / 3,
        in_tail: (sorted.len() / VALUES_PER_TAIL_VALUE).clamp(FEWEST_IN_TAIL, MOST_IN_TAIL),
        resolution: gaps.filter(|&gap| gap > 0.0).fold(f64::INFINITY, f64::min),
    };
    let below = rule.outermost(sorted.iter().map(|value| median - value));
    let above = rule.outermost(sorted.iter().rev().map(|value| value - median));
    Range { lower: median - rule.fence(&below, &above), upper: median + rule.fence(&above, &below) }
}

/// It works on distances from the median, in decreasing order.
struct Rule {
    most_gross: usize,
    /// The values from which the tail's index is estimated.
    in_tail: usize,
    /// The least gap between two values.
    resolution: f64,
}

impl Rule {
    /// With fewer values than this on a side, its tail would reach most of the way to the median.
    fn full_side(&self) -> usize {
        self.most_gross + 3 * self.in_tail
    }

    fn outermost(&self, distances: impl Iterator<Item = f64>) -> Vec<f64> {
        distances.take_while(|&distance| distance > 0.0).take(self.full_side()).collect()
    }

    /// The innermost fence on the `own` side, or infinity.
    fn fence(&self, own: &[f64], other: &[f64]) -> f64 {
        // On the short side of a skewed column, a gap can be wide for its side and small for the column.
        let least_gross = other.get(self.in_tail).map_or(0.0, |usual| LEAST_RATIO * usual);
        let suspects = own.iter().take(self.most_gross).filter(|&&distance| distance > least_gross).count();
        let fence_after = |suspect: usize| {
            let mut ordinary = own[suspect + 1..].to_vec();
            if own.len() < self.full_side() {
                ordinary.extend(other);
                ordinary.sort_by(|a, b| b.total_cmp(a));
            }
            self.fence_between(own[suspect], &ordinary)
        };
        (0..suspects).rev().find_map(fence_after).unwrap_or(f64::INFINITY)
    }

    /// A distance between `suspect` and the `ordinary` ones, if their tail cannot explain the gap.
    ///
    /// In a Pareto tail of index γ, the log ratio of the two largest values is exponential with mean γ. The critical
    /// value is γ(2 + 9.5γ): 4γ for a tail like the normal's, whose estimate of γ (Hill 1975) is far too high, and
    /// 7γ or more for one with no variance.
    fn fence_between(&self, suspect: f64, ordinary: &[f64]) -> Option<f64> {
        let (threshold, tail) = ordinary[..ordinary.len().min(self.in_tail + 1)].split_last()?;
        if tail.len() < FEWEST_IN_TAIL {
            return None;
        }
        // Rounded values above the threshold begin half a step beyond it.
        let threshold = threshold + 0.5 * self.resolution;
        let hill = tail.iter().map(|distance| (distance / threshold).ln()).sum::<f64>() / tail.len() as f64;
        // From 1 on a tail has no mean, and so high an estimate is more often the fault of a small sample.
        let index = hill.clamp(0.0, 1.0);
        let critical_ratio = (index * (2.0 + 9.5 * index)).exp().max(LEAST_RATIO);
        let next = ordinary[0] + self.resolution;
        // The fence is their geometric mean.
        (suspect > critical_ratio * next).then(|| next * (suspect / next).sqrt())
    }
}
