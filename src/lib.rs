//! Learns the structure of deep, sparse belief networks: how many hidden layers, how wide, which edges,
//! and how each unit behaves. It implements the cascading Indian buffet process of Adams, Wallach and
//! Ghahramani (2010), with exact samplers.
//!
//! ```
//! use cibp::prelude::*;
//!
//! let mut rng = StdRng::seed_from_u64(1);
//! let table = DMatrix::from_fn(100, 4, |row, column| (row as f64 + 0.3 * column as f64).sin());
//! let data = Dataset::from_matrix(&table)?; // NaN marks a missing cell
//! let mut net = DeepBeliefNet::builder(data)
//!     .prior(CascadingIbp::new(1.0, 1.0)?)
//!     .activation(Sigmoid)
//!     .build(&mut rng)?;
//!
//! let mut sampler = Sweep::default(); // any Sampler
//! net.warm_up(&mut sampler, 200, &mut rng)?; // optional; the only place for inexact moves
//!
//! let mut posterior = Posterior::new();
//! for sweep in 0..200 {
//!     net.step(&mut sampler, &mut rng)?; // exact; says what moved
//!     if sweep % 20 == 0 {
//!         posterior.keep(&net)?;
//!     }
//! }
//! println!("hidden widths: {:?}", net.hidden_widths());
//! let new_row = DMatrix::from_row_slice(1, 4, &[0.0, 0.3, f64::NAN, 0.8]);
//! println!("{}", posterior.impute(&new_row, &mut rng)?.mean());
//! # Ok::<(), cibp::Error>(())
//! ```
//!
//! | To | See |
//! | --- | --- |
//! | fit in one call | [`fit::Fit`] |
//! | impute, simulate or score rows | [`posterior::Posterior`] |
//! | see which causes were found | [`outline`] |
//! | read or edit a net | [`net::NetState`] |
//! | plug in your own parts | [`Sampler`], [`UnitActivation`], [`prior::StructurePrior`] |
//! | compare models | [`comparison`] |
//! | use the buffet processes alone | [`prior`] |
//! | check exactness and convergence | [`diagnostics`] |
//!
//! The manual is in the repository's `docs` folder.

#[cfg(feature = "net")]
mod error;
mod math;
#[cfg(feature = "serde")]
#[cfg_attr(not(feature = "net"), allow(dead_code, reason = "the priors have no versioned fields"))]
mod saved;

#[cfg(feature = "net")]
pub mod comparison;
#[cfg(feature = "net")]
pub mod data;
#[cfg(feature = "net")]
pub mod diagnostics;
#[cfg(feature = "net")]
pub mod fit;
#[cfg(feature = "net")]
pub mod io;
#[cfg(feature = "net")]
pub mod net;
#[cfg(feature = "net")]
pub mod outline;
#[cfg(feature = "net")]
pub mod pooling;
#[cfg(feature = "net")]
pub mod posterior;
pub mod prior;
#[cfg(feature = "net")]
pub mod sampler;
#[cfg(feature = "net")]
pub mod unit;

#[cfg(feature = "net")]
pub use error::{Compared, EditFault, Error, Result};
#[cfg(feature = "net")]
#[doc(inline)]
pub use net::DeepBeliefNet;
#[cfg(feature = "net")]
#[doc(inline)]
pub use sampler::Sampler;
#[cfg(feature = "net")]
#[doc(inline)]
pub use unit::UnitActivation;
pub use {nalgebra, rand};

/// The names that most programs need, with the parts of `nalgebra` and `rand` that go with them.
pub mod prelude {
    pub use nalgebra::DMatrix;
    pub use rand::distr::Distribution;
    pub use rand::rngs::StdRng;
    pub use rand::{Rng, RngExt, SeedableRng};

    pub use crate::prior::{CascadingIbp, Ibp, MatrixPrior};
    #[cfg(feature = "net")]
    pub use crate::{
        data::{ColumnKind, ColumnSpec, Dataset, Table},
        fit::Fit,
        net::{DeepBeliefNet, NetState, Parts, Unit},
        posterior::Posterior,
        sampler::{Report, Sampler, Sweep},
        unit::{Activation, Identity, Rectified, Sigmoid, SoftRectified, Step, UnitActivation},
    };
}

/// Compiles and runs the code in the README and the manual.
#[cfg(all(
    doctest,
    feature = "checkpoint",
    feature = "csv",
    feature = "npy",
    feature = "pictures",
    feature = "proptest"
))]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal,)+) => {
            $(#[doc = include_str!(concat!("../", $path))] mod $name {})+
        };
    }
    pages! {
        readme: "README.md",
        checkpoints: "docs/checkpoints.md",
        comparison: "docs/comparison.md",
        convergence: "docs/convergence.md",
        data: "docs/data.md",
        extending: "docs/extending.md",
        files: "docs/files.md",
        getting_started: "docs/getting-started.md",
        limits: "docs/limits.md",
        model: "docs/model.md",
        priors: "docs/priors.md",
        queries: "docs/queries.md",
        sampler: "docs/sampler.md",
        structure: "docs/structure.md",
        multiple_imputation: "docs/multiple-imputation.md",
    }
}
