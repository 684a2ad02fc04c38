//! Categories that predict one another, as a region does its cities. Each factor is given the earlier one that predicts it best, if any does.

use std::collections::BTreeSet;

use nalgebra::DMatrix;

use super::{Coding, Column, ColumnKind};
use crate::math::parallel;
use crate::math::special::ln_rising;

/// The log Bayes factor by which a parent must beat independence.
const LEAST_LN_BAYES_FACTOR: f64 = 3.0;
/// A parent is among the nearest so many factors. With all of them, the cost would be quadratic in the columns.
const MOST_CANDIDATES: usize = 16;

/// One category is nested in another if its level, seen this often on average, leaves at most this share of the
/// mistakes that guessing the other's commonest level makes. Fewer rows fit by chance.
const ROWS_PER_LEVEL: f64 = 4.0;
const MOST_MISTAKES: f64 = 0.02;

/// The categories that are nested in another, or hold one. Noisy units keep such a rule only roughly, and linked factors keep it exactly.
pub(super) fn nested_categories(columns: &[Column], values: &DMatrix<f64>) -> BTreeSet<usize> {
    let categories: Vec<usize> =
        (0..columns.len()).filter(|&index| columns[index].kind == ColumnKind::Categorical).collect();
    let is_nested = |&[a, b]: &[usize; 2]| {
        let counts = cross_table(columns, values, a, b);
        is_within(&counts) || is_within(&counts.transpose())
    };
    let pairs_up_to = |rank: usize| {
        let earlier = categories[rank.saturating_sub(MOST_CANDIDATES)..rank].iter();
        earlier.map(|&earlier| [earlier, categories[rank]]).filter(is_nested).flatten().collect::<Vec<_>>()
    };
    parallel::map(0..categories.len(), 1_000 * categories.len() * values.nrows(), pairs_up_to)
        .into_iter()
        .flatten()
        .collect()
}

/// Whether the category of a cross table's columns is nested in that of its rows.
fn is_within(counts: &DMatrix<f64>) -> bool {
    let total = counts.sum();
    let mistakes = total - counts.column_iter().map(|column| column.max()).sum::<f64>();
    total >= ROWS_PER_LEVEL * counts.ncols() as f64
        && mistakes < MOST_MISTAKES * (total - counts.column_sum().max())
}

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

/// The counts of the child's levels, in a column for each level of the parent.
fn cross_table(columns: &[Column], values: &DMatrix<f64>, parent: usize, child: usize) -> DMatrix<f64> {
    let mut counts = DMatrix::zeros(columns[child].levels().len(), columns[parent].levels().len());
    for row in 0..values.nrows() {
        let level_in = |column: usize| columns[column].level_of(values[(row, column)]);
        if let (Some(above), Some(own)) = (level_in(parent), level_in(child)) {
            counts[(own, above)] += 1.0;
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
    fn fit(parent: usize, counts: DMatrix<f64>, margin: &[f64]) -> Self {
        let mut counts: Vec<f64> = counts.data.into();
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
