//! Updates of weights, biases and precisions.

use std::cell::Cell;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::{MatMut, Par};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::regression::Regression;
use super::{Report, Sampler};
use crate::error::Result;
use crate::math::parallel::{self, Stream, refill};
use crate::math::relax::Relaxation;
use crate::net::{Link, NetState, Parts, Products, Regressions, UnitParameters};

/// Units in one parallel job.
const JOB_UNITS: usize = 16;
/// A joint move costs the cube of the parents, so a unit with more than these has one only with this probability.
const FEW_PARENTS: usize = 16;
const JOINT_PROBABILITY: f64 = 0.125;
/// The correlation of the default's steps with the present values.
const RELAXATION: f64 = -0.8;

thread_local!(static BUFFERS: Cell<Buffers> = Cell::default());

/// Moves each unit's weights and bias under their Gaussian conditional, and then its precision under
/// Gamma(shape + N/2, rate + squared error/2), truncated to the net's bounds.
///
/// The default over-relaxes all three, so that they follow the states several times faster than fresh
/// draws would. It moves a unit's weights jointly, but with over 16 parents it moves them one at a time
/// in seven steps of eight.
///
/// **Cost.** One Cholesky factorisation for each joint move, from the layer's Gram matrices. Units run in parallel.
///
/// **Source.** Adams, Wallach and Ghahramani (2010) draw one weight at a time. Over-relaxation is Adler's
/// (1981). `docs/sampler.md` has the conditionals.
#[derive(Debug, Clone, Copy, Default)]
pub struct Parameters(Method);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Method {
    #[default]
    OverRelaxed,
    OneAtATime,
    Jointly,
}

impl Parameters {
    /// The paper's Gibbs update, one weight at a time. It mixes slowly when parents are correlated.
    pub fn one_at_a_time() -> Self {
        Self(Method::OneAtATime)
    }

    /// A fresh Gibbs draw of each unit's weights and bias jointly, however many parents it has.
    pub fn always_jointly() -> Self {
        Self(Method::Jointly)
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
        let relaxation =
            if self.0 == Method::OverRelaxed { Relaxation::new(RELAXATION) } else { Relaxation::NONE };
        if !frozen.contains(Parts::WEIGHTS) && !unit.parents.is_empty() {
            let is_joint = match self.0 {
                Method::OverRelaxed => {
                    unit.parents.len() <= FEW_PARENTS || rng.random_bool(JOINT_PROBABILITY)
                }
                method => method == Method::Jointly,
            };
            regression.carrying_bias(unit, |parents| {
                if is_joint && parents.len() > 1 {
                    buffers.step_jointly(layer, &regression, child, parents, relaxation, rng);
                } else {
                    buffers.step_in_turn(layer, &regression, parents, relaxation, rng);
                }
            });
        }
        if let Some(conditional) = regression.bias(&unit.parents) {
            unit.bias = conditional.step(relaxation, unit.bias, rng).unwrap_or(unit.bias);
        }
        if !frozen.contains(Parts::PRECISIONS) {
            let shape = layer.priors.precision_shape + 0.5 * layer.effective_rows(child);
            let rate = layer.priors.precision_rate() + 0.5 * layer.power * regression.squared_error(unit);
            unit.precision =
                relaxation.truncated_gamma(unit.precision, (shape, rate), layer.net.precision_bounds(), rng);
        }
    }
}

impl Sampler for Parameters {
    fn describe(&self) -> String {
        format!("{self:?}")
    }

    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        if net.frozen().contains(Parts::PARAMETERS) {
            return Ok(Report::default());
        }
        for layer in 0..=net.depth() {
            let seed = rng.next_u64();
            net.update_layer(layer, Products::Edges, |layer, units| {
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
                Ok(())
            })?;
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
    fn step_in_turn(
        &mut self,
        layer: &Regressions<'_>,
        regression: &Regression<'_>,
        parents: &mut [Link],
        relaxation: Relaxation,
        rng: &mut Stream,
    ) {
        self.order.clear();
        self.order.extend(0..parents.len());
        self.order.shuffle(rng);
        let mut offset = regression.target - regression.mean_input(parents);
        for &at in &self.order {
            let link = parents[at];
            let prior_precision = layer.weights.draw_precision(Some(link.weight), rng);
            let conditional = regression.one_weight(
                link.unit,
                link.weight,
                prior_precision,
                regression.residual_product(link.unit, parents),
                offset,
            );
            parents[at].weight = conditional.step(relaxation, link.weight, rng).unwrap_or(link.weight);
            offset += regression.mean_input(&[link]) - regression.mean_input(&[parents[at]]);
        }
    }

    /// With the precision matrix Q = LLᵀ and the linear term h, a draw is L⁻ᵀ(L⁻¹h + z),
    /// and a step from w is γw + L⁻ᵀ((1 − γ)L⁻¹h + √(1 − γ²) z).
    /// If Q is numerically singular the weights stay, which is exact since Q does not depend on them.
    fn step_jointly(
        &mut self,
        layer: &Regressions<'_>,
        regression: &Regression<'_>,
        child: usize,
        parents: &mut [Link],
        relaxation: Relaxation,
        rng: &mut Stream,
    ) {
        let (size, moments) = (parents.len(), layer.moments);
        refill(&mut self.matrix, size * size, 0.0);
        self.vector.clear();
        for (at, (link, column)) in parents.iter().zip(self.matrix.chunks_mut(size)).enumerate() {
            let (gram, tie) = (moments.gram(link.unit), regression.anchor * moments.parent_means[link.unit]);
            for (entry, other) in column.iter_mut().zip(&*parents).skip(at + 1) {
                *entry = regression.precision * gram[other.unit] + tie * moments.parent_means[other.unit];
            }
            let prior_precision = layer.weights.draw_precision(Some(link.weight), rng);
            let alone = regression.one_weight(
                link.unit,
                0.0,
                prior_precision,
                moments.cross(child)[link.unit],
                regression.target,
            );
            column[at] = alone.precision;
            self.vector.push(alone.linear);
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
        weights.apply(|entry| *entry = relaxation.normal(0.0, (*entry, 1.0), rng));
        factor.tr_solve_lower_triangular_unchecked_mut(&mut weights);
        if self.vector.iter().all(|weight| weight.is_finite()) {
            parents
                .iter_mut()
                .zip(&self.vector)
                .for_each(|(link, &weight)| link.weight = weight + relaxation.correlation * link.weight);
        }
    }
}
