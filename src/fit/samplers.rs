//! Where each chain's sampler comes from.

use crate::sampler::Sampler;

/// A sampler that can be cloned for each chain, or a [`PerChain`].
pub trait Samplers {
    /// What each chain gets.
    type Sampler: Sampler + Send;

    /// The sampler of this chain, from 0.
    fn for_chain(&self, chain: usize) -> Self::Sampler;
}

impl<S: Sampler + Clone + Send> Samplers for S {
    type Sampler = S;

    fn for_chain(&self, _chain: usize) -> S {
        self.clone()
    }
}

/// Makes each chain's sampler from its number. It serves boxed samplers, and others that cannot be cloned.
///
/// ```
/// use cibp::fit::PerChain;
/// use cibp::prelude::*;
///
/// # let data = Dataset::from_matrix(&DMatrix::from_fn(20, 2, |row, column| ((row + column) as f64).sin()))?;
/// let samplers = PerChain(|chain| -> Box<dyn Sampler + Send> {
///     if chain == 0 { Box::new(Sweep::paper()) } else { Box::new(Sweep::default().repeated(2)) }
/// });
/// let run = Fit::new().sweeps(20).start_with(Fit::default_model(data), samplers, &mut StdRng::seed_from_u64(1))?;
/// assert_eq!(run.finish()?.sweeps(), 80);
/// # Ok::<(), cibp::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct PerChain<F>(pub F);

impl<S: Sampler + Send, F: Fn(usize) -> S> Samplers for PerChain<F> {
    type Sampler = S;

    fn for_chain(&self, chain: usize) -> S {
        self.0(chain)
    }
}
