//! Pareto smoothing of importance weights (Vehtari, Simpson, Gelman, Yao and Gabry 2024).

use crate::math::slices::ln_sum_exp;

/// A shorter tail cannot be fitted.
const SHORTEST_TAIL: usize = 5;
/// The shape is drawn towards a half, as if by this many more draws.
const PRIOR_DRAWS: f64 = 10.0;

/// Replaces the largest log weights by the quantiles of a generalised Pareto distribution that is fitted to them.
/// Gives its shape k, which is infinite if too few stand above the rest, and 0 if none does.
pub(super) fn smooth(ln_weights: &mut [f64]) -> f64 {
    let draws = ln_weights.len() as f64;
    let mut order: Vec<usize> = (0..ln_weights.len()).collect();
    order.sort_by(|&a, &b| ln_weights[a].total_cmp(&ln_weights[b]));
    let (rest, tail) = order.split_at(order.len() - (0.2 * draws).min(3.0 * draws.sqrt()) as usize);
    let (largest, cutoff) = (ln_weights[order[order.len() - 1]], ln_weights[rest[rest.len() - 1]]);
    let tail = &tail[tail.partition_point(|&draw| ln_weights[draw] <= cutoff)..];
    if tail.len() < SHORTEST_TAIL {
        return if largest == ln_weights[order[0]] { 0.0 } else { f64::INFINITY };
    }
    let floor = (cutoff - largest).exp();
    let excesses: Vec<f64> = tail.iter().map(|&draw| (ln_weights[draw] - largest).exp() - floor).collect();
    let (shape, scale) = fit(&excesses);
    if !(shape.is_finite() && scale > 0.0) {
        return f64::INFINITY;
    }
    for (rank, &draw) in tail.iter().enumerate() {
        let exponential = -(-(rank as f64 + 0.5) / tail.len() as f64).ln_1p();
        let quantile = if shape == 0.0 { exponential } else { (shape * exponential).exp_m1() / shape };
        ln_weights[draw] = largest + (floor + scale * quantile).ln().min(0.0);
    }
    shape
}

/// The shape and scale for increasing values, by Zhang and Stephens (2009): the mean of θ = −shape/scale over a grid
/// that stands for its prior, weighted by the profile likelihood.
fn fit(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let (points, quartile) = (30 + count.sqrt() as usize, values[(count / 4.0 + 0.5) as usize - 1]);
    let grid = (0..points).map(|point| {
        values[values.len() - 1].recip()
            + (1.0 - (points as f64 / (point as f64 + 0.5)).sqrt()) / (3.0 * quartile)
    });
    let shape_at = |theta: f64| values.iter().map(|value| (-theta * value).ln_1p()).sum::<f64>() / count;
    let ln_profile = |theta: f64| {
        let shape = shape_at(theta);
        count * ((-theta / shape).ln() - shape - 1.0)
    };
    let ln_profiles: Vec<f64> = grid.clone().map(ln_profile).collect();
    let ln_total = ln_sum_exp(&ln_profiles);
    let theta: f64 =
        grid.zip(ln_profiles).map(|(theta, ln_profile)| theta * (ln_profile - ln_total).exp()).sum();
    let shape = shape_at(theta);
    ((count * shape + 0.5 * PRIOR_DRAWS) / (count + PRIOR_DRAWS), -shape / theta)
}
