//! Evidence that the samplers are exact.
//!
//! `cargo test --test exact` runs the quick forms. `cargo test --test exact -- --ignored` runs the long
//! ones, with ten times the chains and other seeds. Add `--nocapture` to see the scores.
//!
//! Each test of an exact sampler fails by chance for one seed in 10,000. So after a change that alters
//! every draw, the whole suite raises a false alarm about once in a hundred times. A real bias grows
//! threefold in the long form, and a false alarm vanishes.

#[macro_use]
mod forms;

mod affinities;
mod calibration;
mod cases;
mod censoring;
mod gradients;
mod harness;
mod models;
mod moves;
mod outside_prior;
mod power;
mod twins;
