//! A mixture of Gaussians with one covariance, fitted by stochastic EM to points with missing coordinates.

use faer::MatRef;
use nalgebra::{DMatrix, DVector};
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt};

use super::components::product;
use super::draw;
use super::gaussian::LN_TAU;
use super::slices::{add_scaled, map_slice};

/// Rounds of stochastic EM. The fit only starts a chain, so it need not converge.
const ITERATIONS: usize = 20;
/// The first covariance, and what is added to each later one, as multiples of the identity. Points have a spread of about 1.
const FIRST_VARIANCE: f64 = 0.3;
const LEAST_VARIANCE: f64 = 1e-3;

/// Points, one a column. A missing coordinate holds a guess.
#[derive(Clone)]
pub(crate) struct Cloud {
    pub points: DMatrix<f64>,
    /// Each point's missing coordinates.
    pub gaps: Vec<Vec<usize>>,
}

impl Cloud {
    pub fn select(&self, points: &[usize]) -> Self {
        let gaps = points.iter().map(|&point| self.gaps[point].clone()).collect();
        Self { points: self.points.select_columns(points), gaps }
    }
}

pub(crate) struct Mixture {
    /// One a column.
    pub means: DMatrix<f64>,
    /// The inverse of the covariance.
    pub precision: DMatrix<f64>,
    /// The precision times each mean, one a row.
    slopes: DMatrix<f64>,
    /// Each cluster's weighted log density at the origin.
    intercepts: Vec<f64>,
}

/// What one point's observed coordinates say.
struct Responsibilities {
    /// Not normalised.
    shares: Vec<f64>,
    ln_density: f64,
    /// The Cholesky factor L of the missing coordinates' precision.
    factor: DMatrix<f64>,
    /// Lᵀ times their conditional mean, with a row for each cluster.
    whitened_means: DMatrix<f64>,
}

impl Mixture {
    /// With up to this many clusters. `None` if rounding has spoilt the covariance.
    pub fn fit(mut cloud: Cloud, clusters: usize, rng: &mut dyn Rng) -> Option<Self> {
        let (means, axes) = (seeds(&cloud.points, clusters, rng), cloud.points.nrows());
        let counts = vec![1.0; means.ncols()];
        let mut mixture = Self::new(means, &counts, DMatrix::identity(axes, axes) * FIRST_VARIANCE)?;
        for _ in 0..ITERATIONS {
            let labels = mixture.draw_labels(&mut cloud, rng)?;
            mixture = Self::of_labelled(&cloud.points, &labels, mixture.means.ncols(), rng)?;
        }
        Some(mixture)
    }

    /// The log density of each point's observed coordinates.
    pub fn ln_densities(&self, cloud: &Cloud) -> Option<Vec<f64>> {
        (0..cloud.gaps.len()).map(|point| Some(self.responsibilities(cloud, point)?.ln_density)).collect()
    }

    /// In proportion to each cluster's probability, given one point's observed coordinates.
    pub fn shares(&self, cloud: &Cloud, point: usize) -> Option<Vec<f64>> {
        Some(self.responsibilities(cloud, point)?.shares)
    }

    /// Draws each point's cluster, and then its missing coordinates.
    pub fn draw_labels(&self, cloud: &mut Cloud, rng: &mut dyn Rng) -> Option<Vec<usize>> {
        let points = 0..cloud.gaps.len();
        let draw_label = |point: usize| {
            let Responsibilities { shares, factor, whitened_means, .. } =
                self.responsibilities(cloud, point)?;
            let label = WeightedIndex::new(shares).ok()?.sample(rng);
            let mut fills = whitened_means.row(label).transpose().map(|mean| mean + draw::normal(rng));
            factor.tr_solve_lower_triangular_unchecked_mut(&mut fills);
            cloud.gaps[point]
                .iter()
                .zip(&fills)
                .for_each(|(&axis, &fill)| cloud.points[(axis, point)] = fill);
            Some(label)
        };
        points.map(draw_label).collect()
    }

    /// With weights in proportion to `counts`. `None` unless the covariance is positive definite.
    pub fn new(means: DMatrix<f64>, counts: &[f64], covariance: DMatrix<f64>) -> Option<Self> {
        let cholesky = covariance.cholesky()?;
        let ln_scale = -0.5 * (cholesky.ln_determinant() + means.nrows() as f64 * LN_TAU);
        let (precision, total) = (cholesky.inverse(), counts.iter().sum::<f64>());
        let slopes = means.tr_mul(&precision);
        let intercept = |(cluster, count): (usize, &f64)| {
            ln_scale + (count / total).ln() - 0.5 * slopes.row(cluster).tr_dot(&means.column(cluster))
        };
        Some(Self {
            intercepts: counts.iter().enumerate().map(intercept).collect(),
            means,
            precision,
            slopes,
        })
    }

    /// An empty cluster starts again at a random point.
    fn of_labelled(
        points: &DMatrix<f64>,
        labels: &[usize],
        clusters: usize,
        rng: &mut dyn Rng,
    ) -> Option<Self> {
        let (axes, count) = points.shape();
        let (mut means, mut counts) = (DMatrix::zeros(axes, clusters), vec![0.0; clusters]);
        for (point, &label) in points.column_iter().zip(labels) {
            counts[label] += 1.0;
            means.column_mut(label).axpy(1.0 / counts[label], &point, 1.0 - 1.0 / counts[label]);
        }
        for (cluster, members) in counts.iter_mut().enumerate().filter(|(_, members)| **members == 0.0) {
            means.set_column(cluster, &points.column(rng.random_range(0..count)));
            *members = 1.0;
        }
        let residuals = points - means.select_columns(labels);
        let residuals = MatRef::from_column_major_slice(residuals.as_slice(), axes, count);
        let (scatter, freedom) =
            (product(residuals, residuals.transpose()), count.saturating_sub(clusters).max(1));
        let entry = |i, j| scatter[(i, j)] / freedom as f64 + if i == j { LEAST_VARIANCE } else { 0.0 };
        Self::new(means, &counts, DMatrix::from_fn(axes, axes, entry))
    }

    /// With the missing coordinates at 0 it is a plain Gaussian density. Integrating them out completes a square.
    fn responsibilities(&self, cloud: &Cloud, point: usize) -> Option<Responsibilities> {
        let (gaps, clusters) = (&cloud.gaps[point], self.intercepts.len());
        let mut observed: DVector<f64> = cloud.points.column(point).into_owned();
        gaps.iter().for_each(|&axis| observed[axis] = 0.0);
        let (linear_term, mut scores) = (&self.precision * &observed, self.intercepts.clone());
        let slopes = || self.slopes.as_slice().chunks(clusters);
        slopes().zip(&observed).for_each(|(slopes, &value)| add_scaled(&mut scores, value, slopes));

        let among_gaps = DMatrix::from_fn(gaps.len(), gaps.len(), |i, j| self.precision[(gaps[i], gaps[j])]);
        let factor = among_gaps.cholesky()?.unpack();
        let mut ln_scale = -0.5 * linear_term.dot(&observed);
        let mut whitened = Vec::with_capacity(clusters * gaps.len());
        for (at, &axis) in gaps.iter().enumerate() {
            whitened.extend(slopes().nth(axis)?.iter().map(|slope| slope - linear_term[axis]));
            let (earlier, own) = whitened.split_at_mut(at * clusters);
            earlier
                .chunks(clusters)
                .enumerate()
                .for_each(|(before, values)| add_scaled(own, -factor[(at, before)], values));
            let scale = factor[(at, at)].recip();
            for (value, score) in own.iter_mut().zip(&mut scores) {
                *value *= scale;
                *score += 0.5 * *value * *value;
            }
            ln_scale += scale.ln() + 0.5 * LN_TAU;
        }
        let (top, mut shares) =
            (scores.iter().copied().fold(f64::NEG_INFINITY, f64::max), vec![0.0; clusters]);
        map_slice!(scores, shares, |score| (score - top).exp());
        let ln_density = ln_scale + top + shares.iter().sum::<f64>().ln();
        let whitened_means = DMatrix::from_vec(clusters, gaps.len(), whitened);
        Some(Responsibilities { shares, ln_density, factor, whitened_means })
    }
}

/// By k-means++ (Arthur and Vassilvitskii 2007). There are fewer if the distinct points run out.
fn seeds(points: &DMatrix<f64>, clusters: usize, rng: &mut dyn Rng) -> DMatrix<f64> {
    let (mut chosen, mut distances) = (Vec::new(), vec![1e6; points.ncols()]);
    while chosen.len() < clusters
        && let Ok(odds) = WeightedIndex::new(&distances)
    {
        let seed = odds.sample(rng);
        for (distance, point) in distances.iter_mut().zip(points.column_iter()) {
            *distance = point.metric_distance(&points.column(seed)).powi(2).min(*distance);
        }
        chosen.push(seed);
    }
    points.select_columns(&chosen)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;
    use crate::math::gaussian;

    #[test]
    fn missing_coordinates_are_integrated_out() {
        let means = DMatrix::from_column_slice(3, 2, &[1.0, -2.0, 0.5, -1.0, 0.3, 2.0]);
        let covariance = DMatrix::from_row_slice(3, 3, &[2.0, 0.6, -0.4, 0.6, 0.5, 0.1, -0.4, 0.1, 1.0]);
        let mixture = Mixture::new(means, &[1.0, 3.0], covariance).unwrap();
        let cloud =
            Cloud { points: DMatrix::from_column_slice(3, 1, &[9.0, -0.7, 9.0]), gaps: vec![vec![0, 2]] };
        let density = |mean| gaussian::ln_density(-0.7, mean, 2.0).exp();
        let expected = (0.25 * density(-2.0) + 0.75 * density(0.3)).ln();
        assert_relative_eq!(mixture.ln_densities(&cloud).unwrap()[0], expected, epsilon = 1e-10);
    }
}
