//! A few orthonormal functions of each column, whose cross-moments show dependence of nearly any shape.

mod levels;

use faer::Mat;
use levels::Levels;
use nalgebra::{DMatrix, SMatrix, SVector};

use crate::data::{Column, Constraint, Schema};
use crate::math::components::product;
use crate::math::slices::{mean_and_variance, standardise};

/// For each column. The first is linear in its state, or for a category the scoring of its levels that the other
/// columns predict best. Those that a column has too few values for are 0.
pub(crate) const FEATURES: usize = 4;
/// A function of which the earlier ones leave less than this share is dropped, since it would be mostly rounding error.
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
            // A constant column has no features, and any scale that keeps its terms finite will do.
            let sd = if variance > 0.0 { variance.sqrt() } else { 1.0 };
            Self::orthonormal(schema, index, Shape::Ordered { center, sd }, sample)
        };
        let (categories, others): (Vec<usize>, Vec<usize>) =
            columns.iter().partition(|&&index| schema.columns()[index].is_unordered());
        let mut all: Vec<Self> = others.into_iter().map(ordered).collect();
        if !categories.is_empty() {
            let numeric = Self::of_rows(&all, schema, sample, FEATURES);
            let levels: Vec<Levels> =
                categories.iter().map(|&index| Levels::of(schema, index, sample)).collect();
            for own in &levels {
                let shape = Shape::Unordered(own.scorings(numeric.as_ref(), &levels));
                all.push(Self::orthonormal(schema, own.index, shape, sample));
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
    match column.constraint(value) {
        Constraint::Missing => None,
        constraint => Some(constraint.plain_state(0)),
    }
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

/// The correlations of a matrix's columns, which are centred and scaled in place. A constant one has only zeros.
pub(crate) fn correlations(columns: &mut Mat<f64>) -> Mat<f64> {
    (0..columns.ncols()).for_each(|index| standardise(columns.col_as_slice_mut(index), 1.0));
    product(columns.transpose(), columns.as_ref())
}
