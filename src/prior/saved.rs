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

trait Saved: Sized {
    type Form;
    fn save(&self) -> Self::Form;
    fn load(form: Self::Form) -> Result<Self, PriorError>;
}

macro_rules! serde_through_form {
    ($($saved:ty),*) => {$(crate::saved::serde_through!($saved, Saved::save, <$saved as Saved>::load);)*};
}

serde_through_form!(Hyperprior, Ibp, BetaBernoulli, CascadingIbp, StickBreaking, BinaryMatrix, Structure);

#[derive(Serialize, Deserialize)]
enum HyperpriorForm {
    Fixed,
    Gamma { shape: f64, rate: f64, bound: f64 },
}

impl Saved for Hyperprior {
    type Form = HyperpriorForm;

    fn save(&self) -> HyperpriorForm {
        self.0.map_or(HyperpriorForm::Fixed, |gamma| HyperpriorForm::Gamma {
            shape: gamma.shape,
            rate: gamma.rate,
            bound: gamma.bound,
        })
    }

    fn load(form: HyperpriorForm) -> Result<Self, PriorError> {
        match form {
            HyperpriorForm::Fixed => Ok(Self::FIXED),
            HyperpriorForm::Gamma { shape, rate, bound } => Self::gamma(shape, rate, bound),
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

impl Saved for Ibp {
    type Form = IbpForm;

    fn save(&self) -> IbpForm {
        IbpForm { alpha: self.alpha.into(), beta: self.beta.into(), discount: self.discount() }
    }

    fn load(IbpForm { alpha, beta, discount }: IbpForm) -> Result<Self, PriorError> {
        Self::three_parameter(alpha.value, beta.value, discount)?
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

impl Saved for BetaBernoulli {
    type Form = FiniteForm;

    fn save(&self) -> FiniteForm {
        FiniteForm { columns: self.columns(), alpha: self.alpha.into(), beta: self.beta.into() }
    }

    fn load(FiniteForm { columns, alpha, beta }: FiniteForm) -> Result<Self, PriorError> {
        Self::new(columns, alpha.value, beta.value)?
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

impl Saved for CascadingIbp {
    type Form = CascadeForm;

    fn save(&self) -> CascadeForm {
        if self.shared {
            return CascadeForm::Shared(self.given[0]);
        }
        let open = self.open.iter().map(|ibp| (ibp.alpha(), ibp.beta())).collect();
        CascadeForm::PerLayer { given: self.given.clone(), open }
    }

    fn load(form: CascadeForm) -> Result<Self, PriorError> {
        let (mut cascade, open) = match form {
            CascadeForm::PerLayer { given, open } => (Self::per_layer(given)?, open),
            CascadeForm::Shared(ibp) => return Ok(Self::shared(ibp)),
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

impl Saved for StickBreaking {
    type Form = Construction;

    fn save(&self) -> Construction {
        self.construction
    }

    fn load(form: Construction) -> Result<Self, PriorError> {
        match form {
            Construction::Ordered { alpha } => Self::ordered(alpha),
            Construction::Rounds { alpha, beta } => Self::rounds(alpha, beta),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct MatrixForm {
    rows: usize,
    /// The rows of each column's ones.
    columns: Vec<Vec<usize>>,
}

impl Saved for BinaryMatrix {
    type Form = MatrixForm;

    fn save(&self) -> MatrixForm {
        MatrixForm { rows: self.nrows(), columns: self.columns().map(<[usize]>::to_vec).collect() }
    }

    fn load(form: MatrixForm) -> Result<Self, PriorError> {
        Self::from_columns(form.rows, form.columns)
    }
}

#[derive(Serialize, Deserialize)]
struct StructureForm {
    visible: usize,
    matrices: Vec<BinaryMatrix>,
}

impl Saved for Structure {
    type Form = StructureForm;

    fn save(&self) -> StructureForm {
        StructureForm { visible: self.width(0), matrices: self.matrices().to_vec() }
    }

    fn load(form: StructureForm) -> Result<Self, PriorError> {
        Self::from_matrices(form.visible, form.matrices)
    }
}
