//! Whether a fit's predictions and its outline can be trusted.

use std::fmt;

use super::Misfit;
use crate::outline::Outline;

/// The most misfits that are printed.
const MOST_SHOWN: usize = 5;

/// Two answers about a [`Run`](crate::fit::Run), from quantities that the data identify. Print it to read them.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Verdict {
    /// Why the predictions have not settled. Empty if they have.
    pub prediction_doubts: Vec<Doubt>,
    /// Why the outline has not.
    pub outline_doubts: Vec<Doubt>,
    /// The pairs of columns whose dependence the fit fails to reproduce, worst first.
    pub misfits: Vec<Misfit>,
    /// The outline, if it was judged.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub outline: Option<Outline>,
}

/// One reason to distrust a fit.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum Doubt {
    /// A chain has made too few sweeps to have found what there is.
    TooShort {
        /// The fewest of any chain, warm-up included.
        sweeps: u64,
    },
    /// No unit or edge was ever added or removed, so the structure is that of the start.
    StructureNeverMoved,
    /// Later draws predict more sharply than earlier ones.
    StillImproving {
        /// The share by which the expected error fell from the first half of the kept draws to the second.
        gain: f64,
    },
    /// The chains predict so differently that their average is still noisy.
    ChainsDisagree {
        /// The share that this adds to the error.
        excess: f64,
    },
    /// The net fails to reproduce a strong dependence.
    MissesDependence(Misfit),
    /// Halves of the draws give different outlines.
    OutlinesDiffer {
        /// See [`Outline::agreement`](crate::outline::Outline::agreement).
        agreement: f64,
    },
    /// The question was not answered.
    NotJudged {
        /// Why not.
        reason: String,
    },
}

impl Verdict {
    /// Whether a longer run is unlikely to predict much better.
    pub fn predictions_have_settled(&self) -> bool {
        self.prediction_doubts.is_empty()
    }

    /// Whether another seed is likely to give the same outline.
    pub fn outline_has_settled(&self) -> bool {
        self.outline_doubts.is_empty()
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooShort { sweeps } => write!(f, "a chain has made only {sweeps} sweeps; run longer"),
            Self::StructureNeverMoved => write!(f, "no unit or edge was ever added or removed"),
            Self::StillImproving { gain } => {
                write!(f, "the error fell by {:.0}% while draws were kept; run longer", 100.0 * gain)
            }
            Self::ChainsDisagree { excess } => {
                write!(
                    f,
                    "the chains disagree, which adds {:.0}% to the error; run longer, or more chains",
                    100.0 * excess
                )
            }
            Self::MissesDependence(misfit) => misfit.fmt(f),
            Self::OutlinesDiffer { agreement } => {
                write!(f, "two halves of the draws share only {:.0}% of it; run longer", 100.0 * agreement)
            }
            Self::NotJudged { reason } => write!(f, "it was not judged: {reason}"),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (question, doubts) in
            [("Have the predictions", &self.prediction_doubts), ("Has the outline", &self.outline_doubts)]
        {
            let answer = match doubts[..] {
                [] => "Yes.",
                [Doubt::NotJudged { .. }] => "Unknown:",
                _ => "No:",
            };
            writeln!(f, "{question} settled? {answer}")?;
            doubts.iter().try_for_each(|doubt| writeln!(f, "- {doubt}"))?;
        }
        match self.misfits.len() {
            0 => write!(f, "No pair of columns was found whose dependence the fit misses."),
            count => {
                write!(f, "Pairs of columns whose dependence the fit does not reproduce: {count}.")?;
                self.misfits.iter().take(MOST_SHOWN).try_for_each(|misfit| write!(f, "\n- {misfit}"))
            }
        }
    }
}
