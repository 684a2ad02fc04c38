//! What kind of unit a cause is.

use faer::MatRef;

use super::Outline;
use crate::error::Result;
use crate::math::components::product;
use crate::math::slices::standardise;
use crate::posterior::Model;
use crate::unit::Behaviour;

/// Draws that vote, and the rows that each simulates. A behaviour is a rough label, so few of each will do.
const DRAWS: usize = 9;
const ROWS: usize = 512;

impl Outline {
    /// Gives each cause the behaviour that a few draws vote for.
    pub(super) fn find_behaviours(&mut self, models: &[Model<'_>]) -> Result<()> {
        let voters = models.iter().step_by(models.len().div_ceil(DRAWS)).zip(0..);
        let by_draw =
            voters.map(|(model, seed)| self.behaviours_under(model, seed)).collect::<Result<Vec<_>>>()?;
        for (at, cause) in self.causes.iter_mut().enumerate() {
            let votes = || by_draw.iter().filter_map(|behaviours| behaviours[at]);
            cause.behaviour = votes().max_by_key(|&vote| votes().filter(|&other| other == vote).count());
        }
        Ok(())
    }

    /// For each cause, that of the hidden unit whose output correlates best with its score in simulated rows.
    fn behaviours_under(&self, model: &Model<'_>, seed: u64) -> Result<Vec<Option<Behaviour>>> {
        let mut simulated = model.simulate(ROWS, seed)?;
        let scores = self.scores_of(&simulated.cells);
        let scores = MatRef::from_column_major_slice(scores.as_slice(), ROWS, self.causes.len());
        let (mut behaviours, mut best_fits) = (vec![None; self.causes.len()], vec![0.0; self.causes.len()]);
        for (layer, units) in model.layers.iter().enumerate().skip(1) {
            let outputs = &mut simulated.units.outputs[layer];
            outputs.chunks_mut(ROWS).for_each(|outputs| standardise(outputs, 1.0));
            let fits =
                product(scores.transpose(), MatRef::from_column_major_slice(outputs, ROWS, units.len()));
            for (index, (unit, states)) in
                units.iter().zip(simulated.units.states[layer].chunks(ROWS)).enumerate()
            {
                let behaviour =
                    Behaviour::of(model.activations.of(layer, unit.activation), states, unit.precision);
                for (cause, fit) in fits.col(index).iter().enumerate() {
                    if fit.abs() > best_fits[cause] {
                        (behaviours[cause], best_fits[cause]) = (Some(behaviour), fit.abs());
                    }
                }
            }
        }
        Ok(behaviours)
    }
}
