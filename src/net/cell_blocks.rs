//! Blocks of one column's cells. Given the hidden states and the parameters, cells are independent, so blocks move in parallel.

use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use rand::Rng;

use super::{Cells, NetState, Unit, gather};
use crate::data::Constraint;
use crate::error::{EditFault, Result};
use crate::math::lanes::{LANES, Lanes, Wide, with_simd};
use crate::math::parallel::{self, Stream, refill};

/// Each job copies all hidden outputs, so there are few unless the columns are many.
const FEWEST_JOBS: usize = 4;
const MOST_JOB_COLUMNS: usize = 64;
/// Blocks of rows whose hidden outputs are copied at once. More spread each column's set-up thinner, and take more cache.
const PANEL_BLOCKS: usize = 16;
/// The table of remembered cells has 2 to this power entries. A larger one misses less, but is cleared for every column of a panel.
const REMEMBERED_BITS: u32 = 7;

thread_local!(static BUFFERS: Cell<Buffers> = Cell::default());

/// Which of a column's cells [`NetState::update_cells`] lets move.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Movable {
    /// None.
    None,
    /// Those that are missing or censored, at a bound or an atom, or levels. Other measurements stay, since their ends are dear to find.
    Wide,
    /// All.
    All,
}

/// One column's cells in a few neighbouring rows. Its units are numbered from 0, and their values include any inputs' effects.
#[derive(Debug)]
pub struct CellBlock<'a> {
    rows: usize,
    pub(crate) cells: Cells,
    pub(crate) means: &'a [Lanes],
    pub(crate) sds: &'a [f64],
    pub(crate) states: &'a mut [Lanes],
    pub(crate) rng: &'a mut Stream,
}

impl CellBlock<'_> {
    /// Each cell's lower and upper end. They are infinite for a missing cell, and equal for one that must stay.
    /// For a category both are the number of the unit whose state must be the largest.
    pub fn ends(&self) -> [&[f64]; 2] {
        [&self.cells.lower[..self.rows], &self.cells.upper[..self.rows]]
    }

    /// A unit's input in each row. Empty if there is no such unit.
    pub fn means(&self, unit: usize) -> &[f64] {
        self.means.get(unit).map_or(&[], |lanes| &lanes[..self.rows])
    }

    /// Each unit's standard deviation, at the net's temperature.
    pub fn sds(&self) -> &[f64] {
        self.sds
    }

    /// A unit's state in each row, to change. Empty if there is no such unit.
    pub fn states_mut(&mut self, unit: usize) -> &mut [f64] {
        self.states.get_mut(unit).map_or(&mut [], |lanes| &mut lanes[..self.rows])
    }

    /// A generator that does not depend on the thread count.
    pub fn rng(&mut self) -> &mut impl Rng {
        self.rng
    }
}

impl NetState {
    /// Runs `kernel` on the blocks of every column, on as many threads as pay, and keeps the states that it leaves.
    /// `movable` is asked of each column. Frozen columns are left out, and so are blocks in which nothing can move.
    /// Gives the number of columns that took part.
    ///
    /// ```
    /// use cibp::net::Movable;
    /// use cibp::prelude::*;
    ///
    /// # let mut rng = StdRng::seed_from_u64(1);
    /// # let data = Dataset::from_matrix(&DMatrix::from_fn(40, 2, |row, column| ((row + column) % 3) as f64))?;
    /// # let mut net = DeepBeliefNet::builder(data).build(&mut rng)?;
    /// // Reflecting a state about its mean keeps its density.
    /// net.update_cells(&mut rng, |_, _| Movable::All, |block| {
    ///     for row in 0..block.means(0).len() {
    ///         let ([lower, upper], mean) = (block.ends().map(|ends| ends[row]), block.means(0)[row]);
    ///         let state = &mut block.states_mut(0)[row];
    ///         if (lower..=upper).contains(&(2.0 * mean - *state)) {
    ///             *state = 2.0 * mean - *state;
    ///         }
    ///     }
    /// })?;
    /// net.validate()?;
    /// # Ok::<(), cibp::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a state is left outside its cell, or is not finite. Every cell then has either its old or its new states.
    pub fn update_cells<R: Rng + ?Sized>(
        &mut self,
        rng: &mut R,
        movable: impl Fn(&NetState, usize) -> Movable,
        kernel: impl Fn(&mut CellBlock<'_>) + Sync,
    ) -> Result<usize> {
        let mut chosen = std::mem::take(&mut self.spares.0.columns_to_move);
        chosen.clear();
        chosen.extend((0..self.data.columns().len()).filter_map(|column| {
            let mut units = self.data.schema.units_of(column);
            let is_free = !units.is_empty() && units.all(|unit| self.visible_states_are_free(unit));
            is_free.then(|| (column, movable(self, column))).filter(|&(_, cells)| cells != Movable::None)
        }));
        let (count, mut outcome) = (chosen.len(), Ok(Ok(())));
        if count > 0 {
            let (seed, mut states) = (rng.next_u64(), std::mem::take(&mut self.layers[0].states));
            outcome =
                catch_unwind(AssertUnwindSafe(|| self.move_columns(&chosen, &mut states, seed, &kernel)));
            self.layers[0].states = states;
            self.states_changed(0);
        }
        self.spares.0.columns_to_move = chosen;
        outcome.unwrap_or_else(|panic| resume_unwind(panic)).map(|()| count)
    }

    fn move_columns(
        &self,
        chosen: &[(usize, Movable)],
        mut states: &mut [f64],
        seed: u64,
        kernel: &(dyn Fn(&mut CellBlock<'_>) + Sync),
    ) -> Result<()> {
        let (rows, mut first_unit) = (self.rows(), 0);
        let jobs = chosen.chunks(chosen.len().div_ceil(FEWEST_JOBS).min(MOST_JOB_COLUMNS)).map(|columns| {
            let units = first_unit..self.data.schema.units_of(columns[columns.len() - 1].0).end;
            first_unit = units.end;
            let (own, later) = std::mem::take(&mut states).split_at_mut(units.len() * rows);
            states = later;
            (columns, units.start, own)
        });
        parallel::try_each(jobs, 10 * rows * chosen.len(), |(columns, first_unit, states)| {
            let rng = &mut parallel::stream(seed, first_unit);
            parallel::with_scratch(&BUFFERS, |buffers| {
                for first in (0..rows).step_by(PANEL_BLOCKS * LANES) {
                    buffers.load_panel(self, first..rows.min(first + PANEL_BLOCKS * LANES));
                    for &(column, movable) in columns {
                        let first_state = (self.data.schema.units_of(column).start - first_unit) * rows;
                        buffers.find_cells(self, column, movable);
                        buffers.move_panel(self, column, &mut states[first_state..], kernel, rng)?;
                    }
                }
                Ok(())
            })
        })
    }
}

#[derive(Default)]
struct Buffers {
    panel: Range<usize>,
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
    fn load_panel(&mut self, net: &NetState, panel: Range<usize>) {
        self.outputs.iter_mut().for_each(Vec::clear);
        gather(&net.layers[1].outputs, net.rows(), panel.clone(), &mut self.outputs, |outputs| outputs);
        self.panel = panel;
    }

    /// A cell that is to stay gets NaN ends.
    fn find_cells(&mut self, net: &NetState, index: usize, movable: Movable) {
        let (data, column) = (net.data(), &net.data().columns()[index]);
        let missing = (f64::NAN.to_bits(), Cells::ends(Constraint::Missing));
        refill(&mut self.remembered, 1 << REMEMBERED_BITS, missing);
        refill(&mut self.cells, self.panel.len().div_ceil(LANES), Cells::MISSING);
        let (values, remembered) =
            (&data.cells(index)[self.panel.clone()], &mut self.remembered[..1 << REMEMBERED_BITS]);
        for (cells, values) in self.cells.iter_mut().zip(values.chunks(LANES)) {
            for ((lower, upper), &value) in cells.lower.iter_mut().zip(cells.upper.iter_mut()).zip(values) {
                let hash = value.to_bits().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - REMEMBERED_BITS);
                let entry = &mut remembered[hash as usize];
                if entry.0 != value.to_bits() {
                    let ends = if value.is_nan() {
                        missing.1
                    } else if movable == Movable::All || !column.is_interior(value) {
                        Cells::ends(column.constraint(value))
                    } else {
                        (f64::NAN, f64::NAN)
                    };
                    *entry = (value.to_bits(), ends);
                }
                (*lower, *upper) = entry.1;
            }
        }
        if !data.censoring.is_empty() {
            for at in (0..values.len()).filter(|&at| values[at].is_nan()) {
                self.cells[at / LANES]
                    .set(at % LANES, data.censoring.constraint(self.panel.start + at, index));
            }
        }
    }

    /// `stored` begins with the states of the column's units.
    fn move_panel(
        &mut self,
        net: &NetState,
        column: usize,
        stored: &mut [f64],
        kernel: &dyn Fn(&mut CellBlock<'_>),
        rng: &mut Stream,
    ) -> Result<()> {
        let (units, height) = (net.data().schema().units_of(column), net.rows());
        self.sds.clear();
        self.sds.extend(units.clone().map(|unit| net.visible_sd(unit)));
        for lanes in [&mut self.means, &mut self.offsets, &mut self.states] {
            refill(lanes, units.len(), Lanes::default());
        }
        let has_inputs = !net.data().schema().inputs().is_empty();
        with_simd!(simd => {
            for ((cells, outputs), first) in self.cells.iter().zip(&self.outputs).zip(self.panel.clone().step_by(LANES)) {
                let (rows, mut cells) = (first..self.panel.end.min(first + LANES), *cells);
                let (lower, upper) = (Wide::load(simd, &cells.lower), Wide::load(simd, &cells.upper));
                if units.len() == 1 && lower.lanes_below(upper) == 0 {
                    continue;
                }
                for (at, unit) in units.clone().enumerate() {
                    let (own, offsets) = (&net.layer(0)[unit], &mut self.offsets[at]);
                    if has_inputs {
                        *offsets = Lanes::default();
                        net.effects.add_offsets(net.data(), unit, first, &mut offsets[..rows.len()]);
                    }
                    self.means[at] = (lower.reload(offsets) + own.bias).plus_weighted(&own.parents, outputs).store();
                    self.states[at] = Lanes::padded(&stored[at * height..][rows.clone()]).plus(offsets);
                }
                if let [state] = &mut self.states[..] {
                    // Rounding in the effects can leave a state a hair outside.
                    let inside = lower.reload(state).at_least(lower).at_most(upper);
                    let ends = [lower.if_below(upper, lower, inside).store(), lower.if_below(upper, upper, inside).store()];
                    (*state, [cells.lower, cells.upper]) = (inside.store(), ends);
                }
                kernel(&mut CellBlock { rows: rows.len(), cells, means: &self.means, sds: &self.sds, states: &mut self.states, rng });
                if !cells.are_met_by(simd, &self.states) {
                    return Unit::new(0, units.start).forbid(EditFault::OutsideCell);
                }
                for (at, (moved, offsets)) in self.states.iter().zip(&self.offsets).enumerate() {
                    moved.minus(offsets).write_to(&mut stored[at * height..][rows.clone()]);
                }
            }
            Ok(())
        })
    }
}
