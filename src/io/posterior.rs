//! A posterior in a file, to be queried or [merged](Posterior::merge) elsewhere, without the training data.
//!
//! The file is not anonymous. Each draw holds the hidden states of some training rows, from which
//! those rows can be rebuilt to within the model's noise.
//!
//! ```
//! use cibp::io::posterior;
//! use cibp::prelude::*;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("fitted.cibp");
//! let mut rng = StdRng::seed_from_u64(1);
//! let data = Dataset::from_matrix(&DMatrix::from_fn(40, 3, |row, column| ((row + column) as f64).sin()))?;
//! posterior::save(&path, &Fit::new().sweeps(50).run(&data, &mut rng)?.posterior()?)?;
//!
//! let fitted: Posterior = posterior::load(&path)?;
//! assert_eq!(fitted.fantasies(5, &mut rng)?.shape(), (5, 3));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{SavedFileError, SavedKind, SizeLimit, envelope};
use crate::posterior::Posterior;
use crate::saved::Since2;
use crate::unit::UnitActivation;

/// Saves a posterior, atomically.
///
/// # Errors
/// If the file cannot be written. Any file that was there is then unchanged.
pub fn save<A: UnitActivation + Serialize>(
    path: impl AsRef<Path>,
    posterior: &Posterior<A>,
) -> Result<(), SavedFileError> {
    save_with_note(path, posterior, "")
}

/// As [`save`], with the caller's own text, such as what the model was trained on.
///
/// # Errors
/// As for [`save`].
pub fn save_with_note<A: UnitActivation + Serialize>(
    path: impl AsRef<Path>,
    posterior: &Posterior<A>,
    note: &str,
) -> Result<(), SavedFileError> {
    envelope::save(path.as_ref(), SavedKind::Posterior, &(posterior, note))
}

/// Reads a posterior, and checks every draw. `A` must be the type that was saved, which is
/// [`Activation`](crate::unit::Activation) for a [`Fit::run`](crate::fit::Fit::run).
///
/// # Errors
/// If the file cannot be read, is past the default [`SizeLimit`], is damaged, holds something else or
/// another activation, or fails a check.
pub fn load<A: UnitActivation + DeserializeOwned>(
    path: impl AsRef<Path>,
) -> Result<Posterior<A>, SavedFileError> {
    load_with_limit(path, SizeLimit::default())
}

/// As [`load`], with another size limit.
///
/// # Errors
/// As for [`load`].
pub fn load_with_limit<A: UnitActivation + DeserializeOwned>(
    path: impl AsRef<Path>,
    limit: SizeLimit,
) -> Result<Posterior<A>, SavedFileError> {
    Ok(read(path.as_ref(), limit)?.0)
}

/// As [`load`], with the text of [`save_with_note`]. It is empty if there was none.
///
/// # Errors
/// As for [`load`].
pub fn load_with_note<A: UnitActivation + DeserializeOwned>(
    path: impl AsRef<Path>,
) -> Result<(Posterior<A>, String), SavedFileError> {
    read(path.as_ref(), SizeLimit::default())
}

fn read<A: UnitActivation + DeserializeOwned>(
    path: &Path,
    limit: SizeLimit,
) -> Result<(Posterior<A>, String), SavedFileError> {
    let (posterior, Since2(note)) = envelope::load(path, SavedKind::Posterior, limit)?;
    Ok((posterior, note))
}
