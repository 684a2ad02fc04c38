//! One chain of a run, and its schedule.

use std::time::Instant;

use super::{Budget, Fit};
use crate::diagnostics::Trace;
use crate::error::Result;
use crate::math::parallel::Stream;
use crate::net::DeepBeliefNet;
use crate::posterior::Posterior;
use crate::prior::StructurePrior;
use crate::sampler::{Phase, Report, Sampler};
use crate::unit::UnitActivation;

/// The most entries in a chain's trace, and the fewest sweeps between them: each costs a pass over the rows.
const TRACE_ENTRIES: usize = 400;
const TRACE_GAP: u64 = 4;

#[derive(Debug, Clone)]
pub(crate) struct Chain<P, A, S> {
    pub net: DeepBeliefNet<P, A>,
    pub sampler: S,
    pub rng: Stream,
    pub sweeps: u64,
    /// The exact ones among them.
    pub exact_sweeps: u64,
    /// It can be true with no exact sweep, if the first one failed.
    pub warm_up_has_ended: bool,
    pub report: Report,
    pub kept: Posterior<A>,
    pub trace: Trace,
}

impl<P: StructurePrior, A: UnitActivation + Clone, S: Sampler> Chain<P, A, S> {
    pub fn new(net: DeepBeliefNet<P, A>, sampler: S, rng: Stream) -> Self {
        Self {
            net,
            sampler,
            rng,
            sweeps: 0,
            exact_sweeps: 0,
            warm_up_has_ended: false,
            report: Report::default(),
            kept: Posterior::new(),
            trace: Trace::new(),
        }
    }

    /// The share of the budget used, when the run has taken `seconds`. Time is counted to the end of
    /// the next sweep, so that a long one is not begun too late.
    pub fn progress(&self, budget: Budget, seconds: f64) -> f64 {
        match budget {
            Budget::Sweeps(sweeps) => self.sweeps as f64 / sweeps as f64,
            Budget::Time(time) => {
                let next_sweep = seconds / self.sweeps.max(1) as f64;
                ((seconds + next_sweep) / time.as_secs_f64()).min(1.0)
            }
        }
    }

    pub fn is_done(&self, budget: Budget, seconds: f64) -> bool {
        self.progress(budget, seconds) >= 1.0 && !self.kept.is_empty()
    }

    /// Sweeps at least once, and on until it is done or `until` has come. It is to keep `draws`
    /// in all, and `clock` gives the run's seconds.
    pub fn advance(
        &mut self,
        fit: &Fit,
        draws: usize,
        until: Instant,
        clock: impl Fn() -> f64,
    ) -> Result<()> {
        while !self.is_done(fit.budget, clock()) {
            self.sweep(fit, draws, &clock)?;
            if Instant::now() >= until {
                break;
            }
        }
        Ok(())
    }

    fn sweep(&mut self, fit: &Fit, draws: usize, clock: impl Fn() -> f64) -> Result<()> {
        let warmed =
            if self.sweeps == 0 { 0.0 } else { self.progress(fit.budget, clock()) } / fit.warm_up_share;
        let is_last = fit.budget == Budget::Sweeps(self.sweeps + 1);
        if warmed < 1.0 && !self.warm_up_has_ended && !is_last {
            self.report += Phase::WarmUp(warmed).run(&mut self.sampler, &mut self.net, &mut self.rng)?;
            self.sweeps += 1;
            return Ok(());
        }
        self.exact_sweep()?;
        let sampled = (self.progress(fit.budget, clock()) - fit.warm_up_share) / (1.0 - fit.warm_up_share);
        let is_due = |done: usize, wanted: usize| (sampled * wanted as f64) as usize > done;
        if is_due(self.kept.len(), draws) {
            self.kept.keep(&self.net)?;
        }
        if is_due(self.trace.len(), TRACE_ENTRIES) && self.exact_sweeps > TRACE_GAP * self.trace.len() as u64
        {
            self.trace.record(self.net.trace_values());
        }
        Ok(())
    }

    /// Ends warm-up if need be.
    fn exact_sweep(&mut self) -> Result<()> {
        if !self.warm_up_has_ended {
            self.sampler.end_warm_up();
            self.warm_up_has_ended = true;
        }
        self.report += self.net.step(&mut self.sampler, &mut self.rng)?;
        self.sweeps += 1;
        self.exact_sweeps += 1;
        Ok(())
    }
}
