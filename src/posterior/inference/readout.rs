//! What particles say of the cells that their rows ask about.

use std::sync::LazyLock;

use rand::RngExt;

use super::{Particles, Row};
use crate::data::{Coding, Constraint, Measure, Schema};
use crate::math::draw;
use crate::math::gaussian;
use crate::math::lanes::{LANES, Lanes, Wide, lanes_in, with_simd};
use crate::math::parallel::refill;
use crate::math::truncated::cdf;
use crate::net::Cells;
use crate::sampler::Normals;

/// The sizes of noise are divided into 2 to the power of this many strata of equal probability, and each of those this finely.
const STRATUM_BITS: u32 = 7;
const NOISES_PER_STRATUM: usize = 64;
/// A category's largest state is integrated over this many standard deviations either way, on a grid whose
/// gaps grow by this share from one to the next.
const REACH: f64 = 4.5;
const GRID_GROWTH: f64 = 0.1;

static NOISES: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let count = NOISES_PER_STRATUM << STRATUM_BITS;
    (0..count).map(|rank| -gaussian::quantile(0.5 * (rank as f64 + 0.5) / count as f64)).collect()
});

/// Sums over the particles of one row, of its targets' expectations given each particle. These vary far less than draws.
#[derive(Debug, Clone, Default)]
pub(crate) struct Readout {
    /// One target's [statistics](statistics_of) after another's.
    pub sums: Vec<f64>,
    pub count: usize,
    /// Whether the draw failed to explain the row's observed cells.
    pub has_failed: bool,
    /// For each target that is a measurement, two predictive states from each particle, the latest last.
    pub states: Vec<Vec<f32>>,
}

/// A column with levels has their probabilities. A measurement has its first two moments about its [`center`], and the
/// probabilities of being at most and at least the target's value.
pub(crate) fn statistics_of(coding: &Coding) -> usize {
    if matches!(coding, Coding::Measure(_)) { 4 } else { coding.levels().len() }
}

/// Moments about a typical value do not cancel.
pub(super) fn center(measure: &Measure) -> f64 {
    measure.unrounded(0.0)
}

impl Readout {
    pub fn of(schema: &Schema, row: &Row) -> Self {
        let statistics =
            row.targets.iter().map(|target| statistics_of(&schema.columns()[target.column].coding)).sum();
        Self {
            sums: vec![0.0; statistics],
            count: 0,
            has_failed: false,
            states: vec![Vec::new(); row.targets.len()],
        }
    }
}

impl Particles<'_> {
    /// Adds to each row's readout. Its particles are numbered on from `first`, which stratifies their noise.
    pub fn read(&mut self, first: usize, readouts: &mut [Readout]) {
        let (schema, each) = (self.model.schema, self.each);
        self.find_residuals();
        // For each row: its next target, and where that target's sums begin.
        let (mut next, mut places, mut probabilities) = ([0; LANES], [0; LANES], Vec::new());
        for (index, column) in schema.columns().iter().enumerate() {
            let asks = |row: usize| {
                self.rows[row].targets.get(next[row]).is_some_and(|target| target.column == index)
            };
            let asking = (0..self.rows.len()).filter(|&row| asks(row)).fold(0, |bits, row| bits | 1 << row);
            if asking == 0 {
                continue;
            }
            let (unit, narrowing) = (schema.units_of(index).start, self.predict(index));
            self.level_probabilities(index, &narrowing, &mut probabilities);
            for row in lanes_in(asking) {
                let (readout, lanes) = (&mut readouts[row], row * each..(row + 1) * each);
                let sums = &mut readout.sums[places[row]..][..statistics_of(&column.coding)];
                if let Coding::Measure(measure) = &column.coding {
                    let sd = self.own.sds[unit] * narrowing[lanes.start];
                    let (center, value) = (center(measure), self.rows[row].targets[next[row]].value);
                    for (number, &mean) in (first + readout.count..).zip(&self.own.means[unit][lanes]) {
                        let stratum = number.reverse_bits() >> (usize::BITS - STRATUM_BITS);
                        let noise = sd
                            * NOISES
                                [stratum * NOISES_PER_STRATUM + self.rng.random_range(0..NOISES_PER_STRATUM)];
                        let states = match self.rows[row].constraints[index] {
                            Constraint::Between(lower, upper) => [(); 2]
                                .map(|()| gaussian::draw_between((mean, sd), (lower, upper), &mut self.rng)),
                            // Opposite noises cancel exactly wherever the scale is straight.
                            _ => [mean - noise, mean + noise],
                        };
                        for state in states {
                            let gap = measure.round(measure.unrounded(state)) - center;
                            (sums[0], sums[1]) = (sums[0] + 0.5 * gap, sums[1] + 0.5 * gap * gap);
                            readout.states[next[row]].push(state as f32);
                        }
                        if !value.is_nan() {
                            let (lower, upper) = Cells::ends(measure.constraint(value));
                            sums[2] += gaussian::cdf((upper - mean) / sd);
                            sums[3] += gaussian::cdf((mean - lower) / sd);
                        }
                    }
                } else {
                    sums.iter_mut()
                        .zip(&probabilities)
                        .for_each(|(sum, own)| *sum += own[lanes.clone()].iter().sum::<f64>());
                }
                (next[row], places[row]) = (next[row] + 1, places[row] + sums.len());
            }
        }
        readouts.iter_mut().for_each(|readout| readout.count += each);
    }

    fn level_probabilities(&mut self, column: usize, narrowing: &Lanes, probabilities: &mut Vec<Lanes>) {
        let (schema, units) = (self.model.schema, self.model.schema.units_of(column));
        let normals = Normals {
            means: &self.own.means[units.clone()],
            sds: &self.own.sds[units],
            inflation: narrowing,
        };
        match &schema.columns()[column].coding {
            Coding::Measure(_) | Coding::Covariate { .. } => {}
            Coding::Ordered { cuts, .. } => {
                between_cuts(normals, cuts, probabilities);
                for lane in 0..LANES {
                    if let Constraint::Between(lower, upper) =
                        self.rows[self.row_in(lane)].constraints[column]
                    {
                        let levels = cuts.partition_point(|&cut| cut <= lower)
                            ..=cuts.partition_point(|&cut| cut < upper);
                        keep_only(levels, lane, probabilities);
                    }
                }
            }
            Coding::Unordered { .. } => winning_probabilities(normals, probabilities),
            Coding::Factor(_) => {
                self.find_level_conditional(column);
                probabilities.clone_from(&self.own.conditional.probabilities);
            }
        }
    }

    /// The row of one lane, with its targets drawn jointly: each counts as observed for those after it.
    pub fn draw_row(&mut self, lane: usize) -> Vec<f64> {
        let (schema, row) = (self.model.schema, self.rows[self.row_in(lane)]);
        let mut values = row.values.clone();
        self.find_residuals();
        for column in row.targets.iter().map(|target| target.column) {
            let (units, narrowing) = (schema.units_of(column), self.predict(column)[lane]);
            for unit in units.clone() {
                let (mean, sd) = (self.own.means[unit][lane], self.own.sds[unit] * narrowing);
                self.own.states[unit][lane] = match row.constraints[column] {
                    Constraint::Between(lower, upper) => {
                        gaussian::draw_between((mean, sd), (lower, upper), &mut self.rng)
                    }
                    _ => mean + sd * draw::normal(&mut self.rng),
                };
                self.own.masks[unit][lane] = 1.0;
            }
            self.refresh_means_of(units.clone());
            self.find_residuals_of(units.clone());
            values[column] = match &schema.columns()[column].coding {
                Coding::Factor(factor) => factor.levels[self.own.levels[column][lane]],
                coding => coding.value(|unit| self.own.states[units.start + unit][lane]),
            };
        }
        values
    }
}

/// Conditions one lane's probabilities on these levels.
fn keep_only(levels: std::ops::RangeInclusive<usize>, lane: usize, probabilities: &mut [Lanes]) {
    let total: f64 = probabilities[levels.clone()].iter().map(|own| own[lane].max(f64::MIN_POSITIVE)).sum();
    for (level, own) in probabilities.iter_mut().enumerate() {
        own[lane] = if levels.contains(&level) { own[lane].max(f64::MIN_POSITIVE) / total } else { 0.0 };
    }
}

fn between_cuts(normals: Normals<'_>, cuts: &[f64], probabilities: &mut Vec<Lanes>) {
    probabilities.clear();
    with_simd!(simd => {
        let (mean, sd) = normals.of(simd, 0);
        let (zero, per_sd) = (mean.constant(0.0), mean.constant(1.0) / sd);
        let (mut below, mut above) = (zero, zero + 1.0);
        for &cut in cuts {
            // Each difference is taken in its own tail, where it does not cancel.
            let z = (mean.constant(cut) - mean) * per_sd;
            let (through, beyond) = (cdf(z), cdf(zero - z));
            probabilities.push(z.if_below(zero, through - below, above - beyond).at_least(zero).store());
            (below, above) = (through, beyond);
        }
        probabilities.push(above.store());
    });
}

/// Each unit's probability of having the largest state: ∫ φₗ(s) Π Φₖ(s) ds, by the trapezoid rule on a grid that
/// all levels share. No unit's bulk lies more than a few of its own standard deviations above the lowest point, so a
/// grid that grows geometrically from there resolves them all.
fn winning_probabilities(normals: Normals<'_>, probabilities: &mut Vec<Lanes>) {
    let (least, most) =
        normals.sds.iter().fold((f64::MAX, 0.0f64), |(least, most), &sd| (least.min(sd), most.max(sd)));
    let points = ((1.0 + 2.0 * most / least).ln() / GRID_GROWTH).ceil() as usize + 2;
    refill(probabilities, normals.means.len(), Lanes::default());
    let mut hazards = probabilities.clone();
    with_simd!(simd => {
        let mut lowest = Wide::splat(simd, f64::MIN);
        for (mean, sd) in normals.means.iter().zip(normals.sds) {
            lowest = lowest.at_least(lowest.reload(mean) - REACH * sd);
        }
        for point in 0..points {
            let growth = (GRID_GROWTH * point as f64).exp();
            let (state, mut all_below) = (lowest + REACH * least * (growth - 1.0), lowest.constant(growth));
            for ((hazard, mean), sd) in hazards.iter_mut().zip(normals.means).zip(normals.sds) {
                let z = (state - state.reload(mean)) * sd.recip();
                let below = cdf(z);
                all_below = all_below * below;
                *hazard = ((z * z * -0.5).exp() / (below * *sd)).store();
            }
            for (probability, hazard) in probabilities.iter_mut().zip(&hazards) {
                *probability = all_below.mul_add(state.reload(hazard), state.reload(probability)).store();
            }
        }
        let mut total = lowest.constant(f64::MIN_POSITIVE);
        for probability in probabilities.iter() {
            total = total + total.reload(probability);
        }
        for probability in probabilities.iter_mut() {
            *probability = (total.reload(probability) / total).store();
        }
    });
}
