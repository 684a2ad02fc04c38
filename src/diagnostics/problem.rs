//! Reasons to distrust a run, in plain words.

use std::fmt;

/// The first two are looser than the 1.01 and 400 of Vehtari et al. (2021), since a net's widths mix slowly.
pub(super) const MAX_RHAT: f64 = 1.05;
pub(super) const MIN_ESS: f64 = 100.0;
pub(super) const MIN_DRAWS: usize = 20;

/// One reason why a run does not count as converged.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum Problem {
    /// The shortest chain has fewer than [`Summary::MIN_DRAWS`](super::Summary::MIN_DRAWS) draws.
    TooFewDraws {
        /// Its length.
        draws: usize,
    },
    /// No statistic ever changed, so there is nothing to judge by.
    NothingMoved,
    /// The number of edges never changed, though the structure is to be learnt.
    StructureNeverMoved,
    /// A statistic was infinite.
    NotFinite {
        /// The statistic.
        name: String,
    },
    /// The log density, the depth or a width moves one way to the end of a chain.
    Drifting {
        /// The statistic.
        name: String,
        /// The first chain in which it does, counted from 0.
        chain: usize,
        /// Its mean over the chain's first quarter.
        from: f64,
        /// Its mean over the last quarter.
        to: f64,
    },
    /// R-hat is above [`Summary::MAX_RHAT`](super::Summary::MAX_RHAT).
    Disagreement {
        /// The statistic.
        name: String,
        /// Its R-hat.
        rhat: f64,
    },
    /// The bulk or tail effective sample size is below [`Summary::MIN_ESS`](super::Summary::MIN_ESS).
    LowEss {
        /// The statistic.
        name: String,
        /// The smaller of the two.
        ess: f64,
    },
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooFewDraws { draws } => {
                write!(
                    f,
                    "too short to judge: each chain needs {MIN_DRAWS} draws, and the shortest has {draws}"
                )
            }
            Self::NothingMoved => write!(f, "no statistic ever changed"),
            Self::StructureNeverMoved => {
                write!(f, "the number of edges never changed, so the structure may be that of the start")
            }
            Self::NotFinite { name } => write!(f, "{name} was infinite in some draws"),
            Self::Drifting { name, chain, from, to } => {
                let direction = if to > from { "climbing" } else { "falling" };
                write!(
                    f,
                    "{name} is still {direction} in chain {}, from about {from:.1} to {to:.1}",
                    chain + 1
                )
            }
            Self::Disagreement { name, rhat } => write!(
                f,
                "{name} differs between chains or their halves: R-hat is {rhat:.3}, above {MAX_RHAT}"
            ),
            Self::LowEss { name, ess } => {
                write!(f, "{name} mixes slowly: {:.0} effective draws, fewer than {MIN_ESS}", ess.floor())
            }
        }
    }
}
