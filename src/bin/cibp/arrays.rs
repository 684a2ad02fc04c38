//! `.npy` files in and out.

use std::path::Path;

use cibp::data::DataError;
use cibp::io::npy;
use cibp::posterior::Imputation;
use cibp::prelude::*;

use crate::Result;
use crate::files::{Files, Layout};

pub fn read(training_path: &Path, input_path: Option<&Path>) -> Result<Files> {
    let located = |path: &Path, error: DataError| format!("{}: {error}", path.display());
    let npy::Array { values, shape, is_bytes, .. } = npy::read(training_path)?;
    let training = Dataset::from_matrix_with(values, |_| is_bytes.then(|| ColumnSpec::pixels(255)))
        .map_err(|error| located(training_path, error))?;
    let (input, shape) = match input_path {
        Some(path) => {
            let array = npy::read(path)?;
            (training.with_rows(&array.values).map_err(|error| located(path, error))?, array.shape)
        }
        None => (training.clone(), shape),
    };
    Ok(Files { training, input, layout: Layout::Array { shape } })
}

/// Holds one matrix at a time.
pub fn write(imputation: &Imputation, shape: &[usize], folder: &Path) -> Result<()> {
    let save = |name: &str, matrix: DMatrix<f64>| {
        let (matrix, (rows, columns)) = (&matrix, matrix.shape());
        let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| matrix[(row, column)]));
        npy::write(folder.join(name), shape, cells)
    };
    save("mean.npy", imputation.mean())?;
    save("lower.npy", imputation.lower())?;
    Ok(save("upper.npy", imputation.upper())?)
}
