//! Rows with their missing cells drawn jointly.

use nalgebra::DMatrix;
use rand::{Rng, RngExt};

use super::imputation::incomplete_rows;
use super::inference::{Effort, Pace, Particles, Row};
use super::query::check_size;
use super::{Draw, Query};
use crate::data::{Censoring, Rows};
use crate::error::{Error, Result};
use crate::math::lanes::LANES;
use crate::math::parallel::{self, Stream};

/// The draws of one row that may fail a rule.
pub(super) const MOST_TRIES: usize = 2_000;
/// One of a row's particles is taken, and the others serve to weight its mode. A time limit can leave just the one.
const PARTICLES: usize = 8;
/// Rows between looks at the clock.
const BATCH_ROWS: usize = 256;

impl Query<'_> {
    /// `count` copies of the rows, each with its missing cells drawn jointly given the rest of their
    /// row: multiple imputations, or fantasies conditional on some cells. Each copy comes from one draw.
    /// A row without missing cells is not put to the [`rule`](Self::rule).
    ///
    /// # Errors
    /// As for [`impute`](Self::impute), and if the answer would pass 2³¹ cells or the rule can hardly be met.
    pub fn complete<R: Rng + ?Sized>(
        &self,
        rows: &impl Rows,
        count: usize,
        rng: &mut R,
    ) -> Result<Vec<DMatrix<f64>>> {
        let schema = self.checked()?.0;
        let given = rows.conform(schema)?;
        let censoring = Censoring::of_rows(schema, &given, rows)?;
        check_size("the number of copies", count, given.len().max(16))?;
        let (incomplete, mut copies) = (incomplete_rows(&given), vec![(*given).clone(); count]);
        let mut pace = Pace::new(self, incomplete.len() * count, rng.next_u64())?;
        for indices in incomplete.chunks(BATCH_ROWS) {
            let rows: Vec<Row> =
                indices.iter().map(|&row| Row::of(schema, &given, &censoring, row)).collect();
            let together = BATCH_ROWS / rows.len();
            for (copies, first) in copies.chunks_mut(together).zip((0..).step_by(together)) {
                let effort = pace.effort(rows.len() * copies.len(), 1, (1, PARTICLES));
                let blocks: Vec<_> = rows.chunks(LANES / effort.particles).collect();
                let drawn =
                    pace.run_blocks(&blocks, first..first + copies.len(), effort, |rows, draw, _, rng| {
                        self.complete_block(rows, draw, effort, rng)
                    })?;
                for (at, values) in drawn.into_iter().flatten().enumerate() {
                    copies[at / rows.len()].row_mut(indices[at % rows.len()]).copy_from_slice(&values);
                }
                pace.advance(rows.len() * copies.len())?;
            }
        }
        Ok(copies)
    }

    /// A row that fails the rule is inferred afresh, which conditions on the rule exactly.
    fn complete_block(
        &self,
        rows: &[Row],
        draw: &Draw,
        effort: Effort,
        mut rng: Stream,
    ) -> Result<Vec<Vec<f64>>> {
        let (mut completed, mut pending) =
            (vec![Vec::new(); rows.len()], (0..rows.len()).collect::<Vec<_>>());
        for _ in 0..MOST_TRIES {
            let (asked, own_rng) = (
                pending.iter().map(|&row| &rows[row]).collect::<Vec<_>>(),
                parallel::stream(rng.next_u64(), 0),
            );
            Particles::with(self.model(draw)?, &asked, effort.particles, own_rng, |particles| {
                particles.sample(draw, effort, |_| {}).map_err(|error| particles.locate(error))?;
                for (at, &row) in pending.iter().enumerate() {
                    completed[row] =
                        particles.draw_row(at * effort.particles + rng.random_range(0..effort.particles));
                }
                Ok::<_, Error>(())
            })?;
            pending.retain(|&row| self.rule.is_some_and(|rule| !rule(&completed[row])));
            if pending.is_empty() {
                return Ok(completed);
            }
        }
        Err(Error::RuleNotMet { row: rows[pending[0]].index, tries: MOST_TRIES })
    }
}
