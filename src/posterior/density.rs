//! The predictive density of a row, by sequential Monte Carlo.

use nalgebra::DMatrix;
use rand::Rng;

use super::inference::{Effort, Pace, Particles, Question, Row};
use super::query::check_size;
use super::{Draw, Query};
use crate::data::{Censoring, Rows, Schema};
use crate::error::{Result, check};
use crate::math::slices::{ln_mean_exp, mean, mean_and_variance};

/// The spread of a log density counts as at most this, since an error far above a half is itself unreliable.
const WIDEST_SPREAD: f64 = 5.0;

/// A Monte Carlo estimate of a log density.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// The estimate.
    pub value: f64,
    /// Its standard error. Near 1, a single run dominates: the true error may then be far larger
    /// and the value too low, and a lower [`tolerance`](Query::tolerance) or more [`passes`](Query::passes) are needed.
    pub error: f64,
}

impl Query<'_> {
    /// The log predictive density of each row's observed cells, in the caller's units and by the
    /// conventions of [`CellDistribution::ln_density`](crate::data::CellDistribution::ln_density).
    /// It is conditional on any input columns. Its negative is an anomaly score.
    ///
    /// Particles are annealed from the prior to the row's posterior. The density itself is estimated
    /// without bias. Its logarithm would then be low by about half the squared error, so that is added.
    ///
    /// # Errors
    /// As for [`impute`](Self::impute).
    pub fn ln_density<R: Rng + ?Sized>(&self, rows: &impl Rows, rng: &mut R) -> Result<Vec<Estimate>> {
        let schema = self.checked()?.0;
        let given = rows.conform(schema)?;
        let censoring = Censoring::of_rows(schema, &given, rows)?;
        let mut pace = Pace::new(self, given.nrows(), rng.next_u64())?;
        estimate(schema, &given, &censoring, self.kept_draws().len(), &mut pace)
    }

    /// As [`ln_density`](Self::ln_density), but under each draw by itself: a matrix with a row for every kept draw, in
    /// order, and a column for each of the `rows`. It costs about that much for each draw.
    /// [`Loo`](crate::comparison::Loo) takes it.
    ///
    /// # Errors
    /// As for [`impute`](Self::impute), and if the answer would pass 2³¹ cells.
    pub fn ln_density_by_draw<R: Rng + ?Sized>(
        &self,
        rows: &impl Rows,
        rng: &mut R,
    ) -> Result<DMatrix<Estimate>> {
        let (schema, draws) = (self.checked()?.0, self.kept_draws());
        let given = rows.conform(schema)?;
        let censoring = Censoring::of_rows(schema, &given, rows)?;
        check_size("the number of rows", given.nrows(), 2 * draws.len())?;
        let (mut pace, mut estimates) =
            (Pace::new(self, draws.len() * given.nrows(), rng.next_u64())?, Vec::new());
        for draw in draws {
            pace.draws = vec![draw];
            estimates.extend(estimate(schema, &given, &censoring, 1, &mut pace)?);
        }
        Ok(DMatrix::from_row_iterator(draws.len(), given.nrows(), estimates))
    }

    /// The log predictive density of each row's cells in the `targets` columns, given its other observed cells.
    ///
    /// # Errors
    /// As for [`impute`](Self::impute), and if there is no such column.
    pub fn ln_density_of<R: Rng + ?Sized>(
        &self,
        targets: &[usize],
        rows: &impl Rows,
        rng: &mut R,
    ) -> Result<Vec<Estimate>> {
        let schema = self.checked()?.0;
        let all = rows.conform(schema)?;
        let mut others = (*all).clone();
        for &target in targets {
            others.column_mut(check::index("column", target, all.ncols())?).fill(f64::NAN);
        }
        let (others, mut pace) = (others.conform(schema)?, Pace::new(self, 2 * all.nrows(), rng.next_u64())?);
        let censoring = Censoring::of_rows(schema, &all, rows)?;
        let elsewhere = censoring.cells().filter(|cell| !targets.contains(&cell.column)).collect();
        let (elsewhere, draws) = (Censoring::of(schema, &others, elsewhere)?, self.kept_draws().len());
        let joint = estimate(schema, &all, &censoring, draws, &mut pace)?;
        let given = estimate(schema, &others, &elsewhere, draws, &mut pace)?;
        let ratio = |(joint, given): (Estimate, Estimate)| Estimate {
            value: joint.value - given.value,
            error: joint.error.hypot(given.error),
        };
        Ok(joint.into_iter().zip(given).map(ratio).collect())
    }
}

/// On average over so many `draws`, of which the pace has some or all.
fn estimate(
    schema: &Schema,
    rows: &DMatrix<f64>,
    censoring: &Censoring,
    draws: usize,
    pace: &mut Pace<'_>,
) -> Result<Vec<Estimate>> {
    let (question, mut estimates) = (Density { draws, used: pace.draws.len() }, Vec::new());
    let rows =
        (0..rows.nrows()).map(|row| Row { targets: Vec::new(), ..Row::of(schema, rows, censoring, row) });
    pace.answer(&question, rows, |row, runs| {
        let ln_jacobian: f64 =
            schema.columns().iter().zip(&row.values).map(|(column, &value)| column.ln_jacobian(value)).sum();
        let Estimate { value, error } = question.pool(&runs);
        estimates.push(Estimate { value: value + ln_jacobian, error });
    })?;
    Ok(estimates)
}

/// The question of how probable a row's cells are, on average over so many `draws`, of which runs cycle through `used`.
struct Density {
    draws: usize,
    used: usize,
}

impl Density {
    /// Draws differ in truth, which adds to the error only as far as some of them were left out.
    fn pool(&self, runs: &[[f64; 2]]) -> Estimate {
        let value = ln_mean_exp(runs.as_flattened());
        let ratios = runs.iter().map(|run| run.map(|ln_estimate| (ln_estimate - value).exp()));
        let (means, variances): (Vec<f64>, Vec<f64>) =
            ratios.map(|[a, b]| (0.5 * (a + b), 0.25 * (a - b).powi(2))).unzip();
        let (count, seen) = (runs.len() as f64, runs.len().min(self.used) as f64);
        let within = mean(&variances);
        let between = (mean_and_variance(&means).1 * count / (count - 1.0).max(1.0) - within).max(0.0);
        let variance = within / count + between * (seen.recip() - (self.draws as f64).recip());
        Estimate { value: value + 0.5 * variance, error: variance.sqrt() }
    }
}

impl Question for Density {
    /// The logs of two independent estimates.
    type Run = [f64; 2];
    type Tally = Vec<[f64; 2]>;
    const PARTICLES: usize = 16;
    const FEWEST_PARTICLES: usize = 2;

    fn run(
        &self,
        particles: &mut Particles<'_>,
        draw: &Draw,
        effort: Effort,
        _: usize,
    ) -> Result<Vec<[f64; 2]>> {
        particles.ln_evidence(draw, effort)
    }

    fn add(&self, _: &Row, runs: &mut Self::Tally, run: [f64; 2]) {
        runs.push(run);
    }

    fn relative_error(&self, row: &Row, runs: &Self::Tally) -> f64 {
        self.pool(runs).error / (row.observed().count().max(1) as f64).sqrt().min(WIDEST_SPREAD)
    }
}
