//! Imputation.

use rand::Rng;

use super::imputation::incomplete_rows;
use super::inference::{Effort, Pace, Particles, Question, READOUTS, Readout, Row, Tally};
use super::{Draw, Imputation, Query};
use crate::data::{Censoring, Rows, Schema};
use crate::error::Result;

/// The question of how a row's targets are distributed.
pub(super) struct Prediction<'a>(pub &'a Schema);

impl Question for Prediction<'_> {
    type Run = Readout;
    type Tally = Tally;
    const PARTICLES: usize = 4;
    const FEWEST_PARTICLES: usize = 1;

    fn run(
        &self,
        particles: &mut Particles<'_>,
        draw: &Draw,
        effort: Effort,
        number: usize,
    ) -> Result<Vec<Readout>> {
        let mut readouts: Vec<Readout> = particles.rows.iter().map(|row| Readout::of(self.0, row)).collect();
        particles.sample(draw, effort, |particles| {
            particles.read(number * READOUTS * effort.particles, &mut readouts)
        })?;
        readouts
            .iter_mut()
            .zip(particles.failures_to_explain())
            .for_each(|(readout, has_failed)| readout.has_failed = has_failed);
        Ok(readouts)
    }

    fn add(&self, row: &Row, tally: &mut Tally, run: Readout) {
        tally.add(self.0, row, &run, false);
    }

    fn relative_error(&self, row: &Row, tally: &Tally) -> f64 {
        tally.relative_error(self.0, row)
    }
}

impl Query<'_> {
    /// The predictive mean, interval and level probabilities of every missing cell, averaged over the
    /// draws. For the training rows, [`Run::imputation`](crate::fit::Run::imputation) has the answer already.
    ///
    /// Intervals come from 256 or more predictive draws a cell, so a coverage above 0.99 acts as about 0.99.
    ///
    /// # Errors
    /// If there are no draws, a setting is invalid, the rows do not fit the columns, an activation fails, or the
    /// observer cancels.
    pub fn impute<R: Rng + ?Sized>(&self, rows: &impl Rows, rng: &mut R) -> Result<Imputation> {
        let schema = self.checked()?.0;
        let given = rows.conform(schema)?;
        let censoring = Censoring::of_rows(schema, &given, rows)?;
        let (incomplete, mut imputation) = (
            incomplete_rows(&given),
            Imputation::of(schema, given.clone(), censoring.clone(), self.coverage),
        );
        let rows = incomplete.iter().map(|&row| Row::of(schema, &given, &censoring, row));
        Pace::new(self, incomplete.len(), rng.next_u64())?.answer(
            &Prediction(schema),
            rows,
            |row, tally| imputation.push(tally.predictives(schema, row)),
        )?;
        Ok(imputation)
    }
}
