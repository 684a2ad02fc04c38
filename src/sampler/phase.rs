//! The choice between a sampler's warm-up step and its exact one.

use rand::Rng;

use super::{Report, Sampler};
use crate::error::{Error, Result};
use crate::net::NetState;

/// Which of a sampler's two kinds of step to take.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Phase {
    WarmUp(f64),
    Exact,
}

impl Phase {
    /// Takes the step, and blames any error on the innermost kernel.
    pub fn run<S: Sampler + ?Sized>(
        self,
        sampler: &mut S,
        net: &mut NetState,
        rng: &mut dyn Rng,
    ) -> Result<Report> {
        let result = match self {
            Self::WarmUp(progress) => sampler.warm_up_step(net, progress, rng),
            Self::Exact => sampler.step(net, rng),
        };
        result.map_err(|cause| match cause {
            Error::Kernel { .. } => cause,
            _ => Error::Kernel { kernel: sampler.name().into(), cause: Box::new(cause) },
        })
    }
}
