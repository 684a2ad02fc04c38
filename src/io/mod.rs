//! Files and pictures, each behind a cargo feature.
//!
//! | Module | Feature | For |
//! | --- | --- | --- |
//! | `csv` | `csv` | tables of numbers and categories, and traces for ArviZ |
//! | `npy` | `npy` | matrices and stacks of images in NumPy's format |
//! | `pictures` | `pictures` | grids of images, drawings of nets, plots of traces |

#[cfg(feature = "csv")]
pub mod csv;
#[cfg(feature = "checkpoint")]
#[allow(dead_code, reason = "no payload is saved yet")]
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
pub use envelope::{SavedFileError, SavedKind};
#[cfg(any(feature = "checkpoint", feature = "csv", feature = "npy", feature = "pictures"))]
pub use file::{FileError, SizeLimit};
