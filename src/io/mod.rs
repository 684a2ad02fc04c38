//! Files and pictures, each behind a cargo feature.
//!
//! | Module | Feature | For |
//! | --- | --- | --- |
//! | `npy` | `npy` | matrices and stacks of images in NumPy's format |

#[cfg(feature = "npy")]
mod file;
#[cfg(feature = "npy")]
pub mod npy;

#[cfg(feature = "npy")]
pub use file::{FileError, SizeLimit};
