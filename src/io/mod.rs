//! Files and pictures, each behind a cargo feature.
//!
//! | Module | Feature | For |
//! | --- | --- | --- |
//! | `checkpoint`, `posterior` | `checkpoint` | runs to resume, and fitted models to query or merge |
//! | `csv` | `csv` | tables of numbers and categories, and traces for ArviZ |
//! | `npy` | `npy` | matrices and stacks of images in NumPy's format |
//! | `pictures` | `pictures` | grids of images, drawings of nets, plots of traces |

#[cfg(feature = "checkpoint")]
pub mod checkpoint;
#[cfg(feature = "csv")]
pub mod csv;
#[cfg(feature = "checkpoint")]
mod envelope;
#[cfg(any(feature = "checkpoint", feature = "csv", feature = "npy", feature = "pictures"))]
#[cfg_attr(
    not(any(feature = "checkpoint", feature = "csv", feature = "npy")),
    allow(dead_code, reason = "pictures are only written")
)]
mod file;
#[cfg(feature = "npy")]
pub mod npy;
#[cfg(feature = "pictures")]
pub mod pictures;
#[cfg(feature = "checkpoint")]
pub mod posterior;

#[cfg(feature = "checkpoint")]
pub use envelope::{SavedFileError, SavedKind};
#[cfg(any(feature = "checkpoint", feature = "csv", feature = "npy", feature = "pictures"))]
pub use file::{FileError, SizeLimit, write_atomically};
