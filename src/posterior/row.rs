//! Chains over the hidden states of one row, one in each lane, with a draw's parameters held fixed.
//!
//! A missing cell drops out of the likelihood exactly, so it is never imputed along the way.

use std::cell::Cell;

use super::Draw;
use super::exemplars::Exemplars;
use crate::data::{Constraint, Schema};
use crate::error::Result;
use crate::math::draw;
use crate::math::lanes::{LANES, Lanes};
use crate::math::parallel::{self, Stream, refill};
use crate::net::RowBlock;
use crate::sampler::CellBuffers;
use crate::sampler::hidden::{Scan, SiteMove, Wiring};
use crate::unit::Activations;

/// Passes between updates of the states of cells that leave them room, and of those that leave little.
const WIDE_CELL_PERIOD: usize = 2;
const NARROW_CELL_PERIOD: usize = 16;
/// The most times that a run's second half is looked at.
pub(super) const LOOKS: usize = 4;
/// The most passes of inexact climbing with which a run begins. They all fall before the first look.
const MOST_CLIMBING: usize = 24;
/// How far below the best chain's log density a chain may end its climb, besides 1 for each state
/// that can move. A tighter bar would cull sound chains of a large net that are merely still climbing.
const STRAGGLER_SLACK: f64 = 10.0;

thread_local!(static BUFFERS: Cell<Buffers> = Cell::default());

/// A draw, with what all rows need of it.
#[derive(Clone, Copy)]
pub(super) struct Model<'a> {
    pub schema: &'a Schema,
    pub activations: &'a dyn Activations,
    pub draw: &'a Draw,
}

#[derive(Default)]
struct Buffers {
    block: RowBlock,
    wiring: Wiring,
    scan: Scan,
    cell: CellBuffers,
    /// Each observed column, and what its cell says.
    observed: Vec<(usize, Constraint)>,
    is_observed: Vec<bool>,
}

pub(super) struct RowChains<'a> {
    model: Model<'a>,
    buffers: &'a mut Buffers,
    pub rng: Stream,
}

impl RowChains<'_> {
    /// Lends chains for a row with these cells. They still need a start.
    pub fn with<T>(
        model: Model<'_>,
        cells: impl Iterator<Item = f64>,
        mut rng: Stream,
        run: impl FnOnce(&mut RowChains<'_>) -> T,
    ) -> T {
        parallel::with_scratch(&BUFFERS, |buffers| {
            let Buffers { observed, is_observed, wiring, .. } = buffers;
            observed.clear();
            refill(is_observed, model.schema.visible_units(), false);
            for ((index, column), value) in
                model.schema.columns().iter().enumerate().zip(cells).filter(|(_, value)| !value.is_nan())
            {
                observed.push((index, column.coding.constraint(value)));
                is_observed[model.schema.units_of(index)].fill(true);
            }
            wiring.connect(
                model.draw.layers.len(),
                |layer| &model.draw.layers[layer],
                |unit| is_observed[unit],
            );
            wiring.shuffle(|_| true, &mut rng);
            run(&mut RowChains { model, buffers, rng })
        })
    }

    pub fn block(&mut self) -> &mut RowBlock {
        &mut self.buffers.block
    }

    /// A row's posterior is narrow and has many modes, so a chain that starts far away stays there.
    fn start_near(&mut self, exemplars: &Exemplars, passes: usize) {
        let (Model { schema, draw, activations }, Buffers { observed, block, .. }) =
            (self.model, &mut *self.buffers);
        let starts = exemplars.choose(self.model, observed, passes, &mut self.rng);
        draw.load_exemplars(|lane| starts[lane], usize::MAX, activations, block);
        for &(column, constraint) in observed.iter() {
            for (own, unit) in schema.units_of(column).enumerate() {
                block.states[0][unit].fill(constraint.plain_state(own));
            }
        }
    }

    /// Starts at independent draws from the prior.
    pub fn start_from_prior(&mut self) {
        let (Model { draw, activations, .. }, block) = (self.model, &mut self.buffers.block);
        draw.shape(usize::MAX, block);
        for (layer, units) in draw.layers.iter().enumerate().skip(1).rev() {
            for (index, unit) in units.iter().enumerate() {
                let (mut states, deviation) =
                    (unit.block_inputs(&block.outputs[layer + 1]), unit.precision.sqrt().recip());
                states.iter_mut().for_each(|state| *state += deviation * draw::normal(&mut self.rng));
                let mut outputs = Lanes::default();
                activations.of(layer, unit.activation).outputs(&states[..], &mut outputs[..]);
                block.states[layer][index] = states;
                block.outputs[layer].push(outputs);
            }
        }
    }

    /// Runs this many passes from exemplars like the row, and lets `look` see the chains a few times in
    /// the second half. It is told how many looks are still to come.
    pub fn run(
        &mut self,
        exemplars: &Exemplars,
        passes: usize,
        mut look: impl FnMut(&mut Self, usize),
    ) -> Result<()> {
        self.start_near(exemplars, passes);
        let climbing = (passes / 2).min(MOST_CLIMBING);
        let gap = passes.div_ceil(2 * LOOKS);
        for pass in 0..passes {
            let has_moved = pass % WIDE_CELL_PERIOD == 0
                && self.update_cells((pass + WIDE_CELL_PERIOD).is_multiple_of(NARROW_CELL_PERIOD));
            self.pass(
                (if pass < climbing { SiteMove::Climbing } else { SiteMove::Guided }, pass),
                pass == 0 || has_moved,
                1.0,
            )?;
            if pass + 1 == climbing || pass + 1 == climbing / 2 {
                self.replace_stragglers();
            }
            let left = passes - 1 - pass;
            if left.is_multiple_of(gap) && left < passes.div_ceil(2) {
                look(self, left / gap);
            }
        }
        self.buffers.block.check()
    }

    /// Restarts, from the others, the chains whose density is far below the best one's. They are stuck
    /// where the posterior has no mass, and would count as much as the rest.
    fn replace_stragglers(&mut self) {
        let (draw, Buffers { block, wiring, scan, observed, .. }) = (self.model.draw, &mut *self.buffers);
        let ln_densities = scan.ln_densities(wiring, block);
        let free_cells = observed.iter().filter(|(_, constraint)| constraint.is_open()).count();
        let bar = ln_densities.iter().copied().fold(f64::NEG_INFINITY, f64::max)
            - STRAGGLER_SLACK
            - (draw.hidden_units() + free_cells) as f64;
        let mut keepers = (0..LANES).filter(|&lane| ln_densities[lane] >= bar).cycle();
        let sources = std::array::from_fn(|lane| {
            if ln_densities[lane] >= bar { lane } else { keepers.next().unwrap_or(lane) }
        });
        if sources != std::array::from_fn(|lane| lane) {
            block.copy_lanes(sources);
            scan.load(wiring, |layer| &draw.layers[layer], block);
        }
    }

    /// One pass over the hidden units, with the visible precisions multiplied by `power`.
    pub fn pass(&mut self, turn: (SiteMove, usize), reload: bool, power: f64) -> Result<()> {
        let (Model { draw, activations, .. }, Buffers { block, wiring, scan, .. }) =
            (self.model, &mut *self.buffers);
        if reload {
            scan.load(wiring, |layer| &draw.layers[layer], block);
        }
        scan.pass(wiring, activations, block, turn, power, &mut self.rng).map(drop)
    }

    /// A step on the observed cells' states. Says whether any could move.
    fn update_cells(&mut self, narrow_too: bool) -> bool {
        let mut has_moved = false;
        for at in 0..self.buffers.observed.len() {
            let (column, constraint) = self.buffers.observed[at];
            let precision = self.model.draw.layers[0][self.model.schema.units_of(column).start].precision;
            let is_due = match constraint {
                Constraint::Between(lower, upper) => narrow_too || (upper - lower).powi(2) * precision > 0.25,
                other => matches!(other, Constraint::Winner(_)),
            };
            if is_due {
                self.move_cell(at, 1.0, false);
                has_moved = true;
            }
        }
        has_moved
    }

    /// Draws every observed cell's states afresh.
    pub fn redraw_cells(&mut self, power: f64) {
        (0..self.buffers.observed.len()).for_each(|at| self.move_cell(at, power, true));
    }

    fn move_cell(&mut self, at: usize, power: f64, afresh: bool) {
        let (column, constraint) = self.buffers.observed[at];
        self.load_cell(column, power);
        let Buffers { block, cell, .. } = &mut *self.buffers;
        let states = &mut block.states[0][self.model.schema.units_of(column)];
        for lane in 0..LANES {
            let (normals, own) = cell.lane(lane);
            own.iter_mut().zip(&*states).for_each(|(own, states)| *own = states[lane]);
            if afresh {
                normals.redraw(constraint, own, &mut self.rng)
            } else {
                normals.step(constraint, own, &mut self.rng)
            }
            states.iter_mut().zip(own).for_each(|(states, own)| states[lane] = *own);
        }
    }

    /// The normals of one column's units in each chain, and the generator.
    pub fn load_cell(&mut self, column: usize, power: f64) -> (&mut CellBuffers, &mut Stream) {
        let Buffers { block, cell, .. } = &mut *self.buffers;
        cell.load(&self.model.draw.layers[0][self.model.schema.units_of(column)], &block.outputs[1], power);
        (cell, &mut self.rng)
    }

    /// Each chain's log probability of the observed cells, with their states integrated out.
    pub fn ln_chances(&mut self, power: f64) -> Lanes {
        let mut total = Lanes::default();
        for at in 0..self.buffers.observed.len() {
            let (column, constraint) = self.buffers.observed[at];
            let (cell, _) = self.load_cell(column, power);
            total
                .iter_mut()
                .enumerate()
                .for_each(|(lane, total)| *total += cell.lane(lane).0.ln_chance(constraint));
        }
        total
    }

    /// The sum of the observed units' precisions.
    pub fn total_precision(&self) -> f64 {
        self.model.draw.layers[0]
            .iter()
            .zip(&self.buffers.is_observed)
            .filter(|(_, observed)| **observed)
            .map(|(unit, _)| unit.precision)
            .sum()
    }
}
