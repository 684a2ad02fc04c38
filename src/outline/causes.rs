//! From a tree of nodes to named causes with effects and intervals.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use nalgebra::DMatrix;

use super::factors::LEAST_EFFECT;
use super::tree::{Edge, Node};
use super::{Cause, Child, Place};
use crate::data::Schema;
use crate::math::slices::mean;

/// The first nodes are these `columns` of the schema.
pub(super) fn describe(
    nodes: &[Node],
    schema: &Schema,
    columns: &[usize],
    is_curved: &DMatrix<bool>,
) -> Vec<Cause> {
    let mut order: Vec<usize> = (columns.len()..nodes.len()).collect();
    order.sort_by_key(|&node| (nodes[node].layer, nodes[node].columns[0]));
    let mut labels: Vec<(String, Place)> = columns
        .iter()
        .map(|&column| (schema.columns()[column].name().into(), Place::Column(column)))
        .collect();
    for node in columns.len()..nodes.len() {
        let (layer, place) = (nodes[node].layer, order.iter().take_while(|&&other| other != node).count());
        let number = order[..=place].iter().filter(|&&other| nodes[other].layer == layer).count();
        labels.push((format!("H{layer}.{number}"), Place::Cause(place)));
    }

    let totals = total_effects(nodes, columns.len());
    let cause = |&at: &usize| {
        let (node, anchor) = (&nodes[at], anchor(&nodes[at], is_curved));
        let mut edges: Vec<&Edge> = node.edges.iter().collect();
        edges.sort_by_key(|edge| (!edge.is_main, nodes[edge.child].columns[0]));
        let child = |edge: &Edge| {
            child(edge, labels[edge.child].clone(), is_curved.get((anchor, edge.child)) == Some(&true))
        };
        Cause {
            name: labels[at].0.clone(),
            layer: node.layer,
            support: node.support,
            behaviour: None,
            children: edges.into_iter().map(child).collect(),
            effects: totals[at]
                .iter()
                .map(|(&column, total)| (labels[column].0.clone(), total.clamp(-1.0, 1.0)))
                .collect(),
        }
    };
    order.iter().map(cause).collect()
}

/// Each node's effect on every column that descends from it, summed over paths.
fn total_effects(nodes: &[Node], columns: usize) -> Vec<BTreeMap<usize, f64>> {
    let mut totals: Vec<_> = (0..columns).map(|column| BTreeMap::from([(column, 1.0)])).collect();
    for node in &nodes[columns..] {
        let mut own = BTreeMap::new();
        for edge in &node.edges {
            let effect = mean(&edge.effects);
            for (&column, below) in &totals[edge.child] {
                *own.entry(column).or_insert(0.0) += below * effect;
            }
        }
        totals.push(own);
    }
    totals
}

/// The child that counts as linear in a cause: the one that is linear in most others, and then the strongest.
fn anchor(node: &Node, is_curved: &DMatrix<bool>) -> usize {
    let straight = |edge: &Edge| {
        node.edges.iter().filter(|other| is_curved.get((edge.child, other.child)) != Some(&true)).count()
    };
    let by_rank = |a: &&Edge, b: &&Edge| -> Ordering {
        straight(a).cmp(&straight(b)).then(mean(&a.effects).abs().total_cmp(&mean(&b.effects).abs()))
    };
    node.edges.iter().filter(|edge| edge.is_main).max_by(by_rank).map_or(0, |edge| edge.child)
}

fn child(edge: &Edge, (name, place): (String, Place), is_curved: bool) -> Child {
    let (effect, mut sorted) = (mean(&edge.effects), edge.effects.clone());
    sorted.sort_by(f64::total_cmp);
    // The k-th of n draws has k/(n + 1) of the distribution below it, on average.
    let in_tail = ((sorted.len() + 1) / 20).saturating_sub(1);
    let support = sorted.iter().filter(|&&own| own * effect.signum() >= LEAST_EFFECT).count() as f64
        / sorted.len() as f64;
    Child {
        name,
        place,
        effect,
        lower: sorted[in_tail],
        upper: sorted[sorted.len() - 1 - in_tail],
        support,
        is_main: edge.is_main,
        is_curved,
    }
}
