//! The training rows from which a new row's chains start.

use std::cell::Cell;

use rand::RngExt;

use super::row::Model;
use crate::data::Constraint;
use crate::math::draw;
use crate::math::lanes::{LANES, Lanes, Wide, with_simd};
use crate::math::parallel::{self, Stream};
use crate::net::RowBlock;

/// A small net's chains soon find a mode, so each starts from another exemplar. A large net's stay
/// near their start, so they share the best few: this many over its hidden units.
const START_UNITS: usize = 1_024;
const FEWEST_STARTS: usize = 4;
/// A short run is not worth a long search, so it looks at this many blocks of exemplars for each pass.
const BLOCKS_PER_PASS: usize = 4;
/// An exemplar this far behind in log density has no real chance of being drawn.
const HOPELESS: f64 = 10.0;

thread_local!(static BLOCK: Cell<RowBlock> = Cell::default());

/// The visible units' inputs in each exemplar: a value for each unit, for one block of exemplars after another.
pub(super) struct Exemplars(Vec<Lanes>);

impl Exemplars {
    pub fn of(model: Model<'_>) -> Self {
        let (draw, visible) = (model.draw, &model.draw.layers[0]);
        let mut inputs = vec![Lanes::default(); draw.exemplar_count().div_ceil(LANES) * visible.len()];
        let cost = draw.exemplar_count() * draw.nanoseconds_per_pass() / 50;
        parallel::each(inputs.chunks_mut(visible.len()).enumerate(), cost, |(index, inputs)| {
            parallel::with_scratch(&BLOCK, |block| {
                draw.load_exemplars(|lane| index * LANES + lane, 1, model.activations, block);
                inputs
                    .iter_mut()
                    .zip(visible)
                    .for_each(|(inputs, unit)| *inputs = unit.block_inputs(&block.outputs[1]));
            });
        });
        Self(inputs)
    }

    /// Draws exemplars without replacement, in proportion to how well they explain these cells, and deals them to the lanes.
    pub fn choose(
        &self,
        model: Model<'_>,
        observed: &[(usize, Constraint)],
        passes: usize,
        rng: &mut Stream,
    ) -> [usize; LANES] {
        let blocks = self.0.chunks(model.draw.width(0));
        let stride = blocks.len().div_ceil(BLOCKS_PER_PASS * passes).max(1);
        let starts = (START_UNITS / model.draw.hidden_units().max(1)).clamp(FEWEST_STARTS, LANES);
        let best = &mut [(f64::INFINITY, 0); LANES][..starts.min(model.draw.exemplar_count().max(1))];
        for (block, inputs) in blocks.enumerate().skip(rng.random_range(0..stride)).step_by(stride) {
            let exemplars = block * LANES..model.draw.exemplar_count();
            for (&misfit, exemplar) in misfits(model, observed, inputs).iter().zip(exemplars) {
                if misfit < best[best.len() - 1].0 + HOPELESS {
                    // Gumbel noise turns taking the least into sampling.
                    let score = misfit + draw::exponential(rng).ln();
                    if let Some(place) = best.iter().position(|&(other, _)| score < other) {
                        best[place..].rotate_right(1);
                        best[place] = (score, exemplar);
                    }
                }
            }
        }
        std::array::from_fn(|lane| best[lane % best.len()].1)
    }
}

/// Half the squared distance, in deviations, from each exemplar of a block to what the cells allow.
fn misfits(model: Model<'_>, observed: &[(usize, Constraint)], inputs: &[Lanes]) -> Lanes {
    with_simd!(simd => {
        let zero = Wide::splat(simd, 0.0);
        let mut squares = zero;
        for &(column, constraint) in observed {
            let units = model.schema.units_of(column);
            let (unit, input) = (&model.draw.layers[0][units.start], zero.reload(&inputs[units.start]));
            let gap = match constraint {
                Constraint::Point(x) => input - x,
                Constraint::Between(lower, upper) => (input - upper).at_least(zero.constant(lower) - input).at_least(zero),
                Constraint::Missing => zero,
                Constraint::Winner(winner) => {
                    let mut best = input;
                    for rival in &inputs[units.clone()] {
                        best = best.at_least(zero.reload(rival));
                    }
                    (best - zero.reload(&inputs[units.start + winner])) * std::f64::consts::FRAC_1_SQRT_2
                }
            };
            squares = squares + gap * gap * unit.precision;
        }
        (squares * 0.5).store()
    })
}
