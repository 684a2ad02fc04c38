//! Data that a net drawn from its prior comes to see, piece by piece.

use rand::Rng;

use super::NetState;
use super::levels::weighted_levels;
use crate::data::{CellUnits, Dataset};
use crate::error::Result;

impl NetState {
    /// Takes data in which every visible unit's cell is missing. Gives the log probability of the levels that are
    /// observed and modelled, given the missing ones, which it draws.
    pub(crate) fn reveal_inputs(&mut self, blank: &Dataset, rng: &mut dyn Rng) -> Result<f64> {
        let ln_weight;
        (self.effects.levels, ln_weight) = weighted_levels(blank, rng);
        self.set_cells(blank, rng).map(|()| ln_weight)
    }

    /// Takes one missing cell from `data`, and gives its log density given the hidden states.
    pub(crate) fn reveal_cell(
        &mut self,
        data: &Dataset,
        row: usize,
        column: usize,
        rng: &mut dyn Rng,
    ) -> Result<f64> {
        let (cell, value) = (self.cell(row, column)?, data.cells(column)[row]);
        let ln_density = CellUnits { means: &cell.means, sds: &cell.sds }
            .ln_probability(data.constraint(row, column))
            + cell.column.ln_jacobian(value);
        self.replace_cell(row, column, value, data.censoring.get(row, column), rng)?;
        Ok(ln_density)
    }
}
