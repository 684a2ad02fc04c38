//! Gibbs updates of the visible states, within what their cells allow.

use std::cell::Cell;

use rand::{Rng, RngExt};

use super::{Report, Sampler};
use crate::data::{CellUnits, Coding, Constraint};
use crate::error::Result;
use crate::math::lanes::{LANES, Lanes};
use crate::math::parallel::{self, Scratch, Stream};
use crate::net::{NetState, Parts, Unit, UnitParameters, gather};

/// The chance of updating a column whose cells are all much narrower than its noise.
const NARROW_CHANCE: f64 = 1.0 / 16.0;
const MOST_JOB_COLUMNS: usize = 64;

thread_local!(static BUFFERS: Cell<(Vec<Lanes>, CellBuffers)> = Cell::default());

/// Draws the state of each cell that is missing, rounded, at a bound, ordinal or categorical from
/// its truncated normal. It costs rows × edges into those columns.
///
/// A column whose cells are all narrower than its noise is updated in one step of 16, since its
/// states can hardly move.
#[derive(Debug, Clone, Default)]
pub struct VisibleStates {
    chosen: Scratch<Vec<usize>>,
}

impl Sampler for VisibleStates {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> Result<Report> {
        let chosen = &mut self.chosen.0;
        chosen.clear();
        let narrow_too = rng.random_bool(NARROW_CHANCE);
        chosen.extend((0..net.data().columns().len()).filter(|&column| is_due(net, column, narrow_too)));
        if chosen.is_empty() {
            return Ok(Report::default());
        }

        let (rows, seed, mut states) =
            (net.rows(), rng.next_u64(), std::mem::take(&mut net.layers[0].states));
        let (schema, mut rest, mut first_unit) = (net.data().schema(), &mut states[..], 0);
        let jobs = chosen.chunks(chosen.len().div_ceil(16).min(MOST_JOB_COLUMNS)).map(|columns| {
            let units = first_unit..schema.units_of(columns[columns.len() - 1]).end;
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
fn is_due(net: &NetState, column: usize, narrow_too: bool) -> bool {
    let units = net.data().schema().units_of(column);
    let slack = net.data().columns()[column].coding.typical_slack() / net.visible_deviation(units.start);
    let can_move = net.open_cells[units.start] > 0 || slack > 0.5 || (slack > 0.0 && narrow_too);
    can_move
        && !units.into_iter().any(|index| net.frozen_in(Unit::new(0, index)).contains(Parts::VISIBLE_STATES))
}

/// `states` are those of the visible units from `first_unit` on.
fn update_columns(
    net: &NetState,
    columns: &[usize],
    first_unit: usize,
    states: &mut [f64],
    rng: &mut Stream,
) {
    let rows = net.rows();
    parallel::with_scratch(&BUFFERS, |(outputs, cell)| {
        for block in (0..rows).step_by(LANES).map(|first| first..rows.min(first + LANES)) {
            outputs.clear();
            gather(&net.layers[1].outputs, rows, block.clone(), outputs);
            for &column in columns {
                let units = net.data().schema().units_of(column);
                cell.load(&net.layer(0)[units.clone()], outputs, net.inverse_temperature());
                let (coding, values) =
                    (&net.data().columns()[column].coding, &net.data().cells(column)[block.clone()]);
                cell.update(
                    coding,
                    values,
                    &mut states[(units.start - first_unit) * rows + block.start..],
                    rows,
                    rng,
                );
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

    /// A Gibbs step in each lane. Unit `u` of lane `l` has its state at `u * stride + l`.
    fn update(
        &mut self,
        coding: &Coding,
        values: &[f64],
        states: &mut [f64],
        stride: usize,
        rng: &mut Stream,
    ) {
        // Long runs of one value are common, as in background pixels.
        let mut last = (f64::NAN, Constraint::Missing);
        for (lane, &value) in values.iter().enumerate() {
            if value != last.0 {
                last = (value, coding.constraint(value));
            }
            if let ([inputs], deviations) = (&self.inputs[..], &self.deviations[..]) {
                CellUnits { means: &inputs[lane..=lane], deviations }.update(
                    last.1,
                    &mut states[lane..=lane],
                    rng,
                );
                continue;
            }
            let (cell, own) = self.lane(lane);
            own.iter_mut().zip(states[lane..].iter().step_by(stride)).for_each(|(own, &state)| *own = state);
            cell.update(last.1, own, rng);
            states[lane..].iter_mut().step_by(stride).zip(own).for_each(|(state, own)| *state = *own);
        }
    }
}
