//! Numerical building blocks that know nothing of nets.

#[cfg(feature = "net")]
pub(crate) mod clock;
#[cfg(feature = "net")]
pub(crate) mod components;
#[cfg(feature = "net")]
pub(crate) mod decompositions;
#[cfg(feature = "net")]
pub(crate) mod dependence;
#[cfg_attr(not(feature = "net"), allow(dead_code, reason = "the priors need only some draws"))]
pub(crate) mod draw;
#[cfg(feature = "net")]
pub(crate) mod gaussian;
#[cfg(feature = "net")]
pub(crate) mod groups;
#[cfg(feature = "net")]
pub(crate) mod lane_draws;
#[cfg(feature = "net")]
pub(crate) mod lanes;
#[cfg(feature = "net")]
pub(crate) mod mixture;
#[cfg(feature = "net")]
pub(crate) mod neighbours;
#[cfg(feature = "net")]
pub(crate) mod parallel;
#[cfg(feature = "net")]
pub(crate) mod path;
#[cfg(feature = "net")]
pub(crate) mod relax;
#[cfg(feature = "net")]
pub(crate) mod slices;
pub(crate) mod special;
#[cfg(feature = "net")]
pub(crate) mod truncated;
