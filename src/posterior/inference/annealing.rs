//! Annealing from a broad start to a row's posterior (Neal 2001; Del Moral, Doucet and Jasra 2006).
//!
//! The visible precisions are multiplied by a power that rises geometrically to 1.

use rand::RngExt;

use super::Particles;
use crate::error::Result;
use crate::math::lane_draws::add_noise;
use crate::math::lanes::{LANES, Lanes};
use crate::math::relax::Relaxation;
use crate::math::slices::{ln_mean_exp, quantile_index};
use crate::posterior::Draw;
use crate::sampler::hidden::SiteMove;

/// A query's `passes` are spent on each such range of the log of the power: from exemplars, and from the prior.
const LN_RANGE_FROM_EXEMPLARS: f64 = 8.0;
const LN_RANGE_FROM_PRIOR: f64 = 3.0;
/// Far from its mode, a large net rejects most exact proposals, so its first passes climb. A small net's never do.
const CLIMBS_PER_SLOWNESS: f64 = 5.0;
/// The correlation of a step on the cells' states with the present ones, once annealing has ended.
const RELAXATION: f64 = -0.8;
/// The most times that a run is read.
pub(crate) const READOUTS: usize = 4;
/// More readouts of many particles cost as much as the passes, and add little.
const MOST_PARTICLES_READ: usize = 2 * LANES;

/// The work spent on one row under one draw.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Effort {
    /// 1, 2, 4, 8 or 16.
    pub particles: usize,
    /// The scale of every number of passes.
    pub passes: usize,
}

impl Effort {
    /// The steps that raise the lowest of these powers to 1, if `passes` are spent on each `ln_range` of it.
    fn steps(self, powers: &Lanes, ln_range: f64) -> usize {
        let lowest = powers.iter().copied().fold(1.0, f64::min);
        (self.passes as f64 * (-lowest.ln() / ln_range).min(4.0)).ceil() as usize
    }
}

impl Particles<'_> {
    /// Brings the particles from exemplars like their rows to the posterior, and lets `read` see them a few
    /// times there. Resampling along the way weights modes by their mass.
    pub fn sample(&mut self, draw: &Draw, effort: Effort, mut read: impl FnMut(&mut Self)) -> Result<()> {
        let (exemplars, mut starts, mut powers) = (draw.exemplars(self.model), [0; LANES], Lanes::default());
        for (row, first) in self.rows.iter().zip((0..).step_by(self.each)) {
            let (lanes, extrapolation) = (first..first + self.each, exemplars.extrapolate(self.model, row));
            for (offsets, offset) in self.own.offsets.iter_mut().zip(&extrapolation) {
                offsets[lanes.clone()].iter_mut().for_each(|own| *own += offset);
            }
            let starts = &mut starts[lanes.clone()];
            powers[lanes].fill(exemplars.choose(
                self.model,
                row,
                &extrapolation,
                effort.passes,
                starts,
                &mut self.rng,
            ));
        }
        let live = self.rows.len() * self.each;
        (live..LANES)
            .for_each(|lane| (starts[lane], powers[lane]) = (starts[lane % live], powers[lane % live]));
        draw.load_exemplars(|lane| starts[lane], usize::MAX, self.model.activations, &mut self.own.block);
        // A large net cannot find its way back from far off, so it stays nearer its exemplars.
        let slowness = draw.slowness();
        let powers = Lanes(powers.map(|power| power.powf(slowness.recip())));
        let climbs = (CLIMBS_PER_SLOWNESS * (slowness - 1.0)) as usize;
        self.begin(&powers);

        let (mut ln_weights, steps) = (Lanes::default(), effort.steps(&powers, LN_RANGE_FROM_EXEMPLARS));
        for step in 1..=steps {
            self.pass(
                Relaxation::NONE,
                if step <= climbs { SiteMove::Climbing } else { SiteMove::Carrying },
            )?;
            ln_weights = ln_weights.plus(&self.raise_power(&powers, step as f64 / steps as f64));
            self.resample(&mut ln_weights, self.each, step == steps);
        }

        let passes = effort.passes.div_ceil(2);
        let readouts = READOUTS.min(passes.div_ceil(2)).min(MOST_PARTICLES_READ / self.each);
        let gap = passes.div_ceil(readouts + 2);
        for left in (0..passes).rev() {
            self.pass(
                if left + 1 == passes { Relaxation::NONE } else { Relaxation::new(RELAXATION) },
                SiteMove::Carrying,
            )?;
            if left % gap == 0 && left / gap < readouts {
                self.own.block.check()?;
                read(self);
            }
        }
        Ok(())
    }

    /// Two independent, unbiased estimates of the probability of each row's cells, as logs. Each is from half its particles.
    pub fn ln_evidence(&mut self, draw: &Draw, effort: Effort) -> Result<Vec<[f64; 2]>> {
        let (exemplars, island) = (draw.exemplars(self.model), self.each / 2);
        let powers = Lanes(std::array::from_fn(|lane| {
            exemplars.prior_power(self.model, self.rows[self.row_in(lane)])
        }));
        self.start_from_prior(draw);
        self.own.block.check()?;
        let mut ln_weights =
            self.begin(&powers).plus(&self.ln_likelihood(&powers)).plus(&self.ln_known_levels());
        let steps = effort.steps(&powers, LN_RANGE_FROM_PRIOR);
        for step in 1..=steps {
            self.resample(&mut ln_weights, island, false);
            self.pass(Relaxation::NONE, SiteMove::Carrying)?;
            ln_weights = ln_weights.plus(&self.raise_power(&powers, step as f64 / steps as f64));
        }
        self.own.block.check()?;
        // A particle that overflowed has no weight.
        let ln_weights = ln_weights.map(|ln_weight| ln_weight.max(f64::MIN / 4.0));
        let of_row = |own: &[f64]| [&own[..island], &own[island..]].map(ln_mean_exp);
        Ok(ln_weights.chunks(self.each).take(self.rows.len()).map(of_row).collect())
    }

    fn start_from_prior(&mut self, draw: &Draw) {
        let block = &mut self.own.block;
        draw.shape(usize::MAX, block);
        for (layer, units) in draw.layers.iter().enumerate().skip(1).rev() {
            for (index, unit) in units.iter().enumerate() {
                let (mut states, sd) =
                    (unit.block_inputs(&block.outputs[layer + 1]), unit.precision.sqrt().recip());
                add_noise(&mut states[..], sd, &mut self.rng);
                let mut outputs = Lanes::default();
                self.model.activations.of(layer, unit.activation).outputs(&states[..], &mut outputs[..]);
                block.states[layer][index] = states;
                block.outputs[layer].push(outputs);
            }
        }
    }

    /// Sets up the cells around started hidden states. Gives the log weight of the winners' noise.
    fn begin(&mut self, powers: &Lanes) -> Lanes {
        self.wire();
        self.refresh_means();
        self.set_power(powers);
        self.draw_winners()
    }

    /// Moves the cells' states and then the hidden ones, at the present power.
    fn pass(&mut self, relaxation: Relaxation, site_move: SiteMove) -> Result<()> {
        self.move_cells(relaxation);
        self.move_hidden_states(site_move)
    }

    /// To `progress` of the way from `first` to 1, after a pass. Gives the change in log weight.
    fn raise_power(&mut self, first: &Lanes, progress: f64) -> Lanes {
        let power = &Lanes(first.map(|first| first.powf(1.0 - progress)));
        self.refresh_means();
        let gain = self.ln_likelihood(power).minus(&self.ln_likelihood(&self.power));
        self.set_power(power);
        gain
    }

    /// Systematic resampling within each group of so many lanes, once their effective number is below half, or at
    /// the end. It keeps the group's mean weight.
    fn resample(&mut self, ln_weights: &mut Lanes, size: usize, is_end: bool) {
        let unchanged: [usize; LANES] = std::array::from_fn(|lane| lane);
        let mut sources = unchanged;
        for (first, ln_weights) in (0..).step_by(size).zip(ln_weights.chunks_mut(size)) {
            let (ln_mean, mut weights) = (ln_mean_exp(ln_weights), Lanes::default());
            weights
                .iter_mut()
                .zip(&*ln_weights)
                .for_each(|(weight, ln_weight)| *weight = (ln_weight - ln_mean).exp());
            let is_uneven = weights.iter().map(|weight| weight * weight).sum::<f64>() > 2.0 * size as f64;
            if ln_mean.is_finite() && (is_end || is_uneven) {
                let shift: f64 = self.rng.random();
                for (particle, source) in sources[first..][..size].iter_mut().enumerate() {
                    *source =
                        first + quantile_index(weights[..size].iter().copied(), particle as f64 + shift);
                }
                ln_weights.fill(ln_mean);
            }
        }
        if sources != unchanged {
            self.permute(sources);
        }
    }
}
