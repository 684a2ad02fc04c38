//! Three columns that depend on each other though no two of them do, as in an exclusive or.

use faer::{Mat, MatRef};

use crate::math::components::product;
use crate::math::dependence::pairs;
use crate::math::slices::standardise;
use crate::posterior::features::correlations;

/// The cost is cubic in the columns that are looked at together, so more go by neighbouring blocks.
const MOST_COLUMNS: usize = 64;

/// By place.
#[derive(Clone, Copy)]
pub(super) struct Triple(pub [usize; 3]);

impl Triple {
    /// Those among the `candidates` whose [correlation](Self::correlation_in) is at least so large.
    pub fn all(columns: MatRef<'_, f64>, candidates: &[usize], least: f64) -> Vec<Self> {
        let (rows, mut triples) = (columns.nrows(), Vec::new());
        for block in candidates.chunks(MOST_COLUMNS) {
            let scores = standard_scores(columns, block);
            for pivot in 2..block.len() {
                let weighted = Mat::from_fn(rows, pivot, |row, at| {
                    scores[(row, at)] * scores[(row, pivot)] / rows as f64
                });
                let moments = product(weighted.transpose(), scores.subcols(0, pivot));
                triples.extend(
                    pairs(pivot)
                        .filter(|&pair| moments[pair].abs() >= least)
                        .map(|(a, b)| Self([a, b, pivot].map(|at| block[at]))),
                );
            }
        }
        // The mean product of three rare events can be large though their correlation is not.
        triples.retain(|triple| triple.correlation_in(columns) >= least);
        triples
    }

    /// The size of the correlation between the last column and the product of the others.
    pub fn correlation_in(self, columns: MatRef<'_, f64>) -> f64 {
        let scores = standard_scores(columns, &self.0);
        let side = |row: usize, side: usize| {
            if side == 0 { scores[(row, 0)] * scores[(row, 1)] } else { scores[(row, 2)] }
        };
        correlations(&mut Mat::from_fn(scores.nrows(), 2, side))[(0, 1)].abs()
    }

    pub fn pairs(self) -> [[usize; 2]; 3] {
        let [a, b, c] = self.0;
        [[a, b], [a, c], [b, c]]
    }
}

fn standard_scores(columns: MatRef<'_, f64>, places: &[usize]) -> Mat<f64> {
    let mut scores = Mat::from_fn(columns.nrows(), places.len(), |row, at| columns[(row, places[at])]);
    (0..places.len())
        .for_each(|at| standardise(scores.col_as_slice_mut(at), (columns.nrows() as f64).sqrt()));
    scores
}
