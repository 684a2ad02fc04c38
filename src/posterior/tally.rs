//! Running summaries of one missing cell, over chains and draws.

use std::sync::LazyLock;

use rand::seq::SliceRandom;

use crate::data::{Coding, Measure, category_chance};
use crate::math::lanes::LANES;
use crate::math::{gaussian, parallel};
use crate::sampler::CellBuffers;

/// The predictive states kept of each cell, for its quantiles.
pub(super) const KEPT: usize = 256;
/// Columns are scaled so that nearly all their states are within this of 0.
const ORDINARY_STATE: f64 = 4.0;
/// The fences, in median gaps from the median. For a normal they are Tukey's.
const FENCE_GAPS: f64 = 4.0;
/// An interval of more steps than this has its ends rounded inwards.
const FINE_STEPS: f64 = 4.0;

/// Evenly spaced quantiles of the standard normal, in a fixed shuffled order.
static NOISE: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let mut noise: Vec<f64> =
        (0..KEPT).map(|rank| gaussian::quantile((rank as f64 + 0.5) / KEPT as f64)).collect();
    noise.shuffle(&mut parallel::stream(0, 0));
    noise
});

/// The numbers that summarise a cell: its mean and the ends of its interval, then the probability of each level.
pub(super) fn summary_len(coding: &Coding) -> usize {
    3 + coding.levels().len()
}

/// Adds the cell's conditional means or probabilities in each chain to `sums`. These vary far less
/// than draws do. `look` counts the calls so far.
pub(super) fn add(coding: &Coding, cell: &mut CellBuffers, look: usize, sums: &mut [f64]) {
    let noise = &NOISE[look * LANES % KEPT..][..LANES];
    let (inputs, deviation) = (cell.inputs[0], cell.deviations[0]);
    match coding {
        Coding::Measure(measure) => {
            // Opposite noises cancel exactly wherever the scale is straight.
            let value = |state: f64| measure.unrounded(state.clamp(-ORDINARY_STATE, ORDINARY_STATE));
            let pair = |(input, z): (&f64, &f64)| value(input + deviation * z) + value(input - deviation * z);
            sums[0] += 0.5 * inputs.iter().zip(noise).map(pair).sum::<f64>();
        }
        Coding::Ordered { cuts, .. } => {
            let mut below = 0.0;
            for (level, sum) in sums[3..].iter_mut().enumerate() {
                let up_to =
                    |cut: &f64| inputs.iter().map(|input| gaussian::cdf((cut - input) / deviation)).sum();
                let through = cuts.get(level).map_or(LANES as f64, up_to);
                *sum += (through - std::mem::replace(&mut below, through)).max(0.0);
            }
        }
        Coding::Unordered { .. } => {
            for (lane, &z) in noise.iter().enumerate() {
                let (normals, _) = cell.lane(lane);
                for (level, sum) in sums[3..].iter_mut().enumerate() {
                    *sum += category_chance(normals, level, z) + category_chance(normals, level, -z);
                }
            }
        }
    }
}

/// Predictive states from the present chains, for these slots among the kept ones.
pub(super) fn predict(cell: &CellBuffers, slots: &[usize], states: &mut [f32]) {
    let (inputs, deviation, noise) = (&cell.inputs[0], cell.deviations[0], &NOISE[..]);
    slots
        .iter()
        .zip(states)
        .for_each(|(&slot, state)| *state = (inputs[slot % LANES] + deviation * noise[slot]) as f32);
}

/// Turns the sums of `looks` looks into the summary.
pub(super) fn finish(coding: &Coding, looks: usize, coverage: f64, kept: &mut [f32], summary: &mut [f64]) {
    let tail = 0.5 * (1.0 - coverage);
    if let Coding::Measure(measure) = coding {
        let mean = summary[0] / (looks * LANES) as f64 + mean_excess(measure, kept);
        let [lower, upper] = [tail, 1.0 - tail].map(|share| measure.unrounded(quantile(kept, share)));
        // Rounding to the nearest step widens an interval by a step. Only a coarse one needs that.
        let inwards = if upper - lower > FINE_STEPS * measure.step { 0.499 * measure.step } else { 0.0 };
        return summary.copy_from_slice(&[
            mean,
            measure.round(lower + inwards),
            measure.round(upper - inwards),
        ]);
    }

    let ((head, chances), levels) = (summary.split_at_mut(3), coding.levels());
    chances.iter_mut().for_each(|chance| *chance = chance.max(f64::MIN_POSITIVE));
    let total: f64 = chances.iter().sum();
    chances.iter_mut().for_each(|chance| *chance /= total);
    if matches!(coding, Coding::Unordered { .. }) {
        return head.fill(likeliest(levels, chances));
    }
    let level_at = |share: f64| {
        let mut below = 0.0;
        let reaches = |chance: &f64| {
            below += chance;
            below >= share
        };
        levels[chances.iter().position(reaches).unwrap_or(levels.len() - 1)]
    };
    head.copy_from_slice(&[
        levels.iter().zip(&*chances).map(|(level, chance)| level * chance).sum(),
        level_at(tail),
        level_at(1.0 - tail),
    ]);
}

/// The k-th of n draws has k/(n + 1) of the distribution below it, on average.
fn quantile(kept: &mut [f32], share: f64) -> f64 {
    let rank = (share * (KEPT + 1) as f64 - 1.0).clamp(0.0, (KEPT - 1) as f64);
    let (_, &mut below, above) = kept.select_nth_unstable_by(rank as usize, f32::total_cmp);
    let above = above.iter().copied().reduce(f32::min).unwrap_or(below);
    f64::from(below) + rank.fract() * (f64::from(above) - f64::from(below))
}

/// What states beyond the ordinary ones add to the mean. They count only as far as fences around the
/// cell's own median: a few draws that extrapolate wildly would otherwise swamp all the rest.
fn mean_excess(measure: &Measure, kept: &mut [f32]) -> f64 {
    if kept.iter().all(|&state| f64::from(state).abs() <= ORDINARY_STATE) {
        return 0.0;
    }
    let median = quantile(kept, 0.5);
    let mut gaps: Vec<f32> = kept.iter().map(|state| (state - median as f32).abs()).collect();
    let reach = FENCE_GAPS * quantile(&mut gaps, 0.5);
    let (lowest, highest) = (median - reach, median + reach);
    let excess = |state: f64| {
        let fenced = state.max(lowest.min(-ORDINARY_STATE)).min(highest.max(ORDINARY_STATE));
        measure.unrounded(fenced) - measure.unrounded(state.clamp(-ORDINARY_STATE, ORDINARY_STATE))
    };
    kept.iter().map(|&state| excess(state.into())).sum::<f64>() / KEPT as f64
}

pub(super) fn likeliest(levels: &[f64], chances: &[f64]) -> f64 {
    levels.iter().zip(chances).max_by(|a, b| a.1.total_cmp(b.1)).map_or(0.0, |(&level, _)| level)
}
