//! Why a checkpoint or posterior could not be saved or loaded.

use std::path::PathBuf;

use super::{SavedKind, VERSION};
use crate::io::FileError;

/// Why a checkpoint or posterior could not be saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SavedFileError {
    /// The file system failed, or the file is past the size limit.
    #[error(transparent)]
    File(#[from] FileError),
    /// The file does not begin with the magic number.
    #[error("{path} is not a cibp checkpoint or posterior")]
    Foreign {
        /// The file.
        path: PathBuf,
    },
    /// The format is newer than this release.
    #[error("{path} has format version {found}, and this release of cibp reads up to {VERSION}; upgrade it")]
    NewerVersion {
        /// The file.
        path: PathBuf,
        /// Its version.
        found: u32,
    },
    /// The file ends early.
    #[error("{path} is cut short: it has {found} bytes and needs {expected}")]
    Truncated {
        /// The file.
        path: PathBuf,
        /// The length that its header states, or that of a header if it has none.
        expected: u64,
        /// Its length.
        found: u64,
    },
    /// The file goes on past its end.
    #[error("{path} is longer than the {expected} bytes that its header states")]
    TrailingBytes {
        /// The file.
        path: PathBuf,
        /// The length that its header states.
        expected: u64,
    },
    /// The checksum does not match.
    #[error("{path} is damaged: its checksum does not match its contents")]
    Damaged {
        /// The file.
        path: PathBuf,
    },
    /// The file is sound, but holds something else.
    #[error("{path} holds a {found}, not a {expected}")]
    WrongKind {
        /// The file.
        path: PathBuf,
        /// What was asked for.
        expected: SavedKind,
        /// What it holds.
        found: SavedKind,
    },
    /// The checksum matches, but the contents are of other types.
    #[error("{path} does not hold a valid {kind} for this prior and activation: {reason}")]
    InvalidContents {
        /// The file.
        path: PathBuf,
        /// What was asked for.
        kind: SavedKind,
        /// What the decoder said.
        reason: String,
    },
    /// The checksum matches, but the contents fail a check that their construction would make.
    #[error("{path} does not hold a valid {kind}: {cause}")]
    FailedCheck {
        /// The file.
        path: PathBuf,
        /// What was asked for.
        kind: SavedKind,
        /// The check that failed.
        cause: crate::Error,
    },
    /// The checkpoint is of another run, or its chains fail a check against the data.
    #[error("cannot resume from {path}: {cause}")]
    CannotResume {
        /// The file.
        path: PathBuf,
        /// [`Error::Mismatch`](crate::Error::Mismatch) with the first difference, or the check that failed.
        cause: crate::Error,
    },
    /// A value's `Serialize` failed. The file was not touched.
    #[error("cannot encode the {kind} for {path}: {reason}")]
    Unencodable {
        /// The file.
        path: PathBuf,
        /// What was to be saved.
        kind: SavedKind,
        /// What the encoder said.
        reason: String,
    },
}
