//! A fit in progress, or finished.

use std::mem::discriminant;
use std::ops::ControlFlow;
use std::time::Duration;

use super::chain::Chain;
use super::{Budget, Fit};
use crate::diagnostics::Trace;
use crate::error::{Compared, Error, Result};
use crate::math::clock::Stopwatch;
use crate::math::parallel::{self, Stream};
use crate::net::DeepBeliefNet;
use crate::posterior::{Imputation, Posterior, TrainingFills};
use crate::prior::{CascadingIbp, StructurePrior};
use crate::sampler::{KernelStatistics, Report, Sampler, Sweep};
use crate::unit::{Activation, UnitActivation};

/// How long chains run between looks by an observer.
const SLICE: Duration = Duration::from_millis(250);

/// The chains of a [`Fit`], with their kept draws and traces.
#[derive(Debug, Clone)]
pub struct Run<P = CascadingIbp, A = Activation, S = Sweep> {
    pub(crate) fit: Fit,
    /// The prior before any chain moved its hyperparameters.
    #[cfg_attr(not(feature = "checkpoint"), expect(dead_code, reason = "a checkpoint compares it"))]
    pub(crate) given_prior: P,
    pub(crate) chains: Vec<Chain<P, A, S>>,
    /// The time spent in [`advance`](Self::advance), and by observers.
    pub(crate) elapsed: Duration,
}

impl<P: StructurePrior, A: UnitActivation + Clone, S: Sampler + Send> Run<P, A, S> {
    pub(super) fn new(
        fit: Fit,
        given_prior: P,
        samplers: impl ExactSizeIterator<Item = S>,
        seed: u64,
        build: impl Fn(usize, &mut Stream) -> Result<DeepBeliefNet<P, A>> + Send + Sync,
    ) -> Result<Self> {
        let start = Stopwatch::start();
        let chains = parallel::try_map(samplers.enumerate(), usize::MAX, |(index, sampler)| {
            let mut rng = parallel::stream(seed, index);
            Ok::<_, Error>(Chain::new(build(index, &mut rng)?, sampler, rng))
        })?;
        Ok(Self { fit, given_prior, chains, elapsed: start.elapsed() })
    }

    /// Runs every chain for about a quarter of a second, and at least one sweep. Says whether there is more to do.
    ///
    /// # Errors
    /// If a kernel fails. The run can go on.
    pub fn advance(&mut self) -> Result<bool> {
        self.advance_with(|_, _| {})
    }

    /// As [`advance`](Self::advance), and shows `on_draw` the chain's number and its whole net whenever a draw is kept.
    /// It is called on the chain's own thread. A timed run thins some of these draws out later.
    ///
    /// # Errors
    /// As for [`advance`](Self::advance).
    pub fn advance_with(&mut self, on_draw: impl Fn(usize, &DeepBeliefNet<P, A>) + Sync) -> Result<bool> {
        let (start, before, fit, chains) = (Stopwatch::start(), self.elapsed, &self.fit, self.chains.len());
        let clock = || (before + start.elapsed()).as_secs_f64();
        // Chains that share a thread take turns, and all need theirs within a short budget.
        let turns = self.chains.len().div_ceil(parallel::threads()) as u32;
        let slice = if let Budget::Time(time) = fit.budget { SLICE.min(time / 16) } else { SLICE } / turns;
        let result = parallel::try_each(self.chains.iter_mut().enumerate(), usize::MAX, |(index, chain)| {
            chain.advance(fit, chains, slice, clock, |net| on_draw(index, net))
        });
        self.elapsed += start.elapsed();
        result.map(|()| !self.is_done())
    }

    /// Runs to the end of the budget.
    ///
    /// # Errors
    /// If a kernel fails.
    pub fn finish(mut self) -> Result<Self> {
        self.observe(|_| ControlFlow::Continue(()))?;
        Ok(self)
    }

    /// Runs until the budget ends or `observer` breaks, showing it the run a few times a second. A
    /// stopped run can be queried if it is past warm-up, and can go on.
    ///
    /// # Errors
    /// If a kernel fails.
    pub fn observe(&mut self, mut observer: impl FnMut(&Self) -> ControlFlow<()>) -> Result<()> {
        loop {
            let (has_more, paused) = (self.advance()?, Stopwatch::start());
            let flow = observer(self);
            self.elapsed += paused.elapsed();
            if !has_more || flow.is_break() {
                return Ok(());
            }
        }
    }

    /// Raises the budget to this total, so that the chains can go on, whether or not they have finished.
    ///
    /// Warm-up keeps its share of the new total, so draws and traces from before that point are dropped.
    /// A sampler whose warm-up has ended takes exact steps all the same.
    ///
    /// ```
    /// use cibp::fit::Budget;
    /// use cibp::prelude::*;
    ///
    /// # let data = Dataset::from_matrix(&DMatrix::from_fn(20, 2, |row, column| ((row + column) as f64).sin()))?;
    /// let mut run = Fit::new().sweeps(100).run(&data, &mut StdRng::seed_from_u64(1))?;
    /// if !run.summary().converged() {
    ///     run.extend_to(Budget::Sweeps(400))?;
    ///     run = run.finish()?;
    /// }
    /// # Ok::<(), cibp::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the budget is smaller than the present one, or of the other kind.
    pub fn extend_to(&mut self, budget: Budget) -> Result<()> {
        let before = self.fit.budget;
        if discriminant(&budget) != discriminant(&before) || budget.amount() < before.amount() {
            let difference = format!("the budget was {before:?}, and is now {budget:?}; it can only grow");
            return Err(Error::Mismatch { what: Compared::Settings, difference });
        }
        if budget != before {
            self.fit.budget = budget;
            let (draws, seconds) = (self.draws_per_chain(), self.elapsed.as_secs_f64());
            self.chains.iter_mut().for_each(|chain| chain.extend(before, &self.fit, draws, seconds));
        }
        Ok(())
    }

    fn draws_per_chain(&self) -> usize {
        self.fit.draws.div_ceil(self.chains.len())
    }

    /// The run's settings.
    pub fn settings(&self) -> &Fit {
        &self.fit
    }

    /// Whether the budget is used up.
    pub fn is_done(&self) -> bool {
        self.chains.iter().all(|chain| chain.is_done(self.fit.budget, self.elapsed.as_secs_f64()))
    }

    /// The share of the budget that is used, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.chains
            .iter()
            .map(|chain| chain.progress(self.fit.budget, self.elapsed.as_secs_f64()))
            .fold(1.0, f64::min)
    }

    /// The sweeps so far, summed over chains.
    pub fn sweeps(&self) -> u64 {
        self.chains.iter().map(|chain| chain.sweeps).sum()
    }

    /// Each chain's net, as it is now.
    pub fn nets(&self) -> impl ExactSizeIterator<Item = &DeepBeliefNet<P, A>> {
        self.chains.iter().map(|chain| &chain.net)
    }

    /// The draws kept so far, from all chains. They are shared, not copied.
    ///
    /// # Errors
    /// If none has been kept yet.
    pub fn posterior(&self) -> Result<Posterior<A>> {
        let mut posterior = Posterior::new();
        self.chains.iter().try_for_each(|chain| posterior.merge(&chain.posterior(self.draws_per_chain())))?;
        if posterior.is_empty() { Err(Error::NoDraws) } else { Ok(posterior) }
    }

    /// The training rows' missing cells, with intervals of this probability. The chains read them at every
    /// fourth sweep after warm-up, and at first more often, so this costs no inference.
    ///
    /// # Errors
    /// If the coverage is not between 0 and 1, or there have been under 16 readouts in all, as in a very short run
    /// or a finished checkpoint of format version 1. [`Posterior::impute`] fills the rows of those.
    pub fn imputation(&self, coverage: f64) -> Result<Imputation> {
        let fills: Vec<&TrainingFills> = self.chains.iter().map(|chain| &chain.fills).collect();
        TrainingFills::imputation(&fills, self.chains[0].net.data(), coverage)
    }

    /// Each chain's trace since warm-up, thinned to at most 400 entries and one for every four sweeps.
    pub fn traces(&self) -> Vec<Trace> {
        self.chains.iter().map(|chain| chain.trace.clone()).collect()
    }

    /// What all sweeps did, including how often they met a limit.
    pub fn report(&self) -> Report {
        self.chains.iter().map(|chain| chain.report).sum()
    }

    /// Whether the [limits](crate::net::Builder::limits) are shaping the answer: they have refused at
    /// least ten proposals, and one for every ten sweeps.
    pub fn keeps_hitting_limits(&self) -> bool {
        self.report().limit_hits >= (self.sweeps() / 10).max(10)
    }

    /// Each kernel's acceptance and time, in the first chain.
    pub fn statistics(&self) -> Vec<KernelStatistics> {
        self.chains[0].sampler.statistics()
    }
}
