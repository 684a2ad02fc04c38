//! One chain of a run, and its schedule.

use std::time::Duration;

use rand::SeedableRng;

use super::thinning::{Due, evenly};
use super::{Budget, Fit};
use crate::diagnostics::Trace;
use crate::error::Result;
use crate::math::clock::{HAS_CLOCK, Stopwatch};
use crate::math::parallel::Stream;
use crate::net::DeepBeliefNet;
use crate::posterior::{Posterior, TrainingFills};
use crate::prior::StructurePrior;
use crate::sampler::{Phase, Report, Sampler};
use crate::unit::UnitActivation;

/// The most entries in a chain's trace, and the fewest sweeps between them: each costs a pass over the rows.
const TRACE_ENTRIES: usize = 400;
const TRACE_GAP: u64 = 4;
/// The sweeps between readouts of the missing cells, once there are enough for an answer. Closer ones cost more than they add.
const READOUT_GAP: u64 = 4;

#[derive(Debug, Clone)]
pub(crate) struct Chain<P, A, S> {
    pub net: DeepBeliefNet<P, A>,
    pub sampler: S,
    pub rng: Stream,
    pub sweeps: u64,
    /// The exact ones among them.
    pub exact_sweeps: u64,
    /// The exact ones that fell in the share of warm-up only once the budget was extended.
    pub discarded_sweeps: u64,
    /// It can be true with no exact sweep, if the first one failed.
    pub warm_up_has_ended: bool,
    pub report: Report,
    pub kept: Posterior<A>,
    pub trace: Trace,
    pub fills: TrainingFills,
}

impl<P: StructurePrior, A: UnitActivation + Clone, S: Sampler> Chain<P, A, S> {
    pub fn new(net: DeepBeliefNet<P, A>, sampler: S, rng: Stream) -> Self {
        Self {
            net,
            sampler,
            rng,
            sweeps: 0,
            exact_sweeps: 0,
            discarded_sweeps: 0,
            warm_up_has_ended: false,
            report: Report::default(),
            kept: Posterior::new(),
            trace: Trace::new(),
            fills: TrainingFills::default(),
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

    /// Sweeps at least once, and on until it is done or `slice` has passed. It is one of so many
    /// `chains`, and `clock` gives the run's seconds.
    pub fn advance(
        &mut self,
        fit: &Fit,
        chains: usize,
        slice: Duration,
        clock: impl Fn() -> f64,
        on_draw: impl Fn(&DeepBeliefNet<P, A>),
    ) -> Result<()> {
        let start = Stopwatch::start();
        while !self.is_done(fit.budget, clock()) {
            self.sweep(fit, chains, &clock, &on_draw)?;
            if !HAS_CLOCK || start.elapsed() >= slice {
                break;
            }
        }
        Ok(())
    }

    fn sweep(
        &mut self,
        fit: &Fit,
        chains: usize,
        clock: impl Fn() -> f64,
        on_draw: impl Fn(&DeepBeliefNet<P, A>),
    ) -> Result<()> {
        let used = if self.sweeps == 0 { 0.0 } else { self.progress(fit.budget, clock()) };
        let is_last = fit.budget == Budget::Sweeps(self.sweeps + 1);
        let is_early = used < fit.warm_up_share && !is_last;
        if is_early && !self.warm_up_has_ended {
            self.report += Phase::WarmUp(used / fit.warm_up_share).run(
                &mut self.sampler,
                &mut self.net,
                &mut self.rng,
            )?;
            self.sweeps += 1;
            return Ok(());
        }
        // The clock may seem to step back, as the estimate of the next sweep's time falls.
        let is_discarded = is_early && self.exact_sweeps == self.discarded_sweeps;
        self.exact_sweep()?;
        if is_discarded {
            self.discarded_sweeps += 1;
            return Ok(());
        }
        let (draws, entries) = self.due(fit, fit.draws.div_ceil(chains));
        if draws.takes_latest {
            self.kept.keep_with_residuals(&self.net)?;
            on_draw(&self.net);
        }
        if entries.takes_latest {
            self.trace.record(self.net.trace_values());
        }
        if self.exact_sweeps.is_multiple_of(READOUT_GAP)
            || chains * self.fills.readouts() < TrainingFills::WANTED_READOUTS
        {
            let is_second_half = 2.0 * self.progress(fit.budget, clock()) > 1.0 + fit.warm_up_share;
            self.fills.read(&self.net, self.rng.clone().fork(), chains, is_second_half);
        }
        if let Budget::Time(_) = fit.budget {
            self.thin(1.0, draws.most, entries.most);
        }
        Ok(())
    }

    /// What is due of the draws and of the trace.
    fn due(&self, fit: &Fit, draws: usize) -> (Due, Due) {
        let sweeps = self.exact_sweeps - self.discarded_sweeps;
        if let Budget::Time(_) = fit.budget {
            let entries = Due::by_doubling(sweeps, TRACE_ENTRIES / 2, TRACE_GAP);
            return (Due::by_doubling(sweeps, draws, 1), entries);
        }
        let share = (self.progress(fit.budget, 0.0) - fit.warm_up_share) / (1.0 - fit.warm_up_share);
        let mut entries = Due::by_share(share, TRACE_ENTRIES, self.trace.len());
        entries.takes_latest &= sweeps > TRACE_GAP * self.trace.len() as u64;
        (Due::by_share(share, draws, self.kept.len()), entries)
    }

    /// Drops what now falls in warm-up's share, and spaces the rest for the larger budget of `fit`.
    pub fn extend(&mut self, before: Budget, fit: &Fit, draws: usize, seconds: f64) {
        let used = if let Budget::Time(_) = before { seconds } else { self.sweeps as f64 };
        let since_warm_up = |budget: Budget| used - fit.warm_up_share * budget.amount();
        let share = since_warm_up(fit.budget).max(0.0) / since_warm_up(before).max(f64::MIN_POSITIVE);
        let remaining = (share * (self.exact_sweeps - self.discarded_sweeps) as f64) as u64;
        self.discarded_sweeps = self.exact_sweeps.saturating_sub(remaining);
        let (draws, entries) = self.due(fit, draws);
        self.thin(share, draws.most, entries.most);
        // Sums cannot be thinned. If most of them stand, too few sweeps may be left to make new ones.
        if share < 0.5 {
            self.fills = TrainingFills::default();
        }
    }

    /// Keeps at most so many of the latest `share` of the draws and of the trace.
    fn thin(&mut self, share: f64, draws: usize, entries: usize) {
        let places = |held: usize, most| evenly(held, held.min((share * held as f64) as usize), most);
        if share < 1.0 || draws < self.kept.len() {
            self.kept = self.kept.select(places(self.kept.len(), draws));
        }
        if share < 1.0 || entries < self.trace.len() {
            self.trace.select(places(self.trace.len(), entries));
        }
    }

    /// At most this many of its draws, evenly spaced.
    pub fn posterior(&self, draws: usize) -> Posterior<A> {
        self.kept.select(evenly(self.kept.len(), self.kept.len(), draws))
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
