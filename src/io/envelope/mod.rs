//! The frame around a saved checkpoint or posterior. postcard alone would decode a damaged file.
//!
//! A file is [`MAGIC`], the version (`u32`), the kind (`u32`), the payload's length (`u64`), the payload,
//! and the CRC-32 of all that (`u32`). Integers are little-endian.

mod error;
#[cfg(test)]
mod tests;

use std::fmt;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::file::{read_up_to, replace};
use super::{FileError, SizeLimit};
use crate::saved::{expect_version, with_refusal};
pub use error::SavedFileError;

/// The high bit and the line ends show up a transfer in text mode.
const MAGIC: &[u8; 8] = b"\x89CIBP\r\n\n";
const VERSION: u32 = 2;
const HEADER_BYTES: u64 = 24;
const CHECKSUM_BYTES: u64 = 4;

/// What a saved file holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SavedKind {
    /// A run that can be resumed.
    Checkpoint = 1,
    /// Kept draws that can be queried.
    Posterior = 2,
}

impl fmt::Display for SavedKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Checkpoint => "checkpoint",
            Self::Posterior => "posterior",
        })
    }
}

/// Replaces the file atomically: after any failure or crash it is the old file or the new one.
pub(crate) fn save<T: Serialize + ?Sized>(
    path: &Path,
    kind: SavedKind,
    value: &T,
) -> Result<(), SavedFileError> {
    let payload = postcard::to_stdvec(value).map_err(|error| SavedFileError::Unencodable {
        path: path.into(),
        kind,
        reason: error.to_string(),
    })?;
    let length = (payload.len() as u64).to_le_bytes();
    let header = [&MAGIC[..], &VERSION.to_le_bytes(), &(kind as u32).to_le_bytes(), &length].concat();
    let parts = [&header[..], &payload, &checksum(&header, &payload)];
    Ok(replace(path, |file| parts.iter().try_for_each(|part| file.write_all(part)))
        .map_err(FileError::writing(path))?)
}

pub(crate) fn load<T: DeserializeOwned>(
    path: &Path,
    kind: SavedKind,
    limit: SizeLimit,
) -> Result<T, SavedFileError> {
    let (Header { version, kind_code, .. }, payload) = read_frame(path, limit)?;
    let invalid = |reason| SavedFileError::InvalidContents { path: path.into(), kind, reason };
    match [SavedKind::Checkpoint, SavedKind::Posterior].into_iter().find(|&found| found as u32 == kind_code) {
        Some(found) if found == kind => {}
        Some(found) => return Err(SavedFileError::WrongKind { path: path.into(), expected: kind, found }),
        None => return Err(invalid(format!("its kind is {kind_code}"))),
    }
    expect_version(version);
    match with_refusal(|| postcard::take_from_bytes(&payload)) {
        (Ok((value, [])), _) => Ok(value),
        (Ok((_, rest)), _) => Err(invalid(format!("{} bytes are left over", rest.len()))),
        (Err(_), Some(cause)) => Err(SavedFileError::FailedCheck { path: path.into(), kind, cause }),
        (Err(error), None) => Err(invalid(error.to_string())),
    }
}

/// The header and payload of a sound file.
fn read_frame(path: &Path, limit: SizeLimit) -> Result<(Header, Vec<u8>), SavedFileError> {
    let mut file = File::open(path).map_err(FileError::reading(path))?;
    let header = read_up_to(HEADER_BYTES, &mut file, path)?;
    let truncated = |expected, found: usize| SavedFileError::Truncated {
        path: path.into(),
        expected,
        found: found as u64,
    };
    if header.iter().zip(MAGIC).any(|(found, expected)| found != expected) {
        return Err(SavedFileError::Foreign { path: path.into() });
    }
    let Some(fields @ Header { version, length, .. }) = Header::parse(&header) else {
        return Err(truncated(HEADER_BYTES, header.len()));
    };
    // A later version may lay out the rest in another way.
    if version > VERSION {
        return Err(SavedFileError::NewerVersion { path: path.into(), found: version });
    }

    let expected = length.saturating_add(HEADER_BYTES + CHECKSUM_BYTES);
    limit.check(path, expected)?;
    let mut payload = read_up_to(expected - HEADER_BYTES + 1, &mut file, path)?;
    let found = header.len() + payload.len();
    if (found as u64) < expected {
        return Err(truncated(expected, found));
    }
    if found as u64 > expected {
        return Err(SavedFileError::TrailingBytes { path: path.into(), expected });
    }
    if payload.split_off(length as usize) != checksum(&header, &payload) {
        return Err(SavedFileError::Damaged { path: path.into() });
    }
    Ok((fields, payload))
}

#[derive(Clone, Copy)]
struct Header {
    version: u32,
    kind_code: u32,
    length: u64,
}

impl Header {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let (version, rest) = bytes.get(MAGIC.len()..)?.split_first_chunk()?;
        let (kind_code, length) = rest.split_first_chunk()?;
        Some(Self {
            version: u32::from_le_bytes(*version),
            kind_code: u32::from_le_bytes(*kind_code),
            length: u64::from_le_bytes(*length.first_chunk()?),
        })
    }
}

fn checksum(header: &[u8], payload: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(header);
    hasher.update(payload);
    hasher.finalize().to_le_bytes()
}
