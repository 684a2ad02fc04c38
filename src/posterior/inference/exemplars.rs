//! The training rows from which a new row's particles start.
//!
//! They are a sample of the prior over hidden states. Drawn in proportion to a tempered likelihood, they are a
//! sample of the tempered posterior, whose modes they find in proportion to their mass.

use std::cell::Cell;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::extrapolation::{Extent, Extrapolation};
use super::{Model, Row};
use crate::data::{Constraint, Schema};
use crate::math::lanes::{LANES, with_simd};
use crate::math::parallel::{self, Stream, refill};
use crate::math::slices::{mean_and_variance, quantile_index};
use crate::net::RowBlock;

/// A short run is not worth a long search, so it looks at this many exemplars for each pass.
const EXEMPLARS_PER_PASS: usize = 128;
/// −ln Φ(z) is about this times the square of how far z is below that.
const HINGE_WEIGHT: f64 = 0.35;
const HINGE_POINT: f64 = 1.4;
/// At the starting power, the exemplar of this rank is at most this far behind the best in log likelihood.
const RIVAL_RANK: usize = 4;
const RIVAL_GAP: f64 = 2.0;
/// An exemplar this far behind in tempered log likelihood is not drawn.
const HOPELESS: f32 = 7.0;

thread_local!(static BUFFERS: Cell<[Vec<f32>; 2]> = Cell::default());

/// What all rows need of one draw's exemplars. It is worked out once.
#[derive(Debug)]
pub(crate) struct Exemplars {
    /// Their indices, shuffled, so that the first few are a fair sample.
    order: Vec<usize>,
    /// Each visible unit's input in them, in that order, one unit after another.
    inputs: Vec<f32>,
    extents: Vec<Extent>,
    /// By column, the variance that hidden units give its states, or a factor gives all states, over their noise's.
    signals: Vec<f64>,
}

impl Exemplars {
    /// Of `count` exemplars. `load` puts the first hidden layer of the chosen ones into a block, one in each lane.
    pub fn of(model: Model<'_>, count: usize, load: impl Fn([usize; LANES], &mut RowBlock)) -> Self {
        let visible = &model.layers[0];
        let mut order: Vec<usize> = (0..count).collect();
        order.shuffle(&mut parallel::stream(0, count));
        let (mut inputs, mut block) = (vec![0.0; count * visible.len()], RowBlock::default());
        for first in (0..count).step_by(LANES) {
            load(std::array::from_fn(|lane| order[(first + lane) % count]), &mut block);
            for (unit, inputs) in visible.iter().zip(inputs.chunks_mut(count)) {
                let lanes = unit.block_inputs(&block.outputs[1]);
                inputs[first..].iter_mut().zip(*lanes).for_each(|(input, lane)| *input = lane as f32);
            }
        }
        let extents: Vec<Extent> =
            (0..visible.len()).map(|unit| Extent::of(&inputs[unit * count..][..count])).collect();
        let signal = |column: usize| {
            let of_hidden_units =
                model.schema.units_of(column).map(|unit| visible[unit].precision * extents[unit].variance);
            let affected = if model.schema.terms_of(column).is_empty() { 0 } else { visible.len() };
            let of_levels = (0..affected)
                .map(|unit| visible[unit].precision * mean_and_variance(model.effects(column, unit)).1);
            of_hidden_units.chain(of_levels).sum::<f64>().min(f32::MAX.into())
        };
        let signals = (0..model.schema.columns().len()).map(signal).collect();
        Self { order, inputs, extents, signals }
    }

    /// What the row's unknown levels could explain.
    fn unknown_signal(&self, row: &Row, schema: &Schema) -> f64 {
        let is_unknown = |column: usize| {
            !schema.columns()[column].levels().is_empty()
                && schema.columns()[column].level_of(row.values[column]).is_none()
        };
        schema.inputs().iter().filter(|&&column| is_unknown(column)).map(|&column| self.signals[column]).sum()
    }

    /// The power at which the row's cells together say about as much as the prior.
    pub fn prior_power(&self, model: Model<'_>, row: &Row) -> f64 {
        let of_cells: f64 = row.observed().map(|(column, _)| self.signals[column]).sum();
        (1.0 + of_cells + self.unknown_signal(row, model.schema)).recip()
    }

    /// What [extrapolation](super::extrapolation) adds to each visible unit's input. It is empty for an ordinary row.
    pub fn extrapolate(&self, model: Model<'_>, row: &Row) -> Vec<f64> {
        // An unknown level may be what puts the row out there.
        if self.unknown_signal(row, model.schema) > 0.0 {
            return Vec::new();
        }
        Extrapolation { model, inputs: &self.inputs, extents: &self.extents }.offsets(row)
    }

    /// Draws `starts` under the highest power at which several exemplars explain the row, and gives that power.
    pub fn choose(
        &self,
        model: Model<'_>,
        row: &Row,
        extrapolation: &[f64],
        passes: usize,
        starts: &mut [usize],
        rng: &mut Stream,
    ) -> f64 {
        let ceiling = (1.0 + self.unknown_signal(row, model.schema)).recip();
        if self.order.is_empty() {
            return ceiling;
        }
        parallel::with_scratch(&BUFFERS, |[misfits, spare]| {
            refill(misfits, self.order.len().min(EXEMPLARS_PER_PASS * passes), 0.0);
            let offset = |unit| model.known_effects(row, unit) + extrapolation.get(unit).unwrap_or(&0.0);
            row.observed().for_each(|(column, constraint)| {
                self.add_misfits(model, column, constraint, offset, misfits, spare)
            });

            // The least of every sixteenth misfit are nearly the least of all, and far cheaper to find.
            let mut least = [f32::MAX; LANES];
            with_simd!(_ => for block in misfits.chunks(LANES) {
                least.iter_mut().zip(block).for_each(|(least, &misfit)| *least = if misfit < *least { misfit } else { *least });
            });
            least.sort_unstable_by(f32::total_cmp);
            let (best, rival) = (least[0], least[RIVAL_RANK.min(misfits.len() - 1)]);
            let cells = row.observed().count().max(1) as f64;
            let power =
                ceiling.min(RIVAL_GAP / f64::from(rival - best)).min(cells / f64::from(best)).max(1e-30);

            let (bar, mut total) = (best + HOPELESS / power as f32, 0.0);
            for misfit in misfits.iter_mut() {
                *misfit = if *misfit <= bar { ((best - *misfit) * power as f32).exp() } else { 0.0 };
                total += f64::from(*misfit);
            }
            let (shift, count) = (rng.random::<f64>(), starts.len() as f64);
            for (particle, start) in starts.iter_mut().enumerate() {
                *start = self.order[quantile_index(
                    misfits.iter().map(|&weight| weight.into()),
                    total * (particle as f64 + shift) / count,
                )];
            }
            power
        })
    }

    /// Adds about the negative log likelihood of one cell in each exemplar.
    fn add_misfits(
        &self,
        model: Model<'_>,
        column: usize,
        constraint: Constraint,
        offset: impl Fn(usize) -> f64,
        misfits: &mut [f32],
        margins: &mut Vec<f32>,
    ) {
        let (units, inputs) =
            (model.schema.units_of(column), |unit: usize| &self.inputs[unit * self.order.len()..]);
        let variance = |unit: usize| model.layers[0][unit].precision.recip();
        let (values, lower, upper, variance, shift) = match constraint {
            Constraint::Missing => return,
            Constraint::Point(x) => (inputs(units.start), x, x, variance(units.start), offset(units.start)),
            Constraint::Between(lower, upper) => {
                (inputs(units.start), lower, upper, variance(units.start), offset(units.start))
            }
            Constraint::Winner(winner) => {
                let winner = units.start + winner;
                refill(margins, misfits.len(), f32::MAX);
                for rival in units.clone().filter(|&unit| unit != winner) {
                    let lead = (offset(winner) - offset(rival)) as f32;
                    with_simd!(_ => for ((margin, own), other) in margins.iter_mut().zip(inputs(winner)).zip(inputs(rival)) {
                        let gap = own - other + lead;
                        *margin = if gap < *margin { gap } else { *margin };
                    });
                }
                (
                    &margins[..],
                    0.0,
                    f64::INFINITY,
                    variance(winner) + units.clone().map(variance).sum::<f64>() / units.len() as f64,
                    0.0,
                )
            }
        };
        let (width, hinge) = (upper - lower, HINGE_POINT * variance.sqrt());
        let (from, to, weight) = if width > 2.0 * hinge {
            (lower + hinge, upper - hinge, HINGE_WEIGHT / variance)
        } else {
            (lower + 0.5 * width, lower + 0.5 * width, 0.5 / (variance + width * width / 12.0))
        };
        let [from, to, weight] = [from - shift, to - shift, weight].map(|value| value as f32);
        with_simd!(_ => for (misfit, &value) in misfits.iter_mut().zip(values) {
            let gap = if value < from { from - value } else if value > to { value - to } else { 0.0 };
            *misfit += weight * gap * gap;
        });
    }
}
