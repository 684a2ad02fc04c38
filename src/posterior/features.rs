//! A few orthonormal functions of each column, whose cross-moments show dependence of nearly any shape.

use faer::{Mat, MatRef};
use nalgebra::{DMatrix, SMatrix, SVector};

use crate::data::{Column, Constraint, Schema};
use crate::math::components::product;
use crate::math::decompositions::eigen;
use crate::math::slices::{add_scaled, mean_and_variance};

/// For each column. The first is linear in its state, or for a category the scoring of its levels that the other
/// columns predict best. Those that a column has too few values for are 0.
pub(crate) const FEATURES: usize = 4;
/// A function of which the earlier ones leave less than this share is dropped.
const LEAST_NOVELTY: f64 = 1e-3;

/// A constant, and then the functions from which a column's features are made.
type Terms = SVector<f64, { FEATURES + 1 }>;

#[derive(Debug, Clone, PartialEq)]
enum Shape {
    Ordered {
        center: f64,
        sd: f64,
    },
    /// The terms of each level.
    Unordered(Vec<Terms>),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Features {
    /// Its place in the schema.
    pub index: usize,
    shape: Shape,
    /// From terms to features.
    weights: SMatrix<f64, FEATURES, { FEATURES + 1 }>,
}

impl Features {
    /// For these `columns`, orthonormal over a `sample` of complete rows.
    pub fn fit(schema: &Schema, columns: &[usize], sample: &DMatrix<f64>) -> Vec<Self> {
        let ordered = |index: usize| {
            let states: Vec<f64> = sample
                .column(index)
                .iter()
                .filter_map(|&value| state(&schema.columns()[index], value))
                .collect();
            let (center, variance) = mean_and_variance(&states);
            Self::orthonormal(
                schema,
                index,
                Shape::Ordered { center, sd: variance.sqrt().max(f64::MIN_POSITIVE) },
                sample,
            )
        };
        let (categories, others): (Vec<usize>, Vec<usize>) =
            columns.iter().partition(|&&index| schema.columns()[index].is_unordered());
        let mut all: Vec<Self> = others.into_iter().map(ordered).collect();
        if !categories.is_empty() {
            let numeric = Self::of_rows(&all, schema, sample, FEATURES);
            let levels: Vec<Levels> =
                categories.iter().map(|&index| Levels::of(schema, index, sample)).collect();
            for own in &levels {
                all.push(Self::orthonormal(
                    schema,
                    own.index,
                    Shape::Unordered(own.scorings(numeric.as_ref(), &levels)),
                    sample,
                ));
            }
        }
        all.sort_by_key(|features| features.index);
        all
    }

    /// Gram-Schmidt, on the terms' second moments.
    fn orthonormal(schema: &Schema, index: usize, shape: Shape, sample: &DMatrix<f64>) -> Self {
        let cells = sample.column(index);
        let terms = cells.iter().filter_map(|&value| shape.terms(&schema.columns()[index], value));
        let gram = terms.fold(SMatrix::zeros(), |sum, terms| sum + terms * terms.transpose())
            / sample.nrows() as f64;
        let mut basis: Vec<Terms> = Vec::new();
        for term in 0..=FEATURES {
            let raw = Terms::ith(term, 1.0);
            let rest = basis.iter().fold(raw, |rest, earlier| rest - earlier * earlier.dot(&(gram * rest)));
            let square: f64 = rest.dot(&(gram * rest));
            basis.push(if square > LEAST_NOVELTY * gram[(term, term)] {
                rest / square.sqrt()
            } else {
                Terms::zeros()
            });
        }
        Self { index, shape, weights: SMatrix::from_fn(|feature, term| basis[feature + 1][term]) }
    }

    /// `None` for a cell that is missing or set aside.
    pub fn of(&self, schema: &Schema, value: f64) -> Option<SVector<f64, FEATURES>> {
        Some(self.weights * self.shape.terms(&schema.columns()[self.index], value)?)
    }

    /// The first `count` features of one column after another's, in each row. They are 0 where a cell has none.
    pub fn of_rows(all: &[Self], schema: &Schema, rows: &DMatrix<f64>, count: usize) -> Mat<f64> {
        let mut matrix = Mat::zeros(rows.nrows(), count * all.len());
        for (place, features) in all.iter().enumerate() {
            for (row, &value) in rows.column(features.index).iter().enumerate() {
                let own = features.of(schema, value).unwrap_or_default();
                (0..count).for_each(|feature| matrix[(row, count * place + feature)] = own[feature]);
            }
        }
        matrix
    }
}

fn state(column: &Column, value: f64) -> Option<f64> {
    Some(column.constraint(value))
        .filter(|&constraint| constraint != Constraint::Missing)
        .map(|constraint| constraint.plain_state(0))
}

impl Shape {
    fn terms(&self, column: &Column, value: f64) -> Option<Terms> {
        match self {
            Self::Ordered { center, sd } => {
                let z = (state(column, value)? - center) / sd;
                // Powers of a bounded value do not hang on a few rows in the tails.
                let u = z / (1.0 + 0.25 * z * z).sqrt();
                Some(Terms::new(1.0, z, u * u, u.powi(3), u.powi(4)))
            }
            Self::Unordered(terms) => Some(terms[column.level_of(value)?]),
        }
    }
}

/// A category in a sample.
struct Levels {
    index: usize,
    of_rows: Vec<usize>,
    counts: Vec<f64>,
}

impl Levels {
    fn of(schema: &Schema, index: usize, sample: &DMatrix<f64>) -> Self {
        let column = &schema.columns()[index];
        let of_rows: Vec<usize> =
            sample.column(index).iter().map(|&value| column.level_of(value).unwrap_or(0)).collect();
        let mut counts = vec![0.0; column.levels().len()];
        of_rows.iter().for_each(|&level| counts[level] += 1.0);
        Self { index, of_rows, counts }
    }

    /// The leading directions of a correspondence analysis against all other columns.
    fn scorings(&self, numeric: MatRef<'_, f64>, categories: &[Self]) -> Vec<Terms> {
        let (count, rows) = (self.counts.len(), self.of_rows.len() as f64);
        // The sums of other columns' standardised functions in each level, one function after another.
        let mut sums = vec![0.0; count * numeric.ncols()];
        for (sums, feature) in sums.chunks_mut(count).zip(numeric.col_iter()) {
            self.of_rows.iter().zip(feature.iter()).for_each(|(&level, value)| sums[level] += value);
        }
        for other in categories.iter().filter(|other| other.index != self.index) {
            let mut table = vec![0.0; count * other.counts.len()];
            self.of_rows
                .iter()
                .zip(&other.of_rows)
                .for_each(|(&own, &theirs)| table[theirs * count + own] += 1.0);
            for (joint, &total) in
                table.chunks_mut(count).zip(&other.counts).filter(|(_, total)| **total > 0.0)
            {
                add_scaled(joint, -total / rows, &self.counts);
                sums.extend(joint.iter().map(|excess| excess * (rows / total).sqrt()));
            }
        }
        let per_root = |level: usize| self.counts[level].max(1.0).sqrt().recip();
        let scaled = Mat::from_fn(count, sums.len() / count, |level, function| {
            sums[function * count + level] * per_root(level)
        });
        let directions = eigen(product(scaled.as_ref(), scaled.transpose()).as_ref());
        let directions = directions.map_or_else(|| Mat::identity(count, count), |(_, vectors)| vectors);
        let term = |level: usize, term: usize| match count.checked_sub(term) {
            _ if term == 0 => 1.0,
            // A direction's sign is arbitrary, so the first level settles it.
            Some(direction) => {
                directions[(level, direction)] * per_root(level) * -directions[(0, direction)].signum()
            }
            None => 0.0,
        };
        (0..count).map(|level| Terms::from_fn(|at, _| term(level, at))).collect()
    }
}

/// The correlations of a matrix's columns, which are centred and scaled in place. A constant one has only zeros.
pub(crate) fn correlations(columns: &mut Mat<f64>) -> Mat<f64> {
    let rows = columns.nrows() as f64;
    for index in 0..columns.ncols() {
        let values = columns.col_as_slice_mut(index);
        let (center, variance) = mean_and_variance(values);
        let scale = if variance > 1e-12 { (rows * variance).sqrt().recip() } else { 0.0 };
        values.iter_mut().for_each(|value| *value = (*value - center) * scale);
    }
    product(columns.transpose(), columns.as_ref())
}
