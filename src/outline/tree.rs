//! Causes of the columns, then causes of those, until none is left.

use nalgebra::DMatrix;

use super::factors::{Factors, Group};
use super::groups::{Thresholds, overlap, support};
use crate::math::parallel;

/// Two causes count as the same if their columns overlap this much: four of five pass, and two of three do not.
const SAME: f64 = 0.7;

/// A column, which has no edges, or a cause.
pub(super) struct Node {
    /// The columns of which it is the main cause, however far down, in increasing order.
    pub columns: Vec<usize>,
    pub edges: Vec<Edge>,
    pub support: f64,
    pub layer: usize,
}

pub(super) struct Edge {
    pub child: usize,
    /// Whether the child has no stronger cause.
    pub is_main: bool,
    /// Under each draw.
    pub effects: Vec<f64>,
}

/// The columns, and then each cause after its children.
pub(super) fn grow(by_draw: &[DMatrix<f64>]) -> Vec<Node> {
    let columns = by_draw[0].nrows();
    let mut nodes: Vec<Node> = (0..columns)
        .map(|column| Node { columns: vec![column], edges: Vec::new(), support: 1.0, layer: 0 })
        .collect();
    // The nodes that may yet get a cause, and each draw's correlations between them.
    let (mut roots, mut by_draw): (Vec<usize>, _) = ((0..columns).collect(), by_draw.to_vec());
    // The first node that the last round made.
    let mut first_new = 0;
    while roots.len() > 1 {
        let are_columns = nodes.len() == columns;
        let thresholds = if are_columns { Thresholds::OF_COLUMNS } else { Thresholds::OF_CAUSES };
        let mean = by_draw.iter().sum::<DMatrix<f64>>() / by_draw.len() as f64;
        let own_groups = in_parallel(&by_draw, |draw, correlations| {
            thresholds.groups(correlations, &mut parallel::stream(0, draw))
        });
        let mut groups = thresholds.consensus(&own_groups, &mean);
        // A cause that an earlier round left alone would be the only sibling of the cause that refused it.
        let is_new = |place: &usize| roots[*place] >= first_new;
        groups.retain(|group| group.len() > 2 || group.iter().all(is_new));
        if groups.is_empty() {
            break;
        }
        let found = groups.len();
        first_new = nodes.len();
        let fits = if are_columns {
            let pattern = Factors::with_cross_loadings(&mean, &groups, None);
            in_parallel(&by_draw, |_, correlations| {
                Factors::with_cross_loadings(correlations, &groups, Some(&pattern))
            })
        } else {
            // A cause that found no sibling may yet find one higher up.
            let alone: Vec<Group> = (0..roots.len())
                .filter(|root| !groups.iter().any(|group| group.contains(root)))
                .map(|root| vec![root])
                .collect();
            groups.extend(alone);
            in_parallel(&by_draw, |_, correlations| Factors::independent_clusters(correlations, &groups))
        };
        let mut next: Vec<usize> = groups.iter().map(|group| roots[group[0]]).collect();
        for (cause, group) in groups[..found].iter().enumerate() {
            let edge = |place: usize| Edge {
                child: roots[place],
                is_main: group.contains(&place),
                effects: fits.iter().map(|fit| fit.loadings[(place, cause)]).collect(),
            };
            // Every draw is fitted with the same pattern.
            let is_child = |&place: &usize| fits[0].causes[place].contains(&cause);
            let edges: Vec<Edge> = (0..roots.len()).filter(is_child).map(edge).collect();
            let mut columns: Vec<usize> =
                group.iter().flat_map(|&place| nodes[roots[place]].columns.clone()).collect();
            columns.sort_unstable();
            let layer = 1 + edges.iter().map(|edge| nodes[edge.child].layer).max().unwrap_or(0);
            next[cause] = nodes.len();
            nodes.push(Node { columns, edges, support: support(group, &own_groups), layer });
        }
        (roots, by_draw) = (next, fits.into_iter().map(|fit| fit.correlations).collect());
    }
    match_layers_by_size(&mut nodes);
    nodes
}

fn in_parallel<T: Send>(
    by_draw: &[DMatrix<f64>],
    job: impl Fn(usize, &DMatrix<f64>) -> T + Send + Sync,
) -> Vec<T> {
    let cost = 500 * by_draw.len() * by_draw[0].len();
    parallel::map(by_draw.iter().enumerate(), cost, |(draw, correlations)| job(draw, correlations))
}

/// Where a cause could sit in several layers, it joins the one whose causes reach about as many columns. A trait
/// without facets then stands beside the other traits, and not beside their facets.
fn match_layers_by_size(nodes: &mut [Node]) {
    let depth = nodes.iter().map(|node| node.layer).max().unwrap_or(0);
    let ln_size = |node: &Node| (node.columns.len() as f64).ln();
    for _ in 0..depth {
        let median = |layer: usize| {
            let mut sizes: Vec<f64> = nodes.iter().filter(|node| node.layer == layer).map(ln_size).collect();
            sizes.sort_by(f64::total_cmp);
            0.5 * (sizes[(sizes.len() - 1) / 2] + sizes[sizes.len() / 2])
        };
        // The longest chain of causes cannot move, so no layer empties.
        let medians: Vec<f64> = (0..=depth).map(median).collect();
        let mut ceilings = vec![depth; nodes.len()];
        for at in (0..nodes.len()).rev() {
            let Some(below) = nodes[at].edges.iter().map(|edge| nodes[edge.child].layer).max() else {
                continue;
            };
            let distance = |layer: &usize| (medians[*layer] - ln_size(&nodes[at])).abs();
            let layer = (below + 1..=ceilings[at])
                .min_by(|a, b| distance(a).total_cmp(&distance(b)))
                .unwrap_or(below + 1);
            nodes[at].layer = layer;
            nodes[at]
                .edges
                .iter()
                .for_each(|edge| ceilings[edge.child] = ceilings[edge.child].min(layer - 1));
        }
    }
}

/// The share of the causes in either tree that have a near twin in the other, each counted by its children.
pub(super) fn agreement(trees: [&[Node]; 2]) -> f64 {
    let (mut matched, mut all) = (0, 0);
    for (own, other) in [(trees[0], trees[1]), (trees[1], trees[0])] {
        for node in own.iter().filter(|node| node.layer > 0) {
            all += node.edges.len();
            if other.iter().any(|twin| twin.layer > 0 && overlap(&twin.columns, &node.columns) >= SAME) {
                matched += node.edges.len();
            }
        }
    }
    if all == 0 { 1.0 } else { matched as f64 / all as f64 }
}
