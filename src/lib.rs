//! Learns the structure of deep, sparse belief networks.

mod math;

pub mod data;
pub mod diagnostics;
pub mod io;
pub mod prior;

pub use {nalgebra, rand};
