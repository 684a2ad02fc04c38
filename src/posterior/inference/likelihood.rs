//! The particles' tempered likelihood, with the cells' states integrated out.
//!
//! A category's probability is an integral over its winning unit's noise. A particle keeps that noise, so that the
//! rest is a product over the losers, and the cost is in proportion to the levels.

use fearless_simd::Simd;
use rand::RngExt;

use super::Particles;
use super::particles::Observed;
use crate::math::gaussian::LN_TAU;
use crate::math::lanes::{LANES, Lanes, Wide, with_simd};
use crate::math::slices::{ln_sum_exp, quantile_index};
use crate::math::truncated::Interval;
use crate::net::Cells;
use crate::sampler::Normals;

/// The grid from which a winner's first noise is drawn, in standard deviations. It is shifted at random.
const GRID_POINTS: usize = 14;
const GRID_SPACING: f64 = 0.75;
const GRID_START: f64 = -4.75;

/// The squared standard noise of a row's units is 1 each on average. Above this for each, and this besides, the
/// row is far less likely than under a draw that explains it. A lower bar drops sound runs on hard images.
const MOST_SQUARE_PER_UNIT: f64 = 4.0;
const MOST_EXCESS: f64 = 18.0;

impl Particles<'_> {
    fn normals<'s>(&'s self, column: &Observed, inflation: &'s Lanes) -> Normals<'s> {
        Normals {
            means: &self.own.means[column.units.clone()],
            sds: &self.own.sds[column.units.clone()],
            inflation,
        }
    }

    /// The winners' states if their noise were scaled to this `inflation`.
    fn winners_at(&self, column: &Observed, inflation: &Lanes) -> Lanes {
        let winner =
            column.cells.winner(self.normals(column, inflation), &self.own.states[column.units.clone()]);
        Lanes(std::array::from_fn(|lane| {
            winner.mean[lane]
                + (winner.state[lane] - winner.mean[lane]) * inflation[lane] / self.inflation[lane]
        }))
    }

    /// The cells' states must be redrawn before anything else moves.
    pub(super) fn set_power(&mut self, power: &Lanes) {
        let inflation = inflation_at(power);
        for at in 0..self.own.observed.len() {
            if self.own.observed[at].units.len() > 1 {
                let winners = self.winners_at(&self.own.observed[at], &inflation);
                let Observed { units, cells, .. } = &self.own.observed[at];
                cells.set_winners(&winners, &mut self.own.states[units.clone()]);
            }
        }
        (self.power, self.inflation) = (*power, inflation);
    }

    /// The log likelihood at this power, given fresh means.
    pub(super) fn ln_likelihood(&self, power: &Lanes) -> Lanes {
        let (own, inflation) = (&*self.own, inflation_at(power));
        with_simd!(simd => {
            let power = Wide::load(simd, power);
            let mut total = power.ln() * 0.5 * power.reload(&own.points) + power.reload(&own.ln_point_widths);
            let sqrt_power = power.sqrt();
            for column in &own.observed {
                let (unit, cells) = (column.units.start, &column.cells);
                let (mean, per_sd) = (power.reload(&own.means[unit]), sqrt_power * own.sds[unit].recip());
                total = total + if column.units.len() > 1 {
                    ln_losers_below(simd, cells, self.normals(column, &inflation), &self.winners_at(column, &inflation))
                } else if column.has_room {
                    Interval::new((mean.reload(&cells.lower) - mean) * per_sd, (mean.reload(&cells.upper) - mean) * per_sd).ln_mass()
                } else {
                    let z = (mean.reload(&own.states[unit]) - mean) * per_sd;
                    (z * z + LN_TAU) * -0.5 * mean.reload(&own.masks[unit])
                };
            }
            total.store()
        })
    }

    /// For each row, whether even its best particle leaves far more noise in its cells than the draw allows.
    pub fn failures_to_explain(&mut self) -> impl Iterator<Item = bool> {
        self.refresh_means();
        let (own, mut excess) = (&*self.own, Lanes::default());
        for unit in own.observed.iter().flat_map(|column| column.units.clone()) {
            for lane in (0..LANES).filter(|&lane| own.masks[unit][lane] > 0.0) {
                excess[lane] += ((own.states[unit][lane] - own.means[unit][lane]) / own.sds[unit]).powi(2)
                    - MOST_SQUARE_PER_UNIT;
            }
        }
        let each = self.each;
        (0..self.rows.len())
            .map(move |row| excess[row * each..][..each].iter().all(|&excess| excess > MOST_EXCESS))
    }

    /// The log probability of the modelled factors' known levels, given those of their parents.
    pub(super) fn ln_known_levels(&self) -> Lanes {
        let mut total = Lanes::default();
        for column in self.model.schema.modelled_factors() {
            for lane in 0..LANES {
                if let Some((level, _)) = self.model.term(column, self.rows[self.row_in(lane)].values[column])
                {
                    total[lane] += self.level_prior(column, lane)[level].ln();
                }
            }
        }
        total
    }

    /// Draws each winner's noise from a random grid, in proportion to its terms. Gives the log of the weight that
    /// then goes with the likelihood: together they make the grid's sum, an unbiased estimate of the integral.
    pub(super) fn draw_winners(&mut self) -> Lanes {
        let mut ln_weights = Lanes::default();
        for at in 0..self.own.observed.len() {
            if self.own.observed[at].units.len() == 1 {
                continue;
            }
            let starts = Lanes::drawn(LANES, || GRID_START + GRID_SPACING * self.rng.random::<f64>());
            let shares = Lanes::drawn(LANES, || self.rng.random());
            let column = &self.own.observed[at];
            let normals = self.normals(column, &self.inflation);
            let mut winner = column.cells.winner(normals, &self.own.states[column.units.clone()]);
            let noise = |point: usize, lane: usize| starts[lane] + GRID_SPACING * point as f64;
            let ln_losers: [Lanes; GRID_POINTS] = std::array::from_fn(|point| {
                let states = Lanes(std::array::from_fn(|lane| {
                    winner.mean[lane] + winner.sd[lane] * noise(point, lane)
                }));
                with_simd!(simd => ln_losers_below(simd, &column.cells, normals, &states).store())
            });
            for lane in (0..LANES).filter(|&lane| !column.cells.is_missing(lane)) {
                let ln_terms: [f64; GRID_POINTS] = std::array::from_fn(|point| {
                    ln_losers[point][lane] - 0.5 * (noise(point, lane).powi(2) + LN_TAU)
                });
                let ln_sum = ln_sum_exp(&ln_terms);
                let point = quantile_index(ln_terms.iter().map(|term| (term - ln_sum).exp()), shares[lane]);
                winner.state[lane] = winner.mean[lane] + winner.sd[lane] * noise(point, lane);
                ln_weights[lane] += ln_sum + GRID_SPACING.ln() - ln_losers[point][lane];
            }
            let Observed { units, cells, .. } = &self.own.observed[at];
            cells.set_winners(&winner.state, &mut self.own.states[units.clone()]);
        }
        ln_weights
    }
}

fn inflation_at(power: &Lanes) -> Lanes {
    Lanes(power.map(|power| power.sqrt().recip()))
}

/// The log probability that every loser's state is below these states of the winners. It is 0 for a missing cell.
#[inline(always)]
fn ln_losers_below<S: Simd>(simd: S, cells: &Cells, normals: Normals<'_>, winners: &Lanes) -> Wide<S> {
    let (zero, winning) = (Wide::splat(simd, 0.0), Wide::load(simd, &cells.lower));
    let (per_inflation, mut total) = ((zero + 1.0) / zero.reload(normals.inflation), zero);
    for (unit, (mean, sd)) in normals.means.iter().zip(normals.sds).enumerate() {
        let z = (zero.reload(winners) - zero.reload(mean)) * per_inflation * sd.recip();
        let ln_below = Interval::new(zero.constant(f64::NEG_INFINITY), z).ln_mass();
        total = total + (winning - unit as f64).abs().if_below(zero + 0.5, zero, ln_below);
    }
    winning.if_below(zero, zero, total)
}
