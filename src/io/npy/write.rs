//! Writes `float64` arrays in C order.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use nalgebra::DMatrix;
use npyz::{WriteOptions, WriterBuilder};

use super::NpyError;
use crate::io::FileError;

/// Writes a `float64` array of this shape. The last axis runs fastest in `values`.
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
    let fits = write_exactly(path, shape, count, values.into_iter()).map_err(FileError::writing(path))?;
    if fits { Ok(()) } else { Err(mismatch()) }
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

/// Returns whether there were exactly `count` values.
fn write_exactly(
    path: &Path,
    shape: &[usize],
    count: usize,
    mut values: impl Iterator<Item = f64>,
) -> io::Result<bool> {
    let shape: Vec<u64> = shape.iter().map(|&length| length as u64).collect();
    let file = BufWriter::with_capacity(1 << 16, File::create(path)?);
    let mut writer = WriteOptions::new().default_dtype().shape(&shape).writer(file).begin_nd()?;
    for _ in 0..count {
        let Some(value) = values.next() else { return Ok(false) };
        writer.push(&value)?;
    }
    writer.finish()?;
    Ok(values.next().is_none())
}
