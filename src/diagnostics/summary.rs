//! The figures of a run's traces.

use std::fmt;

use super::drift::drift;
use super::trace::is_width;
use super::{Mixing, Problem, Trace, Verdict, problem};

/// Figures for every traced statistic, and whether the run has converged. Print it to see both.
///
/// ```
/// use cibp::diagnostics::{Summary, Trace};
///
/// let mut trace = Trace::new();
/// for sweep in 0..200 {
///     trace.record([("width.1", f64::from(sweep / 10))]);
/// }
/// let summary = Summary::of(&[trace]);
/// assert!(!summary.converged());
/// assert!(summary.to_string().contains("width.1 is still climbing"));
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Summary {
    /// The number of draws in each chain.
    pub draws: Vec<usize>,
    /// One entry for each name in any chain.
    pub statistics: Vec<Statistic>,
    /// Why the traces have not converged: the gravest problem of each statistic that has one.
    pub problems: Vec<Problem>,
    /// That of a [`Run`](crate::fit::Run). Traces alone give none.
    pub verdict: Option<Verdict>,
}

/// One traced statistic.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Statistic {
    /// Its name in the traces.
    pub name: String,
    /// The share of all draws that have it. Below 1 for a parameter of a layer that comes and goes.
    pub presence: f64,
    /// Its figures, over the draws that have it.
    pub mixing: Mixing,
}

impl Summary {
    /// The largest R-hat of a converged run.
    pub const MAX_RHAT: f64 = problem::MAX_RHAT;
    /// The smallest bulk and tail effective sample size of a converged run, over all its chains.
    pub const MIN_ESS: f64 = problem::MIN_ESS;
    /// The fewest draws in a chain by which a run is judged.
    pub const MIN_DRAWS: usize = problem::MIN_DRAWS;

    /// Judges one trace for each chain, recorded after warm-up. Their lengths may differ: see [`Mixing::of`].
    ///
    /// A statistic that some chain has in fewer than half its draws is listed but not judged. Its layer's
    /// width, which every draw has, is.
    pub fn of(traces: &[Trace]) -> Self {
        let draws: Vec<usize> = traces.iter().map(Trace::len).collect();
        let shortest = draws.iter().copied().min().unwrap_or(0);
        let (mut statistics, mut problems) = (Vec::new(), Vec::new());
        for name in Trace::names_in(traces) {
            let chains: Vec<Vec<f64>> =
                traces.iter().map(|trace| trace.values(name).into_iter().flatten().collect()).collect();
            let present: usize = chains.iter().map(Vec::len).sum();
            let presence = present as f64 / draws.iter().sum::<usize>().max(1) as f64;
            let statistic = Statistic { name: name.into(), presence, mixing: Mixing::of(&chains) };
            let mostly_present = chains.iter().zip(&draws).all(|(chain, &draws)| 2 * chain.len() >= draws);
            if shortest >= Self::MIN_DRAWS && mostly_present {
                problems.extend(statistic.gravest_problem(&chains));
            }
            statistics.push(statistic);
        }
        if shortest < Self::MIN_DRAWS {
            problems.push(Problem::TooFewDraws { draws: shortest });
        } else if problems.is_empty()
            && statistics.iter().all(|statistic| statistic.mixing.figures().is_none())
        {
            problems.push(Problem::NothingMoved);
        }
        // Only a prior that is learnt has traced hyperparameters, and so promises a structure that moves.
        let is_still = |own: &Statistic| own.name == "edges" && matches!(own.mixing, Mixing::Constant(_));
        if shortest >= Self::MIN_DRAWS
            && statistics.iter().any(is_still)
            && statistics.iter().any(|own| own.name == "alpha.0")
        {
            problems.push(Problem::StructureNeverMoved);
        }
        Self { draws, statistics, problems, verdict: None }
    }

    /// Whether the verdict's predictions have settled, or without one whether the traces show no problem. That is
    /// evidence, not proof: chains can all miss the same mode.
    pub fn converged(&self) -> bool {
        self.verdict.as_ref().map_or(self.problems.is_empty(), Verdict::predictions_have_settled)
    }

    /// The statistic of this name.
    pub fn statistic(&self, name: &str) -> Option<&Statistic> {
        self.statistics.iter().find(|statistic| statistic.name == name)
    }
}

impl Statistic {
    fn gravest_problem(&self, chains: &[Vec<f64>]) -> Option<Problem> {
        let name = self.name.clone();
        if chains.iter().flatten().any(|draw| draw.is_infinite()) {
            return Some(Problem::NotFinite { name });
        }
        let figures = self.mixing.figures()?;
        let grows_with_the_net = name == "lp__" || name == "depth" || is_width(&name);
        if grows_with_the_net
            && let Some((chain, (from, to))) =
                chains.iter().enumerate().find_map(|(chain, draws)| Some((chain, drift(draws)?)))
        {
            return Some(Problem::Drifting { name, chain, from, to });
        }
        if figures.rhat > Summary::MAX_RHAT {
            return Some(Problem::Disagreement { name, rhat: figures.rhat });
        }
        let ess = figures.ess_bulk.min(figures.ess_tail);
        (ess < Summary::MIN_ESS).then_some(Problem::LowEss { name, ess })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.statistics.iter().map(|statistic| statistic.name.len()).max().unwrap_or(0).min(60);
        writeln!(
            f,
            "{:width$} {:>12} {:>10} {:>10} {:>7} {:>9} {:>9}",
            "", "mean", "sd", "MCSE", "R-hat", "bulk ESS", "tail ESS"
        )?;
        for Statistic { name, presence, mixing } in &self.statistics {
            write!(f, "{name:width$} ")?;
            match mixing {
                Mixing::Measured(figures) => write!(
                    f,
                    "{:>12} {:>10} {:>10} {:>7.3} {:>9.0} {:>9.0}",
                    brief(figures.mean),
                    brief(figures.sd),
                    brief(figures.mcse_mean),
                    figures.rhat,
                    figures.ess_bulk,
                    figures.ess_tail
                )?,
                Mixing::Constant(value) => write!(f, "{:>12} {:>10}", brief(*value), "constant")?,
                Mixing::TooShort => write!(f, "{:>12}", "too short")?,
                Mixing::NotFinite => write!(f, "{:>12}", "not finite")?,
            }
            if *presence < 1.0 {
                write!(f, "  (in {:.0}% of draws)", (100.0 * presence).floor())?;
            }
            writeln!(f)?;
        }
        if let Some(verdict) = &self.verdict {
            return write!(f, "\n{verdict}");
        }
        match (self.converged(), self.draws.len()) {
            (true, 1) => {
                write!(f, "No sign of non-convergence, but one chain cannot reveal a mode that it missed.")
            }
            (true, chains) => write!(f, "No sign of non-convergence in {chains} chains."),
            (false, _) => {
                write!(f, "The run has not converged:")?;
                self.problems.iter().try_for_each(|problem| write!(f, "\n- {problem}"))
            }
        }
    }
}

/// A number that fits a column of a table or the side of a plot.
pub(crate) fn brief(value: f64) -> String {
    match value.abs() {
        0.0 | 0.01..1e3 => format!("{value:.3}"),
        1e3..1e8 => format!("{value:.0}"),
        _ => format!("{value:.2e}"),
    }
}
