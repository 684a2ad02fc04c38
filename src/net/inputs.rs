//! Reading and setting the effects of input columns, and the levels that the data lack.

use nalgebra::DMatrixView;

use super::{Effects, NetState, Parts, Unit};
use crate::error::{EditFault, Result, check};
use crate::math::parallel;
use crate::math::slices::first_non_finite;

/// Rounding in a larger shift can take a state out of its cell.
const SAFE_CHANGE: f64 = 1e4;

impl NetState {
    /// The effects of [input columns](crate::data::ColumnKind::CategoricalInput), with a column for each visible unit. There is a
    /// row for each numeric input and for each level of any other, in the data's order.
    pub fn effects(&self) -> DMatrixView<'_, f64> {
        self.by_visible_unit(&self.effects.table)
    }

    /// The log of the prior standard deviation τ of those effects, with a row for each input.
    pub fn ln_effect_scales(&self) -> DMatrixView<'_, f64> {
        self.by_visible_unit(&self.effects.ln_scales)
    }

    /// Each row's level of a category that acts as an input, as observed or as the chain now has it. Empty for any other column.
    pub fn input_levels(&self, column: usize) -> &[u16] {
        self.effects.levels.get(column).map_or(&[], Vec::as_slice)
    }

    /// Replaces the [`effects`](Self::effects) and their [scales](Self::ln_effect_scales), one visible unit after another.
    /// States are net of effects, so they shift by as much the other way, and every cell stays met.
    ///
    /// # Errors
    /// If a length differs, a value is not finite or would swamp a state, or frozen states or hyperparameters would move. Nothing is changed then.
    pub fn set_effects(&mut self, effects: &[f64], ln_scales: &[f64]) -> Result<()> {
        let new = Effects {
            table: effects.to_vec(),
            ln_scales: ln_scales.to_vec(),
            levels: self.effects.levels.clone(),
        };
        new.check_parameters(self.data.schema())?;
        if self.frozen().contains(Parts::HYPERPARAMETERS) && new.ln_scales != self.effects.ln_scales {
            return Unit::new(0, 0).forbid(EditFault::Frozen);
        }
        let (schema, rows) = (self.data.schema(), self.rows());
        let is_moved = |&unit: &usize| new.on(schema, unit) != self.effects.on(schema, unit);
        if let Some(unit) =
            (0..self.width(0)).filter(is_moved).find(|&unit| !self.visible_states_are_free(unit))
        {
            return Unit::new(0, unit).forbid(EditFault::Frozen);
        }
        let changes = self.effects.table.iter().zip(effects).map(|(old, new)| old - new).collect();
        let (change, data) = (Effects { table: changes, ..new }, &self.data);
        let states = &mut self.layers[0].states;
        let backup = (change.largest_offset(data) > SAFE_CHANGE).then(|| states.clone());
        let cost = states.len() * data.schema().inputs().len();
        parallel::each(states.chunks_mut(rows).enumerate(), cost, |(unit, states)| {
            change.add_offsets(data, unit, 0, states)
        });
        let old = std::mem::replace(&mut self.effects, Effects { table: effects.to_vec(), ..change });
        self.states_changed(0);
        if let Some(states) = backup
            && (first_non_finite(&self.layers[0].states).is_some() || !self.visible_states_meet_cells())
        {
            (self.layers[0].states, self.effects) = (states, old);
            return Unit::new(0, 0).forbid(EditFault::OutsideCell);
        }
        Ok(())
    }

    /// Sets a missing [level](Self::input_levels), with its row's visible `states`, which are net of the new effects.
    ///
    /// # Errors
    /// If the level is observed or does not exist, a visible state is frozen, or one would not meet its cell. Nothing is changed then.
    pub fn set_input_level(&mut self, row: usize, column: usize, level: usize, states: &[f64]) -> Result<()> {
        check::index("row", row, self.input_levels(column).len())?;
        check::index("level", level, self.data.columns()[column].levels().len())?;
        check::that(
            self.data.lacks_level(row, column),
            "a level to set",
            level as f64,
            "missing from the data",
        )?;
        check::length("visible states", states.len(), self.width(0))?;
        for (unit, &state) in states.iter().enumerate() {
            if !self.visible_states_are_free(unit) {
                return Unit::new(0, unit).forbid(EditFault::Frozen);
            }
            Unit::new(0, unit).finite("state", state)?;
        }
        let (mut level, mut states) = (level as u16, states.to_vec());
        self.swap_row(row, column, &mut level, &mut states);
        let unmet = (0..self.data.columns().len()).find(|&other| !self.cell_is_met(row, other));
        unmet.map_or(Ok(()), |other| {
            self.swap_row(row, column, &mut level, &mut states);
            Unit::new(0, self.data.schema.units_of(other).start).forbid(EditFault::OutsideCell)
        })
    }

    fn swap_row(&mut self, row: usize, column: usize, level: &mut u16, states: &mut [f64]) {
        let rows = self.rows();
        std::mem::swap(&mut self.effects.levels[column][row], level);
        for (stored, state) in self.layers[0].states[row..].iter_mut().step_by(rows).zip(states) {
            std::mem::swap(stored, state);
        }
        self.states_changed(0);
    }

    fn by_visible_unit<'a>(&self, values: &'a [f64]) -> DMatrixView<'a, f64> {
        let height = values.len() / self.width(0);
        DMatrixView::from_slice(values, height, if height == 0 { 0 } else { self.width(0) })
    }
}
