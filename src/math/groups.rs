//! Groups of correlated columns, by spherical k-means.

use faer::Mat;
use rand::Rng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

use super::components::{Centred, product};
use super::{parallel, slices};

/// Rounds of k-means. Each costs a product with all the data, and the groups only start a chain.
const ITERATIONS: usize = 3;
/// Seeds chosen between updates of what the seeds so far explain.
const SEEDS_AT_ONCE: usize = 16;

/// Each has a row for each column of the data, and a column for each group.
pub(crate) struct Groups {
    /// A group's scores are the data times its column of this.
    pub members: Mat<f64>,
    /// Covariances with the groups' standardised scores.
    pub covariances: Mat<f64>,
}

impl Groups {
    pub fn of(data: &Centred, count: usize, rng: &mut dyn Rng) -> Self {
        let columns = data.columns.ncols();
        let mut members = Mat::zeros(columns, count);
        // As in k-means++ (Arthur and Vassilvitskii 2007), seeds favour the columns that no earlier seed explains.
        let mut unexplained = data.variances.clone();
        for first in (0..count).step_by(SEEDS_AT_ONCE) {
            let odds = WeightedIndex::new(&unexplained);
            let seeds: Vec<usize> = (first..count.min(first + SEEDS_AT_ONCE))
                .map(|group| odds.as_ref().map_or(group, |odds| odds.sample(rng)))
                .collect();
            (first..).zip(&seeds).for_each(|(group, &seed)| members[(seed, group)] = 1.0);
            let scores =
                Mat::from_fn(data.columns.nrows(), seeds.len(), |row, seed| data.columns[(row, seeds[seed])]);
            for ((left, variance), covariances) in
                unexplained.iter_mut().zip(&data.variances).zip(covariances(data, scores).row_iter())
            {
                *left = left.min(variance - covariances.norm_max().powi(2)).max(0.0);
            }
        }

        let mut groups = Self { members, covariances: Mat::new() };
        (0..ITERATIONS).for_each(|_| groups.regroup(data));
        groups
    }

    /// Puts each column in the group that it is most correlated with. A group that none picks keeps its members.
    fn regroup(&mut self, data: &Centred) {
        let mut scores = Mat::zeros(data.columns.nrows(), self.members.ncols());
        parallel::each(
            scores.col_iter_mut().zip(self.members.col_iter()),
            data.columns.nrows() * data.variances.len(),
            |(mut scores, members)| {
                for (column, &share) in members.iter().enumerate().filter(|(_, share)| **share != 0.0) {
                    scores += faer::Scale(share) * data.columns.col(column);
                }
            },
        );
        self.covariances = covariances(data, scores);
        let mut is_renewed = vec![false; self.members.ncols()];
        for (column, covariances) in self.covariances.row_iter().enumerate() {
            if let Some((group, &covariance)) =
                covariances.iter().enumerate().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
            {
                if !std::mem::replace(&mut is_renewed[group], true) {
                    self.members.col_mut(group).fill(0.0);
                }
                self.members[(column, group)] = covariance;
            }
        }
    }
}

/// Of each column with each of the scores, once those are standardised.
fn covariances(data: &Centred, mut scores: Mat<f64>) -> Mat<f64> {
    for group in 0..scores.ncols() {
        let scores = scores.col_as_slice_mut(group);
        let sd = slices::centered_dot(scores, 0.0, scores, 0.0).sqrt().max(1e-150);
        scores.iter_mut().for_each(|score| *score /= sd);
    }
    product(data.columns.transpose(), scores.as_ref())
}
