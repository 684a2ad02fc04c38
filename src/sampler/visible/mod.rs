//! Updates of the visible states, within what their cells allow.

mod cells;
mod inputs;
mod levels;

use std::cell::Cell;
use std::ops::Range;

use rand::{Rng, RngExt};

pub(crate) use cells::{Cells, Normals};
pub(crate) use levels::LevelConditional;

use super::{Report, Sampler};
use crate::data::{Coding, Constraint};
use crate::error::Result;
use crate::math::lanes::{LANES, Lanes, Wide, with_simd};
use crate::math::parallel::{self, Scratch, Stream, refill};
use crate::math::relax::Relaxation;
use crate::net::{NetState, Parts, gather};

/// The correlation of a step with the present state. Nearer −1 it follows the parameters faster, and renews the noise more slowly.
const RELAXATION: f64 = -0.8;
/// A cell is narrow below this many standard deviations of its noise, and is then updated with this probability.
const NARROW_WIDTH: f64 = 0.5;
const NARROW_PROBABILITY: f64 = 1.0 / 16.0;
/// Each job copies all hidden outputs, so there are few unless the columns are many.
const FEWEST_JOBS: usize = 4;
const MOST_JOB_COLUMNS: usize = 64;
/// Blocks of rows whose hidden outputs are copied at once. More spread each column's set-up thinner, and take more cache.
const PANEL_BLOCKS: usize = 16;
/// The table of remembered cells has 2 to this power entries. A larger one misses less, but is cleared for every column of a panel.
const REMEMBERED_BITS: u32 = 7;

thread_local!(static BUFFERS: Cell<Buffers> = Cell::default());

/// Moves the state of each cell that is missing, rounded, at a bound or an atom, ordinal or categorical under
/// N(input, 1/ν), truncated to what the cell allows. The step is over-relaxed where the input is well inside
/// that set, and otherwise a Gibbs draw.
///
/// States are held net of the effects of [input columns](crate::data::ColumnKind::CategoricalInput), so this kernel
/// moves those effects too, and the missing levels of such columns.
///
/// **Cost.** Rows × edges into those columns. Cells that are much narrower than their noise are
/// updated in one step of 16, since their states can hardly move.
///
/// **Source.** Adler (1981) for over-relaxation.
#[derive(Debug, Clone, Default)]
pub struct VisibleStates {
    /// The columns to update, and whether their interior cells are due too.
    chosen: Scratch<Vec<(usize, bool)>>,
}

impl Sampler for VisibleStates {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        let (report, chosen) = (inputs::update(net, rng), &mut self.chosen.0);
        chosen.clear();
        let narrow_too = rng.random_bool(NARROW_PROBABILITY);
        chosen.extend((0..net.data().columns().len()).filter_map(|column| due(net, column, narrow_too)));
        if chosen.is_empty() {
            return Ok(report);
        }

        let (rows, seed, mut states) =
            (net.rows(), rng.next_u64(), std::mem::take(&mut net.layers[0].states));
        let (schema, mut rest, mut first_unit) = (net.data().schema(), &mut states[..], 0);
        let jobs = chosen.chunks(chosen.len().div_ceil(FEWEST_JOBS).min(MOST_JOB_COLUMNS)).map(|columns| {
            let units = first_unit..schema.units_of(columns[columns.len() - 1].0).end;
            first_unit = units.end;
            let (own, later) = std::mem::take(&mut rest).split_at_mut(units.len() * rows);
            rest = later;
            (columns, units.start, own)
        });
        parallel::each(jobs, 10 * rows * chosen.len(), |(columns, first_unit, states)| {
            let rng = &mut parallel::stream(seed, first_unit);
            parallel::with_scratch(&BUFFERS, |buffers| buffers.update(net, columns, first_unit, states, rng));
        });
        net.layers[0].states = states;
        net.states_changed(0);
        Ok(report + Report::gibbs(rows * chosen.len()))
    }

    fn moves(&self) -> Parts {
        Parts::VISIBLE_STATES
    }
}

/// The column, if this step updates it, and whether its interior cells are due too. That depends only on what this
/// kernel never moves, so skipping is exact.
fn due(net: &NetState, column: usize, narrow_too: bool) -> Option<(usize, bool)> {
    let mut units = net.data().schema().units_of(column);
    let (first, has_atoms) = (units.clone().next()?, !net.data().columns()[column].atoms().is_empty());
    let width = match &net.data().columns()[column].coding {
        Coding::Measure(measure) => measure.typical_width() / net.visible_sd(first),
        _ => f64::INFINITY,
    };
    let interior_too = width > NARROW_WIDTH || (width > 0.0 && narrow_too);
    let can_move = interior_too || has_atoms || net.open_cells[first] > 0 || !net.data().censoring.is_empty();
    (can_move && units.all(|unit| net.visible_states_are_free(unit))).then_some((column, interior_too))
}

#[derive(Default)]
struct Buffers {
    /// By block of the panel.
    outputs: [Vec<Lanes>; PANEL_BLOCKS],
    cells: Vec<Cells>,
    /// By unit of the column.
    means: Vec<Lanes>,
    offsets: Vec<Lanes>,
    states: Vec<Lanes>,
    sds: Vec<f64>,
    /// The bits of a value and the ends of its cell, by a hash of those bits. Most columns that need steps have few values.
    remembered: Vec<(u64, (f64, f64))>,
}

impl Buffers {
    /// `states` are those of the visible units from `first_unit` on.
    fn update(
        &mut self,
        net: &NetState,
        columns: &[(usize, bool)],
        first_unit: usize,
        states: &mut [f64],
        rng: &mut Stream,
    ) {
        let rows = net.rows();
        for first in (0..rows).step_by(PANEL_BLOCKS * LANES) {
            let panel = first..rows.min(first + PANEL_BLOCKS * LANES);
            self.outputs.iter_mut().for_each(Vec::clear);
            gather(&net.layers[1].outputs, rows, panel.clone(), &mut self.outputs, |outputs| outputs);
            for &(column, interior_too) in columns {
                let units = net.data().schema().units_of(column);
                let states = &mut states[(units.start - first_unit) * rows..(units.end - first_unit) * rows];
                self.find_cells(net, column, interior_too, panel.clone());
                self.step_panel(net, units, panel.clone(), states, rng);
            }
        }
    }

    /// Interior cells get NaN ends, which hold them where they are, unless they are due too.
    fn find_cells(&mut self, net: &NetState, index: usize, interior_too: bool, panel: Range<usize>) {
        let (data, column) = (net.data(), &net.data().columns()[index]);
        let missing = (f64::NAN.to_bits(), Cells::ends(Constraint::Missing));
        refill(&mut self.remembered, 1 << REMEMBERED_BITS, missing);
        refill(&mut self.cells, panel.len().div_ceil(LANES), Cells::MISSING);
        let values = &data.cells(index)[panel.clone()];
        for (cells, values) in self.cells.iter_mut().zip(values.chunks(LANES)) {
            for (lane, &value) in values.iter().enumerate() {
                let hash = value.to_bits().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - REMEMBERED_BITS);
                let entry = &mut self.remembered[hash as usize];
                if entry.0 != value.to_bits() {
                    let ends = if value.is_nan() {
                        missing.1
                    } else if interior_too || !column.is_interior(value) {
                        Cells::ends(column.constraint(value))
                    } else {
                        (f64::NAN, f64::NAN)
                    };
                    *entry = (value.to_bits(), ends);
                }
                (cells.lower[lane], cells.upper[lane]) = entry.1;
            }
        }
        if !data.censoring.is_empty() {
            for at in (0..values.len()).filter(|&at| values[at].is_nan()) {
                self.cells[at / LANES].set(at % LANES, data.censoring.constraint(panel.start + at, index));
            }
        }
    }

    /// Steps are taken with the inputs' effects added back.
    fn step_panel(
        &mut self,
        net: &NetState,
        units: Range<usize>,
        panel: Range<usize>,
        states: &mut [f64],
        rng: &mut Stream,
    ) {
        self.sds.clear();
        self.sds.extend(units.clone().map(|unit| net.visible_sd(unit)));
        for lanes in [&mut self.means, &mut self.offsets, &mut self.states] {
            refill(lanes, units.len(), Lanes::default());
        }
        let (relaxation, inflation) = (Relaxation::new(RELAXATION), Lanes::splat(1.0));
        with_simd!(simd => for ((cells, outputs), first) in self.cells.iter().zip(&self.outputs).zip(panel.clone().step_by(LANES)) {
            if units.len() == 1 && Wide::load(simd, &cells.lower).lanes_below(Wide::load(simd, &cells.upper)) == 0 {
                continue;
            }
            let rows = first..panel.end.min(first + LANES);
            for (at, unit) in units.clone().enumerate() {
                let (own, offsets) = (&net.layer(0)[unit], &mut self.offsets[at]);
                *offsets = Lanes::default();
                net.effects.add_offsets(net.data(), unit, first, &mut offsets[..rows.len()]);
                self.means[at] = (Wide::load(simd, offsets) + own.bias).plus_weighted(&own.parents, outputs).store();
                self.states[at] = Lanes::padded(&states[at * net.rows()..][rows.clone()]).plus(offsets);
            }
            cells.step(Normals { means: &self.means, sds: &self.sds, inflation: &inflation }, &mut self.states, relaxation, rng);
            for (at, (moved, offsets)) in self.states.iter().zip(&self.offsets).enumerate() {
                moved.minus(offsets).write_to(&mut states[at * net.rows()..][rows.clone()]);
            }
        });
    }
}
