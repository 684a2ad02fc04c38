//! The projection of correlations R onto a sparse factor model: least squares for R ≈ ΛΦΛᵀ off the diagonal.

use nalgebra::{DMatrix, DVector};

/// The least effect of a further cause on a column, and the most causes that one has. Real data have small
/// cross-loadings everywhere, and an outline that showed them all could not be read.
pub(super) const LEAST_EFFECT: f64 = 0.2;
const MOST_CAUSES: usize = 3;
/// Causes that correlate more than this cannot be told apart in one column.
const MOST_ALIKE: f64 = 0.6;
/// Of alternating least squares. More fit closer, and each costs some matrix products in every draw.
const ROUNDS: usize = 8;

/// Places among the nodes, in increasing order.
pub(super) type Group = Vec<usize>;

#[derive(Clone)]
pub(super) struct Factors {
    /// Λ: each cause's effect on each node, in standard deviations. A row is a node.
    pub loadings: DMatrix<f64>,
    /// Φ.
    pub correlations: DMatrix<f64>,
    /// For each node, the causes that may act on it, in increasing order. Its other loadings are 0.
    pub causes: Vec<Vec<usize>>,
}

/// The loadings of one cause on a group, by alternating least squares. That on its first member is positive.
pub(super) fn one_factor(correlations: &DMatrix<f64>, group: &[usize]) -> DVector<f64> {
    let within = DMatrix::from_fn(group.len(), group.len(), |a, b| {
        if a == b { 0.0 } else { correlations[(group[a], group[b])] }
    });
    let mut loadings = match *group {
        [_] => return DVector::from_element(1, 1.0),
        // Only their product is identified.
        [_, _] => DVector::from_vec(vec![1.0, within[(0, 1)].signum()]) * within[(0, 1)].abs().sqrt(),
        _ => {
            let hub = within.abs().column_sum().imax();
            let mut loadings = within.column(hub).map(|correlation| 0.7f64.copysign(correlation));
            for member in (0..group.len()).cycle().take(2 * ROUNDS * group.len()) {
                let others = (loadings.norm_squared() - loadings[member].powi(2)).max(1e-9);
                loadings[member] = (within.column(member).dot(&loadings) / others).clamp(-1.0, 1.0);
            }
            loadings
        }
    };
    loadings *= loadings[0].signum();
    loadings
}

impl Factors {
    /// Each node has its group's cause alone. A group of one is its own cause.
    pub fn independent_clusters(correlations: &DMatrix<f64>, groups: &[Group]) -> Self {
        let mut loadings = DMatrix::zeros(correlations.nrows(), groups.len());
        let mut causes = vec![Vec::new(); correlations.nrows()];
        for (cause, group) in groups.iter().enumerate() {
            for (&node, &loading) in group.iter().zip(&one_factor(correlations, group)) {
                loadings[(node, cause)] = loading;
                causes[node].push(cause);
            }
        }
        let squares = loadings.map(|loading| loading * loading).row_sum();
        let between = loadings.transpose() * correlations * &loadings;
        let correlation = |a: usize, b: usize| {
            if a == b {
                1.0
            } else {
                (between[(a, b)] / (squares[a] * squares[b]).max(1e-9)).clamp(-1.0, 1.0)
            }
        };
        Self { correlations: DMatrix::from_fn(groups.len(), groups.len(), correlation), loadings, causes }
    }

    /// Nodes may have further causes, which would otherwise show as correlations between causes. They are those
    /// of a `pattern`, whose signs are kept too, or else are chosen by forward selection.
    pub fn with_cross_loadings(
        correlations: &DMatrix<f64>,
        groups: &[Group],
        pattern: Option<&Self>,
    ) -> Self {
        let mut factors =
            pattern.cloned().unwrap_or_else(|| Self::independent_clusters(correlations, groups));
        for round in 1..=ROUNDS {
            // ΛΦ: each node's correlation with each cause.
            let structure = &factors.loadings * &factors.correlations;
            let gram = structure.transpose() * &structure;
            let moments = factors.reduced(correlations) * &structure;
            let mut next = DMatrix::zeros(correlations.nrows(), groups.len());
            for (cause, group) in groups.iter().enumerate() {
                if group.len() < 3 {
                    let own = one_factor(correlations, group);
                    group.iter().zip(&own).for_each(|(&node, &loading)| next[(node, cause)] = loading);
                    continue;
                }
                for &node in group {
                    // A node's own diagonal entry is no datum.
                    let own = structure.row(node).transpose();
                    let communality = factors.loadings.row(node).dot(&own.transpose()).min(1.0);
                    let regression = Regression {
                        gram: &gram,
                        moments: moments.row(node).transpose() - &own * communality,
                        own,
                    };
                    if pattern.is_none() {
                        factors.causes[node] = regression.select(cause, &factors.correlations);
                    }
                    let causes = &factors.causes[node];
                    for (&cause, loading) in causes.iter().zip(&regression.solve(causes).loadings) {
                        next[(node, cause)] = loading.clamp(-1.0, 1.0);
                    }
                }
            }
            // Whole steps on all nodes at once would overshoot.
            factors.loadings = if round < ROUNDS { 0.5 * (next + &factors.loadings) } else { next };
            factors.fit_correlations(correlations);
        }
        factors
    }

    /// With communalities on the diagonal.
    fn reduced(&self, correlations: &DMatrix<f64>) -> DMatrix<f64> {
        let communalities = (&self.loadings * &self.correlations).component_mul(&self.loadings).column_sum();
        let mut reduced = correlations.clone();
        reduced.set_diagonal(&communalities.map(|share| share.min(1.0)));
        reduced
    }

    /// Φ by least squares given Λ, with each cause then rescaled to a variance of 1.
    fn fit_correlations(&mut self, correlations: &DMatrix<f64>) {
        let count = self.correlations.nrows();
        let Some(gram) =
            (self.loadings.transpose() * &self.loadings + DMatrix::identity(count, count) * 1e-9).cholesky()
        else {
            return;
        };
        let inverse = gram.solve(&self.loadings.transpose());
        let covariances = &inverse * self.reduced(correlations) * inverse.transpose();
        let sds = covariances.diagonal().map(|variance| variance.max(0.01).sqrt());
        self.correlations = DMatrix::from_fn(count, count, |a, b| {
            if a == b { 1.0 } else { (covariances[(a, b)] / (sds[a] * sds[b])).clamp(-1.0, 1.0) }
        });
        self.loadings =
            self.loadings.map_with_location(|_, cause, loading| (loading * sds[cause]).clamp(-1.0, 1.0));
    }
}

/// Of one node's correlations with all others, on the causes' correlations with those.
struct Regression<'a> {
    /// It includes the node's `own` correlations with the causes.
    gram: &'a DMatrix<f64>,
    own: DVector<f64>,
    moments: DVector<f64>,
}

struct Solution {
    loadings: DVector<f64>,
    /// The sum of squares that they explain.
    explained: f64,
}

impl Regression<'_> {
    fn solve(&self, causes: &[usize]) -> Solution {
        let entry = |a: usize, b: usize| self.gram[(a, b)] - self.own[a] * self.own[b];
        let gram = DMatrix::from_fn(causes.len(), causes.len(), |a, b| entry(causes[a], causes[b]));
        let moments = self.moments.select_rows(causes);
        let loadings =
            gram.cholesky().map_or_else(|| DVector::zeros(causes.len()), |gram| gram.solve(&moments));
        Solution { explained: loadings.dot(&moments), loadings }
    }

    /// Forward selection, in which the `main` cause stays the strongest. Gives the causes in increasing order.
    fn select(&self, main: usize, correlations: &DMatrix<f64>) -> Vec<usize> {
        let mut causes = vec![main];
        while causes.len() < MOST_CAUSES {
            let best = (0..self.own.len())
                .filter(|&new| causes.iter().all(|&old| correlations[(old, new)].abs() < MOST_ALIKE))
                .map(|new| (new, self.solve(&[&causes[..], &[new]].concat())))
                .max_by(|(_, a), (_, b)| a.explained.total_cmp(&b.explained));
            let Some((cause, Solution { loadings, .. })) = best else { break };
            let allowed = LEAST_EFFECT..loadings[0].abs();
            if !loadings.iter().skip(1).all(|loading| allowed.contains(&loading.abs())) {
                break;
            }
            causes.push(cause);
        }
        causes.sort_unstable();
        causes
    }
}
