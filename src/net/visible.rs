//! Keeps the visible states in line with the cells.

use std::ops::Range;
use std::sync::Arc;

use rand::Rng;

use super::{Effects, NetState, Parts, Unit};
use crate::data::{CellUnits, Censoring, Coding, Column};
use crate::math::slices::{add_scaled, mean};

/// How far rounding, or another machine's maths library, may leave a state outside its cell, relative to its size.
const CELL_TOLERANCE: f64 = 1e-9;
/// That share is of a stored state up to this size. Past it, rounding would lose the cell.
const MOST_SIZE: f64 = 1e6;
/// Regressions on the inputs at the start, so that the first hidden units are not built to explain their effects.
const FIRST_REGRESSIONS: usize = 10;

impl NetState {
    pub(crate) fn visible_sd(&self, index: usize) -> f64 {
        (self.inverse_temperature * self.layers[0].units[index].precision).sqrt().recip()
    }

    pub(crate) fn visible_states_are_free(&self, index: usize) -> bool {
        !self.frozen_in(Unit::new(0, index)).contains(Parts::VISIBLE_STATES)
    }

    /// A visible unit's state with the inputs' effects added back.
    pub(crate) fn gross_state(&self, unit: usize, row: usize) -> f64 {
        self.layers[0].states[unit * self.rows() + row] + self.effects.offset(&self.data, unit, row)
    }

    /// The value that a cell's states show.
    pub(super) fn shown(&self, row: usize, column: usize) -> f64 {
        match &self.data.columns()[column].coding {
            Coding::Factor(factor) => factor.levels[usize::from(self.effects.levels[column][row])],
            coding => {
                coding.value(|own| self.gross_state(self.data.schema.units_of(column).start + own, row))
            }
        }
    }

    /// The columns that have visible units.
    fn columns_with_units(&self, columns: Range<usize>) -> Vec<usize> {
        columns.filter(|&column| !self.data.schema.units_of(column).is_empty()).collect()
    }

    pub(super) fn redraw_visible_states<R: Rng + ?Sized>(
        &mut self,
        rows: Range<usize>,
        columns: Range<usize>,
        rng: &mut R,
    ) {
        self.effects.observe(&self.data, rows.clone());
        let (height, mut stored) = (self.rows(), std::mem::take(&mut self.layers[0].states));
        for index in self.columns_with_units(columns) {
            let units = self.data.schema.units_of(index);
            let mut means = vec![0.0; units.len() * rows.len()];
            for (unit, means) in units.clone().zip(means.chunks_mut(rows.len())) {
                self.inputs_of(Unit::new(0, unit), rows.start, means);
                self.effects.add_offsets(&self.data, unit, rows.start, means);
            }
            let sds: Vec<f64> = units.clone().map(|unit| self.visible_sd(unit)).collect();
            let (mut own_means, mut drawn) = (sds.clone(), sds.clone());
            for (at, row) in rows.clone().enumerate() {
                own_means
                    .iter_mut()
                    .zip(means[at..].iter().step_by(rows.len()))
                    .for_each(|(own, &mean)| *own = mean);
                CellUnits { means: &own_means, sds: &sds }.redraw(
                    self.data.constraint(row, index),
                    &mut drawn,
                    rng,
                );
                for (unit, &state) in units.clone().zip(&drawn) {
                    stored[unit * height + row] = state - self.effects.offset(&self.data, unit, row);
                }
            }
        }
        self.layers[0].states = stored;
        self.states_changed(0);
    }

    /// Makes each cell that is not missing show its visible state.
    pub(super) fn read_cells_from_states(&mut self) {
        self.data.censoring = Censoring::default();
        self.show_states(self.columns_with_units(0..self.data.columns().len()));
        // Rounding can leave a state a hair outside its own cell.
        self.nudge_states_into_cells();
        self.count_open_cells();
        self.states_changed(0);
    }

    fn show_states(&mut self, columns: impl IntoIterator<Item = usize>) {
        for column in columns {
            for row in 0..self.rows() {
                let shown = self.shown(row, column);
                let cell = &mut Arc::make_mut(&mut self.data.values)[(row, column)];
                if !cell.is_nan() && !shown.is_nan() {
                    *cell = shown;
                }
            }
        }
    }

    /// Effects and factors' levels from their prior.
    pub(super) fn draw_inputs(&mut self, rng: &mut dyn Rng) {
        self.effects = Effects::draw(&self.data, rng);
        self.show_states(self.data.schema.inputs().to_vec());
    }

    /// Moves each state that is just outside its cell to the edge.
    pub(super) fn nudge_states_into_cells(&mut self) {
        // With inputs, states are never exact, and a loaded chain must go on as it was saved.
        if !self.effects.table.is_empty() {
            return;
        }
        let rows = self.rows();
        for index in self.columns_with_units(0..self.data.columns().len()) {
            let unit = self.data.schema.units_of(index).start;
            for row in 0..rows {
                let state = self.gross_state(unit, row);
                let inside = self.data.constraint(row, index).nearest(state);
                if (inside - state).abs() <= CELL_TOLERANCE * (1.0 + state.abs()) {
                    self.layers[0].states[unit * rows + row] = inside;
                }
            }
        }
    }

    pub(super) fn visible_states_meet_cells(&self) -> bool {
        (0..self.data.columns().len()).all(|column| (0..self.rows()).all(|row| self.cell_is_met(row, column)))
    }

    pub(super) fn cell_is_met(&self, row: usize, column: usize) -> bool {
        let units = self.data.schema.units_of(column);
        // A stored state is as large as the effects that it is net of, and so is its rounding.
        let size = |unit: usize| self.layers[0].states[unit * self.rows() + row].abs();
        let tolerance = if self.effects.table.is_empty() {
            0.0
        } else {
            CELL_TOLERANCE * units.clone().map(size).fold(1.0, f64::max).min(MOST_SIZE)
        };
        let state = |own| self.gross_state(units.start + own, row);
        self.data.constraint(row, column).is_met(units.len(), state, tolerance)
    }

    /// Plain states that meet the cells, net of first effects.
    pub(super) fn start_visible_states(&mut self, rng: &mut dyn Rng) -> Vec<f64> {
        let (rows, data) = (self.rows(), &self.data);
        let mut states = Vec::with_capacity(rows * data.schema.visible_units());
        for (index, column) in data.columns().iter().enumerate() {
            for unit in 0..column.coding.units() {
                states.extend((0..rows).map(|row| data.constraint(row, index).plain_state(unit)));
            }
        }
        self.effects = Effects::none(data, rng);
        self.effects.observe(data, 0..rows);
        for (mut effects, states) in self.effects.by_unit(data).zip(states.chunks_mut(rows)) {
            let center = mean(states);
            let mut residuals: Vec<f64> = states.iter().map(|state| state - center).collect();
            add_scaled(states, -1.0, &residuals);
            (0..FIRST_REGRESSIONS).for_each(|_| effects.regress(&mut residuals, 1.0, true, rng));
            add_scaled(states, 1.0, &residuals);
        }
        states
    }

    pub(super) fn count_open_cells(&mut self) {
        self.open_cells = self.open_cell_counts();
    }

    pub(super) fn open_cell_counts(&self) -> Vec<usize> {
        let of_column = |(index, column): (usize, &Column)| {
            let open = (0..self.rows()).filter(|&row| self.data.constraint(row, index).is_open()).count();
            std::iter::repeat_n(open, column.coding.units())
        };
        self.data.columns().iter().enumerate().flat_map(of_column).collect()
    }
}
