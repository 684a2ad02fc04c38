//! Distributions over edge matrices and cascades of them.
//!
//! | Prior | Over | Hidden layers in a net |
//! | --- | --- | --- |
//! | [`BetaBernoulli`] | a [`BinaryMatrix`] | one, of bounded width |
//! | [`Ibp`] | a [`BinaryMatrix`] | one, of unbounded width |
//! | [`IbpStack`] | a [`Structure`] | up to a set number, of unbounded width |
//! | [`CascadingIbp`] | a [`Structure`] | any number, of unbounded width |
//! | [`FixedStructure`] | a [`Structure`] | as given |
//! | [`Tilted`] | a [`Structure`] | those of another prior, with required, forbidden or favoured edges |
//!
//! Each drives a net through [`StructurePrior`]. The first two are also a [`MatrixPrior`], which has
//! their draws, probabilities and moments, and the steps for an MCMC loop of your own. [`StickBreaking`]
//! builds the IBP from explicit weights.

mod affinity;
pub mod cascade;
mod consistency;
mod counts;
mod edge;
mod error;
mod finite;
mod fixed;
mod hyperprior;
pub mod ibp;
mod ibp_traits;
mod joint;
mod limits;
mod matrix;
mod matrix_prior;
#[cfg(feature = "serde")]
mod saved;
mod seating;
mod stack;
mod sticks;
#[cfg(feature = "proptest")]
pub mod strategy;
mod structure;
mod structure_prior;
mod urn;
mod widths;

pub use affinity::{Affinity, DistanceDependence, EdgePattern, Tilted};
#[doc(inline)]
pub use cascade::CascadingIbp;
pub use consistency::check_consistency;
pub use counts::ChildCounts;
pub use edge::Edge;
pub use error::PriorError;
pub use finite::BetaBernoulli;
pub use fixed::FixedStructure;
pub use hyperprior::Hyperprior;
#[doc(inline)]
pub use ibp::Ibp;
pub use joint::draw_structure;
pub use limits::Limits;
pub use matrix::{BinaryMatrix, Labelling};
pub use matrix_prior::{Matrices, MatrixPrior};
#[cfg(feature = "net")]
pub(crate) use seating::{checked_birth_rate, seat_unit};
pub use stack::IbpStack;
pub use sticks::StickBreaking;
pub use structure::Structure;
pub use structure_prior::StructurePrior;
