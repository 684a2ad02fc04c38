//! The settings that all questions share.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use super::inference::Model;
use super::{Draw, Residuals};
use crate::data::Schema;
use crate::error::{Error, Result, check};
use crate::unit::Activations;

const DRAWS: usize = 64;
const PASSES: usize = 16;
const MOST_PASSES: usize = 1_000_000;
/// A mean with this error adds 1% to the squared error of a prediction.
pub(super) const TOLERANCE: f64 = 0.1;
/// Most cells that one answer may hold: 16 GiB of them.
const MOST_CELLS: usize = 1 << 31;

/// Says whether a row's cells, in the model's order of columns, are allowed.
pub(super) type Rule<'a> = &'a (dyn Fn(&[f64]) -> bool + Sync);

/// A question to a [`Posterior`](super::Posterior), with its settings.
///
/// Each row is inferred under one draw after another, until its Monte Carlo error is within the
/// [`tolerance`](Self::tolerance). Unless there is a time limit, an answer depends only on the rows and the
/// generator, never on the thread count.
#[derive(Clone, Copy)]
#[must_use]
pub struct Query<'a> {
    schema: Option<&'a Schema>,
    pub(super) activations: &'a dyn Activations,
    all_draws: &'a [Arc<Draw>],
    most_draws: usize,
    has_residuals: bool,
    pub(super) passes: usize,
    pub(super) tolerance: f64,
    pub(super) coverage: f64,
    pub(super) time_limit: Option<Duration>,
    pub(super) rule: Option<Rule<'a>>,
    observer: Option<&'a (dyn Fn(f64) -> ControlFlow<()> + Sync)>,
}

impl std::fmt::Debug for Query<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Query")
            .field("draws", &self.most_draws)
            .field("passes", &self.passes)
            .field("tolerance", &self.tolerance)
            .field("coverage", &self.coverage)
            .field("time_limit", &self.time_limit)
            .finish_non_exhaustive()
    }
}

impl<'a> Query<'a> {
    pub(super) fn new(
        schema: Option<&'a Schema>,
        activations: &'a dyn Activations,
        all_draws: &'a [Arc<Draw>],
    ) -> Self {
        Self {
            schema,
            activations,
            all_draws,
            most_draws: DRAWS,
            has_residuals: true,
            passes: PASSES,
            tolerance: TOLERANCE,
            coverage: 0.9,
            time_limit: None,
            rule: None,
            observer: None,
        }
    }

    /// Uses at most this many draws, spread over all that were kept. The default is 64.
    pub fn draws(self, most_draws: usize) -> Self {
        Self { most_draws, ..self }
    }

    /// Leaves out the draws' [residual correlations](super::Posterior::keep_with_residuals), so that every answer is
    /// the net's own posterior predictive. Log densities and dependence always are.
    pub fn without_residuals(self) -> Self {
        Self { has_residuals: false, ..self }
    }

    /// About how many passes over the hidden units a row first gets under each draw. The default is 16. A row that is
    /// far from the training rows gets more, and so does one whose error stays large.
    pub fn passes(self, passes: usize) -> Self {
        Self { passes, ..self }
    }

    /// The Monte Carlo error at which a row is done, as a share of its answer's natural spread: a cell's predictive
    /// standard deviation, or for the log density of n cells √n, up to 5. The default is 0.1. With 0, every row gets the most effort.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The least probability inside an imputation's intervals. The default is 0.9.
    pub fn coverage(self, coverage: f64) -> Self {
        Self { coverage, ..self }
    }

    /// Lets a question about rows use fewer draws, particles and passes so as to end in about this time.
    /// Every row still gets a few passes with one draw.
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// Shows `observer` the share of the work that is done, often and on the calling thread. If it breaks, the question
    /// ends with [`Error::Cancelled`].
    pub fn observer(self, observer: &'a (dyn Fn(f64) -> ControlFlow<()> + Sync)) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Draws completions, fantasies and replicates given that `rule` holds of each whole row. It sees the cells in the
    /// model's order of columns, with a label as its index. A row that fails it 2,000 times is an [`Error::RuleNotMet`].
    pub fn rule(self, rule: &'a (dyn Fn(&[f64]) -> bool + Sync)) -> Self {
        Self { rule: Some(rule), ..self }
    }

    pub(super) fn report(&self, progress: f64) -> Result<()> {
        if self.observer.is_some_and(|observer| observer(progress).is_break()) {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }

    /// All that were kept, used or not.
    pub(super) fn kept_draws(&self) -> &'a [Arc<Draw>] {
        self.all_draws
    }

    pub(super) fn model<'d>(&self, draw: &'d Draw) -> Result<Model<'d>>
    where
        'a: 'd,
    {
        let model = draw.model(self.schema.ok_or(Error::NoDraws)?, self.activations);
        Ok(if self.has_residuals { model } else { Model { residuals: Residuals::NONE, ..model } })
    }

    /// The models of draws that are evenly spaced, in the order kept.
    pub(crate) fn models(&self) -> Result<Vec<Model<'a>>> {
        let (kept, count) = (self.all_draws.len(), self.checked()?.1.len());
        (0..count).map(|rank| self.model(&self.all_draws[rank * kept / count])).collect()
    }

    /// Checks the settings. Gives the columns, and the draws to use in an order whose every beginning is spread out.
    pub(crate) fn checked(&self) -> Result<(&'a Schema, Vec<&'a Draw>)> {
        check::some("the number of draws", self.most_draws)?;
        check::that(self.tolerance >= 0.0, "the tolerance", self.tolerance, "at least 0")?;
        check::that(
            (1..=MOST_PASSES).contains(&self.passes),
            "the number of passes",
            self.passes as f64,
            "from 1 to a million",
        )?;
        check_coverage(self.coverage)?;
        self.time_limit.map(check::clock).transpose()?;
        let schema = self.schema.ok_or(Error::NoDraws)?;
        let mut from_last: Vec<usize> = (0..self.all_draws.len()).collect();
        let golden = |index: usize| (index as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        from_last.sort_by_key(|&index| golden(index));
        // The ranks of a golden-ratio sequence visit the draws with ever finer, even gaps.
        let mut order: Vec<(usize, &Draw)> =
            from_last.into_iter().zip(self.all_draws.iter().rev().map(Arc::as_ref)).collect();
        order.sort_by_key(|&(place, _)| place);
        Ok((schema, order.into_iter().take(self.most_draws).map(|(_, draw)| draw).collect()))
    }
}

pub(crate) fn check_coverage(coverage: f64) -> Result<f64> {
    check::that(coverage > 0.0 && coverage < 1.0, "the coverage", coverage, "between 0 and 1")
}

/// Refuses an answer of `count` times `cells` cells if it is too large to hold.
pub(super) fn check_size(what: &'static str, count: usize, cells: usize) -> Result<()> {
    check::that(
        count <= MOST_CELLS / cells.max(1),
        what,
        count as f64,
        "small enough to give at most 2³¹ cells",
    )
    .map(drop)
}
