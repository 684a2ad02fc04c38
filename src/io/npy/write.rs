//! Writes `float64` arrays in C order.

use std::io;
use std::path::Path;

use nalgebra::DMatrix;
use npyz::{WriteOptions, WriterBuilder};

use super::NpyError;
use crate::io::write_atomically;

/// Writes a `float64` array of this shape, atomically. The last axis runs fastest in `values`.
///
/// # Errors
/// If the file cannot be written, or `values` has too few or too many items for `shape`.
pub fn write(
    path: impl AsRef<Path>,
    shape: &[usize],
    values: impl IntoIterator<Item = f64>,
) -> Result<(), NpyError> {
    let path = path.as_ref();
    let mismatch = || NpyError::ShapeMismatch { path: path.into(), shape: shape.into() };
    let count = shape.iter().try_fold(1_usize, |count, &length| count.checked_mul(length));
    let count = count.ok_or_else(mismatch)?;
    let (mut values, mut fits) = (values.into_iter(), true);
    let shape: Vec<u64> = shape.iter().map(|&length| length as u64).collect();
    let written = write_atomically(path, |file| {
        let mut writer = WriteOptions::new().default_dtype().shape(&shape).writer(file).begin_nd()?;
        let mut given = 0;
        for value in values.by_ref().take(count) {
            writer.push(&value)?;
            given += 1;
        }
        fits = given == count && values.next().is_none();
        if fits { writer.finish() } else { Err(io::ErrorKind::InvalidInput.into()) }
    });
    if fits { Ok(written?) } else { Err(mismatch()) }
}

/// Writes a matrix as a two-dimensional `float64` array.
///
/// # Errors
/// If the file cannot be written.
pub fn write_matrix(path: impl AsRef<Path>, matrix: &DMatrix<f64>) -> Result<(), NpyError> {
    let (rows, columns) = matrix.shape();
    let values = (0..rows).flat_map(|row| (0..columns).map(move |column| matrix[(row, column)]));
    write(path, &[rows, columns], values)
}
