//! The saved forms of the types that have invariants. Loading goes through their constructors.
//!
//! Files hold these fields in this order, so a change here is a change of file format.

use serde::{Deserialize, Serialize};

use super::error::within;
use super::hyperprior::Hyperparameter;
use super::sticks::Construction;
use super::{
    BetaBernoulli, BinaryMatrix, CascadingIbp, Hyperprior, Ibp, PriorError, StickBreaking, Structure,
};
use crate::saved::serde_through;

serde_through!(Hyperprior, HyperpriorForm::of, HyperpriorForm::load);
serde_through!(Ibp, IbpForm::of, IbpForm::load);
serde_through!(BetaBernoulli, FiniteForm::of, FiniteForm::load);
serde_through!(CascadingIbp, CascadeForm::of, CascadeForm::load);
serde_through!(StickBreaking, |sticks: &StickBreaking| sticks.construction, load_sticks);
serde_through!(BinaryMatrix, MatrixForm::of, MatrixForm::load);
serde_through!(Structure, StructureForm::of, StructureForm::load);

#[derive(Serialize, Deserialize)]
enum HyperpriorForm {
    Fixed,
    Gamma { shape: f64, rate: f64, bound: f64 },
}

impl HyperpriorForm {
    fn of(prior: &Hyperprior) -> Self {
        prior.0.map_or(Self::Fixed, |gamma| Self::Gamma {
            shape: gamma.shape,
            rate: gamma.rate,
            bound: gamma.bound,
        })
    }

    fn load(self) -> Result<Hyperprior, PriorError> {
        match self {
            Self::Fixed => Ok(Hyperprior::FIXED),
            Self::Gamma { shape, rate, bound } => Hyperprior::gamma(shape, rate, bound),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct ParameterForm {
    value: f64,
    prior: Hyperprior,
}

impl From<Hyperparameter> for ParameterForm {
    fn from(Hyperparameter { value, prior }: Hyperparameter) -> Self {
        Self { value, prior }
    }
}

#[derive(Serialize, Deserialize)]
struct IbpForm {
    alpha: ParameterForm,
    beta: ParameterForm,
    discount: f64,
}

impl IbpForm {
    fn of(ibp: &Ibp) -> Self {
        Self { alpha: ibp.alpha.into(), beta: ibp.beta.into(), discount: ibp.discount() }
    }

    fn load(self) -> Result<Ibp, PriorError> {
        let Self { alpha, beta, discount } = self;
        Ibp::three_parameter(alpha.value, beta.value, discount)?
            .with_alpha_prior(alpha.prior)?
            .with_beta_prior(beta.prior)
    }
}

#[derive(Serialize, Deserialize)]
struct FiniteForm {
    columns: usize,
    alpha: ParameterForm,
    beta: ParameterForm,
}

impl FiniteForm {
    fn of(finite: &BetaBernoulli) -> Self {
        Self { columns: finite.columns(), alpha: finite.alpha.into(), beta: finite.beta.into() }
    }

    fn load(self) -> Result<BetaBernoulli, PriorError> {
        let Self { columns, alpha, beta } = self;
        BetaBernoulli::new(columns, alpha.value, beta.value)?
            .with_alpha_prior(alpha.prior)?
            .with_beta_prior(beta.prior)
    }
}

#[derive(Serialize, Deserialize)]
enum CascadeForm {
    /// `open` holds the present α and β of each layer that has units.
    PerLayer {
        given: Vec<Ibp>,
        open: Vec<(f64, f64)>,
    },
    Shared(Ibp),
}

impl CascadeForm {
    fn of(cascade: &CascadingIbp) -> Self {
        if cascade.shared {
            return Self::Shared(cascade.given[0]);
        }
        let open = cascade.open.iter().map(|ibp| (ibp.alpha(), ibp.beta())).collect();
        Self::PerLayer { given: cascade.given.clone(), open }
    }

    fn load(self) -> Result<CascadingIbp, PriorError> {
        let (mut cascade, open) = match self {
            Self::PerLayer { given, open } => (CascadingIbp::per_layer(given)?, open),
            Self::Shared(ibp) => return Ok(CascadingIbp::shared(ibp)),
        };
        for (layer, (alpha, beta)) in open.into_iter().enumerate() {
            let mut ibp = *cascade.layer(layer);
            ibp.alpha = moved("alpha", ibp.alpha, alpha)?;
            ibp.beta = moved("beta", ibp.beta, beta)?;
            cascade.open.push(ibp);
        }
        Ok(cascade)
    }
}

/// `given` at another value, if inference could have taken it there.
fn moved(name: &'static str, given: Hyperparameter, value: f64) -> Result<Hyperparameter, PriorError> {
    if given.prior == Hyperprior::FIXED {
        within(name, value, given.value..=given.value)?;
    }
    Hyperparameter { value, ..given }.with_prior(name, given.prior)
}

fn load_sticks(construction: Construction) -> Result<StickBreaking, PriorError> {
    match construction {
        Construction::Ordered { alpha } => StickBreaking::ordered(alpha),
        Construction::Rounds { alpha, beta } => StickBreaking::rounds(alpha, beta),
    }
}

#[derive(Serialize, Deserialize)]
struct MatrixForm {
    rows: usize,
    /// The rows of each column's ones.
    columns: Vec<Vec<usize>>,
}

impl MatrixForm {
    fn of(matrix: &BinaryMatrix) -> Self {
        Self { rows: matrix.nrows(), columns: matrix.columns().map(<[usize]>::to_vec).collect() }
    }

    fn load(self) -> Result<BinaryMatrix, PriorError> {
        BinaryMatrix::from_columns(self.rows, self.columns)
    }
}

#[derive(Serialize, Deserialize)]
struct StructureForm {
    visible: usize,
    matrices: Vec<BinaryMatrix>,
}

impl StructureForm {
    fn of(structure: &Structure) -> Self {
        Self { visible: structure.width(0), matrices: structure.matrices().to_vec() }
    }

    fn load(self) -> Result<Structure, PriorError> {
        Structure::from_matrices(self.visible, self.matrices)
    }
}
