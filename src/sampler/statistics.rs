//! One kernel's totals over a run.

use std::fmt;
use std::time::Duration;

use super::Report;

/// One kernel's totals, warm-up included.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelStatistics {
    /// The kernel's [name](super::Sampler::name).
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
