//! Acceptance and time, kernel by kernel.

use std::fmt;
use std::time::Duration;

use rand::Rng;

use super::combinators::made_of;
use super::{Phase, Report, Sampler};
use crate::error::Result;
use crate::math::clock::Stopwatch;
use crate::net::{NetState, Parts};

/// One kernel's totals, warm-up included.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelStatistics {
    /// The kernel's [name](Sampler::name).
    pub name: String,
    /// The steps that it took.
    pub steps: u64,
    /// What they did.
    pub report: Report,
    /// Their wall-clock time.
    pub time: Duration,
}

impl fmt::Display for KernelStatistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} steps in {:.1?}", self.name, self.steps, self.time)?;
        self.report.acceptance().map_or(Ok(()), |share| {
            write!(f, ", {:.0}% of {} moves accepted", 100.0 * share, self.report.proposed)
        })
    }
}

/// A sampler that keeps its [`KernelStatistics`]. See [`Sampler::measured`].
#[derive(Debug, Clone, Default)]
pub struct Measured<S> {
    pub(super) sampler: S,
    steps: u64,
    report: Report,
    time: Duration,
}

impl<S: Sampler> Measured<S> {
    pub(super) fn new(sampler: S) -> Self {
        Self { sampler, steps: 0, report: Report::default(), time: Duration::ZERO }
    }

    fn run(&mut self, phase: Phase, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        let start = Stopwatch::start();
        let report = phase.run(&mut self.sampler, net, rng)?;
        self.time += start.elapsed();
        self.steps += 1;
        self.report += report;
        Ok(report)
    }
}

impl<S: Sampler> Sampler for Measured<S> {
    made_of!(measured => measured.sampler);

    fn describe(&self) -> String {
        self.sampler.describe()
    }

    fn name(&self) -> &str {
        self.sampler.name()
    }

    fn statistics(&self) -> Vec<KernelStatistics> {
        let own = KernelStatistics {
            name: self.name().into(),
            steps: self.steps,
            report: self.report,
            time: self.time,
        };
        std::iter::once(own).chain(self.sampler.statistics()).collect()
    }
}
