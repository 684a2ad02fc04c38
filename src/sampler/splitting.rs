//! The noise-splitting proposal: a new parent takes over part of its child's noise.

use rand::{Rng, RngExt};

use crate::error::Result;
use crate::math::draw;
use crate::math::gaussian::{self, LN_TAU};
use crate::math::lanes::{LANES, Lanes, Wide, with_simd};
use crate::math::parallel;
use crate::math::slices::{add_scaled, mean_and_variance};
use crate::net::{NetState, Parts, Unit};

/// The grid over the parent's noise, in deviations: this many points this far apart, shifted at random in each row.
const POINTS: usize = 17;
const SPACING: f64 = 0.6;
const REACH: f64 = 0.5 * POINTS as f64 * SPACING;
const JOB_ROWS: usize = 256;

/// A child with and without one single-child parent.
#[derive(Debug)]
pub(super) struct Split {
    child: Unit,
    parent: Unit,
    pub weight: f64,
    /// The child's bias and precision without the parent.
    pub alone: (f64, f64),
    pub with_parent: (f64, f64),
    /// The parent's output has this variance, over rows and noise.
    variance: f64,
}

/// Buffers with an entry for each row.
#[derive(Default)]
pub(super) struct Splitter {
    parent_inputs: Vec<f64>,
    /// The child's state less its input, with the parent's share and the bias left out.
    gaps: Vec<f64>,
    /// Where each row's grid begins, from 0 to the spacing.
    shifts: Vec<f64>,
}

impl Splitter {
    /// For a parent just added with weight 0. `None` is a rejection.
    pub fn propose_birth(
        &mut self,
        net: &NetState,
        child: Unit,
        parent: Unit,
        rng: &mut dyn Rng,
    ) -> Result<Option<Split>> {
        let (unit, (mean, variance)) = (net.unit(child)?, self.load(net, child, parent)?);
        let alone = (unit.bias, unit.precision);
        let weight = draw::normal(rng) / proposal_precision(net, child, alone.1, variance).sqrt();
        let mut shifts = parallel::stream(rng.next_u64(), 0);
        self.shifts.clear();
        self.shifts.extend((0..net.rows()).map(|_| SPACING * shifts.random::<f64>()));
        let with_parent = transfer(net, child, alone, (-weight * mean, -weight * weight * variance));
        Ok(with_parent.map(|with_parent| Split { child, parent, weight, alone, with_parent, variance }))
    }

    /// The birth that a death of `parent` would reverse. `None` is a rejection.
    pub fn propose_death(&mut self, net: &NetState, child: Unit, parent: Unit) -> Result<Option<Split>> {
        let (unit, (mean, variance)) = (net.unit(child)?, self.load(net, child, parent)?);
        let (with_parent, weight) = ((unit.bias, unit.precision), unit.weight(parent.index).unwrap_or(0.0));
        add_scaled(&mut self.gaps, weight, net.outputs_of(parent));
        let root = net.unit(parent)?.precision.sqrt();
        self.shifts.clear();
        for (state, input) in net.states_of(parent).iter().zip(&self.parent_inputs) {
            let noise = (state - input) * root;
            if noise.abs() >= REACH {
                return Ok(None);
            }
            let steps = (noise + REACH) / SPACING;
            self.shifts.push(SPACING * (steps - f64::from(steps as u8)));
        }
        let alone = transfer(net, child, with_parent, (weight * mean, weight * weight * variance));
        Ok(alone.map(|alone| Split { child, parent, weight, alone, with_parent, variance }))
    }

    /// Fills the inputs and gaps. Gives the mean and variance of the parent's output by three-point
    /// Gauss-Hermite quadrature, since they must not depend on its own states.
    fn load(&mut self, net: &NetState, child: Unit, parent: Unit) -> Result<(f64, f64)> {
        let (rows, bias) = (net.rows(), net.unit(child)?.bias);
        let (activation, node) = (net.activation_of(parent), (3.0 / net.unit(parent)?.precision).sqrt());
        self.parent_inputs.resize(rows, 0.0);
        self.gaps.resize(rows, 0.0);
        let jobs = self.parent_inputs.chunks_mut(JOB_ROWS).zip(self.gaps.chunks_mut(JOB_ROWS)).enumerate();
        let edges = net.unit(child)?.parents.len() + net.unit(parent)?.parents.len();
        let [mean, square] = parallel::try_sum(jobs, rows * (8 + edges / 3), |(job, (inputs, gaps))| {
            let mut sums = [0.0; 2];
            net.inputs_of(parent, job * JOB_ROWS, inputs);
            net.inputs_of(child, job * JOB_ROWS, gaps);
            gaps.iter_mut()
                .zip(&net.states_of(child)[job * JOB_ROWS..])
                .for_each(|(gap, state)| *gap = state - *gap + bias);
            let (mut states, mut outputs) = ([0.0; JOB_ROWS], [0.0; JOB_ROWS]);
            let (states, outputs) = (&mut states[..inputs.len()], &mut outputs[..inputs.len()]);
            for (offset, share) in [(-node, 1.0 / 6.0), (0.0, 2.0 / 3.0), (node, 1.0 / 6.0)] {
                states.iter_mut().zip(&*inputs).for_each(|(state, input)| *state = input + offset);
                activation.outputs(states, outputs);
                parent.all_finite("output", outputs)?;
                let ((mean, variance), share) =
                    (mean_and_variance(outputs), share * inputs.len() as f64 / rows as f64);
                sums = [sums[0] + share * mean, sums[1] + share * (variance + mean * mean)];
            }
            Ok::<_, crate::Error>(sums)
        })?;
        Ok((mean, (square - mean * mean).max(0.0)))
    }

    /// The log ratio of the birth, but for the structure's share.
    pub fn ln_ratio(&self, net: &NetState, split: &Split) -> Result<f64> {
        let Split { child, weight, alone, with_parent, .. } = *split;
        let [ln_rows] = parallel::try_sum((0..net.rows()).step_by(JOB_ROWS), 60 * net.rows(), |first| {
            let (mut grid, firsts) =
                (Grid::default(), (first..net.rows().min(first + JOB_ROWS)).step_by(LANES));
            firsts.map(|first| self.fill(&mut grid, net, split, first)).sum::<Result<f64>>().map(|sum| [sum])
        })?;

        let priors = &net.layer_priors()[child.layer];
        // The move is in the variance 1/ν, whose density is ν² times that of ν.
        let ln_own = |(bias, precision): (f64, f64)| {
            priors.ln_bias(bias)
                + priors.ln_precision(precision)
                + (2.0 + 0.5 * net.effective_rows(child)) * precision.ln()
        };
        let ln_proposal =
            gaussian::ln_density(weight, 0.0, proposal_precision(net, child, alone.1, split.variance));
        let ln_spacing = net.rows() as f64 * (SPACING.ln() - 0.5 * LN_TAU);
        Ok(priors.ln_weight(weight) - ln_proposal + ln_own(with_parent) - ln_own(alone)
            + ln_spacing
            + ln_rows)
    }

    /// Picks a point of each row's grid in proportion to its term.
    pub fn draw_states(&self, net: &NetState, split: &Split, states: &mut [f64], rng: &mut dyn Rng) {
        let seed = rng.next_u64();
        parallel::each(states.chunks_mut(JOB_ROWS).enumerate(), 80 * net.rows(), |(job, states)| {
            let (mut grid, mut rng) = (Grid::default(), parallel::stream(seed, job));
            for (states, first) in states.chunks_mut(LANES).zip((job * JOB_ROWS..).step_by(LANES)) {
                // The same grid has just been filled without error.
                let _ = self.fill(&mut grid, net, split, first);
                let uniforms = Lanes::drawn(states.len(), || rng.random());
                with_simd!(simd => {
                    let threshold = Wide::load(simd, &uniforms) * Wide::load(simd, &grid.running_sums[POINTS - 1]);
                    let mut picked = Wide::load(simd, &grid.states[POINTS - 1]);
                    for point in (0..POINTS - 1).rev() {
                        picked = threshold.if_below(Wide::load(simd, &grid.running_sums[point]), Wide::load(simd, &grid.states[point]), picked);
                    }
                    picked.store().write_to(states);
                });
            }
        });
    }

    /// Evaluates the grids of a block of rows. Gives the sum over them of the log of their terms
    /// with the parent, less the exponent of the child's density without it.
    fn fill(&self, grid: &mut Grid, net: &NetState, split: &Split, first: usize) -> Result<f64> {
        let rows = first..net.rows().min(first + LANES);
        let deviation = net.unit(split.parent)?.precision.sqrt().recip();
        let half_power = 0.5 * net.power_in(split.child.layer);
        let (ln_scales, totals) = with_simd!(simd => {
            let inputs = Wide::load(simd, &Lanes::padded(&self.parent_inputs[rows.clone()]));
            let lowest = Wide::load(simd, &Lanes::padded(&self.shifts[rows.clone()])) - REACH;
            let gaps = Wide::load(simd, &Lanes::padded(&self.gaps[rows.clone()]));
            for point in 0..POINTS {
                grid.states[point] = (inputs + (lowest + SPACING * point as f64) * deviation).store().0;
            }
            net.activation_of(split.parent).outputs(grid.states.as_flattened(), grid.outputs.as_flattened_mut());

            let mut top = inputs.constant(f64::NEG_INFINITY);
            for point in 0..POINTS {
                let noise = lowest + SPACING * point as f64;
                let error = gaps - split.with_parent.0 - Wide::load(simd, &grid.outputs[point]) * split.weight;
                let exponent = noise * noise * -0.5 - error * error * (half_power * split.with_parent.1);
                top = exponent.at_least(top);
                grid.running_sums[point] = exponent.store().0;
            }
            let mut total = inputs.constant(0.0);
            for sums in &mut grid.running_sums {
                total = total + (Wide::load(simd, sums) - top).exp();
                *sums = total.store().0;
            }
            let error = gaps - split.alone.0;
            ((top + error * error * (half_power * split.alone.1)).store(), total.store())
        });
        // Each total is from 1 to 17, so one logarithm serves the block.
        let ln_terms =
            ln_scales[..rows.len()].iter().sum::<f64>() + totals[..rows.len()].iter().product::<f64>().ln();
        if !ln_terms.is_finite() {
            grid.outputs
                .iter()
                .try_for_each(|outputs| split.parent.all_finite("output", &outputs[..rows.len()]))?;
        }
        Ok(ln_terms)
    }
}

/// For each point of the grid, a value for each row of a block.
#[derive(Default)]
struct Grid {
    states: [[f64; LANES]; POINTS],
    outputs: [[f64; LANES]; POINTS],
    running_sums: [[f64; LANES]; POINTS],
}

/// The proposed weight hands over about a quarter of the noise, and is no wider than its prior.
fn proposal_precision(net: &NetState, child: Unit, precision_alone: f64, variance: f64) -> f64 {
    (4.0 * variance * precision_alone * net.power_in(child.layer))
        .max(net.layer_priors()[child.layer].weight_precision)
}

/// Adds to the child's bias and noise variance, where they are not frozen, if its precision stays legal.
fn transfer(
    net: &NetState,
    child: Unit,
    (bias, precision): (f64, f64),
    (mean, variance): (f64, f64),
) -> Option<(f64, f64)> {
    let frozen = net.frozen_in(child);
    let bias = if frozen.contains(Parts::BIASES) { bias } else { bias + mean };
    let changed = (precision.recip() + net.power_in(child.layer) * variance).recip();
    let precision = if frozen.contains(Parts::PRECISIONS) { precision } else { changed };
    let (lowest, highest) = net.precision_bounds();
    (lowest..=highest).contains(&precision).then_some((bias, precision))
}
