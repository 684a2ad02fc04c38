//! What a step did.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use crate::error::{Error, Result};
use crate::net::Count;

/// What a step did. Reports add up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Report {
    /// Moves proposed. A Gibbs draw counts as proposed and accepted.
    pub proposed: u64,
    /// Moves accepted.
    pub accepted: u64,
    /// Births accepted. One birth may bring ancestors too.
    pub births: u64,
    /// Deaths accepted.
    pub deaths: u64,
    /// Edges added between existing units.
    pub edges_added: u64,
    /// Edges removed between units that stay.
    pub edges_removed: u64,
    /// Proposals rejected for breaking a limit on depth, width or edges.
    pub limit_hits: u64,
}

impl Report {
    /// Counts a proposal, as a rejection if it failed by passing a limit. Gives whether it was accepted.
    pub(super) fn count_within_limits(&mut self, outcome: Result<bool>) -> Result<bool> {
        match outcome {
            Err(error) if error.is_past_limit() => {
                self.limit_hits += u64::from(matches!(error, Error::Prior(_)));
                Ok(self.count(false))
            }
            outcome => outcome.map(|accepted| self.count(accepted)),
        }
    }

    /// Counts one proposal, and gives back whether it was accepted.
    pub fn count(&mut self, accepted: bool) -> bool {
        self.proposed += 1;
        self.accepted += u64::from(accepted);
        accepted
    }

    /// The share of proposals accepted, if there were any.
    pub fn acceptance(&self) -> Option<f64> {
        (self.proposed > 0).then(|| self.accepted as f64 / self.proposed as f64)
    }

    pub(crate) fn gibbs(draws: usize) -> Self {
        Self { proposed: draws as u64, accepted: draws as u64, ..Self::default() }
    }
}

impl Add for Report {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self {
            proposed: self.proposed.saturating_add(other.proposed),
            accepted: self.accepted.saturating_add(other.accepted),
            births: self.births.saturating_add(other.births),
            deaths: self.deaths.saturating_add(other.deaths),
            edges_added: self.edges_added.saturating_add(other.edges_added),
            edges_removed: self.edges_removed.saturating_add(other.edges_removed),
            limit_hits: self.limit_hits.saturating_add(other.limit_hits),
        }
    }
}

impl AddAssign for Report {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Count for Report {
    fn include(&mut self, other: Self) {
        *self += other;
    }
}

impl Sum for Report {
    fn sum<I: Iterator<Item = Self>>(reports: I) -> Self {
        reports.fold(Self::default(), Add::add)
    }
}
