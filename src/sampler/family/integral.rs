//! One unit's states integrated out, row by row: exactly if it is linear, and otherwise on a random grid.
//!
//! A grid with a uniform offset gives an unbiased estimate, and picking one of its points in proportion to
//! its term is a proposal whose importance weight is that estimate. So a coarse grid costs acceptance, never exactness.

use std::cell::Cell;
use std::f64::consts::PI;
use std::ops::Range;

use rand::{Rng, RngExt};

use super::{Family, Reshape};
use crate::error::{Result, check};
use crate::math::draw;
use crate::math::gaussian::LN_TAU;
use crate::math::lanes::{LANES, Lanes, Wide, with_simd};
use crate::math::parallel::{self, Stream};
use crate::net::NetState;
use crate::unit::UnitActivation;

/// Rows in one parallel job. Each job has its own generator, so this fixes the draws for a seed.
const JOB_ROWS: usize = 256;
/// A sharper integrand gets no finer grid than this, and loses acceptance instead of time. It must stay below 256.
const MOST_POINTS: usize = 96;
/// The grid reaches so far that about one data set in this many has a state beyond it.
const DATA_SETS_PER_MISS: f64 = 100.0;

thread_local!(static TERMS: Cell<Terms> = Cell::default());

/// For each point of the grid, a value for each row of a block.
#[derive(Default)]
struct Terms {
    states: Vec<[f64; LANES]>,
    outputs: Vec<[f64; LANES]>,
    running_sums: Vec<[f64; LANES]>,
}

/// A reshaped family, with a grid over its noise in standard deviations.
struct Integrand<'a> {
    family: &'a Family,
    reshape: Reshape,
    activation: &'a dyn UnitActivation,
    present_outputs: &'a [f64],
    points: usize,
    spacing: f64,
    reach: f64,
}

impl Family {
    /// The log of the children's likelihood under a reshape, with the unit's states integrated out, over
    /// their likelihood now. Unless the activation is the identity it is an estimate, unbiased before the
    /// logarithm, on grids that `seed` places. Give each proposal a fresh seed.
    ///
    /// # Errors
    /// If the unit or the activation does not exist, or an output is not finite.
    pub fn ln_evidence(&self, net: &NetState, reshape: &Reshape, seed: u64) -> Result<f64> {
        let integrand = Integrand::new(self, net, reshape)?;
        integrand.ln_total(seed, |rows, rng| integrand.random_offsets(rows, rng))
    }

    /// [`ln_evidence`](Self::ln_evidence) of the unit as it is, on the grids that pass through its present
    /// states: the other side of a Metropolis-Hastings ratio. It is +∞ if a state is out of any grid's reach.
    ///
    /// # Errors
    /// As for [`ln_evidence`](Self::ln_evidence).
    pub fn ln_present_evidence(&self, net: &NetState) -> Result<f64> {
        let integrand = Integrand::new(self, net, &self.unchanged())?;
        let (states, per_sd) = (net.states_of(self.unit()), self.noise_sd.recip());
        let noise = |row: usize| (states[row] - self.inputs[row]) * per_sd;
        if !integrand.activation.is_identity()
            && (0..states.len()).any(|row| noise(row).abs() >= integrand.reach)
        {
            return Ok(f64::INFINITY);
        }
        integrand.ln_total(0, |mut rows, _| {
            Lanes::drawn(rows.len(), || {
                let steps = (rows.next().map_or(0.0, noise) + integrand.reach) / integrand.spacing;
                steps - f64::from(steps as u8)
            })
        })
    }

    /// Draws the states that go with [`ln_evidence`](Self::ln_evidence) for this reshape and seed.
    ///
    /// # Errors
    /// As for [`ln_evidence`](Self::ln_evidence), and unless there is a place for each row.
    pub fn draw_states(
        &self,
        net: &NetState,
        reshape: &Reshape,
        seed: u64,
        states: &mut [f64],
        rng: &mut dyn Rng,
    ) -> Result<()> {
        let (integrand, pick_seed) = (Integrand::new(self, net, reshape)?, rng.next_u64());
        check::length("states", states.len(), net.rows())?;
        parallel::try_each(
            states.chunks_mut(JOB_ROWS).enumerate(),
            integrand.nanoseconds(),
            |(job, states)| {
                let (mut grids, mut picks) = (parallel::stream(seed, job), parallel::stream(pick_seed, job));
                parallel::with_scratch(&TERMS, |terms| {
                    for (states, rows) in states.chunks_mut(LANES).zip(integrand.blocks(job)) {
                        if integrand.activation.is_identity() {
                            integrand.draw_linear(rows, states, &mut picks);
                        } else {
                            integrand.fill(
                                terms,
                                rows.clone(),
                                &integrand.random_offsets(rows, &mut grids),
                            )?;
                            terms.pick(states, &mut picks);
                        }
                    }
                    Ok(())
                })
            },
        )
    }
}

impl<'a> Integrand<'a> {
    /// The grid depends on the reshaped parameters, and never on the unit's states.
    fn new(family: &'a Family, net: &'a NetState, reshape: &Reshape) -> Result<Self> {
        family.check(net)?;
        let activation = net.chosen_activation(family.layer, reshape.activation)?;
        let (rows, center) = (net.rows() as f64, reshape.shift + reshape.stretch * family.input_mean);
        // The steepest slope within two standard deviations of the mean state, by differences.
        let step = 0.25 * reshape.stretch * family.state_sd();
        let mut outputs = [0.0; LANES];
        activation.outputs(
            &std::array::from_fn::<_, LANES, _>(|at| center + step * (at as f64 - 7.5)),
            &mut outputs,
        );
        let slope = outputs.windows(2).map(|pair| ((pair[1] - pair[0]) / step).abs()).fold(0.0, f64::max);
        let sharpness =
            1.0 + family.curvature() * (reshape.gain * reshape.stretch * family.noise_sd * slope).powi(2);

        // On a Gaussian of variance v the trapezoid rule errs by about exp(−2π²v/h²), and rows' errors add in squares.
        let wanted_spacing = PI * (2.0 / (sharpness * (2.0 + 0.5 * rows.ln()))).sqrt();
        let reach = (2.0 * (DATA_SETS_PER_MISS * rows).ln()).sqrt();
        let points = ((2.0 * reach / wanted_spacing) as usize).clamp(1, MOST_POINTS - 1) + 1;
        let (spacing, present_outputs) = (2.0 * reach / points as f64, net.outputs_of(family.unit()));
        Ok(Self { family, reshape: *reshape, activation, present_outputs, points, spacing, reach })
    }

    fn nanoseconds(&self) -> usize {
        self.present_outputs.len() * if self.activation.is_identity() { 2 } else { 3 * self.points }
    }

    fn blocks(&self, job: usize) -> impl Iterator<Item = Range<usize>> {
        let end = self.present_outputs.len().min((job + 1) * JOB_ROWS);
        (job * JOB_ROWS..end).step_by(LANES).map(move |first| first..end.min(first + LANES))
    }

    /// Where each row's grid begins, as a share of the spacing.
    fn random_offsets(&self, rows: Range<usize>, rng: &mut Stream) -> Lanes {
        Lanes::drawn(rows.len(), || rng.random())
    }

    fn ln_total(
        &self,
        seed: u64,
        offsets: impl Fn(Range<usize>, &mut Stream) -> Lanes + Sync + Send,
    ) -> Result<f64> {
        let jobs = 0..self.present_outputs.len().div_ceil(JOB_ROWS);
        let [total] = parallel::try_sum(jobs, self.nanoseconds(), |job| {
            if self.activation.is_identity() {
                return Ok([
                    self.ln_linear(job * JOB_ROWS..self.present_outputs.len().min((job + 1) * JOB_ROWS))
                ]);
            }
            let mut rng = parallel::stream(seed, job);
            parallel::with_scratch(&TERMS, |terms| {
                let of_block = |rows: Range<usize>| self.fill(terms, rows.clone(), &offsets(rows, &mut rng));
                self.blocks(job).map(of_block).sum::<Result<f64>>().map(|sum| [sum])
            })
        })?;
        Ok(total)
    }

    /// For a linear unit: what the children see change if its noise is 0 in this row, and their gradient there.
    #[inline(always)]
    fn without_noise(&self, row: usize) -> (f64, f64) {
        let Reshape { stretch, shift, gain, bias_shift, .. } = self.reshape;
        let change =
            gain * (shift + stretch * self.family.inputs[row]) + bias_shift - self.present_outputs[row];
        (change, self.family.gradients[row] - self.family.curvature() * change)
    }

    /// For a linear unit: what the children see of one standard deviation of its noise, and that noise's conditional precision.
    fn linear_noise(&self) -> (f64, f64) {
        let seen = self.reshape.gain * self.reshape.stretch * self.family.noise_sd;
        (seen, 1.0 + self.family.curvature() * seen * seen)
    }

    fn ln_linear(&self, rows: Range<usize>) -> f64 {
        let (seen, precision) = self.linear_noise();
        let variance = seen * seen / precision;
        let of_row = |row: usize| {
            let (change, gradient) = self.without_noise(row);
            change * (self.family.gradients[row] + gradient) + variance * gradient * gradient
        };
        0.5 * (rows.clone().map(of_row).sum::<f64>() - rows.len() as f64 * precision.ln())
    }

    fn draw_linear(&self, rows: Range<usize>, states: &mut [f64], rng: &mut Stream) {
        let ((seen, precision), Reshape { stretch, shift, .. }) = (self.linear_noise(), self.reshape);
        let sd = precision.sqrt().recip();
        for (state, row) in states.iter_mut().zip(rows) {
            let noise = sd * (sd * seen * self.without_noise(row).1 + draw::normal(rng));
            *state = shift + stretch * (self.family.inputs[row] + self.family.noise_sd * noise);
        }
    }

    /// Evaluates the grids of a block of rows, and gives the sum of the logarithms of their estimates.
    fn fill(&self, terms: &mut Terms, rows: Range<usize>, offsets: &Lanes) -> Result<f64> {
        let (family, Reshape { stretch, shift, gain, bias_shift, .. }) = (self.family, self.reshape);
        let Terms { states, outputs, running_sums } = terms;
        [&mut *states, outputs, running_sums]
            .into_iter()
            .for_each(|values| values.resize(self.points, [0.0; LANES]));
        let (half_curvature, noise_sd) = (0.5 * family.curvature(), stretch * family.noise_sd);
        let (ln_scales, totals) = with_simd!(simd => {
            let inputs = Wide::load(simd, &Lanes::padded(&family.inputs[rows.clone()])) * stretch + shift;
            let lowest = Wide::load(simd, offsets) * self.spacing - self.reach;
            for (point, states) in states.iter_mut().enumerate() {
                *states = (inputs + (lowest + self.spacing * point as f64) * noise_sd).store().0;
            }
            self.activation.outputs(states.as_flattened(), outputs.as_flattened_mut());

            let gradients = Wide::load(simd, &Lanes::padded(&family.gradients[rows.clone()]));
            let present = Wide::load(simd, &Lanes::padded(&self.present_outputs[rows.clone()])) - bias_shift;
            let mut top = inputs.constant(f64::NEG_INFINITY);
            for (point, (outputs, exponents)) in outputs.iter().zip(running_sums.iter_mut()).enumerate() {
                let (noise, change) = (lowest + self.spacing * point as f64, Wide::load(simd, outputs) * gain - present);
                let exponent = change * (gradients - change * half_curvature) - noise * noise * 0.5;
                top = exponent.at_least(top);
                *exponents = exponent.store().0;
            }
            let mut total = inputs.constant(0.0);
            for sums in running_sums.iter_mut() {
                total = total + (Wide::load(simd, sums) - top).exp();
                *sums = total.store().0;
            }
            (top.store(), total.store())
        });
        // Each total is from 1 to the number of points, so one logarithm serves the block.
        let live = rows.len();
        let ln_terms = ln_scales[..live].iter().sum::<f64>() + totals[..live].iter().product::<f64>().ln();
        if !ln_terms.is_finite() {
            outputs.iter().try_for_each(|outputs| family.unit().all_finite("output", &outputs[..live]))?;
        }
        Ok(ln_terms + live as f64 * (self.spacing.ln() - 0.5 * LN_TAU))
    }
}

impl Terms {
    /// Picks a point of each row's grid in proportion to its term.
    fn pick(&self, states: &mut [f64], rng: &mut Stream) {
        let (uniforms, last) = (Lanes::drawn(states.len(), || rng.random()), self.states.len() - 1);
        with_simd!(simd => {
            let threshold = Wide::load(simd, &uniforms) * Wide::load(simd, &self.running_sums[last]);
            let mut picked = Wide::load(simd, &self.states[last]);
            for point in (0..last).rev() {
                picked = threshold.if_below(Wide::load(simd, &self.running_sums[point]), Wide::load(simd, &self.states[point]), picked);
            }
            picked.store().write_to(states);
        });
    }
}
