//! The structure priors, through the public API.
//!
//! Every test is seeded. Each statistical check has a false-alarm rate of about 1e-6, and there are
//! fewer than 200, so a new random stream fails a correct library about once in 5,000 times at most.

mod affinities;
mod cascades;
mod consistency;
mod draws;
mod exact;
mod extremes;
mod hyperparameters;
#[cfg(feature = "checkpoint")]
mod saving;
#[cfg(feature = "proptest")]
mod strategies;
mod support;
mod values;
