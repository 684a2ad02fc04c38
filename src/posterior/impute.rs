//! Imputation, in batches of rows that bound the memory, and within any time limit.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use nalgebra::DMatrix;
use rand::Rng;
use rand::seq::index;

use super::exemplars::Exemplars;
use super::imputation::missing_columns;
use super::row::{LOOKS, Model, RowChains};
use super::tally::{self, KEPT, summary_len};
use super::{Draw, Imputation, Query};
use crate::data::{Rows, Schema};
use crate::error::Result;
use crate::math::parallel;
use crate::math::slices::{add_scaled, mean};

/// The missing cells tallied at once: 32 MiB of kept states.
const BATCH_CELLS: usize = 1 << 15;
const FEWEST_PASSES: usize = 4;
/// When time is short, passes and draws are equally many. Cells at a bound slow the chains, so if all
/// are, there are this many more passes for each draw.
const OPEN_PASSES_PER_DRAW: f64 = 4.0;
/// The passes and rows for each thread with which the speed is measured.
const TRIAL_PASSES: usize = 8;
const TRIAL_ROWS: usize = 2;
/// A turn whose draw replaces a typical share of the kept states.
const LATE_TURN: usize = 16;

/// With few rows, several draws run at once, so that each thread has about this many rows to work on.
const JOBS_PER_THREAD: usize = 8;

/// One row's tallies.
struct RowTally<'a> {
    row: usize,
    sums: &'a mut [f64],
    kept: Vec<f32>,
    looks: usize,
}

/// One draw's turn, with what all rows need of it.
struct Turn<'a> {
    number: usize,
    model: Model<'a>,
    exemplars: Exemplars,
    /// The kept states that it replaces.
    slots: Vec<usize>,
    seed: u64,
}

/// What one draw adds to one row's tallies.
struct Share {
    sums: Vec<f64>,
    /// For each missing cell, a predictive state for each of the draw's slots.
    states: Vec<f32>,
    looks: usize,
}

struct Imputer<'a> {
    draws: &'a [&'a Draw],
    query: Query<'a>,
    schema: &'a Schema,
    given: &'a DMatrix<f64>,
    seed: u64,
}

impl Query<'_> {
    /// The predictive mean, central interval and level probabilities of every missing cell, averaged
    /// over the draws. The rows may be new ones or the training [`Dataset`](crate::data::Dataset).
    ///
    /// Intervals come from 256 predictive draws a cell, so a coverage above 0.99 is cut to about that.
    ///
    /// # Errors
    /// If there are no draws, a setting is invalid, the rows do not fit the columns, or an activation fails.
    pub fn impute<R: Rng + ?Sized>(&self, rows: &impl Rows, rng: &mut R) -> Result<Imputation> {
        let start = Instant::now();
        let (schema, draws) = self.checked_for_chains()?;
        let given = rows.conform(schema)?;
        let mut imputer =
            Imputer { draws: &draws, query: *self, schema, given: &given, seed: rng.next_u64() };

        let mut starts = vec![0];
        for row in 0..given.nrows() {
            starts.push(
                starts[row]
                    + missing_columns(&given, row)
                        .map(|column| summary_len(&schema.columns()[column].coding))
                        .sum::<usize>(),
            );
        }
        let mut summaries = vec![0.0; starts[given.nrows()]];
        let mut rows_left = starts.windows(2).filter(|ends| ends[0] < ends[1]).count();
        let seconds_left = || {
            self.time_limit.map_or(f64::INFINITY, |limit| limit.saturating_sub(start.elapsed()).as_secs_f64())
        };
        if self.time_limit.is_some() && rows_left > 0 {
            imputer.query.passes = imputer.affordable_passes(&starts, rows_left, seconds_left)?;
        }

        let mut tallies = imputer.tallies(&starts, &mut summaries).peekable();
        while tallies.peek().is_some() {
            let mut cells = 0;
            let mut batch: Vec<RowTally<'_>> = std::iter::from_fn(|| {
                let tally = tallies.next_if(|_| cells < BATCH_CELLS)?;
                cells += tally.kept.len() / KEPT;
                Some(tally)
            })
            .collect();
            let (began, seconds) = (Instant::now(), seconds_left() * batch.len() as f64 / rows_left as f64);
            let (mut done, mut affordable) = (0, if self.time_limit.is_some() { 1 } else { usize::MAX });
            while done < draws.len() && affordable > 0 {
                let together = (JOBS_PER_THREAD * parallel::threads()).div_ceil(batch.len()).min(affordable);
                let turns = done..draws.len().min(done + together);
                done = turns.end;
                imputer.add_draws(turns, &mut batch)?;
                let spent = began.elapsed().as_secs_f64().max(f64::MIN_POSITIVE);
                affordable = ((seconds - spent) / spent * done as f64) as usize;
            }
            rows_left -= batch.len();
            parallel::each(batch.into_iter(), 2_000 * cells, |tally| imputer.finish(tally));
        }
        drop(tallies);
        Ok(Imputation { schema: Arc::new(schema.clone()), given, summaries, starts })
    }
}

impl Imputer<'_> {
    /// An empty tally for each row that has a missing cell.
    fn tallies<'s>(
        &self,
        starts: &[usize],
        mut summaries: &'s mut [f64],
    ) -> impl Iterator<Item = RowTally<'s>> {
        starts.windows(2).enumerate().filter(|(_, ends)| ends[0] < ends[1]).map(move |(row, ends)| {
            let (sums, rest) = std::mem::take(&mut summaries).split_at_mut(ends[1] - ends[0]);
            summaries = rest;
            RowTally { row, sums, kept: vec![0.0; KEPT * missing_columns(self.given, row).count()], looks: 0 }
        })
    }

    /// Times a few rows with all threads at work, and splits what the time allows between passes and draws.
    fn affordable_passes(
        &self,
        starts: &[usize],
        rows_left: usize,
        seconds_left: impl Fn() -> f64,
    ) -> Result<usize> {
        let trial = Imputer { query: self.query.passes(TRIAL_PASSES), ..*self };
        let incomplete = (0..self.given.nrows()).filter(|&row| starts[row] < starts[row + 1]);
        let rows: Vec<usize> = incomplete.cycle().take(TRIAL_ROWS * parallel::threads()).collect();
        let (turn, start) = (self.turn(LATE_TURN, self.draws[0]), Instant::now());
        parallel::try_each(rows.iter(), self.cost(0, rows.len()), |&row| trial.share(&turn, row).map(drop))?;
        let seconds_per_pass = start.elapsed().as_secs_f64() / (rows.len() * TRIAL_PASSES) as f64;
        let affordable = seconds_left() / (seconds_per_pass * rows_left as f64);

        let passes_per_draw = 1.0 + OPEN_PASSES_PER_DRAW * self.open_share(&rows);
        let passes =
            (passes_per_draw * affordable).sqrt().max(affordable / self.draws.len() as f64).min(affordable);
        Ok((passes as usize).max(FEWEST_PASSES).min(self.query.passes))
    }

    /// The share of these rows' observed cells whose states can run off to infinity.
    fn open_share(&self, rows: &[usize]) -> f64 {
        let cells = self.given.select_rows(rows);
        let constraints =
            self.schema.columns().iter().zip(cells.column_iter()).flat_map(|(column, values)| {
                values
                    .into_iter()
                    .filter(|value| !value.is_nan())
                    .map(|&value| column.coding.constraint(value))
            });
        mean(&constraints.map(|constraint| f64::from(constraint.is_open())).collect::<Vec<_>>())
    }

    fn cost(&self, turn: usize, rows: usize) -> usize {
        rows.saturating_mul(self.query.passes * self.draws[turn].nanoseconds_per_pass())
    }

    /// Each draw replaces its fair share of the kept states, so they are a sample of all draws whenever the run stops.
    fn turn<'s>(&'s self, number: usize, draw: &'s Draw) -> Turn<'s> {
        let model = Model { schema: self.schema, activations: self.query.activations, draw };
        let mut rng = parallel::stream(self.seed, number);
        let slots = index::sample(&mut rng, KEPT, (KEPT + number / 2) / (number + 1)).into_vec();
        Turn { number, model, exemplars: Exemplars::of(model), slots, seed: rng.next_u64() }
    }

    /// Shares are added in order of turn, so it makes no difference how many are found at once.
    fn add_draws(&self, turns: Range<usize>, batch: &mut [RowTally<'_>]) -> Result<()> {
        let cost = self.cost(turns.start, batch.len());
        let found = parallel::try_map(turns.clone(), cost.saturating_mul(turns.len()), |number| {
            let turn = self.turn(number, self.draws[number]);
            parallel::try_map(batch.iter(), cost, |tally| self.share(&turn, tally.row))
                .map(|shares| (turn.slots, shares))
        })?;
        let states: usize = found.iter().flat_map(|(_, shares)| shares).map(|share| share.states.len()).sum();
        parallel::each(batch.iter_mut().enumerate(), states, |(at, tally)| {
            found.iter().for_each(|(slots, shares)| tally.add(slots, &shares[at]));
        });
        Ok(())
    }

    fn share(&self, turn: &Turn<'_>, row: usize) -> Result<Share> {
        let Turn { number, model, ref exemplars, ref slots, seed } = *turn;
        let coding = |column: usize| &self.schema.columns()[column].coding;
        let missing: Vec<usize> = missing_columns(self.given, row).collect();
        let mut share = Share {
            sums: vec![0.0; missing.iter().map(|&column| summary_len(coding(column))).sum()],
            states: vec![0.0; missing.len() * slots.len()],
            looks: 0,
        };
        RowChains::with(model, self.given.row(row).iter().copied(), parallel::stream(seed, row), |chains| {
            let mut filled = 0;
            chains.run(exemplars, self.query.passes, |chains, looks_to_come| {
                let due = filled..filled + (slots.len() - filled) / (looks_to_come + 1);
                let mut sums = &mut share.sums[..];
                for (at, &column) in missing.iter().enumerate() {
                    let (own, later) = sums.split_at_mut(summary_len(coding(column)));
                    let (cell, _) = chains.load_cell(column, 1.0);
                    tally::add(coding(column), cell, LOOKS * number + share.looks, own);
                    tally::predict(
                        cell,
                        &slots[due.clone()],
                        &mut share.states[at * slots.len()..][due.clone()],
                    );
                    sums = later;
                }
                (filled, share.looks) = (due.end, share.looks + 1);
            })
        })?;
        Ok(share)
    }

    fn finish(&self, RowTally { row, mut sums, mut kept, looks }: RowTally<'_>) {
        for (column, kept) in missing_columns(self.given, row).zip(kept.chunks_mut(KEPT)) {
            let coding = &self.schema.columns()[column].coding;
            let (own, later) = sums.split_at_mut(summary_len(coding));
            tally::finish(coding, looks, self.query.coverage, kept, own);
            sums = later;
        }
    }
}

impl RowTally<'_> {
    fn add(&mut self, slots: &[usize], share: &Share) {
        add_scaled(self.sums, 1.0, &share.sums);
        for (kept, states) in self.kept.chunks_mut(KEPT).zip(share.states.chunks(slots.len().max(1))) {
            slots.iter().zip(states).for_each(|(&slot, &state)| kept[slot] = state);
        }
        self.looks += share.looks;
    }
}
