//! Gibbs updates of weights, biases and precisions.

use std::cell::Cell;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::{MatMut, Par};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::regression::{Regression, draw_natural};
use super::{Report, Sampler};
use crate::error::Result;
use crate::math::draw;
use crate::math::parallel::{self, Stream, refill};
use crate::net::{NetState, Parts, Regressions, UnitParameters};

const JOB_UNITS: usize = 16;
/// A unit with more parents than this has its weights drawn only with this chance.
const FEW_PARENTS: usize = 16;
const MANY_PARENTS_CHANCE: f64 = 0.25;

thread_local!(static BUFFERS: Cell<Buffers> = Cell::default());

/// Draws each unit's weights and bias from their Gaussian conditional, and then its precision from
/// Gamma(shape + N/2, rate + squared error/2), cut to the net's bounds.
///
/// The default draws a unit's weights and bias jointly. With over 16 parents it does so in one step
/// of four, since [`Edges`](super::Edges) moves every weight too, and for far less.
///
/// **Cost.** One Cholesky factorisation for each unit, from the layer's Gram matrices. Units run in parallel.
///
/// **Source.** Adams, Wallach and Ghahramani (2010) draw one weight at a time. `docs/sampler.md` has the conditionals.
#[derive(Debug, Clone, Copy, Default)]
pub struct Parameters {
    one_at_a_time: bool,
    never_skips: bool,
}

impl Parameters {
    /// The paper's update, one weight at a time. It mixes slowly when parents are correlated.
    pub fn one_at_a_time() -> Self {
        Self { one_at_a_time: true, never_skips: true }
    }

    /// The joint draw for every unit in every step, however many parents it has.
    pub fn always_jointly() -> Self {
        Self { one_at_a_time: false, never_skips: true }
    }

    fn update(
        self,
        layer: &Regressions<'_>,
        child: usize,
        unit: &mut UnitParameters,
        buffers: &mut Buffers,
        rng: &mut Stream,
    ) {
        let (regression, frozen) = (Regression::new(layer, child, unit), layer.frozen(child));
        if !frozen.contains(Parts::WEIGHTS) && !unit.parents.is_empty() {
            if self.one_at_a_time || unit.parents.len() == 1 {
                buffers.draw_in_turn(&regression, unit, rng);
            } else if self.never_skips
                || unit.parents.len() <= FEW_PARENTS
                || rng.random_bool(MANY_PARENTS_CHANCE)
            {
                buffers.draw_jointly(layer, &regression, child, unit, rng);
            }
        }
        regression.draw_bias(unit, rng);
        if !frozen.contains(Parts::PRECISIONS) {
            let shape = layer.priors.precision_shape + 0.5 * layer.effective_rows(child);
            let rate = layer.priors.precision_rate() + 0.5 * layer.power * regression.squared_error(unit);
            unit.precision = draw::cut_gamma_step(unit.precision, (shape, rate), layer.precision_bounds, rng);
        }
    }
}

impl Sampler for Parameters {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        if net.frozen().contains(Parts::PARAMETERS) {
            return Ok(Report::default());
        }
        for layer in 0..=net.depth() {
            let seed = rng.next_u64();
            net.with_regressions(layer, false, |layer, units, _| {
                let cost = units
                    .iter()
                    .map(|unit| unit.parents.len())
                    .map(|parents| 200 + parents.pow(2) * (3 + parents / 50))
                    .sum();
                parallel::each(units.chunks_mut(JOB_UNITS).enumerate(), cost, |(job, units)| {
                    let mut rng = parallel::stream(seed, job);
                    parallel::with_scratch(&BUFFERS, |buffers| {
                        (job * JOB_UNITS..)
                            .zip(units)
                            .for_each(|(child, unit)| self.update(layer, child, unit, buffers, &mut rng));
                    });
                });
            });
        }
        Ok(Report::gibbs(net.units().count()))
    }

    fn moves(&self) -> Parts {
        Parts::PARAMETERS
    }
}

#[derive(Default)]
struct Buffers {
    order: Vec<usize>,
    matrix: Vec<f64>,
    vector: Vec<f64>,
    /// The factorisation's workspace, and the size that it serves.
    workspace: Option<(MemBuffer, usize)>,
}

impl Buffers {
    fn draw_in_turn(&mut self, regression: &Regression<'_>, unit: &mut UnitParameters, rng: &mut Stream) {
        self.order.clear();
        self.order.extend(0..unit.parents.len());
        self.order.shuffle(rng);
        let mut offset = regression.target - regression.mean_input(&unit.parents);
        for &at in &self.order {
            let link = unit.parents[at];
            let conditional = regression.one_weight(
                link.unit,
                link.weight,
                regression.pull(link.unit, &unit.parents),
                offset,
            );
            unit.parents[at].weight = draw_natural(conditional, rng).unwrap_or(link.weight);
            offset += regression.mean_input(&[link]) - regression.mean_input(&[unit.parents[at]]);
        }
    }

    /// With the precision matrix Q = LLᵀ and the linear term h, the draw is L⁻ᵀ(L⁻¹h + z).
    /// If Q is numerically singular the weights stay, which is exact since Q does not depend on them.
    fn draw_jointly(
        &mut self,
        layer: &Regressions<'_>,
        regression: &Regression<'_>,
        child: usize,
        unit: &mut UnitParameters,
        rng: &mut Stream,
    ) {
        let (size, moments) = (unit.parents.len(), layer.moments);
        refill(&mut self.matrix, size * size, 0.0);
        self.vector.clear();
        for (at, (link, column)) in unit.parents.iter().zip(self.matrix.chunks_mut(size)).enumerate() {
            let (gram, tie) = (moments.gram(link.unit), regression.anchor * moments.parent_means[link.unit]);
            for (entry, other) in column.iter_mut().zip(&unit.parents).skip(at + 1) {
                *entry = regression.precision * gram[other.unit] + tie * moments.parent_means[other.unit];
            }
            let (diagonal, linear) =
                regression.one_weight(link.unit, 0.0, moments.cross(child)[link.unit], regression.target);
            column[at] = diagonal;
            self.vector.push(linear);
        }

        self.workspace.take_if(|(_, served)| *served < size);
        let fresh = || {
            (
                MemBuffer::new(cholesky_in_place_scratch::<f64>(2 * size, Par::Seq, Default::default())),
                2 * size,
            )
        };
        let stack = MemStack::new(&mut self.workspace.get_or_insert_with(fresh).0);
        let matrix = MatMut::from_column_major_slice_mut(&mut self.matrix, size, size);
        if cholesky_in_place(matrix, Default::default(), Par::Seq, stack, Default::default()).is_err() {
            return;
        }
        let factor = nalgebra::DMatrixView::from_slice(&self.matrix, size, size);
        let mut weights = nalgebra::DVectorViewMut::from_slice(&mut self.vector, size);
        factor.solve_lower_triangular_unchecked_mut(&mut weights);
        weights.apply(|entry| *entry += draw::normal(rng));
        factor.tr_solve_lower_triangular_unchecked_mut(&mut weights);
        if self.vector.iter().all(|weight| weight.is_finite()) {
            unit.parents.iter_mut().zip(&self.vector).for_each(|(link, &weight)| link.weight = weight);
        }
    }
}
