//! Files, columns and pictures, through the public API.
#![cfg(any(feature = "csv", feature = "npy", feature = "pictures"))]

mod columns;
#[cfg(feature = "csv")]
mod csv_mutations;
#[cfg(feature = "csv")]
mod csv_reading;
#[cfg(feature = "csv")]
mod csv_tools;
#[cfg(feature = "csv")]
mod csv_writing;
#[cfg(feature = "npy")]
mod npy;
#[cfg(feature = "pictures")]
mod pictures;
mod scratch;
