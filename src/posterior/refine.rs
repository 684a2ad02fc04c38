//! More work on the rows of an imputation that need it.

use rand::Rng;

use super::imputation::incomplete_rows;
use super::impute::Prediction;
use super::inference::{Pace, Row};
use super::{Imputation, Query};
use crate::error::{Compared, Error, Result};
use crate::math::clock::Stopwatch;

impl Query<'_> {
    /// Infers afresh the rows whose Monte Carlo error is above the [`tolerance`](Self::tolerance), worst first, and
    /// weights the old and new answer by their errors. At a time limit, the remaining rows keep their old one.
    ///
    /// It suits [`Run::imputation`](crate::fit::Run::imputation), since a row can stay in one mode all through a chain.
    ///
    /// # Errors
    /// As for [`impute`](Self::impute), and if the imputation has other columns than the posterior.
    pub fn refine<R: Rng + ?Sized>(&self, mut imputation: Imputation, rng: &mut R) -> Result<Imputation> {
        let (schema, began, given) = (self.checked()?.0, Stopwatch::start(), imputation.given.clone());
        if let Some(difference) = schema.difference(imputation.schema()) {
            return Err(Error::Mismatch { what: Compared::Columns, difference });
        }
        let errors = incomplete_rows(&given).into_iter().map(|row| (row, imputation.relative_error(row)));
        let mut rough: Vec<(usize, f64)> = errors.filter(|&(_, error)| error > self.tolerance).collect();
        rough.sort_by(|a, b| b.1.total_cmp(&a.1));
        // A hurried answer is biased, and would spoil one that is only rough.
        let mut pace = Pace::new(self, rough.len(), rng.next_u64())?;
        rough.truncate(pace.cut_to_affordable_rows());
        let has_time = |_: &&(usize, f64)| self.time_limit.is_none_or(|limit| began.elapsed() < limit);
        let censoring = imputation.censoring.clone();
        let rows =
            rough.iter().take_while(has_time).map(|&(row, _)| Row::of(schema, &given, &censoring, row));
        pace.answer(&Prediction(schema), rows, |row, tally| {
            imputation.blend(row.index, tally.predictives(schema, row));
        })?;
        Ok(imputation)
    }
}
