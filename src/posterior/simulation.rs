//! New rows from one draw.

use nalgebra::DMatrix;

use super::Model;
use super::residuals::explained;
use crate::data::Coding;
use crate::error::{Error, Result};
use crate::math::parallel;
use crate::math::slices::{add_all_scaled, add_scaled};
use crate::net::{Simulation, draw_levels, simulate};

/// Rows, and the units' states that gave them.
pub(crate) struct SimulatedRows {
    pub cells: DMatrix<f64>,
    pub units: Simulation,
}

impl Model<'_> {
    /// Declared inputs have no effect in them.
    pub fn simulate(&self, rows: usize, seed: u64) -> Result<SimulatedRows> {
        let (schema, levels) = (self.schema, self.draw_levels(rows, seed));
        let mut units = simulate(self.layers, 0, self.activations, rows, seed)?;
        let visible = &mut units.states[0];
        self.correlate_residuals(&units.outputs[1], visible);
        for (unit, states) in visible.chunks_mut(rows.max(1)).enumerate() {
            self.add_effects(&levels, unit, states);
        }
        let cell = |row: usize, column: usize| match &schema.columns()[column].coding {
            Coding::Factor(factor) => factor.levels[usize::from(levels[column][row])],
            coding => coding.value(|own| visible[(schema.units_of(column).start + own) * rows + row]),
        };
        Ok(SimulatedRows { cells: DMatrix::from_fn(rows, schema.columns().len(), cell), units })
    }

    /// Gives the visible `states` their residual correlations. Each unit's residual is regressed on those of the units before it.
    fn correlate_residuals(&self, outputs: &[f64], states: &mut [f64]) {
        let rows = states.len() / self.layers[0].len();
        let (mut standardised, mut inputs) = (Vec::<Vec<f64>>::new(), vec![0.0; rows]);
        for ((unit, residual), states) in
            self.layers[0].iter().zip(&self.residuals.0).zip(states.chunks_mut(rows.max(1)))
        {
            let slopes = &residual.slopes
                [..residual.slopes.iter().take_while(|link| link.unit < standardised.len()).count()];
            let narrowing = residual.narrowing(unit.precision, explained(slopes));
            unit.inputs(outputs, rows, 0, &mut inputs);
            let mut noise: Vec<f64> = states.iter().zip(&inputs).map(|(x, y)| narrowing * (x - y)).collect();
            add_all_scaled(
                &mut noise,
                slopes.iter().map(|link| (residual.sd() * link.weight, &standardised[link.unit][..])),
            );
            states.copy_from_slice(&inputs);
            add_scaled(states, 1.0, &noise);
            residual.own.inputs(outputs, rows, 0, &mut inputs);
            standardised
                .push(noise.iter().zip(&inputs).map(|(noise, own)| (noise + own) / residual.sd()).collect());
        }
    }

    /// By column, a factor's level in each of so many rows. They are independent of the states that this seed gives.
    pub(super) fn draw_levels(&self, rows: usize, seed: u64) -> Vec<Vec<u16>> {
        draw_levels(self.schema, rows, &mut parallel::stream(seed, 1))
    }

    /// Adds the effects of the modelled factors at these `levels` to a visible unit's states.
    pub(super) fn add_effects(&self, levels: &[Vec<u16>], unit: usize, states: &mut [f64]) {
        for column in self.schema.modelled_factors() {
            let effects = self.effects(column, unit);
            states
                .iter_mut()
                .zip(&levels[column])
                .for_each(|(state, &level)| *state += effects[usize::from(level)]);
        }
    }
}

/// About `count` rows, as many from each model.
pub(crate) fn pooled_rows(models: &[Model<'_>], count: usize) -> Result<DMatrix<f64>> {
    let each = count.div_ceil(models.len());
    let parts = parallel::try_map(models.iter().enumerate(), usize::MAX, |(seed, model)| {
        Ok::<_, Error>(model.simulate(each, seed as u64)?.cells)
    })?;
    let cell = |row: usize, column: usize| parts[row / each][(row % each, column)];
    Ok(DMatrix::from_fn(each * parts.len(), parts[0].ncols(), cell))
}
