//! How much closer points lie to each other than to a model's points.

use faer::{Mat, MatRef};
use nalgebra::DMatrix;

use super::components::product;
use super::mixture::Cloud;
use super::slices::mean;

/// The comparison takes time in the square of the points.
const MOST_POINTS: usize = 700;
/// Distances are averaged over this many neighbours. Fewer are noisy, and more see only coarse shapes.
const NEIGHBOURS: usize = 3;
/// Added to each mean squared distance, so that the ties among coarse values do not pass for clumps.
const BLUR: f64 = 0.05;

/// The mean log ratio of a real point's distance from the fantasies to that from the other real points. It estimates their
/// Kullback-Leibler divergence for each axis (Wang, Kulkarni and Verdú 2009). The two clouds have the same gaps.
///
/// The fantasies take the real values on each axis, by rank, so only dependence counts.
pub(crate) fn divergence(real: &Cloud, fantasies: &Cloud) -> f64 {
    let (axes, count) = (real.points.nrows(), real.gaps.len().min(MOST_POINTS));
    let is_seen = DMatrix::from_fn(count, axes, |point, axis| f64::from(!real.gaps[point].contains(&axis)));
    let own = real.points.columns(0, count).transpose().component_mul(&is_seen);
    let mut matched = DMatrix::zeros(count, axes);
    for axis in 0..axes {
        let [from, to] = [real, fantasies].map(|cloud| {
            let mut points: Vec<usize> = (0..count).filter(|&point| is_seen[(point, axis)] > 0.0).collect();
            points.sort_by(|&a, &b| cloud.points[(axis, a)].total_cmp(&cloud.points[(axis, b)]));
            points
        });
        from.into_iter().zip(to).for_each(|(from, to)| matched[(to, axis)] = own[(from, axis)]);
    }
    // Over the axes that both have, Σ (x − y)² = Σ x² − 2 Σ xy + Σ y².
    let (shared, own_squares) = (dots(&is_seen, &is_seen), dots(&is_seen, &own.component_mul(&own)));
    let [to_fantasies, to_real] = [&matched, &own].map(|others| {
        let squares = &own_squares - 2.0 * dots(others, &own) + dots(&others.component_mul(others), &is_seen);
        mean_ln_distance(&squares, &shared, BLUR * axes as f64)
    });
    to_fantasies - to_real
}

/// The dot product of each row of `left` with each row of `right`.
fn dots(left: &DMatrix<f64>, right: &DMatrix<f64>) -> Mat<f64> {
    let [left, right] = [left, right]
        .map(|rows| MatRef::from_column_major_slice(rows.as_slice(), rows.nrows(), rows.ncols()));
    product(left, right.transpose())
}

/// A column has one point's sums of `squares` to the others, over so many `shared` axes. None is a neighbour of the one at its own index.
fn mean_ln_distance(squares: &Mat<f64>, shared: &Mat<f64>, blur: f64) -> f64 {
    let of_point = |point: usize| {
        let pairs = squares.col_as_slice(point).iter().zip(shared.col_as_slice(point));
        let mut distances: Vec<f64> = pairs.map(|(square, axes)| (square + blur) / axes.max(1e-9)).collect();
        distances.swap_remove(point);
        0.5 * mean(distances.select_nth_unstable_by(NEIGHBOURS, f64::total_cmp).0).ln()
    };
    mean(&(0..squares.ncols()).map(of_point).collect::<Vec<_>>())
}
