//! Communities in a weighted graph.

use nalgebra::DMatrix;
use rand::seq::SliceRandom;

use super::factors::Group;
use crate::math::parallel::Stream;

/// Passes over the nodes. Each raises the modularity, so this only bounds the time.
const MOST_ROUNDS: usize = 30;

/// Moves one node at a time to the community that gains most modularity: the first phase of Blondel et al. (2008).
pub(super) fn communities(weights: &DMatrix<f64>, rng: &mut Stream) -> Vec<Group> {
    let (count, degrees, total) =
        (weights.nrows(), weights.column_sum(), weights.sum().max(f64::MIN_POSITIVE));
    let (mut labels, mut sizes): (Vec<usize>, _) = ((0..count).collect(), degrees.clone());
    let mut order = labels.clone();
    order.shuffle(rng);
    for _ in 0..MOST_ROUNDS {
        let before = labels.clone();
        for &node in &order {
            sizes[labels[node]] -= degrees[node];
            let mut gains = &sizes * (-degrees[node] / total);
            labels.iter().zip(&weights.column(node)).for_each(|(&label, weight)| gains[label] += weight);
            let (best, gain) = gains.argmax();
            if gain > gains[labels[node]] + 1e-12 {
                labels[node] = best;
            }
            sizes[labels[node]] += degrees[node];
        }
        if labels == before {
            break;
        }
    }
    let mut groups = vec![Vec::new(); count];
    labels.iter().enumerate().for_each(|(node, &label)| groups[label].push(node));
    groups.retain(|group| !group.is_empty());
    groups.sort_unstable();
    groups
}
