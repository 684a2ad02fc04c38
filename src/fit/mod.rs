//! A whole fit in one call: warm-up, thinning, chains and a budget, built on [`step`](crate::net::NetState::step).

mod chain;
#[cfg(feature = "checkpoint")]
mod fingerprint;
mod plan;
mod probes;
mod run;
mod samplers;
#[cfg(feature = "serde")]
mod saved;
#[cfg(feature = "checkpoint")]
mod snapshot;
mod thinning;
mod verdict;

use std::time::Duration;

use rand::Rng;

pub use run::Run;
pub use samplers::{PerChain, Samplers};
#[cfg(feature = "checkpoint")]
pub(crate) use snapshot::{LoadedSnapshot, Snapshot};

use crate::data::{Dataset, Rows};
use crate::error::{Compared, Error, Result, check};
use crate::net::{Builder, DeepBeliefNet, Recipe, adaptive_model};
use crate::posterior::Posterior;
use crate::prior::{CascadingIbp, StructurePrior};
use crate::sampler::Sweep;
use crate::unit::{Activation, UnitActivation};

/// Each holds a net of its own, so a mistyped count would exhaust the memory.
const MOST_CHAINS: usize = 1_024;

/// How long a fit runs, warm-up included.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Budget {
    /// This many sweeps of each chain. The result then depends only on the generator, never on the thread count.
    Sweeps(u64),
    /// This much wall-clock time, less up to a sweep. Each chain takes two sweeps, however short it is.
    Time(Duration),
}

impl Budget {
    /// In sweeps or seconds.
    fn amount(self) -> f64 {
        match self {
            Self::Sweeps(sweeps) => sweeps as f64,
            Self::Time(time) => time.as_secs_f64(),
        }
    }
}

/// The settings of a whole fit.
///
/// ```
/// use cibp::prelude::*;
///
/// let mut rng = StdRng::seed_from_u64(1);
/// let rows = DMatrix::from_fn(100, 3, |row, column| (row as f64 + column as f64).sin());
/// let run = Fit::new().sweeps(200).run(&Dataset::from_matrix(&rows)?, &mut rng)?;
/// println!("{}", run.summary());
/// let fantasies = run.posterior()?.fantasies(10, &mut rng)?;
/// # Ok::<(), cibp::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Fit {
    budget: Budget,
    /// `None` leaves it to the budget and the size of the data.
    chains: Option<usize>,
    draws: usize,
    warm_up_share: f64,
}

impl Default for Fit {
    fn default() -> Self {
        Self { budget: Budget::Sweeps(1_000), chains: None, draws: 48, warm_up_share: 0.5 }
    }
}

impl Fit {
    /// Chains of 1,000 sweeps, of which half are warm-up, and 48 kept draws.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs for this budget.
    pub fn budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Runs each chain for this many sweeps, warm-up included.
    pub fn sweeps(self, sweeps: u64) -> Self {
        self.budget(Budget::Sweeps(sweeps))
    }

    /// Runs for this long, warm-up included.
    pub fn time(self, time: Duration) -> Self {
        self.budget(Budget::Time(time))
    }

    /// Runs this many chains, from 1 to 1,024. They share the threads. The default is 4 for a number
    /// of sweeps, and from 1 to 32 for a time, rising with it and with the columns for each row. Very large data gets fewer.
    pub fn chains(self, chains: usize) -> Self {
        Self { chains: Some(chains), ..self }
    }

    /// Keeps about this many draws in all, evenly spaced in sweeps after warm-up, and at least one from each chain.
    pub fn draws(self, draws: usize) -> Self {
        Self { draws, ..self }
    }

    /// Spends this share of the budget on warm-up, from 0 to below 1.
    pub fn warm_up_share(self, share: f64) -> Self {
        Self { warm_up_share: share, ..self }
    }

    /// The budget that was set.
    pub fn total_budget(&self) -> Budget {
        self.budget
    }

    /// The model that [`run`](Self::run) uses: a sparse cascade with Cauchy weights, in which each unit learns its own activation.
    pub fn default_model(data: Dataset) -> Builder<CascadingIbp, Activation> {
        adaptive_model(data)
    }

    /// Fits the [default model](Self::default_model) with the default sampler.
    ///
    /// # Errors
    /// If a setting is invalid.
    pub fn run<R: Rng + ?Sized>(&self, data: &Dataset, rng: &mut R) -> Result<Run> {
        self.start(data, rng)?.finish()
    }

    /// The same run, not yet begun, so that it can be [observed](Run::observe) or [advanced](Run::advance) by hand.
    ///
    /// # Errors
    /// If a setting is invalid.
    pub fn start<R: Rng + ?Sized>(&self, data: &Dataset, rng: &mut R) -> Result<Run> {
        let sampler = Sweep::default().with_start(plan::start(self.budget, data));
        self.start_with(Self::default_model(data.clone()), sampler, rng)
    }

    /// A run of any model and sampler, not yet begun. Each chain gets a net, a copy of the sampler (or see [`PerChain`])
    /// and a generator of its own, seeded from `rng`.
    ///
    /// # Errors
    /// If a setting here or in the model is invalid.
    pub fn start_with<P, A, S, R>(
        &self,
        model: Builder<P, A>,
        sampler: S,
        rng: &mut R,
    ) -> Result<Run<P, A, S::Sampler>>
    where
        P: StructurePrior + Clone,
        A: UnitActivation + Clone,
        S: Samplers,
        R: Rng + ?Sized,
    {
        self.check()?;
        let samplers = (0..self.chains_for(model.data())).map(|chain| sampler.for_chain(chain));
        Run::new(*self, model.given_prior().clone(), samplers, rng.next_u64(), |_, rng| {
            model.clone().build(rng)
        })
    }

    /// A run on `rows`, usually the old ones and some more, whose chains start from draws of a
    /// fitted posterior. It keeps that posterior's model, and its columns' kinds and scales. A posterior from
    /// a file of format version 1 does not know its model, and gets the builder's defaults.
    ///
    /// # Errors
    /// If a setting is invalid, there are no draws, or the rows do not fit the columns. Also if the fitted net had
    /// frozen parts or a prior other than a [`CascadingIbp`], which need [`warm_start_with`](Self::warm_start_with).
    pub fn warm_start<A, R>(
        &self,
        fitted: &Posterior<A>,
        rows: &impl Rows,
        rng: &mut R,
    ) -> Result<Run<CascadingIbp, A>>
    where
        A: UnitActivation + Clone,
        R: Rng + ?Sized,
    {
        let data = Dataset::under(fitted.schema.clone().ok_or(Error::NoDraws)?, rows)?;
        let model = match &fitted.recipe {
            Some(recipe @ Recipe { cascade: Some(cascade), .. }) => {
                recipe.builder(data).prior(cascade.clone())
            }
            Some(_) => {
                let difference =
                    "the fitted one is not a free cascade; give it to Fit::warm_start_with".into();
                return Err(Error::Mismatch { what: Compared::Models, difference });
            }
            None => DeepBeliefNet::builder(data),
        };
        self.warm_start_with(fitted, model, Sweep::default(), rng)
    }

    /// A warm start of any model and sampler. The rows are the model's, but the columns' kinds and
    /// scales and the activations are those of `fitted`.
    ///
    /// # Errors
    /// If a setting is invalid, there are no draws, the rows do not fit the columns, or the model does not allow a draw.
    pub fn warm_start_with<P, A, S, R>(
        &self,
        fitted: &Posterior<A>,
        model: Builder<P, impl UnitActivation + Clone>,
        sampler: S,
        rng: &mut R,
    ) -> Result<Run<P, A, S::Sampler>>
    where
        P: StructurePrior + Clone,
        A: UnitActivation + Clone,
        S: Samplers,
        R: Rng + ?Sized,
    {
        self.check()?;
        let data = Dataset::under(fitted.schema.clone().ok_or(Error::NoDraws)?, model.data())?;
        let (chains, model) = (self.chains_for(&data), model.with_data(data));
        let samplers = (0..chains).map(|chain| sampler.for_chain(chain));
        Run::new(*self, model.given_prior().clone(), samplers, rng.next_u64(), |chain, rng| {
            // Evenly spaced, and ending with the last.
            let draw = &fitted.draws[((chain + 1) * fitted.len()).div_ceil(chains) - 1];
            let mut net = model.clone().start_from(fitted.network(draw)).build(rng)?;
            net.settle(rng)?;
            Ok(net)
        })
    }

    fn chains_for(&self, data: &Dataset) -> usize {
        self.chains.unwrap_or_else(|| plan::chains(self.budget, data))
    }

    fn check(&self) -> Result<()> {
        let chains = self.chains.unwrap_or(1);
        check::that(
            (1..=MOST_CHAINS).contains(&chains),
            "the number of chains",
            chains as f64,
            "from 1 to 1,024",
        )?;
        if let Budget::Time(time) = self.budget {
            check::clock(time)?;
        }
        check::some("the number of draws", self.draws)?;
        check::that(
            (0.0..1.0).contains(&self.warm_up_share),
            "the warm-up's share",
            self.warm_up_share,
            "from 0 to below 1",
        )?;
        check::that(self.budget != Budget::Sweeps(0), "the number of sweeps", 0.0, "at least 1").map(drop)
    }
}
