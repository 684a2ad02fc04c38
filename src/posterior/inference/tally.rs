//! The readouts of independent runs on one row, and the predictive distributions that they give.

use super::readout::{center, statistics_of};
use super::{Readout, Row};
use crate::data::{Coding, Measure, Schema};
use crate::math::slices::{add_scaled, mean_and_variance, quantile_index};
use crate::net::Cells;

/// The predictive states kept of a cell, for its quantiles: from each run, and in all.
const STATES_PER_RUN: usize = 32;
const MOST_STATES: usize = 2_048;
/// An interval of more steps than this has its ends rounded inwards.
const FINE_STEPS: f64 = 4.0;
/// A level that is all but certain needs no more effort than one whose probabilities have this variance.
const LEAST_VARIANCE: f64 = 0.01;

#[derive(Debug, Clone, Default)]
pub(crate) struct Tally {
    /// Over runs, of each run's mean statistics and of their squares.
    sums: Vec<f64>,
    squares: Vec<f64>,
    /// For each target with ordered levels, the sum over runs of the square of its mean less its first level.
    level_squares: Vec<f64>,
    runs: usize,
    /// Whether the draws of those runs explain the row's observed cells.
    is_explained: bool,
    states: Vec<Vec<f32>>,
}

/// One target's predictive distribution.
pub(crate) struct Predictive<'a> {
    coding: &'a Coding,
    sums: &'a [f64],
    squares: &'a [f64],
    level_square: f64,
    runs: f64,
    states: &'a [f32],
}

impl Tally {
    /// Keeps at most `STATES_PER_RUN` states of a cell, unless it `keeps_all`.
    pub fn add(&mut self, schema: &Schema, row: &Row, run: &Readout, keeps_all: bool) {
        // Given the row, a draw that cannot explain it has next to no weight beside one that can.
        if self.is_explained && run.has_failed {
            return;
        } else if !self.is_explained && !run.has_failed {
            *self = Self { is_explained: true, ..Self::default() };
        }
        self.sums.resize(run.sums.len(), 0.0);
        self.squares.resize(run.sums.len(), 0.0);
        self.level_squares.resize(row.targets.len(), 0.0);
        self.states.resize(row.targets.len(), Vec::new());
        let share = (run.count as f64).recip();
        add_scaled(&mut self.sums, share, &run.sums);
        self.squares.iter_mut().zip(&run.sums).for_each(|(square, sum)| *square += (share * sum).powi(2));
        let mut sums = &run.sums[..];
        for (at, target) in row.targets.iter().enumerate() {
            let coding = &schema.columns()[target.column].coding;
            let (own, later) = sums.split_at(statistics_of(coding));
            self.level_squares[at] += (share * above_first_level(coding.levels(), own)).powi(2);
            let wanted =
                if keeps_all { usize::MAX } else { STATES_PER_RUN.min(MOST_STATES - self.states[at].len()) };
            self.states[at].extend(run.states[at].iter().rev().take(wanted));
            sums = later;
        }
        self.runs += 1;
    }

    /// One for each target.
    pub fn predictives<'a>(
        &'a self,
        schema: &'a Schema,
        row: &'a Row,
    ) -> impl Iterator<Item = Predictive<'a>> {
        let mut end = 0;
        row.targets.iter().enumerate().map(move |(at, target)| {
            let coding = &schema.columns()[target.column].coding;
            let own = end..end + statistics_of(coding);
            end = own.end;
            let (sums, squares) = (&self.sums[own.clone()], &self.squares[own]);
            Predictive {
                coding,
                sums,
                squares,
                level_square: self.level_squares[at],
                runs: self.runs as f64,
                states: &self.states[at],
            }
        })
    }

    /// The Monte Carlo error over the predictive standard deviation, as a root mean square over the targets.
    pub fn relative_error(&self, schema: &Schema, row: &Row) -> f64 {
        relative_error(self.predictives(schema, row).map(|cell| cell.error_terms()))
    }
}

/// The same, from each cell's coding, error and variance.
pub(crate) fn relative_error<'a>(cells: impl Iterator<Item = (&'a Coding, f64, f64)>) -> f64 {
    let (mut sum, mut count) = (0.0, 0.0f64);
    for (coding, error, variance) in cells {
        let resolution = match coding {
            Coding::Measure(measure) => measure.grid.step,
            Coding::Ordered { levels, .. } => (levels[levels.len() - 1] - levels[0]) / levels.len() as f64,
            _ => 1.0,
        };
        sum += error * error / variance.max(LEAST_VARIANCE * resolution * resolution).max(f64::MIN_POSITIVE);
        count += 1.0;
    }
    (sum / count.max(1.0)).sqrt()
}

fn above_first_level(levels: &[f64], probabilities: &[f64]) -> f64 {
    levels.iter().zip(probabilities).map(|(level, probability)| (level - levels[0]) * probability).sum()
}

impl<'a> Predictive<'a> {
    /// Empty for a measurement.
    pub fn probabilities(&self) -> impl ExactSizeIterator<Item = f64> + Clone + '_ {
        self.sums[..self.coding.levels().len()].iter().map(|sum| sum / self.runs)
    }

    /// The total probability of the levels that count, by their value and their own probability.
    fn mass(&self, counts: impl Fn(f64, f64) -> bool) -> f64 {
        let levels = self.coding.levels().iter().zip(self.probabilities());
        levels.filter(|&(&level, share)| counts(level, share)).map(|(_, share)| share).sum()
    }

    /// A category has none, and gives its likeliest level.
    pub fn mean(&self) -> f64 {
        match self.coding {
            Coding::Measure(measure) => center(measure) + self.sums[0] / self.runs,
            Coding::Ordered { levels, .. } => levels[0] + above_first_level(levels, self.sums) / self.runs,
            other => likeliest(other.levels(), self.sums),
        }
    }

    /// The standard error of the mean, or for a category of its probabilities together. With one run it is the
    /// predictive standard deviation.
    pub fn error(&self) -> f64 {
        let spread = |sum: f64, squares: f64| (squares - sum * sum / self.runs).max(0.0);
        let between_runs = match self.coding {
            _ if self.runs < 2.0 => return self.variance().sqrt(),
            Coding::Measure(_) => spread(self.sums[0], self.squares[0]),
            Coding::Ordered { levels, .. } => spread(above_first_level(levels, self.sums), self.level_square),
            _ => self.sums.iter().zip(self.squares).map(|(&sum, &squares)| spread(sum, squares)).sum(),
        };
        (between_runs / (self.runs * (self.runs - 1.0))).sqrt()
    }

    /// For a category, summed over the indicators of its levels.
    pub fn variance(&self) -> f64 {
        let variance = match self.coding {
            Coding::Measure(_) => self.sums[1] / self.runs - (self.sums[0] / self.runs).powi(2),
            Coding::Ordered { levels, .. } => {
                let mean = self.mean();
                levels
                    .iter()
                    .zip(self.probabilities())
                    .map(|(level, share)| share * (level - mean).powi(2))
                    .sum()
            }
            _ => 1.0 - self.probabilities().map(|share| share * share).sum::<f64>(),
        };
        variance.max(0.0)
    }

    /// The coding, error and variance, as [`relative_error`] takes them.
    pub fn error_terms(&self) -> (&'a Coding, f64, f64) {
        (self.coding, self.error(), self.variance())
    }

    /// The [interval](central_interval) with this coverage. A category has none, and gives its likeliest level.
    pub fn interval(&self, coverage: f64) -> [f64; 2] {
        match self.coding {
            Coding::Measure(measure) => measured_interval(measure, self.states, coverage),
            Coding::Ordered { levels, .. } => {
                let ends = |shares: [f64; 2]| {
                    shares.map(|share| levels[quantile_index(self.probabilities(), share)])
                };
                central_interval(coverage, ends, |[lower, upper]| {
                    [self.mass(|level, _| level < lower), self.mass(|level, _| level > upper)]
                })
            }
            _ => [self.mean(); 2],
        }
    }

    /// The probability of a value at least as far out as this one, which the column holds and the target had: twice the
    /// nearer tail, or for a category that of all levels that are no likelier.
    pub fn tail_probability(&self, value: f64) -> f64 {
        let tail = match self.coding {
            Coding::Measure(_) => 2.0 * self.sums[2].min(self.sums[3]) / self.runs,
            Coding::Ordered { .. } => {
                2.0 * self.mass(|level, _| level <= value).min(self.mass(|level, _| level >= value))
            }
            _ => {
                let own = self.mass(|level, _| level == value);
                self.mass(|_, share| share <= own)
            }
        };
        tail.min(1.0)
    }

    /// How many predictive standard deviations a measurement's state is out. It ranks cells whose tails underflow.
    pub fn distance(&self, value: f64) -> f64 {
        let Coding::Measure(measure) = self.coding else { return 0.0 };
        let (mean, variance) =
            mean_and_variance(&self.states.iter().map(|&state| state.into()).collect::<Vec<f64>>());
        let (lower, upper) = Cells::ends(measure.constraint(value));
        (lower - mean).max(mean - upper).max(0.0) / variance.sqrt().max(f64::MIN_POSITIVE)
    }
}

/// An interval with equal tails. But an end that falls on a level or an atom leaves less than its share outside, and the
/// other end then takes up the rest. If both do, it is the narrower of the two ways. `ends` gives the quantiles at two shares, and `tails` the masses beyond two ends.
fn central_interval(
    coverage: f64,
    ends: impl Fn([f64; 2]) -> [f64; 2],
    tails: impl Fn([f64; 2]) -> [f64; 2],
) -> [f64; 2] {
    let tail = 0.5 - 0.5 * coverage;
    let [below, above] = tails(ends([tail, 1.0 - tail])).map(|mass| (tail - mass).max(0.0));
    let [one, other] = [[tail, 1.0 - tail - below], [tail + above, 1.0 - tail]].map(ends);
    if one[1] - one[0] < other[1] - other[0] { one } else { other }
}

/// The k-th of n draws has k/(n + 1) of the distribution below it, on average.
fn measured_interval(measure: &Measure, states: &[f32], coverage: f64) -> [f64; 2] {
    let (mut sorted, gaps, step) = (states.to_vec(), (states.len() + 1) as f64, measure.grid.step);
    sorted.sort_unstable_by(f32::total_cmp);
    let quantile = |share: f64| {
        let rank = (share * gaps - 1.0).clamp(0.0, gaps - 2.0);
        let [below, above] = [rank.floor(), rank.ceil()].map(|rank| f64::from(sorted[rank as usize]));
        measure.unrounded(below + rank.fract() * (above - below))
    };
    let ends = |shares: [f64; 2]| {
        let [lower, upper] = shares.map(quantile);
        // Rounding to the nearest step widens an interval by a step. Only a coarse one needs that.
        let inwards = if upper - lower > FINE_STEPS * step { 0.499 * step } else { 0.0 };
        [measure.round(lower + inwards), measure.round(upper - inwards)]
    };
    let value = |state: &f32| measure.round(measure.unrounded((*state).into()));
    central_interval(coverage, ends, |[lower, upper]| {
        let below = sorted.partition_point(|state| value(state) < lower);
        let above = sorted.len() - sorted.partition_point(|state| value(state) <= upper);
        [below, above].map(|count| (count + 1) as f64 / gaps)
    })
}

pub(crate) fn likeliest(levels: &[f64], probabilities: &[f64]) -> f64 {
    levels.iter().zip(probabilities).max_by(|a, b| a.1.total_cmp(b.1)).map_or(0.0, |(&level, _)| level)
}
