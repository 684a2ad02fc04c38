//! Odd data, bad settings, failing plug-ins, and saved files.

mod bulk;
#[cfg(feature = "checkpoint")]
mod checkpoints;
#[cfg(feature = "checkpoint")]
mod damaged;
mod degenerate;
mod edits;
mod faults;
mod limits;
mod plug_ins;
mod refusals;
#[cfg(feature = "checkpoint")]
mod runs;
#[cfg(feature = "serde")]
mod saving;
#[cfg(feature = "checkpoint")]
mod stored;
mod support;
