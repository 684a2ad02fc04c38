//! Fences against gross outliers, which would otherwise set a column's scale and noise.

/// A value is gross if it is this many times as far from the median as every value that is not.
const GAP: f64 = 10.0;
/// A fence stands this many times as far out as the farthest ordinary value. A whole number keeps it on the grid.
const ROOM: f64 = 2.0;
/// So many ordinary values must differ from the median, or nothing shows how far values usually go.
const FEWEST_ORDINARY: usize = 10;

/// The ends at which to censor some increasing values, if any are gross. A side without one stays open.
///
/// At most √n/3 of n values can be gross. More are a cluster, which a net can learn.
pub(super) fn fences(sorted: &[f64]) -> Option<(f64, f64)> {
    let median = *sorted.get(sorted.len() / 2)?;
    let most_gross = sorted.len().isqrt() / 3;
    let mut distances: Vec<f64> = sorted.iter().map(|value| (value - median).abs()).collect();
    // The stable sort merges the two runs in linear time.
    distances.sort_by(|a, b| b.total_cmp(a));
    let is_gap = |&gross: &usize| {
        distances[gross - 1] > GAP * distances[gross]
            && distances.get(gross + FEWEST_ORDINARY).is_some_and(|&distance| distance > 0.0)
    };
    let reach = ROOM * distances[(1..=most_gross).rev().find(is_gap)?];
    let (lower, upper) = (median - reach, median + reach);
    Some((
        if sorted[0] < lower { lower } else { f64::NEG_INFINITY },
        if sorted[sorted.len() - 1] > upper { upper } else { f64::INFINITY },
    ))
}
