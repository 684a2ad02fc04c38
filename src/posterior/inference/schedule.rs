//! How much work each row gets: as much as its Monte Carlo error calls for, within any time limit.

use super::{Effort, Particles, Row};
use crate::error::Result;
use crate::math::clock::Stopwatch;
use crate::math::lanes::LANES;
use crate::math::parallel;
use crate::posterior::query::TOLERANCE;
use crate::posterior::{Draw, Query};

/// Rows are answered in batches of at most so many, or of about so many targets, which bounds the memory.
const BATCH_ROWS: usize = 256;
const BATCH_TARGETS: usize = 4_096;
/// Errors are looked at after each wave of this many runs, each under another draw.
const WAVE: usize = 8;
/// An attempt goes through the draws again and again until it has made this many runs.
const ATTEMPT_RUNS: usize = 48;
/// A row whose error ends this far above the tolerance gets another attempt, up to so many.
const HARD: f64 = 1.3;
const ATTEMPTS: usize = 3;
/// Under a time limit, effort is lowered until a row can have this many runs. It is also the fewest that most rows get.
const WANTED_RUNS: usize = 16;
/// Beyond the fewest runs, an attempt on a row costs at most about this over the square of the tolerance: 30 ms by default.
const ROW_NANOSECONDS: f64 = 3e5;
const FEWEST_PASSES: usize = 4;

/// What is asked about each row.
pub(crate) trait Question: Sync {
    /// What one run finds of one row.
    type Run: Send;
    type Tally: Default;
    /// In the first attempt, unless lanes are to spare, and when time is short.
    const PARTICLES: usize;
    const FEWEST_PARTICLES: usize;

    /// A finding for each of the particles' rows. `number` counts the runs before this one.
    fn run(
        &self,
        particles: &mut Particles<'_>,
        draw: &Draw,
        effort: Effort,
        number: usize,
    ) -> Result<Vec<Self::Run>>;

    fn add(&self, row: &Row, tally: &mut Self::Tally, run: Self::Run);

    /// The Monte Carlo error, as a share of the answer's natural spread.
    fn relative_error(&self, row: &Row, tally: &Self::Tally) -> f64;
}

/// The clock of one query, and its progress.
pub(crate) struct Pace<'a> {
    query: &'a Query<'a>,
    pub draws: Vec<&'a Draw>,
    /// What a row first gets if there is time for its particles, and if there is time to spare.
    passes: usize,
    most_passes: usize,
    start: Stopwatch,
    seed: u64,
    /// Rows to answer in all, and those done.
    total: usize,
    done: usize,
    /// Passes of one particle so far, and the time that they took.
    work: f64,
    seconds: f64,
}

impl<'a> Pace<'a> {
    pub fn new(query: &'a Query<'a>, total: usize, seed: u64) -> Result<Self> {
        let draws = query.checked()?.1;
        // Until something has been timed, a rough cost stands for the measurement.
        let seconds = 2e-9 * draws[0].nanoseconds_per_pass() as f64 / parallel::threads() as f64;
        // A large net's short runs have a bias of about the default tolerance, which the scatter between them does not show.
        let lengthened = |most: f64| {
            (query.passes as f64 * (TOLERANCE / query.tolerance).powi(2).clamp(1.0, most)) as usize
        };
        let (passes, most_passes) =
            (lengthened(draws[0].slowness()), lengthened(draws[0].slowness().powi(2)));
        Ok(Self {
            query,
            draws,
            passes,
            most_passes,
            start: Stopwatch::start(),
            seed,
            total,
            done: 0,
            work: LANES as f64,
            seconds,
        })
    }

    /// The time for the next so many rows.
    fn seconds_for(&self, rows: usize) -> f64 {
        let left = self
            .query
            .time_limit
            .map_or(f64::INFINITY, |limit| limit.saturating_sub(self.start.elapsed()).as_secs_f64());
        left * rows as f64 / self.total.saturating_sub(self.done).max(rows) as f64
    }

    /// The passes of one particle that fit into this time.
    fn affordable(&self, seconds: f64) -> f64 {
        seconds * self.work / self.seconds
    }

    /// Plans for only as many rows as the time allows, if none is to get shorter or fewer runs than usual. Gives their number.
    pub fn cut_to_affordable_rows(&mut self) -> usize {
        let rows = self.affordable(self.seconds_for(self.total.max(1))) / (WANTED_RUNS * self.passes) as f64;
        self.total = self.total.min(rows as usize);
        self.total
    }

    /// The effort with which each of the next `rows` can have `runs` runs, or less if time is short.
    pub fn effort(&self, rows: usize, runs: usize, (fewest, usual): (usize, usize)) -> Effort {
        let (for_each, passes) =
            (self.affordable(self.seconds_for(rows)) / (rows * runs) as f64, self.passes);
        let particles = std::iter::successors(Some(usual), |count| (*count > 1).then_some(count / 2))
            .find(|&count| for_each >= (count * passes) as f64)
            .unwrap_or(fewest)
            .max(fewest);
        // Shorter runs are biased and fewer are noisy, so both give way alike.
        let passes = ((passes as f64 * for_each / particles as f64).sqrt() as usize)
            .max(FEWEST_PASSES)
            .min(self.most_passes);
        Effort { particles, passes }
    }

    /// Runs `job` on these blocks of rows under each of the draws that `numbers` count. Gives the results by draw, then by block.
    pub fn run_blocks<B: Sync, T: Send>(
        &mut self,
        blocks: &[B],
        numbers: std::ops::Range<usize>,
        effort: Effort,
        job: impl Fn(&B, &Draw, usize, parallel::Stream) -> Result<T> + Sync + Send,
    ) -> Result<Vec<T>> {
        let (began, jobs, draws) = (Stopwatch::start(), numbers.len() * blocks.len(), &self.draws);
        let cost = jobs.saturating_mul(effort.passes.saturating_mul(draws[0].nanoseconds_per_pass()));
        let found = parallel::try_map(0..jobs, cost, |at| {
            let number = numbers.start + at / blocks.len();
            job(
                &blocks[at % blocks.len()],
                draws[number % draws.len()],
                number,
                parallel::stream(self.seed, at),
            )
        })?;
        self.seed = rand::Rng::next_u64(&mut parallel::stream(self.seed, jobs));
        self.work += (jobs * LANES) as f64 * effort.passes as f64;
        self.seconds += began.elapsed().as_secs_f64();
        self.advance(0).map(|()| found)
    }

    /// Counts rows as done, and tells the observer.
    pub fn advance(&mut self, rows: usize) -> Result<()> {
        self.done += rows;
        self.query.report(self.done as f64 / self.total.max(self.done).max(1) as f64)
    }

    /// Answers the rows in order, and hands each to `finish` with its tally.
    pub fn answer<Q: Question>(
        &mut self,
        question: &Q,
        rows: impl Iterator<Item = Row>,
        mut finish: impl FnMut(&Row, Q::Tally),
    ) -> Result<()> {
        let mut rows = rows.peekable();
        while rows.peek().is_some() {
            let (mut batch, mut targets) = (Vec::new(), 0);
            while let Some(row) = rows.next_if(|_| {
                batch.len() % LANES != 0 || (batch.len() < BATCH_ROWS && targets < BATCH_TARGETS)
            }) {
                targets += row.targets.len();
                batch.push(row);
            }
            let tallies = self.answer_batch(question, &batch)?;
            batch.iter().zip(tallies).for_each(|(row, tally)| finish(row, tally));
            self.advance(batch.len())?;
        }
        Ok(())
    }

    /// Rows whose error is still well above the tolerance after all draws start afresh, with twice the particles and passes.
    fn answer_batch<Q: Question>(&mut self, question: &Q, batch: &[Row]) -> Result<Vec<Q::Tally>> {
        let (began, seconds, tolerance) =
            (Stopwatch::start(), self.seconds_for(batch.len()), self.query.tolerance);
        let seconds_left = || seconds - began.elapsed().as_secs_f64();
        let (draw, all_runs) = (self.draws[0], ATTEMPT_RUNS.next_multiple_of(self.draws.len()));
        let worthwhile = |effort: Effort| {
            let run = (effort.particles * effort.passes * draw.nanoseconds_per_pass() / LANES) as f64;
            (ROW_NANOSECONDS / (tolerance * tolerance) / run) as usize
        };
        // A large net's particles stay near their exemplars, so it takes more of them to find a good one.
        let usual = if draw.slowness() >= 2.0 { LANES } else { Q::PARTICLES };
        let mut effort = self.effort(batch.len(), WANTED_RUNS, (Q::FEWEST_PARTICLES, usual));
        let mut tallies: Vec<Q::Tally> = batch.iter().map(|_| Q::Tally::default()).collect();
        let mut hard: Vec<usize> = (0..batch.len()).collect();
        for _ in 0..ATTEMPTS {
            effort.particles = effort.particles.max(LANES / hard.len().next_power_of_two()).min(LANES);
            let (mut pending, mut done, runs) =
                (hard.clone(), 0, worthwhile(effort).clamp(WANTED_RUNS, all_runs));
            hard.iter().for_each(|&row| tallies[row] = Q::Tally::default());
            while done < runs && !pending.is_empty() {
                let affordable = self.affordable(seconds_left())
                    / (pending.len() * effort.particles * effort.passes) as f64;
                let wave =
                    done..done + (affordable as usize).max(usize::from(done == 0)).min(WAVE).min(runs - done);
                if wave.is_empty() {
                    return Ok(tallies);
                }
                done = wave.end;
                self.run_wave(question, batch, &pending, wave, effort, &mut tallies)?;
                // A spread over few runs is often too small, unless each run has many particles.
                if done * effort.particles >= WANTED_RUNS * Q::PARTICLES && done >= WAVE {
                    pending.retain(|&row| question.relative_error(&batch[row], &tallies[row]) > tolerance);
                }
            }
            pending.retain(|&row| question.relative_error(&batch[row], &tallies[row]) > HARD * tolerance);
            (hard, effort) =
                (pending, Effort { particles: LANES.min(2 * effort.particles), passes: 2 * effort.passes });
            if hard.is_empty()
                || worthwhile(effort) < runs
                || self.affordable(seconds_left())
                    < (hard.len() * runs * effort.particles * effort.passes) as f64
            {
                break;
            }
        }
        Ok(tallies)
    }

    /// Findings are added in order of run, so the thread count makes no difference.
    fn run_wave<Q: Question>(
        &mut self,
        question: &Q,
        batch: &[Row],
        pending: &[usize],
        wave: std::ops::Range<usize>,
        effort: Effort,
        tallies: &mut [Q::Tally],
    ) -> Result<()> {
        let (query, rows) = (self.query, pending.iter().map(|&row| &batch[row]).collect::<Vec<_>>());
        let blocks: Vec<&[&Row]> = rows.chunks(LANES / effort.particles).collect();
        let found = self.run_blocks(&blocks, wave, effort, |rows, draw, number, rng| {
            Particles::with(query.model(draw)?, rows, effort.particles, rng, |particles| {
                question.run(particles, draw, effort, number).map_err(|error| particles.locate(error))
            })
        })?;
        for (&row, run) in pending.iter().cycle().zip(found.into_iter().flatten()) {
            question.add(&batch[row], &mut tallies[row], run);
        }
        Ok(())
    }
}
