//! Numerical building blocks that know nothing of nets.

pub(crate) mod clock;
pub(crate) mod components;
mod decompositions;
pub(crate) mod dependence;
pub(crate) mod draw;
pub(crate) mod gaussian;
pub(crate) mod groups;
pub(crate) mod lanes;
pub(crate) mod mixture;
pub(crate) mod parallel;
pub(crate) mod path;
pub(crate) mod relax;
pub(crate) mod slices;
pub(crate) mod special;
pub(crate) mod truncated;
