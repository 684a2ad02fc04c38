//! Order statistics of finite draws.

use statrs::distribution::{ContinuousCDF, Normal};

/// Ranks from 1. Tied draws share the mean of their ranks.
pub(super) fn ranks(draws: &[f64]) -> Vec<f64> {
    map_ranks(draws, |rank| rank)
}

/// The standard normal quantile of each draw's rank, with Blom's offset of 3/8.
pub(super) fn normal_scores(draws: &[f64]) -> Vec<f64> {
    let count = draws.len() as f64;
    map_ranks(draws, |rank| Normal::standard().inverse_cdf((rank - 0.375) / (count + 0.25)))
}

fn map_ranks(draws: &[f64], score: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut sorted: Vec<(f64, usize)> = draws.iter().copied().zip(0..).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut scores = vec![0.0; draws.len()];
    let mut below = 0;
    for ties in sorted.chunk_by(|a, b| a.0 == b.0) {
        let shared = score(below as f64 + (ties.len() + 1) as f64 / 2.0);
        ties.iter().for_each(|&(_, place)| scores[place] = shared);
        below += ties.len();
    }
    scores
}

/// The draw that has `below` draws under it in sorted order.
pub(super) fn order_statistic(draws: &[f64], below: usize) -> f64 {
    *draws.to_vec().select_nth_unstable_by(below, f64::total_cmp).1
}
