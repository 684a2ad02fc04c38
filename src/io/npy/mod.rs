//! Matrices and stacks of images in NumPy's `.npy` files.
//!
//! ```
//! use cibp::io::npy;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("images.npy");
//! npy::write(&path, &[2, 3, 4], (0..24).map(f64::from))?;
//! let images = npy::read(&path)?;
//! assert_eq!(images.values.shape(), (2, 12));
//! assert_eq!(images.values[(1, 0)], 12.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod header;
mod read;
mod write;

pub use error::NpyError;
pub use read::{Array, read, read_with_limit};
pub use write::{write, write_matrix};
