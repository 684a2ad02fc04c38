//! How much closer points lie to each other than to a model's points.

use nalgebra::DMatrix;

use super::mixture::Cloud;
use super::slices::{add_scaled, mean};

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
    let [to_fantasies, to_real] = [&matched, &own].map(|others| mean_ln_distance(&own, others, &is_seen));
    to_fantasies - to_real
}

/// Points are rows here, and two are compared on the axes that both have. None is a neighbour of the one at its own index.
fn mean_ln_distance(points: &DMatrix<f64>, others: &DMatrix<f64>, is_seen: &DMatrix<f64>) -> f64 {
    let (count, other_squares) = (points.nrows(), others.component_mul(others));
    let of_point = |point: usize| {
        let (mut squares, mut shared) = (vec![0.0; count], vec![0.0; count]);
        for axis in (0..points.ncols()).filter(|&axis| is_seen[(point, axis)] > 0.0) {
            let (value, column) = (points[(point, axis)], axis * count..);
            add_scaled(&mut squares, value * value, &is_seen.as_slice()[column.clone()]);
            add_scaled(&mut squares, -2.0 * value, &others.as_slice()[column.clone()]);
            add_scaled(&mut squares, 1.0, &other_squares.as_slice()[column.clone()]);
            add_scaled(&mut shared, 1.0, &is_seen.as_slice()[column]);
        }
        let blur = BLUR * points.ncols() as f64;
        squares
            .iter_mut()
            .zip(shared)
            .for_each(|(square, shared)| *square = (*square + blur) / shared.max(1e-9));
        squares.swap_remove(point);
        0.5 * mean(squares.select_nth_unstable_by(NEIGHBOURS, f64::total_cmp).0).ln()
    };
    mean(&(0..count).map(of_point).collect::<Vec<_>>())
}
