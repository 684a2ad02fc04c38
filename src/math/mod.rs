//! Numerical building blocks that know nothing of nets.

pub(crate) mod draw;
