//! Principal components, rotated to be sparse.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use rand::{Rng, RngExt};

use super::decompositions::{eigen, inverse, orthonormalise, singular_vectors};
use super::{draw, parallel, slices};

/// Components are found from at most this many evenly spaced rows.
const MOST_ROWS: usize = 4_096;
/// Extra directions and power iterations for the randomised range finder (Halko, Martinsson and Tropp 2011).
const OVERSAMPLING: usize = 8;
const POWER_ITERATIONS: usize = 2;
const VARIMAX_ITERATIONS: usize = 25;
/// How far a component must stand above the largest that noise alone would give.
const NOISE_MARGIN: f64 = 1.1;
/// The least share of the mean variance that a column is taken to owe to noise.
const NOISE_FLOOR: f64 = 1e-3;

/// Some rows of a data matrix, centred and scaled so that products of columns are covariances.
pub(crate) struct Centred {
    pub columns: Mat<f64>,
    pub variances: Vec<f64>,
    /// The variance of the noise in every column, where that is known, and otherwise 0.
    noise: f64,
}

/// Orthonormal directions, with a row for each column of the data.
pub(crate) struct Components {
    pub basis: Mat<f64>,
    /// How many of them, from the first, stand out from the noise.
    pub clear: usize,
    /// The variance that they leave in each column.
    pub leftovers: Vec<f64>,
}

impl Centred {
    pub fn of(data: MatRef<'_, f64>) -> Self {
        let rows = data.nrows().min(MOST_ROWS);
        let mut columns =
            Mat::from_fn(rows, data.ncols(), |row, column| data[(row * data.nrows() / rows, column)]);
        let center = |column| {
            let values = columns.col_as_slice_mut(column);
            let (mean, variance) = slices::mean_and_variance(values);
            values.iter_mut().for_each(|value| *value = (*value - mean) / (rows as f64).sqrt());
            variance
        };
        Self { variances: (0..data.ncols()).map(center).collect(), columns, noise: 0.0 }
    }

    /// Scales each column by its standard deviation given all the others, as in factor analysis, and gives
    /// the factors. Noise of unequal sizes otherwise passes for components. It needs many more rows than columns.
    pub fn equalise_noise(&mut self) -> Option<Vec<f64>> {
        let (rows, columns) = self.columns.shape();
        let mut covariances = product(self.columns.transpose(), self.columns.as_ref());
        let ridge = NOISE_FLOOR * slices::mean(&self.variances);
        (0..columns).for_each(|column| covariances[(column, column)] += ridge);
        let precisions = inverse(covariances)?;
        let factors: Vec<f64> = (0..columns).map(|column| precisions[(column, column)].sqrt()).collect();
        for ((mut column, variance), &factor) in
            self.columns.col_iter_mut().zip(&mut self.variances).zip(&factors)
        {
            column *= faer::Scale(factor);
            *variance *= factor * factor;
        }
        self.noise = rows as f64 / (rows - columns) as f64;
        Some(factors)
    }

    /// The principal components that stand out from the noise, and on average `surplus` times as many more,
    /// but at most `most` in all. `None` if none stands out.
    pub fn components(&self, most: usize, surplus: f64, rng: &mut dyn Rng) -> Option<Components> {
        let (data, (rows, columns)) = (self.columns.as_ref(), self.columns.shape());
        let tried = (most + OVERSAMPLING).min(columns).min(rows);
        let mut range = Mat::from_fn(columns, tried, |_, _| draw::normal(rng));
        for _ in 0..POWER_ITERATIONS {
            range = orthonormalise(product(data.transpose(), product(data, range.as_ref()).as_ref()));
        }
        let scores = product(data, range.as_ref());
        let (values, vectors) = eigen(product(scores.transpose(), scores.as_ref()).as_ref())?;
        let variances: Vec<f64> = values.column_vector().iter().rev().copied().collect();

        let clear = self.count_above_noise(&variances[..most.min(tried)]);
        let kept = (clear + (surplus * clear as f64 + rng.random::<f64>()) as usize).min(most.min(tried));
        let (basis, mut leftovers) =
            (product(range.as_ref(), vectors.reverse_cols().subcols(0, kept)), self.variances.clone());
        for (direction, variance) in basis.col_iter().zip(variances) {
            leftovers
                .iter_mut()
                .zip(direction.iter())
                .for_each(|(left, loading)| *left = (*left - variance * loading * loading).max(0.0));
        }
        (kept > 0).then_some(Components { basis, clear, leftovers })
    }

    /// The leading variances that each exceed the Marchenko-Pastur edge of all that the earlier ones leave.
    fn count_above_noise(&self, variances: &[f64]) -> usize {
        let ((rows, columns), total) = (self.columns.shape(), self.variances.iter().sum::<f64>());
        let mut left = total;
        let stands_out = |&(taken, &variance): &(usize, &f64)| {
            let (rows, columns) = ((rows - taken) as f64, (columns - taken) as f64);
            let edge = (left / columns).max(self.noise) * (1.0 + (columns / rows).sqrt()).powi(2);
            left -= variance;
            variance > NOISE_MARGIN * edge && variance > 1e-9 * total
        };
        variances.iter().enumerate().take_while(stands_out).count()
    }
}

/// Rotates a basis so that each direction has a few large loadings (Kaiser 1958).
pub(crate) fn varimax(mut basis: Mat<f64>) -> Option<Mat<f64>> {
    let mean_square = (basis.nrows() as f64).recip();
    for _ in 0..VARIMAX_ITERATIONS {
        let gradient = Mat::from_fn(basis.nrows(), basis.ncols(), |row, column| {
            basis[(row, column)] * (basis[(row, column)].powi(2) - mean_square)
        });
        let [left, right] = singular_vectors(product(basis.transpose(), gradient.as_ref()).as_ref())?;
        basis = product(basis.as_ref(), product(left.as_ref(), right.transpose()).as_ref());
    }
    Some(basis)
}

/// In fixed bands of rows, so that the thread count does not change a bit.
pub(crate) fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    const BAND: usize = 96;
    let mut out = Mat::zeros(left.nrows(), right.ncols());
    let mut rest = Some(out.as_mut());
    let bands = (0..left.nrows()).step_by(BAND).filter_map(|first| {
        let (band, later) = rest.take()?.split_at_row_mut(BAND.min(left.nrows() - first));
        rest = Some(later);
        Some((left.subrows(first, band.nrows()), band))
    });
    let cost = left.nrows() * left.ncols() * right.ncols() / 20;
    parallel::each(bands, cost, |(left, band)| matmul(band, Accum::Replace, left, right, 1.0, Par::Seq));
    out
}
