//! Rows drawn from the posterior predictive, plain or given some cells.

use nalgebra::DMatrix;
use rand::Rng;
use rand::seq::SliceRandom;

use super::Query;
use super::exemplars::Exemplars;
use super::imputation::missing_columns;
use super::query::check_size;
use super::row::{Model, RowChains};
use crate::data::{Constraint, Rows};
use crate::error::Result;
use crate::math::lanes::LANES;
use crate::math::parallel;
use crate::net::simulate;

impl Query<'_> {
    /// `count` new rows from the posterior predictive, each from the top of a net down. A label
    /// appears as its index, which [`Schema::table`](crate::data::Schema::table) turns back into text.
    ///
    /// # Errors
    /// If there are no draws, the answer would pass 2³¹ cells, or an activation fails.
    pub fn fantasies<R: Rng + ?Sized>(&self, count: usize, rng: &mut R) -> Result<DMatrix<f64>> {
        let (schema, mut draws) = self.checked()?;
        check_size("the number of fantasies", count, schema.visible_units())?;
        draws.shuffle(rng);
        let mut fantasies = DMatrix::zeros(count, schema.columns().len());
        for (turn, draw) in draws.iter().enumerate().take(count) {
            let rows = (turn..count).step_by(draws.len());
            let states = simulate(&draw.layers, 0, self.activations, rows.len(), rng.next_u64())?;
            let values = schema.values(&states[0], rows.len());
            rows.zip(values.row_iter()).for_each(|(row, values)| fantasies.set_row(row, &values));
        }
        Ok(fantasies)
    }

    /// `count` copies of the rows, each with its missing cells drawn jointly given the rest of their
    /// row: multiple imputations, or fantasies conditional on some cells. Each copy comes from one draw.
    ///
    /// # Errors
    /// As for [`impute`](Self::impute), and if the answer would pass 2³¹ cells.
    pub fn complete<R: Rng + ?Sized>(
        &self,
        rows: &impl Rows,
        count: usize,
        rng: &mut R,
    ) -> Result<Vec<DMatrix<f64>>> {
        let (schema, mut draws) = self.checked()?;
        let given = rows.conform(schema)?;
        check_size("the number of copies", count, given.len().max(16))?;
        draws.truncate(count);
        let mut copies = vec![(*given).clone(); count];
        let incomplete: Vec<usize> =
            (0..given.nrows()).filter(|&row| missing_columns(&given, row).next().is_some()).collect();
        for (turn, draw) in draws.iter().enumerate() {
            let model = Model { schema, activations: self.activations, draw };
            let exemplars = Exemplars::of(model);
            let mut own: Vec<_> = copies.iter_mut().skip(turn).step_by(draws.len()).collect();
            for copies in own.chunks_mut(LANES) {
                let (seed, wanted) = (rng.next_u64(), copies.len());
                let cost = incomplete.len().saturating_mul(self.passes * draw.nanoseconds_per_pass());
                let drawn = parallel::try_map(incomplete.iter(), cost, |&row| {
                    RowChains::with(
                        model,
                        given.row(row).iter().copied(),
                        parallel::stream(seed, row),
                        |chains| {
                            chains.run(&exemplars, self.passes, |_, _| {})?;
                            // The chains started in order of fit, so they are taken at random.
                            let lanes = rand::seq::index::sample(&mut chains.rng, LANES, wanted);
                            let mut values = Vec::new();
                            for column in missing_columns(&given, row) {
                                let (cell, rng) = chains.load_cell(column, 1.0);
                                values.extend(lanes.iter().map(|lane| {
                                    let (normals, states) = cell.lane(lane);
                                    normals.redraw(Constraint::Missing, states, rng);
                                    schema.columns()[column].coding.value(|unit| states[unit])
                                }));
                            }
                            Ok::<_, crate::Error>(values)
                        },
                    )
                })?;
                for (&row, values) in incomplete.iter().zip(drawn) {
                    for (column, values) in missing_columns(&given, row).zip(values.chunks(wanted)) {
                        copies.iter_mut().zip(values).for_each(|(copy, &value)| copy[(row, column)] = value);
                    }
                }
            }
        }
        Ok(copies)
    }
}
