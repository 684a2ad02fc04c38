//! The visible cells, for a net that is one block of a larger sampler.

use std::ops::Range;
use std::sync::Arc;

use nalgebra::DMatrix;
use rand::Rng;

use super::network::add_noise;
use super::{Effects, NetState, Parts, Unit};
use crate::data::{CellDistribution, CellUnits, CensoredEntry, Censoring, Coding, DataError, Dataset, Rows};
use crate::error::{Result, check};
use crate::math::slices::{add_scaled, mean};

/// How far rounding, or another machine's maths library, may leave a state outside its cell, relative to its size.
const CELL_TOLERANCE: f64 = 1e-9;
/// Regressions on the inputs at the start, so that the first hidden units are not built to explain their effects.
const FIRST_REGRESSIONS: usize = 10;

impl NetState {
    /// The distribution of one cell given its row's hidden states, in the caller's units.
    ///
    /// # Errors
    /// If there is no such cell, or its column has no visible unit.
    pub fn cell(&self, row: usize, column: usize) -> Result<CellDistribution<'_>> {
        check::index("row", row, self.rows())?;
        check::index("column", column, self.data.columns().len())?;
        check::some("the number of a column's visible units", self.data.schema.units_of(column).len())?;
        Ok(self.cell_under(&self.data, &self.effects, row, column))
    }

    fn cell_under(
        &self,
        data: &Dataset,
        effects: &Effects,
        row: usize,
        column: usize,
    ) -> CellDistribution<'_> {
        let normal = |index| {
            let mut mean = [0.0];
            self.inputs_of(Unit::new(0, index), row, &mut mean);
            (mean[0] + effects.offset(data, index, row), self.visible_sd(index))
        };
        let (means, sds) = self.data.schema.units_of(column).map(normal).unzip();
        CellDistribution { column: &self.data.columns()[column], means, sds }
    }

    /// The log density that other `cells` would have, given the hidden states: the sum of every
    /// [`cell`](Self::cell)'s. It is the net's term in an outer Metropolis step that changes the
    /// cells; follow an acceptance with [`set_cells`](Self::set_cells).
    ///
    /// ```
    /// use cibp::prelude::*;
    ///
    /// let mut rng = StdRng::seed_from_u64(1);
    /// let cells = DMatrix::from_fn(20, 3, |row, column| ((row + column) as f64).sin());
    /// let data = Dataset::from_matrix_as(cells.clone(), ColumnSpec::raw())?;
    /// let mut net = DeepBeliefNet::builder(data).build(&mut rng)?;
    /// assert!((net.ln_density_of_cells(&cells)? - net.ln_likelihood()).abs() < 1e-9);
    ///
    /// let shifted = cells.add_scalar(rng.random_range(-0.1..0.1));
    /// if rng.random::<f64>().ln() < net.ln_density_of_cells(&shifted)? - net.ln_density_of_cells(&cells)? {
    ///     net.set_cells(&shifted, &mut rng)?;
    /// }
    /// # Ok::<(), cibp::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the matrix has another shape than the data. A value that its column cannot hold gives −∞.
    pub fn ln_density_of_cells(&self, cells: &DMatrix<f64>) -> Result<f64> {
        let rows = check::length("rows", cells.nrows(), self.rows())?;
        check::length("columns", cells.ncols(), self.data.columns().len())?;
        if self.data.schema.check(cells).is_err() {
            return Ok(f64::NEG_INFINITY);
        }
        let (data, mut effects) = (self.data.with_rows(cells)?, self.effects.clone());
        effects.observe(&data, 0..rows);
        let modelled =
            cells.iter().enumerate().filter(|(at, _)| !self.data.schema.units_of(at / rows).is_empty());
        let ln_cells = modelled
            .map(|(at, &value)| self.cell_under(&data, &effects, at % rows, at / rows).ln_density(value));
        Ok(ln_cells.sum::<f64>() + effects.ln_levels(&data))
    }

    /// The cells as the chain now has them: the data, with each missing cell at its present draw.
    pub fn completed_cells(&self) -> DMatrix<f64> {
        self.data.values.map_with_location(
            |row, column, value| if value.is_nan() { self.shown(row, column) } else { value },
        )
    }

    /// Replaces one cell, keeping structure, parameters and hidden states. NaN makes it missing.
    /// Unless the value is exact, its visible state is drawn afresh given the value.
    ///
    /// # Errors
    /// If there is no such cell, or its column cannot hold the value.
    pub fn set_cell<R: Rng + ?Sized>(
        &mut self,
        row: usize,
        column: usize,
        value: f64,
        rng: &mut R,
    ) -> Result<()> {
        self.replace_cell(row, column, value, None, rng)
    }

    pub(super) fn replace_cell<R: Rng + ?Sized>(
        &mut self,
        row: usize,
        column: usize,
        value: f64,
        interval: Option<CensoredEntry>,
        rng: &mut R,
    ) -> Result<()> {
        let own = &self.data.columns()[check::index("column", column, self.data.columns().len())?];
        own.check(check::index("row", row, self.rows())?, value)?;
        let (was_open, units) =
            (self.data.constraint(row, column).is_open(), self.data.schema.units_of(column));
        Arc::make_mut(&mut self.data.values)[(row, column)] = value;
        self.data.censoring.set(row, column, interval);
        let is_open = self.data.constraint(row, column).is_open();
        for open in &mut self.open_cells[units.clone()] {
            *open = *open + usize::from(is_open) - usize::from(was_open);
        }
        // An input moves every cell of its row.
        let columns = if units.is_empty() { 0..self.data.columns().len() } else { column..column + 1 };
        self.redraw_visible_states(row..row + 1, columns, rng);
        Ok(())
    }

    /// Replaces every cell, as [`set_cell`](Self::set_cell) would. Kinds, scales and bounds stay as built.
    ///
    /// # Errors
    /// If the number of rows differs, or they do not fit the columns. Nothing is changed then.
    pub fn set_cells<R: Rng + ?Sized>(&mut self, cells: &impl Rows, rng: &mut R) -> Result<()> {
        let data = self.data.with_rows(cells)?;
        if data.rows() != self.rows() {
            let column = data.columns()[0].name().into();
            return Err(DataError::WrongHeight { column, expected: self.rows(), found: data.rows() }.into());
        }
        self.data = data;
        self.redraw_visible_states(0..self.rows(), 0..self.data.columns().len(), rng);
        self.count_open_cells();
        Ok(())
    }

    /// Replaces every cell that is not missing by a draw from [`cell`](Self::cell): the posterior
    /// predictive given the hidden states, and the data step of a Geweke test. Columns without visible units stay.
    /// A censored cell becomes a missing one.
    pub fn redraw_cells<R: Rng + ?Sized>(&mut self, rng: &mut R) {
        let (rows, mut states) = (self.rows(), std::mem::take(&mut self.layers[0].states));
        for (index, states) in states.chunks_mut(rows).enumerate() {
            self.inputs_of(Unit::new(0, index), 0, states);
            add_noise(states, self.visible_sd(index).powi(-2), rng);
        }
        self.layers[0].states = states;
        self.read_cells_from_states();
    }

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
    fn shown(&self, row: usize, column: usize) -> f64 {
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

    fn redraw_visible_states<R: Rng + ?Sized>(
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
        let rows = self.rows();
        for index in self.columns_with_units(0..self.data.columns().len()) {
            let unit = self.data.schema.units_of(index).start;
            for row in 0..rows {
                let state = self.gross_state(unit, row);
                let inside = self.data.constraint(row, index).nearest(state);
                // With inputs, states are never exact, and a loaded chain must go on as it was saved.
                if (inside - state).abs() <= CELL_TOLERANCE * (1.0 + state.abs())
                    && self.effects.table.is_empty()
                {
                    self.layers[0].states[unit * rows + row] = inside;
                }
            }
        }
    }

    pub(super) fn visible_states_meet_cells(&self) -> bool {
        let tolerance = if self.effects.table.is_empty() { 0.0 } else { CELL_TOLERANCE };
        (0..self.data.columns().len()).all(|index| {
            let units = self.data.schema.units_of(index);
            (0..self.rows()).all(|row| {
                self.data.constraint(row, index).is_met(
                    units.len(),
                    |own| self.gross_state(units.start + own, row),
                    tolerance,
                )
            })
        })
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
        let of_column = |(index, column): (usize, &crate::data::Column)| {
            let open = (0..self.rows()).filter(|&row| self.data.constraint(row, index).is_open()).count();
            std::iter::repeat_n(open, column.coding.units())
        };
        self.data.columns().iter().enumerate().flat_map(of_column).collect()
    }
}
