//! Updates of the visible states, within what their cells allow.

use std::cell::Cell;

use rand::{Rng, RngExt};

use super::{Report, Sampler};
use crate::data::{CellUnits, Coding, Constraint};
use crate::error::Result;
use crate::math::lanes::{LANES, Lanes};
use crate::math::parallel::{self, Scratch, Stream};
use crate::net::{NetState, Parts, Unit, UnitParameters, gather};

/// The chance of updating the cells that are much narrower than their noise.
const NARROW_CHANCE: f64 = 1.0 / 16.0;
const MOST_JOB_COLUMNS: usize = 64;
const PANEL_BLOCKS: usize = 16;

thread_local!(static BUFFERS: Cell<([Vec<Lanes>; PANEL_BLOCKS], CellBuffers)> = Cell::default());

/// Moves the state of each cell that is missing, rounded, at a bound, ordinal or categorical under
/// N(input, 1/ν), cut to what the cell allows. The step is over-relaxed where the input is well inside
/// that set, and otherwise a Gibbs draw.
///
/// **Cost.** Rows × edges into those columns. Cells that are much narrower than their noise are
/// updated in one step of 16, since their states can hardly move.
///
/// **Source.** Adler (1981) for over-relaxation, and Robert (1995) for draws in a tail.
#[derive(Debug, Clone, Default)]
pub struct VisibleStates {
    /// The columns to update, and whether their interior cells are due too.
    chosen: Scratch<Vec<(usize, bool)>>,
}

impl Sampler for VisibleStates {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        let chosen = &mut self.chosen.0;
        chosen.clear();
        let narrow_too = rng.random_bool(NARROW_CHANCE);
        chosen.extend((0..net.data().columns().len()).filter_map(|column| due(net, column, narrow_too)));
        if chosen.is_empty() {
            return Ok(Report::default());
        }

        let (rows, seed, mut states) =
            (net.rows(), rng.next_u64(), std::mem::take(&mut net.layers[0].states));
        let (schema, mut rest, mut first_unit) = (net.data().schema(), &mut states[..], 0);
        let jobs = chosen.chunks(chosen.len().div_ceil(16).min(MOST_JOB_COLUMNS)).map(|columns| {
            let units = first_unit..schema.units_of(columns[columns.len() - 1].0).end;
            first_unit = units.end;
            let (own, later) = std::mem::take(&mut rest).split_at_mut(units.len() * rows);
            rest = later;
            (columns, units.start, own)
        });
        parallel::each(jobs, 10 * rows * chosen.len(), |(columns, first_unit, states)| {
            update_columns(net, columns, first_unit, states, &mut parallel::stream(seed, first_unit));
        });
        net.layers[0].states = states;
        net.states_changed(0);
        Ok(Report::gibbs(rows * chosen.len()))
    }

    fn moves(&self) -> Parts {
        Parts::VISIBLE_STATES
    }
}

/// It depends only on what this kernel never moves, so skipping is exact.
fn due(net: &NetState, column: usize, narrow_too: bool) -> Option<(usize, bool)> {
    let mut units = net.data().schema().units_of(column);
    let slack = net.data().columns()[column].coding.typical_slack() / net.visible_deviation(units.start);
    let interior_too = slack > 0.5 || (slack > 0.0 && narrow_too);
    let can_move = interior_too || net.open_cells[units.start] > 0;
    let is_free =
        can_move && !units.any(|index| net.frozen_in(Unit::new(0, index)).contains(Parts::VISIBLE_STATES));
    is_free.then_some((column, interior_too))
}

/// `states` are those of the visible units from `first_unit` on.
fn update_columns(
    net: &NetState,
    columns: &[(usize, bool)],
    first_unit: usize,
    states: &mut [f64],
    rng: &mut Stream,
) {
    let rows = net.rows();
    parallel::with_scratch(&BUFFERS, |(outputs, cell)| {
        for panel in
            (0..rows).step_by(PANEL_BLOCKS * LANES).map(|first| first..rows.min(first + PANEL_BLOCKS * LANES))
        {
            outputs.iter_mut().for_each(Vec::clear);
            gather(&net.layers[1].outputs, rows, panel.clone(), outputs, |outputs| outputs);
            for &(column, interior_too) in columns {
                let (units, coding) =
                    (net.data().schema().units_of(column), &net.data().columns()[column].coding);
                let is_due = |value: f64| interior_too || !coding.is_interior(value);
                let blocks = net.data().cells(column)[panel.clone()]
                    .chunks(LANES)
                    .zip(&*outputs)
                    .zip(panel.clone().step_by(LANES));
                for ((values, outputs), first) in
                    blocks.filter(|((values, _), _)| values.iter().any(|&value| is_due(value)))
                {
                    cell.load(&net.layer(0)[units.clone()], outputs, net.inverse_temperature());
                    let cells = values.iter().copied().enumerate().filter(|&(_, value)| is_due(value));
                    cell.update(
                        coding,
                        cells,
                        &mut states[(units.start - first_unit) * rows + first..],
                        rows,
                        rng,
                    );
                }
            }
        }
    });
}

/// The normals of one column's units, in one block of rows.
#[derive(Default)]
pub(crate) struct CellBuffers {
    pub inputs: Vec<Lanes>,
    pub deviations: Vec<f64>,
    means: Vec<f64>,
    states: Vec<f64>,
}

impl CellBuffers {
    /// For these units, given their parents' `outputs`, with precisions multiplied by `power`.
    pub fn load(&mut self, units: &[UnitParameters], outputs: &[Lanes], power: f64) {
        self.inputs.clear();
        self.deviations.clear();
        for unit in units {
            self.inputs.push(unit.block_inputs(outputs));
            self.deviations.push((power * unit.precision).sqrt().recip());
        }
    }

    /// The cell in one lane, and room for its states.
    #[inline]
    pub fn lane(&mut self, lane: usize) -> (CellUnits<'_>, &mut [f64]) {
        self.means.clear();
        self.means.extend(self.inputs.iter().map(|inputs| inputs[lane]));
        self.states.resize(self.means.len(), 0.0);
        (CellUnits { means: &self.means, deviations: &self.deviations }, &mut self.states)
    }

    /// A step in these lanes, which have these values. Unit `u` of lane `l` has its state at `u * stride + l`.
    fn update(
        &mut self,
        coding: &Coding,
        cells: impl Iterator<Item = (usize, f64)>,
        states: &mut [f64],
        stride: usize,
        rng: &mut Stream,
    ) {
        // Long runs of one value are common, as in background pixels.
        let mut last = (f64::NAN, Constraint::Missing);
        for (lane, value) in cells {
            if value != last.0 {
                last = (value, coding.constraint(value));
            }
            if let ([inputs], deviations) = (&self.inputs[..], &self.deviations[..]) {
                CellUnits { means: &inputs[lane..=lane], deviations }.step(
                    last.1,
                    &mut states[lane..=lane],
                    rng,
                );
                continue;
            }
            let (cell, own) = self.lane(lane);
            own.iter_mut().zip(states[lane..].iter().step_by(stride)).for_each(|(own, &state)| *own = state);
            cell.step(last.1, own, rng);
            states[lane..].iter_mut().step_by(stride).zip(own).for_each(|(state, own)| *state = *own);
        }
    }
}
