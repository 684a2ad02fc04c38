//! Distributions over edge matrices and cascades of them.

mod counts;
mod limits;
mod structure;
mod structure_prior;

pub use counts::ChildCounts;
pub use limits::Limits;
pub use structure::Structure;
pub use structure_prior::StructurePrior;
