//! Categories that act on the other columns directly, and how often their levels occur.

use nalgebra::DMatrix;

use super::{Coding, Column, ColumnKind, nearest};
use crate::math::special::ln_rising;

/// The count lent to each level.
const PSEUDO_COUNT: f64 = 0.5;
/// The log Bayes factor by which a parent must beat independence.
const LEAST_EVIDENCE: f64 = 3.0;

/// Like the cuts between ordered levels, its probabilities are settled with the column.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Factor {
    pub levels: Vec<f64>,
    /// The earlier factor on which its level depends, by column.
    pub parent: Option<usize>,
    /// Those of its levels, for one level of the parent after another.
    pub probabilities: Vec<f64>,
}

impl Factor {
    /// With the frequencies of these values.
    pub(super) fn of(levels: Vec<f64>, values: &[f64]) -> Self {
        let mut counts = vec![PSEUDO_COUNT; levels.len()];
        values.iter().for_each(|&value| counts[nearest(&levels, value)] += 1.0);
        let total: f64 = counts.iter().sum();
        Self { levels, parent: None, probabilities: counts.into_iter().map(|count| count / total).collect() }
    }

    /// Its levels' probabilities, given the level that `level_in` finds in another column.
    #[inline]
    pub fn probabilities(&self, level_in: impl FnOnce(usize) -> usize) -> &[f64] {
        &self.probabilities[self.parent.map_or(0, level_in) * self.levels.len()..][..self.levels.len()]
    }
}

/// Gives each factor the earlier one that best predicts it, if any does, as a region predicts its cities.
pub(super) fn link_factors(columns: &mut [Column], values: &DMatrix<f64>) {
    for child in 0..columns.len() {
        let (earlier, rest) = columns.split_at_mut(child);
        // A declared input is not modelled, so nothing predicts it.
        let Column { coding: Coding::Factor(factor), kind: ColumnKind::Categorical, .. } = &mut rest[0]
        else {
            continue;
        };
        let parents =
            earlier.iter().enumerate().filter(|(_, column)| matches!(column.coding, Coding::Factor(_)));
        let tables = parents.map(|(parent, column)| {
            let mut counts = vec![0.0; column.levels().len() * factor.levels.len()];
            for (&above, &own) in values.column(parent).iter().zip(&values.column(child)) {
                if !above.is_nan() && !own.is_nan() {
                    counts[nearest(column.levels(), above) * factor.levels.len()
                        + nearest(&factor.levels, own)] += 1.0;
                }
            }
            (parent, PooledTable::of(counts, &factor.probabilities))
        });
        let best = tables.max_by(|a, b| a.1.evidence.total_cmp(&b.1.evidence));
        if let Some((parent, table)) = best.filter(|(_, table)| table.evidence > LEAST_EVIDENCE) {
            (factor.parent, factor.probabilities) = (Some(parent), table.probabilities);
        }
    }
}

/// Rows of probabilities, each with a Dirichlet prior around the margin.
struct PooledTable {
    probabilities: Vec<f64>,
    /// The log Bayes factor against rows that all equal the margin.
    evidence: f64,
}

impl PooledTable {
    /// The prior's concentration is the power of two with the most evidence.
    fn of(mut counts: Vec<f64>, margin: &[f64]) -> Self {
        let evidence = |concentration: f64| {
            let of_row = |row: &[f64]| {
                let of_cell = |(&count, share): (&f64, &f64)| {
                    ln_rising(concentration * share, count) - count * share.ln()
                };
                row.iter().zip(margin).filter(|(count, _)| **count > 0.0).map(of_cell).sum::<f64>()
                    - ln_rising(concentration, row.iter().sum())
            };
            (counts.chunks(margin.len()).map(of_row).sum::<f64>(), concentration)
        };
        let (evidence, concentration) = (-10..=14)
            .map(|power| evidence(2f64.powi(power)))
            .fold((f64::NEG_INFINITY, 1.0), |best, next| if next.0 > best.0 { next } else { best });
        for row in counts.chunks_mut(margin.len()) {
            let total = row.iter().sum::<f64>() + concentration;
            row.iter_mut()
                .zip(margin)
                .for_each(|(count, share)| *count = (*count + concentration * share) / total);
        }
        Self { probabilities: counts, evidence }
    }
}
