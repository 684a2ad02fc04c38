//! Gives each factor the earlier one that best predicts it, if any does, as a region predicts its cities.

use nalgebra::DMatrix;

use super::{Coding, Column, ColumnKind};
use crate::math::parallel;
use crate::math::special::ln_rising;

/// The log Bayes factor by which a parent must beat independence.
const LEAST_LN_BAYES_FACTOR: f64 = 3.0;
/// A parent is among the nearest so many factors. With all of them, the cost would be quadratic in the columns.
const MOST_CANDIDATES: usize = 16;

pub(super) fn link_factors(columns: &mut [Column], values: &DMatrix<f64>) {
    let factors: Vec<usize> =
        (0..columns.len()).filter(|&index| matches!(columns[index].coding, Coding::Factor(_))).collect();
    let best_parent = |rank: usize| {
        // A declared input is not modelled, so nothing predicts it.
        let Column { coding: Coding::Factor(factor), kind: ColumnKind::Categorical, .. } =
            &columns[factors[rank]]
        else {
            return None;
        };
        let candidates = factors[rank.saturating_sub(MOST_CANDIDATES)..rank].iter();
        candidates
            .map(|&parent| {
                Link::fit(parent, cross_table(columns, values, parent, factors[rank]), &factor.probabilities)
            })
            .filter(|link| link.ln_bayes_factor > LEAST_LN_BAYES_FACTOR)
            .max_by(|a, b| a.ln_bayes_factor.total_cmp(&b.ln_bayes_factor))
    };
    let links = parallel::map(0..factors.len(), 1_000 * factors.len() * values.nrows(), best_parent);
    for (&child, link) in factors.iter().zip(links) {
        if let (Coding::Factor(factor), Some(link)) = (&mut columns[child].coding, link) {
            (factor.parent, factor.probabilities) = (Some(link.parent), link.probabilities);
        }
    }
}

/// The counts of the child's levels, for one level of the parent after another.
fn cross_table(columns: &[Column], values: &DMatrix<f64>, parent: usize, child: usize) -> Vec<f64> {
    let width = columns[child].levels().len();
    let mut counts = vec![0.0; columns[parent].levels().len() * width];
    for row in 0..values.nrows() {
        let level_in = |column: usize| columns[column].level_of(values[(row, column)]);
        if let (Some(above), Some(own)) = (level_in(parent), level_in(child)) {
            counts[above * width + own] += 1.0;
        }
    }
    counts
}

/// A row of probabilities for each level of the parent, each with a Dirichlet prior whose mean is the margin.
struct Link {
    parent: usize,
    probabilities: Vec<f64>,
    /// Against rows that all equal the margin.
    ln_bayes_factor: f64,
}

impl Link {
    /// The prior's concentration is the power of two with the highest marginal likelihood.
    fn fit(parent: usize, mut counts: Vec<f64>, margin: &[f64]) -> Self {
        let (mut best, mut concentration) = (f64::NEG_INFINITY, 1.0);
        for candidate in (-10..=14).map(|power| 2f64.powi(power)) {
            let total = counts.chunks(margin.len()).map(|row| ln_bayes_factor(row, margin, candidate)).sum();
            if total > best {
                (best, concentration) = (total, candidate);
            }
        }
        for row in counts.chunks_mut(margin.len()) {
            let total = row.iter().sum::<f64>() + concentration;
            for (count, share) in row.iter_mut().zip(margin) {
                *count = (*count + concentration * share) / total;
            }
        }
        Self { parent, probabilities: counts, ln_bayes_factor: best }
    }
}

/// Of the Dirichlet-multinomial against the multinomial, for one row of counts.
fn ln_bayes_factor(counts: &[f64], margin: &[f64], concentration: f64) -> f64 {
    let seen = counts.iter().zip(margin).filter(|(count, _)| **count > 0.0);
    let of_cells = seen.map(|(&count, share)| ln_rising(concentration * share, count) - count * share.ln());
    of_cells.sum::<f64>() - ln_rising(concentration, counts.iter().sum())
}
