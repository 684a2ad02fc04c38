//! Files and pictures, through the public API.
#![cfg(any(feature = "csv", feature = "npy", feature = "pictures"))]

#[cfg(feature = "npy")]
mod npy;
#[cfg(feature = "pictures")]
mod pictures;
mod scratch;
