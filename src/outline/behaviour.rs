//! What kind of unit a cause is.

use faer::Mat;

use super::Outline;
use crate::error::Result;
use crate::math::components::product;
use crate::math::slices::{centered_dot, mean};
use crate::net::{outputs_of, simulate};
use crate::posterior::{Model, simulate_rows};
use crate::unit::Behaviour;

const DRAWS: usize = 9;
const ROWS: usize = 512;

impl Outline {
    /// In rows simulated from a few draws, each cause is matched to the hidden unit whose output follows its score best.
    pub(super) fn find_behaviours(&mut self, models: &[Model<'_>]) -> Result<()> {
        let mut votes: Vec<Vec<Behaviour>> = vec![Vec::new(); self.causes.len()];
        for (seed, &model) in (0..).zip(models.iter().step_by(models.len().div_ceil(DRAWS))) {
            // One seed gives both the same hidden states.
            let scores = self.scores_of(&simulate_rows(model, ROWS, seed)?);
            let scores = Mat::from_fn(self.causes.len(), ROWS, |cause, row| scores[(row, cause)]);
            let mut best = vec![(0.0, None); self.causes.len()];
            for (layer, states) in
                simulate(model.layers, 1, model.activations, ROWS, seed)?.iter().enumerate().skip(1)
            {
                let outputs = outputs_of(model.activations, layer, &model.layers[layer], states, ROWS)?;
                for ((unit, states), outputs) in
                    model.layers[layer].iter().zip(states.chunks(ROWS)).zip(outputs.chunks(ROWS))
                {
                    let center = mean(outputs);
                    let size = centered_dot(outputs, center, outputs, center).sqrt();
                    let fits = product(
                        scores.as_ref(),
                        Mat::from_fn(ROWS, 1, |row, _| (outputs[row] - center) / size).as_ref(),
                    );
                    let behaviour =
                        Behaviour::of(model.activations.of(layer, unit.activation), states, unit.precision);
                    for (best, fit) in
                        best.iter_mut().zip(fits.col(0).iter()).filter(|(best, fit)| fit.abs() > best.0)
                    {
                        *best = (fit.abs(), Some(behaviour));
                    }
                }
            }
            votes.iter_mut().zip(best).for_each(|(votes, (_, behaviour))| votes.extend(behaviour));
        }
        for (cause, votes) in self.causes.iter_mut().zip(votes) {
            cause.behaviour = votes
                .iter()
                .copied()
                .max_by_key(|&vote| votes.iter().filter(|&&other| other == vote).count());
        }
        Ok(())
    }
}
