//! Streams the values of a file into a column-major matrix.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use nalgebra::DMatrix;
use npyz::half::f16;
use npyz::{DType, NpyFile, NpyHeader, Order, TypeChar};

use super::NpyError;
use super::header::read_header;
use crate::io::{FileError, SizeLimit};

/// Values transposed at a time: few enough to stay in cache.
const BLOCK_VALUES: usize = 1 << 16;

/// The contents of an `.npy` file.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Array {
    /// One row for each index of the first axis, with the other axes flattened row-major.
    /// A vector is one column.
    pub values: DMatrix<f64>,
    /// The shape in the file.
    pub shape: Vec<usize>,
    /// Whether the file holds `uint8`, which usually means intensities from 0 to 255.
    pub is_bytes: bool,
}

/// Reads booleans, integers or floats of up to 64 bits, in either order and endianness.
///
/// NaN and infinities are kept. Integers beyond 2⁵³ are rounded.
///
/// # Errors
/// If the file cannot be read, is damaged, holds another type, or is past the default [`SizeLimit`].
pub fn read(path: impl AsRef<Path>) -> Result<Array, NpyError> {
    read_with_limit(path, SizeLimit::default())
}

/// As [`read`], with another size limit.
///
/// # Errors
/// As for [`read`]. The limit and the file's length are checked before the array is allocated.
pub fn read_with_limit(path: impl AsRef<Path>, limit: SizeLimit) -> Result<Array, NpyError> {
    let path = path.as_ref();
    let file = File::open(path).map_err(FileError::reading(path))?;
    let metadata = file.metadata().map_err(FileError::reading(path))?;
    let mut reader = BufReader::with_capacity(1 << 16, file);
    let (header, header_bytes) = read_header(&mut reader, path, limit)?;

    let dtype = header.dtype();
    let unsupported =
        || NpyError::UnsupportedType { path: path.into(), dtype: format!("the type {}", dtype.descr()) };
    let DType::Plain(scalar) = &dtype else { return Err(unsupported()) };
    let (kind, bytes_per_value) = (scalar.type_char(), scalar.size_field());
    let decode = decoder(kind, bytes_per_value).ok_or_else(unsupported)?;

    let (expected, found) = (header.len() * bytes_per_value, metadata.len().saturating_sub(header_bytes));
    // A pipe has no length to check.
    if metadata.is_file() && found != expected {
        return Err(NpyError::WrongLength { path: path.into(), expected, found });
    }
    let shape = shape_of(&header);
    let values = decode(NpyFile::with_header(header, reader)).map_err(FileError::reading(path))?;
    Ok(Array { values, shape, is_bytes: kind == TypeChar::Uint && bytes_per_value == 1 })
}

fn shape_of(header: &NpyHeader) -> Vec<usize> {
    header.shape().iter().map(|&length| length as usize).collect()
}

type Source = NpyFile<BufReader<File>>;
type Decoder = fn(Source) -> io::Result<DMatrix<f64>>;

fn decoder(kind: TypeChar, bytes_per_value: u64) -> Option<Decoder> {
    Some(match (kind, bytes_per_value) {
        (TypeChar::Bool, 1) => |source| decode::<bool>(source, f64::from),
        (TypeChar::Uint, 1) => |source| decode::<u8>(source, f64::from),
        (TypeChar::Uint, 2) => |source| decode::<u16>(source, f64::from),
        (TypeChar::Uint, 4) => |source| decode::<u32>(source, f64::from),
        (TypeChar::Uint, 8) => |source| decode(source, |value: u64| value as f64),
        (TypeChar::Int, 1) => |source| decode::<i8>(source, f64::from),
        (TypeChar::Int, 2) => |source| decode::<i16>(source, f64::from),
        (TypeChar::Int, 4) => |source| decode::<i32>(source, f64::from),
        (TypeChar::Int, 8) => |source| decode(source, |value: i64| value as f64),
        (TypeChar::Float, 2) => |source| decode::<f16>(source, f64::from),
        (TypeChar::Float, 4) => |source| decode::<f32>(source, f64::from),
        (TypeChar::Float, 8) => |source| decode::<f64>(source, f64::from),
        _ => return None,
    })
}

fn decode<T: npyz::Deserialize>(source: Source, widen: impl Fn(T) -> f64) -> io::Result<DMatrix<f64>> {
    let (shape, order) = (shape_of(&source), source.order());
    let (&rows, image_shape) = shape.split_first().unwrap_or((&1, &[]));
    let columns = image_shape.iter().product();
    let mut cells = Vec::new();
    cells.try_reserve_exact(rows * columns)?;
    cells.resize(rows * columns, 0.0);

    let mut stored = source.data::<T>().map_err(io::Error::other)?;
    let mut read_into = |slots: &mut [f64]| {
        slots
            .iter_mut()
            .zip(&mut stored)
            .try_for_each(|(slot, value)| value.map(|value| *slot = widen(value)))
    };
    match order {
        // An empty array may claim a billion columns.
        _ if rows == 0 => {}
        Order::C => fill_from_rows(&mut cells, rows, columns, read_into)?,
        Order::Fortran => {
            for stored_column in 0..columns {
                read_into(&mut cells[row_major_index(stored_column, image_shape) * rows..][..rows])?;
            }
        }
    }
    Ok(DMatrix::from_vec(rows, columns, cells))
}

/// Transposes block by block, so that each column is written in runs. A block may end inside a row.
fn fill_from_rows(
    cells: &mut [f64],
    rows: usize,
    columns: usize,
    mut read_into: impl FnMut(&mut [f64]) -> io::Result<()>,
) -> io::Result<()> {
    let mut block = vec![0.0; BLOCK_VALUES.min(cells.len())];
    for start in (0..cells.len()).step_by(BLOCK_VALUES) {
        block.truncate(cells.len() - start);
        read_into(&mut block)?;
        for offset in 0..columns.min(block.len()) {
            let (row, column) = ((start + offset) / columns, (start + offset) % columns);
            let run = block[offset..].iter().step_by(columns);
            cells[column * rows + row..].iter_mut().zip(run).for_each(|(cell, &value)| *cell = value);
        }
    }
    Ok(())
}

/// Turns an index whose first axis runs fastest into one whose last axis does.
fn row_major_index(mut column_major: usize, shape: &[usize]) -> usize {
    let mut row_major = 0;
    for &length in shape {
        row_major = row_major * length + column_major % length;
        column_major /= length;
    }
    row_major
}
