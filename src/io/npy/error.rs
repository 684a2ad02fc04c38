//! Why an `.npy` file could not be read or written.

use std::path::PathBuf;

use crate::io::FileError;

/// Why an `.npy` file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NpyError {
    /// The file system failed, or the array is past the size limit.
    #[error(transparent)]
    File(#[from] FileError),
    /// The file does not begin as an `.npy` file does.
    #[error("{path} is not an .npy file; numpy.save writes one (an .npz archive must be unpacked first)")]
    NotNpy {
        /// The file.
        path: PathBuf,
    },
    /// The header cannot be understood.
    #[error("the .npy header of {path} is damaged: {reason}")]
    BadHeader {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The values are text, dates, records, objects, or complex or extended-precision numbers.
    #[error("{path} holds {dtype}; only booleans, integers and floats of up to 64 bits can be read")]
    UnsupportedType {
        /// The file.
        path: PathBuf,
        /// The type that it holds.
        dtype: String,
    },
    /// The file holds fewer or more bytes of values than its header says.
    #[error("the header of {path} promises {expected} bytes of values, but {found} follow it")]
    WrongLength {
        /// The file.
        path: PathBuf,
        /// The bytes that the shape and type call for.
        expected: u64,
        /// The bytes after the header.
        found: u64,
    },
    /// The values to write do not fill the shape exactly.
    #[error("the values to write to {path} do not fill the shape {shape:?} exactly")]
    ShapeMismatch {
        /// The file.
        path: PathBuf,
        /// The shape that was asked for.
        shape: Vec<usize>,
    },
}
