//! New rows from the posterior predictive.

use nalgebra::DMatrix;
use rand::Rng;
use rand::seq::SliceRandom;

use super::complete::MOST_TRIES;
use super::inference::Model;
use super::query::check_size;
use super::{Draw, Query};
use crate::data::Schema;
use crate::error::{Error, Result};
use crate::math::parallel;

/// Under a rule, rows are drawn at least this many at a time.
const FEWEST_CANDIDATES: usize = 64;

impl Query<'_> {
    /// `count` new rows from the posterior predictive, each from the top of a net down. A label
    /// appears as its index, which [`Schema::table`] turns back into text.
    ///
    /// The rows mix the draws, so a statistic of them varies less than one of a new data set would.
    /// [`replicates`](Self::replicates) are such data sets.
    ///
    /// # Errors
    /// If there are no draws, the model has input columns, the answer would pass 2³¹ cells, an activation fails,
    /// the rule can hardly be met, or the observer cancels.
    pub fn fantasies<R: Rng + ?Sized>(&self, count: usize, rng: &mut R) -> Result<DMatrix<f64>> {
        let (schema, draws) = self.shuffled_draws(count, rng)?;
        let mut fantasies = DMatrix::zeros(count, schema.columns().len());
        for (index, draw) in draws.iter().enumerate().take(count) {
            let rows = (index..count).step_by(draws.len());
            let values = self.draw_rows(self.model(draw)?, rows.len(), rng.next_u64())?;
            rows.zip(values.row_iter()).for_each(|(row, values)| fantasies.set_row(row, &values));
            self.report((index + 1) as f64 / draws.len().min(count) as f64)?;
        }
        Ok(fantasies)
    }

    /// `count` replicated data sets of so many `rows`, each from one draw, as posterior predictive checks need.
    ///
    /// # Errors
    /// As for [`fantasies`](Self::fantasies).
    pub fn replicates<R: Rng + ?Sized>(
        &self,
        rows: usize,
        count: usize,
        rng: &mut R,
    ) -> Result<Vec<DMatrix<f64>>> {
        let (_, draws) = self.shuffled_draws(rows.max(16).saturating_mul(count), rng)?;
        let replicate = |(index, draw): (usize, &&Draw)| {
            self.report(index as f64 / count as f64)?;
            self.draw_rows(self.model(draw)?, rows, rng.next_u64())
        };
        draws.iter().cycle().take(count).enumerate().map(replicate).collect()
    }

    /// Once it is known that so many rows can be drawn.
    fn shuffled_draws<R: Rng + ?Sized>(&self, rows: usize, rng: &mut R) -> Result<(&Schema, Vec<&Draw>)> {
        let (schema, mut draws) = self.checked()?;
        check_size("the number of new rows", rows, schema.visible_units().max(schema.columns().len()))?;
        if let Some(input) = schema.columns().iter().find(|column| column.kind().is_input()) {
            return Err(Error::NeedsInputs { column: input.name().into() });
        }
        draws.shuffle(rng);
        Ok((schema, draws))
    }

    /// Rows that fail the rule are drawn again, which conditions on it exactly.
    fn draw_rows(&self, model: Model<'_>, count: usize, seed: u64) -> Result<DMatrix<f64>> {
        let Some(rule) = self.rule else { return Ok(model.simulate(count, seed)?.cells) };
        let (columns, mut seeds) = (model.schema.columns().len(), parallel::stream(seed, 0));
        let (mut kept, mut failures) = (Vec::with_capacity(count * columns), 0);
        while kept.len() < count * columns {
            let wanted = count - kept.len() / columns;
            let candidates =
                model.simulate(wanted.max(FEWEST_CANDIDATES), seeds.next_u64())?.cells.transpose();
            for row in candidates.as_slice().chunks(columns) {
                failures = if rule(row) { 0 } else { failures + 1 };
                if failures == 0 {
                    kept.extend(row);
                } else if failures == MOST_TRIES {
                    return Err(Error::RuleNotMet { row: kept.len() / columns, tries: MOST_TRIES });
                }
            }
        }
        Ok(DMatrix::from_row_slice(count, columns, &kept[..count * columns]))
    }
}
