//! Inference on rows, with a draw's parameters held fixed. Every query that is given rows goes through it.

mod annealing;
mod exemplars;
mod extrapolation;
mod likelihood;
mod model;
mod particles;
mod prediction;
mod readout;
mod row;
mod schedule;
mod tally;

pub(super) use annealing::{Effort, READOUTS};
pub(super) use exemplars::Exemplars;
pub(crate) use model::Model;
pub(super) use particles::Particles;
pub(super) use readout::Readout;
#[cfg(feature = "checkpoint")]
pub(super) use readout::statistics_of;
pub(super) use row::Row;
pub(super) use schedule::{Pace, Question};
pub(super) use tally::{Predictive, Tally, likeliest, relative_error};
