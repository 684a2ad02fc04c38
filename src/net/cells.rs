//! The visible cells, for a net that is one block of a larger sampler.

use std::sync::Arc;

use nalgebra::DMatrix;
use rand::Rng;

use super::simulation::draw_states;
use super::{Effects, NetState, Unit};
use crate::data::{CellDistribution, CensoredEntry, DataError, Dataset, Rows};
use crate::error::{Result, check};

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
        let (rows, (lower, upper)) = (self.rows(), self.layers.split_at_mut(1));
        for (unit, states) in lower[0].units.iter().zip(lower[0].states.chunks_mut(rows)) {
            draw_states(unit, self.inverse_temperature, &upper[0].outputs, states, rng);
        }
        self.read_cells_from_states();
    }
}
