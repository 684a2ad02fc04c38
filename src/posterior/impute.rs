//! Imputation, in batches of rows that bound the memory, and within any time limit.

use std::sync::Arc;
use std::time::Instant;

use nalgebra::DMatrix;
use rand::Rng;
use rand::seq::index;

use super::imputation::missing_columns;
use super::row::{Exemplars, Model, RowChains};
use super::tally::{self, KEPT, summary_len};
use super::{Draw, Imputation, Query};
use crate::data::{Rows, Schema};
use crate::error::Result;
use crate::math::parallel;

/// The missing cells tallied at once: 32 MiB of kept states.
const BATCH_CELLS: usize = 1 << 15;
const FEWEST_PASSES: usize = 4;
/// When time is short, each draw that fits gets this many passes for every such draw.
const PASSES_PER_DRAW: f64 = 4.0;
/// The passes and rows for each thread with which the speed is measured.
const TRIAL_PASSES: usize = 8;
const TRIAL_ROWS: usize = 2;
/// A turn whose draw replaces a typical share of the kept states.
const LATE_TURN: usize = 16;

/// One row's tallies.
struct RowTally<'a> {
    row: usize,
    sums: &'a mut [f64],
    kept: Vec<f32>,
    looks: usize,
}

struct Imputer<'a> {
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
        let (schema, draws) = self.checked()?;
        let given = rows.conform(schema)?;
        let mut imputer = Imputer { query: *self, schema, given: &given, seed: rng.next_u64() };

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
            let seconds_per_pass = imputer.measure(draws[0], &starts)? * rows_left as f64;
            let affordable = seconds_left() / seconds_per_pass;
            let passes =
                (PASSES_PER_DRAW * affordable).sqrt().max(affordable / draws.len() as f64).min(affordable);
            imputer.query.passes = (passes as usize).max(FEWEST_PASSES).min(self.passes);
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
            for (turn, draw) in draws.iter().enumerate() {
                imputer.add_draw(draw, turn, &mut batch)?;
                if self.time_limit.is_some()
                    && began.elapsed().as_secs_f64() * (turn + 2) as f64 > seconds * (turn + 1) as f64
                {
                    break;
                }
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

    /// The seconds that one pass takes for one row, with all threads at work.
    fn measure(&self, draw: &Draw, starts: &[usize]) -> Result<f64> {
        let trial = Imputer { query: self.query.passes(TRIAL_PASSES), ..*self };
        let rows = starts.windows(2).filter(|ends| ends[0] < ends[1]).take(TRIAL_ROWS * parallel::threads());
        let (count, len) = rows.fold((0, 0), |(count, _), ends| (count + 1, ends[1]));
        let mut sums = vec![0.0; len];
        let mut batch: Vec<_> = trial.tallies(starts, &mut sums).take(count).collect();
        let model = self.model(draw);
        let (exemplars, start) = (Exemplars::of(model), Instant::now());
        trial.add_model(model, &exemplars, LATE_TURN, &mut batch)?;
        Ok(start.elapsed().as_secs_f64() / (count * TRIAL_PASSES) as f64)
    }

    fn model<'a>(&'a self, draw: &'a Draw) -> Model<'a> {
        Model { schema: self.schema, activations: self.query.activations, draw }
    }

    fn add_draw(&self, draw: &Draw, turn: usize, batch: &mut [RowTally<'_>]) -> Result<()> {
        self.add_model(self.model(draw), &Exemplars::of(self.model(draw)), turn, batch)
    }

    fn add_model(
        &self,
        model: Model<'_>,
        exemplars: &Exemplars,
        turn: usize,
        batch: &mut [RowTally<'_>],
    ) -> Result<()> {
        // Each draw replaces its fair share of the kept states, so they are a sample of all draws whenever the run stops.
        let mut rng = parallel::stream(self.seed, turn);
        let (slots, seed) =
            (index::sample(&mut rng, KEPT, (KEPT + turn / 2) / (turn + 1)).into_vec(), rng.next_u64());
        let cost = batch.len().saturating_mul(self.query.passes * model.draw.nanoseconds_per_pass());
        parallel::try_each(batch.iter_mut(), cost, |tally| {
            let row = tally.row;
            RowChains::with(
                model,
                self.given.row(row).iter().copied(),
                parallel::stream(seed, row),
                |chains| {
                    chains.start_near(exemplars);
                    let mut slots = &slots[..];
                    chains.run(self.query.passes, |chains, looks_to_come| {
                        let (now, later) = slots.split_at(slots.len() / (looks_to_come + 1));
                        slots = later;
                        self.for_each_cell(row, tally.sums, &mut tally.kept, |column, sums, kept| {
                            let (cell, _) = chains.load_cell(column, 1.0);
                            tally::add(&self.schema.columns()[column].coding, cell, tally.looks, sums);
                            tally::keep(cell, now, kept);
                        });
                        tally.looks += 1;
                    })
                },
            )
        })
    }

    fn finish(&self, RowTally { row, sums, mut kept, looks }: RowTally<'_>) {
        self.for_each_cell(row, sums, &mut kept, |column, sums, kept| {
            tally::finish(&self.schema.columns()[column].coding, looks, self.query.coverage, kept, sums);
        });
    }

    fn for_each_cell(
        &self,
        row: usize,
        mut sums: &mut [f64],
        kept: &mut [f32],
        mut visit: impl FnMut(usize, &mut [f64], &mut [f32]),
    ) {
        for (column, kept) in missing_columns(self.given, row).zip(kept.chunks_mut(KEPT)) {
            let (own, rest) = sums.split_at_mut(summary_len(&self.schema.columns()[column].coding));
            visit(column, own, kept);
            sums = rest;
        }
    }
}
