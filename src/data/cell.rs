//! One cell's distribution, given the inputs to its visible units.

use rand::Rng;
use rand_distr::Distribution;

use super::{Column, Constraint};
use crate::math::slices::ln_sum_exp;
use crate::math::{draw, gaussian};

/// Draws of all a category's units tried, before falling back on Gibbs scans.
const WINNER_TRIES: usize = 256;
const WINNER_SCANS: usize = 32;
/// Points of the quadrature over a winning unit's noise.
const WINNER_POINTS: usize = 65;

/// The distribution of one cell given its row's hidden states, in the caller's units.
#[derive(Debug, Clone)]
pub struct CellDistribution<'a> {
    pub(crate) column: &'a Column,
    pub(crate) means: Vec<f64>,
    pub(crate) sds: Vec<f64>,
}

impl CellDistribution<'_> {
    /// The log density at `value`.
    ///
    /// For a level, or for an exact value at a bound, it is a log probability. For a value rounded
    /// to a step it is the log of probability over step. It is 0 for NaN, the missing cell, and −∞
    /// for a value that the column cannot hold.
    pub fn ln_density(&self, value: f64) -> f64 {
        if self.column.check(0, value).is_err() {
            return f64::NEG_INFINITY;
        }
        CellUnits { means: &self.means, sds: &self.sds }.ln_probability(self.column.constraint(value))
            + self.column.ln_jacobian(value)
    }
}

impl Distribution<f64> for CellDistribution<'_> {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let mut states = self.means.clone();
        CellUnits { means: &self.means, sds: &self.sds }.redraw(Constraint::Missing, &mut states, rng);
        self.column.coding.value(|unit| states[unit])
    }
}

/// The independent normals of one cell's visible units.
#[derive(Clone, Copy)]
pub(crate) struct CellUnits<'a> {
    pub means: &'a [f64],
    pub sds: &'a [f64],
}

impl CellUnits<'_> {
    /// The log probability of a constraint, or for a point its log density as a state.
    pub fn ln_probability(self, constraint: Constraint) -> f64 {
        let standard = |x: f64| (x - self.means[0]) / self.sds[0];
        match constraint {
            Constraint::Missing => 0.0,
            Constraint::Point(x) => gaussian::ln_density(x, self.means[0], self.sds[0].powi(-2)),
            Constraint::Between(lower, upper) => gaussian::ln_mass(standard(lower), standard(upper)),
            Constraint::Winner(winner) => self.ln_winning_probability(winner),
        }
    }

    /// The trapezoid rule over the winner's state, centred where its win is likeliest.
    fn ln_winning_probability(self, winner: usize) -> f64 {
        let (mean, sd) = (self.means[winner], self.sds[winner]);
        let rivals =
            || self.units().enumerate().filter(move |&(unit, _)| unit != winner).map(|(_, rival)| rival);
        // The winner's expected z, given that it ties with a rival.
        let at_tie =
            |(rival_mean, rival_sd): (f64, f64)| (rival_mean - mean) * sd / (sd * sd + rival_sd * rival_sd);
        let center = rivals().map(at_tie).fold(0.0, f64::max);
        // A sharper rival makes a steep edge in the integrand, which needs a finer grid.
        let sharpest = rivals().map(|(_, rival_sd)| sd / rival_sd).fold(1.0, f64::max);
        let points = WINNER_POINTS * (sharpest / 4.0).ceil().min(64.0) as usize;
        let spacing = 14.0 / (points - 1) as f64;
        let term = |point: usize| {
            let z = center - 7.0 + spacing * point as f64;
            let ln_loses = |(rival_mean, rival_sd): (f64, f64)| {
                gaussian::ln_cdf((mean + sd * z - rival_mean) / rival_sd)
            };
            gaussian::ln_density(z, 0.0, 1.0) + rivals().map(ln_loses).sum::<f64>()
        };
        ln_sum_exp(&(0..points).map(term).collect::<Vec<_>>()) + spacing.ln()
    }

    fn units(self) -> impl Iterator<Item = (f64, f64)> {
        self.means.iter().copied().zip(self.sds.iter().copied())
    }

    /// Except for a winner, this is an independent draw.
    fn gibbs<R: Rng + ?Sized>(self, constraint: Constraint, states: &mut [f64], rng: &mut R) {
        let normal = |unit: usize| (self.means[unit], self.sds[unit]);
        match constraint {
            Constraint::Point(x) => states[0] = x,
            Constraint::Between(lower, upper) => {
                states[0] = gaussian::draw_between(normal(0), (lower, upper), rng)
            }
            Constraint::Missing => {
                for (x, (mean, sd)) in states.iter_mut().zip(self.units()) {
                    *x = mean + sd * draw::normal(rng);
                }
            }
            Constraint::Winner(winner) => {
                let mut runner_up = f64::NEG_INFINITY;
                for loser in (0..states.len()).filter(|&unit| unit != winner) {
                    states[loser] =
                        gaussian::draw_between(normal(loser), (f64::NEG_INFINITY, states[winner]), rng);
                    runner_up = runner_up.max(states[loser]);
                }
                states[winner] = gaussian::draw_between(normal(winner), (runner_up, f64::INFINITY), rng);
            }
        }
    }

    /// Draws `states` afresh. A very unlikely winner is drawn by a short Gibbs chain, not by rejection.
    pub fn redraw<R: Rng + ?Sized>(self, constraint: Constraint, states: &mut [f64], rng: &mut R) {
        let Constraint::Winner(winner) = constraint else {
            return self.gibbs(constraint, states, rng);
        };
        for _ in 0..WINNER_TRIES {
            self.gibbs(Constraint::Missing, states, rng);
            if states.iter().all(|&x| x <= states[winner]) {
                return;
            }
        }
        states[winner] = states.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        (0..WINNER_SCANS).for_each(|_| self.gibbs(constraint, states, rng));
    }
}
