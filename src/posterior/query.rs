//! The settings that all questions share.

use std::sync::Arc;
use std::time::Duration;

use super::Draw;
use crate::data::Schema;
use crate::error::{Error, Result, check};
use crate::unit::Activations;

const DRAWS: usize = 64;
const FEWEST_DRAWS: usize = 16;
/// The work on one row beyond which the default takes fewer draws.
const ROW_NANOSECONDS: usize = 100_000_000;
const PASSES: usize = 64;
const MOST_PASSES: usize = 1_000_000;
/// Most cells that one answer may hold: 16 GiB of them.
const MOST_CELLS: usize = 1 << 31;

/// A question to a [`Posterior`](super::Posterior), with its settings.
///
/// For each row and draw, 16 chains over the row's hidden states run side by side. The cost is
/// rows × draws × passes × edges. Unless there is a time limit, an answer depends only on the
/// generator, never on the thread count.
#[derive(Clone, Copy)]
#[must_use]
pub struct Query<'a> {
    schema: Option<&'a Schema>,
    pub(super) activations: &'a dyn Activations,
    all_draws: &'a [Arc<Draw>],
    most_draws: Option<usize>,
    pub(super) passes: usize,
    pub(super) coverage: f64,
    pub(super) time_limit: Option<Duration>,
}

impl std::fmt::Debug for Query<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { most_draws, passes, coverage, time_limit, .. } = self;
        let mut f = f.debug_struct("Query");
        f.field("draws", most_draws)
            .field("passes", passes)
            .field("coverage", coverage)
            .field("time_limit", time_limit)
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
            most_draws: None,
            passes: PASSES,
            coverage: 0.9,
            time_limit: None,
        }
    }

    /// Uses at most this many draws, spread over all that were kept. The default is 64. So
    /// that one row is answered at once, imputations and densities from large nets default to as few as
    /// 16, unless there is a time limit.
    pub fn draws(self, most: usize) -> Self {
        Self { most_draws: Some(most), ..self }
    }

    /// The passes of each chain over the hidden units, and for a density the annealing steps. The default is 64.
    pub fn passes(self, passes: usize) -> Self {
        Self { passes, ..self }
    }

    /// The probability inside an imputation's central intervals. The default is 0.9.
    pub fn coverage(self, coverage: f64) -> Self {
        Self { coverage, ..self }
    }

    /// Lets [`impute`](Self::impute) use fewer passes and draws so as to end in about this time.
    /// Every row still gets a few passes with one draw.
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// Checks the settings. Gives the columns, and the draws to use in an order whose every beginning is spread out.
    pub(super) fn checked(&self) -> Result<(&'a Schema, Vec<&'a Draw>)> {
        let most_draws = self.most_draws.unwrap_or(DRAWS);
        check::some("the number of draws", most_draws)?;
        check::that(
            (1..=MOST_PASSES).contains(&self.passes),
            "the number of passes",
            self.passes as f64,
            "from 1 to a million",
        )?;
        check::that(
            self.coverage > 0.0 && self.coverage < 1.0,
            "the coverage",
            self.coverage,
            "between 0 and 1",
        )?;
        let schema = self.schema.ok_or(Error::NoDraws)?;
        let mut from_last: Vec<usize> = (0..self.all_draws.len()).collect();
        let golden = |index: usize| (index as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        from_last.sort_by_key(|&index| golden(index));
        // The ranks of a golden-ratio sequence visit the draws with ever finer, even gaps.
        let mut order: Vec<(usize, &Draw)> =
            from_last.into_iter().zip(self.all_draws.iter().rev().map(Arc::as_ref)).collect();
        order.sort_by_key(|&(turn, _)| turn);
        Ok((schema, order.into_iter().take(most_draws).map(|(_, draw)| draw).collect()))
    }

    /// As [`checked`](Self::checked), for a question that runs chains for every row and draw.
    pub(super) fn checked_for_chains(&self) -> Result<(&'a Schema, Vec<&'a Draw>)> {
        let (schema, mut draws) = self.checked()?;
        if self.most_draws.is_none() && self.time_limit.is_none() {
            let affordable = ROW_NANOSECONDS / (PASSES * draws[0].nanoseconds_per_pass());
            draws.truncate(affordable.max(FEWEST_DRAWS));
        }
        Ok((schema, draws))
    }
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
