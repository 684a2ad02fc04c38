//! Learns the structure of deep, sparse belief networks.

mod error;
mod math;
#[cfg(feature = "serde")]
mod saved;

pub mod data;
pub mod diagnostics;
pub mod fit;
pub mod io;
pub mod net;
pub mod posterior;
pub mod prior;
pub mod sampler;
pub mod unit;

pub use error::{Error, Result};
#[doc(inline)]
pub use net::DeepBeliefNet;
#[doc(inline)]
pub use sampler::Sampler;
#[doc(inline)]
pub use unit::UnitActivation;
pub use {nalgebra, rand};

/// The names that most programs need, with the parts of `nalgebra` and `rand` that go with them.
pub mod prelude {
    pub use nalgebra::DMatrix;
    pub use rand::distr::Distribution;
    pub use rand::rngs::StdRng;
    pub use rand::{Rng, RngExt, SeedableRng};

    pub use crate::data::{ColumnKind, ColumnSpec, Dataset, Table};
    pub use crate::fit::Fit;
    pub use crate::net::{DeepBeliefNet, NetState, Parts, Unit};
    pub use crate::posterior::Posterior;
    pub use crate::prior::{CascadingIbp, Ibp};
    pub use crate::sampler::{Report, Sampler, Sweep};
    pub use crate::unit::{Rectified, Sigmoid, UnitActivation};
}
