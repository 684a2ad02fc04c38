//! A run in a file, from which it goes on as if it had never stopped.
//!
//! ```
//! use cibp::io::checkpoint::{self, Checkpoint};
//! use cibp::prelude::*;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("run.cibp");
//! let data = Dataset::from_matrix(&DMatrix::from_fn(40, 3, |row, column| ((row + column) as f64).sin()))?;
//! let fit = Fit::new().sweeps(50);
//! let mut run: cibp::fit::Run = if path.exists() {
//!     Checkpoint::load(&path)?.resume(&fit, &data)?
//! } else {
//!     fit.start(&data, &mut StdRng::seed_from_u64(1))?
//! };
//! while !run.is_done() {
//!     run.advance()?;
//!     checkpoint::save(&path, &run, "seed 1")?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{SavedFileError, SavedKind, SizeLimit, envelope};
use crate::data::{Dataset, Schema};
use crate::fit::{Fit, LoadedSnapshot, Run, Samplers, Snapshot};
use crate::net::Builder;
use crate::prior::{CascadingIbp, StructurePrior};
use crate::sampler::{Sampler, Sweep};
use crate::unit::{Activation, UnitActivation};

/// Saves a run, atomically. The `note` is the caller's own text, such as the seed.
///
/// # Errors
/// If the file cannot be written. Any file that was there is then unchanged.
pub fn save<P, A, S>(path: impl AsRef<Path>, run: &Run<P, A, S>, note: &str) -> Result<(), SavedFileError>
where
    P: StructurePrior + Serialize,
    A: UnitActivation + Serialize,
    S: Sampler,
{
    envelope::save(path.as_ref(), SavedKind::Checkpoint, &(note, Snapshot::of(run)))
}

/// A saved run that has been read. It needs its data to go on.
#[derive(Debug, Clone)]
pub struct Checkpoint<P = CascadingIbp, A = Activation> {
    path: PathBuf,
    note: String,
    snapshot: LoadedSnapshot<P, A>,
}

impl<P, A> Checkpoint<P, A>
where
    P: StructurePrior + Clone + DeserializeOwned,
    A: UnitActivation + Clone + DeserializeOwned,
{
    /// Reads a checkpoint. Its nets are checked when it is resumed.
    ///
    /// # Errors
    /// If the file cannot be read, is past the default [`SizeLimit`], is damaged, or holds something else.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SavedFileError> {
        Self::load_with_limit(path, SizeLimit::default())
    }

    /// As [`load`](Self::load), with another size limit.
    ///
    /// # Errors
    /// As for [`load`](Self::load).
    pub fn load_with_limit(path: impl AsRef<Path>, limit: SizeLimit) -> Result<Self, SavedFileError> {
        let (note, snapshot) = envelope::load(path.as_ref(), SavedKind::Checkpoint, limit)?;
        Ok(Self { path: path.as_ref().into(), note, snapshot })
    }

    /// The text that was saved with the run.
    pub fn note(&self) -> &str {
        &self.note
    }

    /// The run's settings.
    pub fn settings(&self) -> &Fit {
        &self.snapshot.fit
    }

    /// The run's columns, with the kinds and scales that it began with.
    pub fn schema(&self) -> &Schema {
        &self.snapshot.data.columns
    }

    /// The run, with the model that was saved and the default sampler. A larger budget [extends](Run::extend_to) it.
    ///
    /// # Errors
    /// [`SavedFileError::CannotResume`], if the run had other settings, data or sampler, or fails a check.
    pub fn resume(self, fit: &Fit, data: &Dataset) -> Result<Run<P, A>, SavedFileError> {
        self.resume_as(fit, data, None, &Sweep::default())
    }

    /// The run, from the arguments of [`Fit::start_with`]. The sampler must have the same
    /// [description](Sampler::describe).
    ///
    /// # Errors
    /// As for [`resume`](Self::resume), and if the run had another model.
    pub fn resume_with<S: Samplers>(
        self,
        fit: &Fit,
        model: Builder<P, A>,
        sampler: S,
    ) -> Result<Run<P, A, S::Sampler>, SavedFileError> {
        self.resume_as(fit, model.data(), Some(&model), &sampler)
    }

    fn resume_as<S: Samplers>(
        self,
        fit: &Fit,
        data: &Dataset,
        model: Option<&Builder<P, A>>,
        sampler: &S,
    ) -> Result<Run<P, A, S::Sampler>, SavedFileError> {
        let resumed = self.snapshot.resume(fit, data, model, sampler);
        resumed.map_err(|cause| SavedFileError::CannotResume { path: self.path, cause })
    }
}
