//! Reads a header, after screening it for what `npyz` does not survive.
//!
//! `npyz` allocates whatever length a header claims, takes exponential time on nested brackets, and
//! multiplies the dimensions unchecked.

use std::io::Read;
use std::path::Path;

use npyz::NpyHeader;

use super::NpyError;
use crate::io::SizeLimit;
use crate::io::file::read_up_to;

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy refuses longer headers too.
const MAX_TEXT_BYTES: u64 = 10_000;

/// Returns the header and its length in bytes, and leaves `reader` at the first value.
pub(super) fn read_header(
    reader: &mut impl Read,
    path: &Path,
    limit: SizeLimit,
) -> Result<(NpyHeader, u64), NpyError> {
    let mut next = |count| read_up_to(count, reader, path);
    let opening = next(8)?;
    let Some(&[major_version, _]) = opening.strip_prefix(MAGIC) else {
        return Err(NpyError::NotNpy { path: path.into() });
    };
    let length_field = next(if major_version == 1 { 2 } else { 4 })?;
    let length = length_field.iter().rfold(0, |length, &byte| length << 8 | u64::from(byte));
    if length > MAX_TEXT_BYTES {
        return Err(damaged(path, format!("it claims to be {length} bytes long")));
    }
    let mut text = next(length)?;
    if text.is_empty() || (text.len() as u64) < length {
        return Err(damaged(path, "it is cut short"));
    }
    // Python 2 wrote the shape as `(30L, 3L)`.
    for place in 1..text.len() {
        if text[place] == b'L' && text[place - 1].is_ascii_digit() {
            text[place] = b' ';
        }
    }
    limit.check(path, bytes_in_memory(&String::from_utf8_lossy(&text), path)?)?;

    let bytes = [opening, length_field, text].concat();
    let header = NpyHeader::from_reader(&*bytes).map_err(|error| damaged(path, error.to_string()))?;
    Ok((header, bytes.len() as u64))
}

/// An empty axis counts as one long, so that an empty array cannot claim endless rows.
fn bytes_in_memory(text: &str, path: &Path) -> Result<u64, NpyError> {
    if text.contains("[(") {
        return Err(NpyError::UnsupportedType { path: path.into(), dtype: "records of named fields".into() });
    }
    if text.contains("8[") {
        return Err(NpyError::UnsupportedType { path: path.into(), dtype: "dates or durations".into() });
    }
    if !text.matches(['{', '(', '[']).eq(["{", "("]) {
        return Err(damaged(path, "it is not a dictionary with one shape"));
    }
    let shape = text.split_once('(').and_then(|(_, rest)| rest.split_once(')')).unwrap_or_default().0;
    let mut lengths = shape.split(',').map(str::trim).filter(|length| !length.is_empty());
    lengths
        .try_fold(size_of::<f64>() as u64, |bytes, length| {
            bytes.checked_mul(length.parse::<u64>().ok()?.max(1))
        })
        .filter(|&bytes| isize::try_from(bytes).is_ok())
        .ok_or_else(|| damaged(path, format!("no array can have the shape ({shape})")))
}

fn damaged(path: &Path, reason: impl Into<String>) -> NpyError {
    NpyError::BadHeader { path: path.into(), reason: reason.into() }
}
