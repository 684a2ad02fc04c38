//! Which nodes share a cause. Nodes are columns, or the causes already found.
//!
//! Partial correlations set aside what all nodes share, so that groups show under a general factor
//! (Golino and Epskamp 2017).

use faer::Mat;
use nalgebra::DMatrix;
use rand::RngExt;

use super::communities::communities;
use super::factors::{Factors, Group, one_factor};
use crate::math::decompositions;
use crate::math::parallel::Stream;

/// Each draw takes its ridge from this range, so that the consensus hangs on no one choice. A small ridge finds
/// facets, and a large one traits.
const LN_RIDGES: std::ops::Range<f64> = -1.8..-0.2;
/// A node that correlates less than this with every other takes no part. Lower finds weaker causes, and chance ones too.
const RELATED: f64 = 0.15;
/// Two causes are twins above this correlation, or above the next if one has only two children, whose
/// likeness to each other then passes for their cause's strength.
const TWINS: f64 = 0.88;
const TWIN_PAIRS: f64 = 0.73;
/// The share of draws that must have a cause. It is under a half, since draws that have it can differ on its children.
const LEAST_SUPPORT: f64 = 0.4;

/// What it takes to make a cause.
#[derive(Clone, Copy)]
pub(super) struct Thresholds {
    /// The correlation below which two nodes are not linked.
    link: f64,
    /// The least effect on a child.
    loading: f64,
    /// A cause far weaker than its siblings is merely correlated with their parent.
    share_of_strongest: f64,
    /// The least effect on a child on whose cause the draws differ.
    orphan: f64,
    /// The least correlation of two children that have no sibling.
    pair: f64,
}

impl Thresholds {
    pub const OF_COLUMNS: Self =
        Self { link: 0.0, loading: 0.25, share_of_strongest: 0.0, orphan: 0.3, pair: RELATED };
    /// Correlations between causes are less sure, and small cross-loadings inflate them.
    pub const OF_CAUSES: Self =
        Self { link: 0.2, loading: 0.35, share_of_strongest: 0.5, orphan: 0.5, pair: 0.4 };

    /// The groups under one draw.
    pub fn groups(self, correlations: &DMatrix<f64>, rng: &mut Stream) -> Vec<Group> {
        let graph = self.graph(correlations, rng.random_range(LN_RIDGES).exp());
        self.causes_among(communities(&graph, rng), correlations)
    }

    /// The groups whose members are together in over half of the draws, on average over their pairs: average linkage.
    pub fn consensus(self, by_draw: &[Vec<Group>], mean: &DMatrix<f64>) -> Vec<Group> {
        let mut together = DMatrix::<f64>::zeros(mean.nrows(), mean.nrows());
        for group in by_draw.iter().flatten() {
            group.iter().for_each(|&a| group.iter().for_each(|&b| together[(a, b)] += 1.0));
        }
        let mut groups: Vec<Group> = (0..mean.nrows()).map(|node| vec![node]).collect();
        let share = |together: &DMatrix<f64>, groups: &[Group], a: usize, b: usize| {
            together[(groups[a][0], groups[b][0])]
                / (by_draw.len() * groups[a].len() * groups[b].len()) as f64
        };
        while let Some([a, b]) = best_pair(groups.len(), |a, b| share(&together, &groups, a, b) - 0.5) {
            // A group's sums are kept in the row and column of its first member.
            let (first, sums) = (groups[a][0], together.column(groups[a][0]) + together.column(groups[b][0]));
            together.set_column(first, &sums);
            together.set_row(first, &sums.transpose());
            merge(&mut groups, a, b);
        }
        let mut groups = self.causes_among(groups, mean);
        groups.retain(|group| support(group, by_draw) >= LEAST_SUPPORT);
        self.adopt_orphans(groups, mean)
    }

    /// Draws can agree that a node has a cause, and differ on which. It goes to the one that it follows best.
    fn adopt_orphans(self, mut groups: Vec<Group>, correlations: &DMatrix<f64>) -> Vec<Group> {
        let Factors { loadings, causes, .. } = Factors::independent_clusters(correlations, &groups);
        let (squares, products) =
            (loadings.map(|loading| loading * loading).row_sum(), correlations * &loadings);
        for node in (0..correlations.nrows()).filter(|&node| causes[node].is_empty()) {
            // The size of its least-squares loading on each cause alone.
            let fits =
                (0..groups.len()).map(|cause| (cause, (products[(node, cause)] / squares[cause]).abs()));
            let best = fits.filter(|&(_, fit)| fit >= self.orphan).max_by(|a, b| a.1.total_cmp(&b.1));
            if let Some((cause, _)) = best {
                groups[cause].push(node);
                groups[cause].sort_unstable();
            }
        }
        groups.sort_unstable();
        groups
    }

    /// The sizes of the partial correlations, under a ridge that steadies them.
    fn graph(self, correlations: &DMatrix<f64>, ridge: f64) -> DMatrix<f64> {
        let count = correlations.nrows();
        // Canonical and disattenuated correlations need not be positive definite, but a large enough ridge makes them so.
        let inverse = (0..64).find_map(|doublings| {
            let ridge = ridge * f64::from(doublings).exp2();
            let ridged =
                Mat::from_fn(count, count, |a, b| if a == b { 1.0 + ridge } else { correlations[(a, b)] });
            decompositions::inverse(ridged)
        });
        let precision = inverse.unwrap_or_else(|| Mat::identity(count, count));
        let is_related: Vec<bool> =
            (0..count).map(|a| (0..count).any(|b| a != b && correlations[(a, b)].abs() >= RELATED)).collect();
        DMatrix::from_fn(count, count, |a, b| {
            let is_linked =
                a != b && is_related[a] && is_related[b] && correlations[(a, b)].abs() >= self.link;
            if is_linked {
                precision[(a, b)].abs() / (precision[(a, a)] * precision[(b, b)]).sqrt()
            } else {
                0.0
            }
        })
    }

    /// Drops weak children and weak groups, and joins twins.
    fn causes_among(self, mut groups: Vec<Group>, correlations: &DMatrix<f64>) -> Vec<Group> {
        for group in &mut groups {
            while group.len() > 2 {
                let sizes = one_factor(correlations, group).abs();
                let (weakest, loading) = sizes.argmin();
                if loading >= self.loading.max(self.share_of_strongest * sizes.max()) {
                    break;
                }
                group.remove(weakest);
            }
        }
        groups.retain(|group| {
            group.len() > 2 || (group.len() == 2 && correlations[(group[0], group[1])].abs() >= self.pair)
        });
        loop {
            let between = Factors::independent_clusters(correlations, &groups).correlations;
            let threshold = |a: usize, b: usize| {
                if groups[a].len().min(groups[b].len()) == 2 { TWIN_PAIRS } else { TWINS }
            };
            let Some([a, b]) = best_pair(groups.len(), |a, b| between[(a, b)].abs() - threshold(a, b)) else {
                return groups;
            };
            merge(&mut groups, a, b);
        }
    }
}

/// The pair, lower first, with the highest positive score.
fn best_pair(count: usize, score: impl Fn(usize, usize) -> f64) -> Option<[usize; 2]> {
    let scored =
        (0..count).flat_map(|b| (0..b).map(move |a| [a, b])).map(|pair| (pair, score(pair[0], pair[1])));
    scored.filter(|(_, score)| *score > 0.0).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(pair, _)| pair)
}

/// Groups stay in order of their first member.
fn merge(groups: &mut Vec<Group>, lower: usize, higher: usize) {
    let joined = groups.remove(higher);
    groups[lower].extend(joined);
    groups[lower].sort_unstable();
}

/// The share of draws that have a group which overlaps this one by over half.
pub(super) fn support(group: &Group, by_draw: &[Vec<Group>]) -> f64 {
    by_draw.iter().filter(|own| own.iter().any(|own| overlap(own, group) > 0.5)).count() as f64
        / by_draw.len() as f64
}

/// The Jaccard index of two increasing lists.
pub(super) fn overlap(one: &[usize], other: &[usize]) -> f64 {
    let shared = one.iter().filter(|member| other.binary_search(member).is_ok()).count();
    shared as f64 / (one.len() + other.len() - shared) as f64
}
