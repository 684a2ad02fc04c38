//! Leave-one-out cross-validation from one fit.

use std::fmt;

use nalgebra::DMatrix;

use super::pareto;
use crate::error::{Result, check};
use crate::math::slices::{ln_mean_exp, ln_sum_exp, mean_and_variance};
use crate::posterior::Estimate;

/// With fewer there is no tail to smooth.
const FEWEST_DRAWS: usize = 25;

/// How well a model predicts each training row from the others, by Pareto-smoothed importance sampling (PSIS-LOO;
/// Vehtari, Gelman and Gabry 2017). It takes the draws to be independent, so keep a few hundred, well spaced.
///
/// ```
/// use cibp::comparison::Loo;
/// use cibp::prelude::*;
///
/// let mut rng = StdRng::seed_from_u64(1);
/// let data = Dataset::from_matrix(&DMatrix::from_fn(30, 2, |row, column| ((row * row + column) as f64).sin()))?;
/// let posterior = Fit::new().sweeps(400).draws(100).run(&data, &mut rng)?.posterior()?;
/// println!("{}", Loo::of(&posterior.query().ln_density_by_draw(&data, &mut rng)?)?);
/// # Ok::<(), cibp::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Loo {
    /// The sum of `by_row`, known as elpd. Its error is that of sampling the rows.
    pub total: Estimate,
    /// Each row's log predictive density, given the other rows.
    pub by_row: Vec<f64>,
    /// How far `total` is below the rows' density under the whole posterior, known as p_loo.
    pub effective_parameters: f64,
    /// For each row, the shape k of its weights' tail.
    pub pareto_shapes: Vec<f64>,
    /// The largest k at which a row's estimate can be trusted: 0.7, or less with under 2,200 draws.
    pub shape_limit: f64,
    /// About how much too low `total` is because the densities were themselves estimates: the sum of their variances.
    /// A lower [`tolerance`](crate::posterior::Query::tolerance) reduces it.
    pub monte_carlo_bias: f64,
}

impl Loo {
    /// From the training rows' [`ln_density_by_draw`](crate::posterior::Query::ln_density_by_draw).
    ///
    /// # Errors
    /// If there are no rows or under 25 draws, or a density is not finite.
    pub fn of(ln_densities: &DMatrix<Estimate>) -> Result<Self> {
        let (draws, rows) = ln_densities.shape();
        check::that(draws >= FEWEST_DRAWS, "the number of draws", draws as f64, "at least 25")?;
        check::some("the number of rows", rows)?;
        let (mut by_row, mut pareto_shapes, mut fitted) = (Vec::new(), Vec::new(), 0.0);
        for row in ln_densities.column_iter() {
            let values = row.iter().map(|estimate| check::finite("a log density", estimate.value));
            let values = values.collect::<Result<Vec<f64>>>()?;
            let mut ln_weights: Vec<f64> = values.iter().map(|value| -value).collect();
            pareto_shapes.push(pareto::smooth(&mut ln_weights));
            let weighted: Vec<f64> =
                values.iter().zip(&ln_weights).map(|(value, ln_weight)| value + ln_weight).collect();
            by_row.push(ln_sum_exp(&weighted) - ln_sum_exp(&ln_weights));
            fitted += ln_mean_exp(&values);
        }
        let total = sum_over_rows(&by_row);
        Ok(Self {
            total,
            by_row,
            effective_parameters: fitted - total.value,
            pareto_shapes,
            shape_limit: (1.0 - (draws as f64).log10().recip()).min(0.7),
            monte_carlo_bias: ln_densities.iter().map(|estimate| estimate.error.powi(2)).sum::<f64>()
                / draws as f64,
        })
    }

    /// The rows whose estimates cannot be trusted. Each sways the posterior too much, so refit without it.
    pub fn unreliable_rows(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.by_row.len()).filter(|&row| self.pareto_shapes[row] > self.shape_limit)
    }

    /// How much better this model is than another on the same rows. Rows are paired, so the error is smaller than either's.
    ///
    /// # Errors
    /// If the numbers of rows differ.
    pub fn gain_over(&self, other: &Self) -> Result<Estimate> {
        check::length("rows", other.by_row.len(), self.by_row.len())?;
        Ok(sum_over_rows(
            &self.by_row.iter().zip(&other.by_row).map(|(own, other)| own - other).collect::<Vec<_>>(),
        ))
    }
}

fn sum_over_rows(terms: &[f64]) -> Estimate {
    let (rows, (mean, variance)) = (terms.len() as f64, mean_and_variance(terms));
    Estimate { value: rows * mean, error: rows * (variance / (rows - 1.0).max(1.0)).sqrt() }
}

impl fmt::Display for Loo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "elpd {:.1} ± {:.1} (about {:.1} too low from Monte Carlo error), with {:.1} effective parameters; \
             {} of {} rows are unreliable",
            self.total.value,
            self.total.error,
            self.monte_carlo_bias,
            self.effective_parameters,
            self.unreliable_rows().count(),
            self.by_row.len()
        )
    }
}
