//! Files and pictures, through the public API.

#[cfg(feature = "npy")]
mod npy;
#[cfg(feature = "npy")]
mod scratch;
