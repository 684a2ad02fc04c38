//! The saved form of a fit's settings.

use serde::{Deserialize, Serialize};

use super::{Budget, Fit};
use crate::error::Result;
use crate::saved::serde_through;

serde_through!(Fit, FitForm::of, FitForm::load);

#[derive(Serialize, Deserialize)]
struct FitForm {
    budget: Budget,
    chains: Option<usize>,
    draws: usize,
    warm_up_share: f64,
}

impl FitForm {
    fn of(&Fit { budget, chains, draws, warm_up_share }: &Fit) -> Self {
        Self { budget, chains, draws, warm_up_share }
    }

    fn load(self) -> Result<Fit> {
        let Self { budget, chains, draws, warm_up_share } = self;
        let fit = Fit { budget, chains, draws, warm_up_share };
        fit.check().map(|()| fit)
    }
}
