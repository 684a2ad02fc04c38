//! A short path through the clusters of a mixture, and the order of its points along that path.

use nalgebra::{DMatrix, DVector};

use super::mixture::Mixture;

/// A leg longer than this many of the clusters' standard deviations crosses a gap. Along an even curve legs are √12 long.
const GAP: f64 = 5.0;

pub(crate) struct Path {
    /// The points' indices, in their order along the path.
    pub order: Vec<usize>,
    /// One for each occupied cluster but the first.
    pub joints: Vec<Joint>,
}

pub(crate) struct Joint {
    /// Where in the order its cluster begins.
    pub rank: usize,
    pub crosses_gap: bool,
}

impl Path {
    /// For points, one a column, that have these labels.
    pub fn through(mixture: &Mixture, points: &DMatrix<f64>, labels: &[usize]) -> Self {
        let products = mixture.means.tr_mul(&(&mixture.precision * &mixture.means));
        let distances = products.map_with_location(|i, j, both| {
            (products[(i, i)] + products[(j, j)] - 2.0 * both).max(0.0).sqrt()
        });
        let mut stops = labels.to_vec();
        stops.sort_unstable();
        stops.dedup();
        shorten(&mut stops, &distances);

        let (mut places, mut headings) =
            (vec![0; distances.ncols()], vec![DVector::zeros(points.nrows()); distances.ncols()]);
        stops.iter().enumerate().for_each(|(place, &cluster)| places[cluster] = place);
        for leg in stops.windows(2).filter(|leg| distances[(leg[0], leg[1])] <= GAP) {
            let heading = &mixture.precision * (mixture.means.column(leg[1]) - mixture.means.column(leg[0]));
            leg.iter().for_each(|&cluster| headings[cluster] += &heading);
        }
        let along: Vec<f64> =
            points.column_iter().zip(labels).map(|(point, &label)| point.dot(&headings[label])).collect();
        let mut order: Vec<usize> = (0..labels.len()).collect();
        order.sort_by(|&a, &b| places[labels[a]].cmp(&places[labels[b]]).then(along[a].total_cmp(&along[b])));
        let joint = |rank: usize| {
            let (from, to) = (labels[order[rank - 1]], labels[order[rank]]);
            (from != to).then(|| Joint { rank, crosses_gap: distances[(from, to)] > GAP })
        };
        Self { joints: (1..order.len()).filter_map(joint).collect(), order }
    }
}

/// Reverses stretches of the path for as long as that shortens it (2-opt).
fn shorten(stops: &mut [usize], distances: &DMatrix<f64>) {
    let count = stops.len();
    for _ in 0..count {
        let mut is_shorter = false;
        for (first, last) in (0..count).flat_map(|first| (first + 1..count).map(move |last| (first, last))) {
            let leg =
                |from: Option<&usize>, to: usize| from.map_or(0.0, |&from| distances[(from, stops[to])]);
            let (before, after) = (stops[..first].last(), stops.get(last + 1));
            if leg(before, last) + leg(after, first) < leg(before, first) + leg(after, last) {
                stops[first..=last].reverse();
                is_shorter = true;
            }
        }
        if !is_shorter {
            return;
        }
    }
}
