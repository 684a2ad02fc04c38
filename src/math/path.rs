//! A path through a cloud of points in very few dimensions, by way of its k-means clusters.

use nalgebra::{DMatrix, DVector};
use rand::Rng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

const MOST_CLUSTERS: usize = 40;
const FEWEST_POINTS_PER_CLUSTER: usize = 20;
const MOST_POINTS: usize = 4_096;
const ITERATIONS: usize = 20;
/// The log likelihood per point that the clusters must gain over one Gaussian.
const GAIN: f64 = 0.05;
/// A leg this many times the median one crosses a gap.
const GAP: f64 = 2.0;

pub(crate) struct Path {
    /// The points' indices, in their order along the path.
    pub order: Vec<usize>,
    /// Where in that order each cluster but the first begins, and whether a gap comes before it.
    pub joints: Vec<(usize, bool)>,
}

impl Path {
    /// Through these points, one a column. `None` if one Gaussian describes them about as well.
    pub fn through(points: &DMatrix<f64>, most_clusters: usize, rng: &mut dyn Rng) -> Option<Self> {
        let count = points.ncols().min(MOST_POINTS);
        let sample = DMatrix::from_fn(points.nrows(), count, |axis, point| {
            points[(axis, point * points.ncols() / count)]
        });
        let clusters = (count / FEWEST_POINTS_PER_CLUSTER).min(MOST_CLUSTERS).min(most_clusters);
        let mut centers = k_means(&sample, clusters, rng)
            .filter(|centers| centers.len() > 2 && beats_gaussian(&sample, centers))?;
        shorten(&mut centers);

        let legs: Vec<DVector<f64>> = centers.windows(2).map(|pair| &pair[1] - &pair[0]).collect();
        let mut lengths: Vec<f64> = legs.iter().map(DVector::norm).collect();
        let longest = GAP * *lengths.select_nth_unstable_by(legs.len() / 2, f64::total_cmp).1;
        let heading = |cluster: usize| {
            let adjoining = legs.iter().take(cluster + 1).skip(cluster.saturating_sub(1));
            adjoining
                .filter(|leg| leg.norm() <= longest)
                .fold(DVector::zeros(points.nrows()), |sum, leg| sum + leg)
        };
        let headings: Vec<DVector<f64>> = (0..centers.len()).map(heading).collect();
        let place = |point: usize| {
            let (cluster, _) = nearest(&centers, points, point);
            (cluster, points.column(point).dot(&headings[cluster]), point)
        };
        let mut places: Vec<_> = (0..points.ncols()).map(place).collect();
        places.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let starts = (1..places.len()).filter(|&rank| places[rank - 1].0 != places[rank].0);
        let joints = starts.map(|rank| (rank, legs[places[rank].0 - 1].norm() > longest)).collect();
        Some(Self { order: places.into_iter().map(|place| place.2).collect(), joints })
    }
}

/// The nearest center to a point, and the squared distance to it.
fn nearest(centers: &[DVector<f64>], points: &DMatrix<f64>, point: usize) -> (usize, f64) {
    let distances = centers.iter().map(|center| center.metric_distance(&points.column(point)).powi(2));
    distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((0, 1.0))
}

/// `None` if there are fewer distinct points than clusters.
fn k_means(points: &DMatrix<f64>, clusters: usize, rng: &mut dyn Rng) -> Option<Vec<DVector<f64>>> {
    let mut centers = Vec::new();
    for _ in 0..clusters {
        let chances =
            WeightedIndex::new((0..points.ncols()).map(|point| nearest(&centers, points, point).1)).ok()?;
        centers.push(points.column(chances.sample(rng)).into_owned());
    }
    for _ in (0..ITERATIONS).filter(|_| clusters > 0) {
        let mut sums = vec![(DVector::zeros(points.nrows()), 0.0); centers.len()];
        for point in 0..points.ncols() {
            let (sum, members) = &mut sums[nearest(&centers, points, point).0];
            *sum += points.column(point);
            *members += 1.0;
        }
        centers = sums
            .into_iter()
            .filter(|(_, members)| *members > 0.0)
            .map(|(sum, members)| sum / members)
            .collect();
    }
    Some(centers)
}

/// Compares one full Gaussian with equal, round ones at the centers, each point taking its nearest.
fn beats_gaussian(points: &DMatrix<f64>, centers: &[DVector<f64>]) -> bool {
    let ((axes, count), mean) = (points.shape(), points.column_mean());
    let covariance = points * points.transpose() / count as f64 - &mean * mean.transpose();
    let squares: f64 = (0..count).map(|point| nearest(centers, points, point).1).sum();
    let variance = squares / (axes * (count - centers.len())) as f64;
    0.5 * (covariance.determinant().ln() - axes as f64 * variance.ln()) - (centers.len() as f64).ln() > GAIN
}

/// Reverses stretches of the path for as long as that shortens it (2-opt).
fn shorten(centers: &mut [DVector<f64>]) {
    let count = centers.len();
    for _ in 0..count {
        for (first, last) in (0..count).flat_map(|first| (first + 1..count).map(move |last| (first, last))) {
            let leg = |from: Option<&DVector<f64>>, to: usize| {
                from.map_or(0.0, |from| from.metric_distance(&centers[to]))
            };
            let (before, after) = (centers[..first].last(), centers.get(last + 1));
            if leg(before, last) + leg(after, first) < leg(before, first) + leg(after, last) {
                centers[first..=last].reverse();
            }
        }
    }
}
