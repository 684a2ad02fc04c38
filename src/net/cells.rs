//! The visible cells, for a net that is one block of a larger sampler.

use std::sync::Arc;

use nalgebra::DMatrix;
use rand::Rng;

use super::network::add_noise;
use super::{NetState, Unit};
use crate::data::{CellDistribution, CellUnits, Constraint, DataError, Rows};
use crate::error::{Result, check};
use crate::math::parallel;

impl NetState {
    /// The distribution of one cell given its row's hidden states, in the caller's units.
    ///
    /// # Errors
    /// If there is no such cell.
    pub fn cell(&self, row: usize, column: usize) -> Result<CellDistribution<'_>> {
        check::index("row", row, self.rows())?;
        check::index("column", column, self.data.columns().len())?;
        let normal = |index| {
            let mut mean = [0.0];
            self.inputs_of(Unit::new(0, index), row, &mut mean);
            (mean[0], self.visible_deviation(index))
        };
        let (means, deviations) = self.data.schema.units_of(column).map(normal).unzip();
        Ok(CellDistribution { column: &self.data.columns()[column], means, deviations })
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
        cells
            .iter()
            .enumerate()
            .map(|(at, &value)| Ok(self.cell(at % rows, at / rows)?.ln_density(value)))
            .sum()
    }

    /// The cells as the chain now has them: the data, with each missing cell at its present draw.
    pub fn completed_cells(&self) -> DMatrix<f64> {
        let drawn = self.data.schema.values(&self.layers[0].states, self.rows());
        self.data.values.zip_map(&drawn, |observed, drawn| if observed.is_nan() { drawn } else { observed })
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
        let cell = self.cell(row, column)?;
        cell.column.check(row, value)?;
        let coding = &cell.column.coding;
        let (constraint, was_open) =
            (coding.constraint(value), coding.constraint(self.data.values[(row, column)]).is_open());
        let mut states = cell.means.clone();
        CellUnits { means: &cell.means, deviations: &cell.deviations }.redraw(constraint, &mut states, rng);

        let rows = self.rows();
        for (unit, state) in self.data.schema.units_of(column).zip(states) {
            self.layers[0].states[unit * rows + row] = state;
            self.open_cells[unit] =
                self.open_cells[unit] + usize::from(constraint.is_open()) - usize::from(was_open);
        }
        Arc::make_mut(&mut self.data.values)[(row, column)] = value;
        self.states_changed(0);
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
        self.redraw_visible_states(rng.next_u64());
        self.count_open_cells();
        Ok(())
    }

    /// Replaces every cell that is not missing by a draw from [`cell`](Self::cell): the posterior
    /// predictive given the hidden states, and the data step of a Geweke test.
    pub fn redraw_cells<R: Rng + ?Sized>(&mut self, rng: &mut R) {
        let (rows, mut states) = (self.rows(), std::mem::take(&mut self.layers[0].states));
        for (index, states) in states.chunks_mut(rows).enumerate() {
            self.inputs_of(Unit::new(0, index), 0, states);
            add_noise(states, self.visible_deviation(index).powi(-2), rng);
        }
        self.layers[0].states = states;
        self.read_cells_from_states();
    }

    pub(crate) fn visible_deviation(&self, index: usize) -> f64 {
        (self.inverse_temperature * self.layers[0].units[index].precision).sqrt().recip()
    }

    fn redraw_visible_states(&mut self, seed: u64) {
        let (rows, mut states) = (self.rows(), std::mem::take(&mut self.layers[0].states));
        let mut rng = parallel::stream(seed, 0);
        for (index, column) in self.data.columns().iter().enumerate() {
            let units = self.data.schema.units_of(index);
            let states = &mut states[units.start * rows..units.end * rows];
            states
                .chunks_mut(rows)
                .zip(units.clone())
                .for_each(|(inputs, unit)| self.inputs_of(Unit::new(0, unit), 0, inputs));
            let deviations: Vec<f64> = units.map(|unit| self.visible_deviation(unit)).collect();
            let (mut means, mut drawn) = (deviations.clone(), deviations.clone());
            for (row, &value) in self.data.cells(index).iter().enumerate() {
                means.iter_mut().enumerate().for_each(|(unit, mean)| *mean = states[unit * rows + row]);
                CellUnits { means: &means, deviations: &deviations }.redraw(
                    column.coding.constraint(value),
                    &mut drawn,
                    &mut rng,
                );
                drawn.iter().enumerate().for_each(|(unit, &x)| states[unit * rows + row] = x);
            }
        }
        self.layers[0].states = states;
        self.states_changed(0);
    }

    /// Makes each cell that is not missing show its visible state.
    pub(super) fn read_cells_from_states(&mut self) {
        let (rows, schema) = (self.rows(), &self.data.schema);
        let cells = Arc::make_mut(&mut self.data.values).as_mut_slice().chunks_mut(rows);
        for (index, (column, cells)) in schema.columns().iter().zip(cells).enumerate() {
            let states = &mut self.layers[0].states[schema.units_of(index).start * rows..];
            for (row, cell) in cells.iter_mut().enumerate().filter(|(_, cell)| !cell.is_nan()) {
                *cell = column.coding.value(|unit| states[unit * rows + row]);
                // Rounding can leave the state a hair outside its own cell.
                match column.coding.constraint(*cell) {
                    Constraint::Point(x) => states[row] = x,
                    Constraint::Between(lower, upper) => states[row] = states[row].max(lower).min(upper),
                    Constraint::Missing | Constraint::Winner(_) => {}
                }
            }
        }
        self.count_open_cells();
        self.states_changed(0);
    }

    pub(super) fn plain_visible_states(&self) -> Vec<f64> {
        let mut states = Vec::with_capacity(self.rows() * self.data.schema.visible_units());
        for (index, column) in self.data.columns().iter().enumerate() {
            for unit in 0..column.coding.units() {
                states.extend(
                    self.data
                        .cells(index)
                        .iter()
                        .map(|&value| column.coding.constraint(value).plain_state(unit)),
                );
            }
        }
        states
    }

    pub(super) fn count_open_cells(&mut self) {
        self.open_cells = self.open_cell_counts();
    }

    pub(super) fn open_cell_counts(&self) -> Vec<usize> {
        let of_column = |(index, column): (usize, &crate::data::Column)| {
            let open = self
                .data
                .cells(index)
                .iter()
                .filter(|&&value| column.coding.constraint(value).is_open())
                .count();
            std::iter::repeat_n(open, column.coding.units())
        };
        self.data.columns().iter().enumerate().flat_map(of_column).collect()
    }
}
