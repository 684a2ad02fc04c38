//! Numerical building blocks that know nothing of nets.

pub(crate) mod draw;
pub(crate) mod special;
