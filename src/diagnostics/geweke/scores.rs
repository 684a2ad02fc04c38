//! Paired differences over many short chains, and the verdict on them.

use std::collections::BTreeMap;
use std::fmt;

use rand::Rng;

use super::Power;
use super::readings::{Name, Readings, has_changed};
use crate::error::{Error, Result, check};
use crate::math::{gaussian, parallel};
use crate::prior::PriorError;
use crate::sampler::Report;

/// Chains are dealt out to this many jobs, however many threads there are.
const JOBS: usize = 64;
/// Sums of squares of values up to this cannot overflow.
const LARGEST_READING: f64 = 1e100;
const PRINTED_SCORES: usize = 5;

/// The outcome of a [`Geweke`](super::Geweke) test. Print it for the verdict and the largest scores.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct GewekeScores {
    /// The number of chains that were run.
    pub chains: usize,
    /// In how many of them the sampler changed something.
    pub power: Power,
    /// What the sampler said of its moves. It is empty for chains of your own.
    pub report: Report,
    /// How the prior's methods [disagree](crate::prior::check_consistency), if they do.
    pub prior_fault: Option<PriorError>,
    /// One for each statistic, the largest |z| first.
    pub scores: Vec<Score>,
}

pub(super) struct Outcome {
    pub ends: [Readings; 2],
    pub report: Report,
    pub has_moved: bool,
}

/// How one statistic changed between the starts and the ends of the chains.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The statistic's name.
    pub name: String,
    /// Σd / √Σd², over the chains' changes d, or 0 if it never changed. For an exact sampler it is
    /// nearly standard normal. It is never NaN, and never beyond the square root of `changed`.
    pub z: f64,
    /// The mean of d.
    pub mean_change: f64,
    /// The number of chains in which it changed.
    pub changed: usize,
}

impl GewekeScores {
    /// The probability that an exact sampler fails one test, in the normal approximation.
    pub const FALSE_ALARM_RATE: f64 = 1e-4;
    /// The fewest chains in a test. With far fewer no sampler could fail.
    pub const MIN_CHAINS: usize = 100;

    /// Scores chains of your own, such as those of a larger model that has a net as one block.
    ///
    /// `chain` draws everything from the prior, takes a few steps, and gives its readings at the start
    /// and at the end. The `gibbs_block` example has one. Here a chain has moved if any reading has changed.
    ///
    /// # Errors
    /// If there are fewer than [`MIN_CHAINS`](Self::MIN_CHAINS), a chain fails, or a reading is NaN or
    /// beyond ±1e100.
    pub fn of_chains<R: Rng + ?Sized>(
        chains: usize,
        rng: &mut R,
        chain: impl Fn(&mut dyn Rng) -> Result<[Readings; 2]> + Sync,
    ) -> Result<Self> {
        Self::of_outcomes(chains, rng, |rng| {
            let ends = chain(rng)?;
            Ok(Outcome { has_moved: ends[0].differ_from(&ends[1]), ends, report: Report::default() })
        })
    }

    pub(super) fn of_outcomes<R: Rng + ?Sized>(
        asked: usize,
        rng: &mut R,
        chain: impl Fn(&mut dyn Rng) -> Result<Outcome> + Sync,
    ) -> Result<Self> {
        check::that(asked >= Self::MIN_CHAINS, "the number of chains", asked as f64, "at least 100")?;
        let (mut total, mut batches) = (Tallies::default(), 0);
        while batches == 0 || total.power(asked).calls_for_more(batches) {
            let seed = rng.next_u64();
            let jobs = parallel::try_map(0..JOBS, asked.saturating_mul(10_000), |job| {
                let (mut rng, mut tallies) = (parallel::stream(seed, job), Tallies::default());
                (job..asked).step_by(JOBS).try_for_each(|_| tallies.add_chain(chain(&mut rng)?))?;
                Ok::<_, Error>(tallies)
            })?;
            jobs.into_iter().for_each(|job| total.merge(job));
            batches += 1;
        }

        let (chains, power) = (asked * batches, total.power(asked));
        let score = |(name, Tally { sum, squares, changed }): (Name, Tally)| Score {
            name: name.to_string(),
            z: if squares > 0.0 { sum / squares.sqrt() } else { 0.0 },
            mean_change: sum / chains as f64,
            changed,
        };
        let mut scores: Vec<Score> = total.statistics.into_iter().map(score).collect();
        scores.sort_by(|a, b| b.z.abs().total_cmp(&a.z.abs()));
        Ok(Self { chains, power, report: total.report, prior_fault: None, scores })
    }

    /// Whether the test had [power](Self::power), and found no bias and no fault in the prior.
    pub fn passed(&self) -> bool {
        !self.found_bias() && self.prior_fault.is_none() && self.power.is_enough()
    }

    /// Whether some |z| is past the [`limit`](Self::limit).
    pub fn found_bias(&self) -> bool {
        self.largest_z() > self.limit()
    }

    /// The largest |z| that passes: [`FALSE_ALARM_RATE`](Self::FALSE_ALARM_RATE) is split evenly over
    /// both tails of every statistic that changed. It is 3.9 for one statistic and 4.9 for a hundred.
    pub fn limit(&self) -> f64 {
        -gaussian::quantile(0.5 * Self::FALSE_ALARM_RATE / self.changed().max(1) as f64)
    }

    /// The largest |z|.
    pub fn largest_z(&self) -> f64 {
        self.scores.iter().map(|score| score.z.abs()).fold(0.0, f64::max)
    }

    /// The score of this name.
    pub fn score(&self, name: &str) -> Option<&Score> {
        self.scores.iter().find(|score| score.name == name)
    }

    fn changed(&self) -> usize {
        self.scores.iter().filter(|score| score.changed > 0).count()
    }
}

impl fmt::Display for GewekeScores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match (self.found_bias() || self.prior_fault.is_some(), self.power.is_enough()) {
            (true, _) => "Not exact",
            (false, true) => "No sign of bias",
            (false, false) => "No power",
        };
        write!(
            f,
            "{verdict}: the largest |z| is {:.2} and the limit {:.2}, for {} changing statistics in {} chains",
            self.largest_z(),
            self.limit(),
            self.changed(),
            self.chains
        )?;
        self.prior_fault.iter().try_for_each(|fault| write!(f, "\n  {fault}"))?;
        write!(f, "\n  {}", self.power)?;
        if let Report { proposed: proposed @ 1.., accepted, .. } = self.report {
            write!(f, "; {accepted} of {proposed} moves were accepted")?;
        }
        self.scores.iter().take(PRINTED_SCORES).try_for_each(|Score { name, z, mean_change, .. }| {
            write!(f, "\n  z = {z:+6.2}  {name} changed by {mean_change:+.4} on average")
        })
    }
}

#[derive(Default)]
struct Tally {
    sum: f64,
    squares: f64,
    changed: usize,
}

#[derive(Default)]
struct Tallies {
    statistics: BTreeMap<Name, Tally>,
    report: Report,
    moved: usize,
}

impl Tallies {
    fn add(&mut self, name: Name, more: Tally) {
        let tally = self.statistics.entry(name).or_default();
        tally.sum += more.sum;
        tally.squares += more.squares;
        tally.changed += more.changed;
    }

    fn merge(&mut self, other: Self) {
        other.statistics.into_iter().for_each(|(name, tally)| self.add(name, tally));
        (self.report, self.moved) = (self.report + other.report, self.moved + other.moved);
    }

    fn power(&self, asked: usize) -> Power {
        let most_changed = |stem| {
            let layers = self.statistics.iter().filter(|(name, _)| name.is_of_a_layer(stem));
            layers.map(|(_, tally)| tally.changed).max().unwrap_or(0)
        };
        Power::new(asked, self.moved, most_changed("parents"), most_changed("edges"))
    }

    fn add_chain(&mut self, Outcome { ends, report, has_moved }: Outcome) -> Result<()> {
        (self.report, self.moved) = (self.report + report, self.moved + usize::from(has_moved));
        let mut pairs = BTreeMap::<Name, [f64; 2]>::new();
        for (end, readings) in ends.into_iter().enumerate() {
            for (name, value) in readings.0 {
                if !(..=LARGEST_READING).contains(&value.abs()) {
                    return Err(Error::custom(format!("the statistic {name} is {value}, not within ±1e100")));
                }
                pairs.entry(name).or_default()[end] += value;
            }
        }
        for (name, [start, end]) in pairs {
            let has_changed = has_changed(start, end);
            let change = if has_changed { end - start } else { 0.0 };
            self.add(name, Tally { sum: change, squares: change * change, changed: has_changed.into() });
        }
        Ok(())
    }
}
