//! Evidence that a sampler is exact, and that a run has converged.
//!
//! A [`Run`](crate::fit::Run)'s summary holds a [`Verdict`]. In your own loop, record each chain in a [`Trace`] and
//! print the [`Summary`] of all of them. [`Mixing`] gives the same figures for any one quantity. [`Geweke`]
//! tests a sampler, yours or ours.

mod drift;
mod ess;
mod geweke;
mod misfit;
mod mixing;
mod problem;
mod ranks;
mod summary;
mod trace;
mod verdict;

pub use geweke::{Geweke, GewekeScores, Power, Readings, Score};
pub use misfit::Misfit;
pub use mixing::{Figures, Mixing};
pub use problem::Problem;
#[cfg(feature = "pictures")]
pub(crate) use summary::brief;
pub use summary::{Statistic, Summary};
pub use trace::Trace;
pub use verdict::{Doubt, Verdict};
