//! Acceptance and time, kernel by kernel.

use std::time::Duration;

use rand::Rng;

use super::combinators::made_of;
use super::{KernelStatistics, Phase, Report, Sampler};
use crate::error::Result;
use crate::math::clock::Stopwatch;
use crate::net::{NetState, Parts};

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
