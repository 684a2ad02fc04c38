//! The predictive density of a row, by sequential Monte Carlo (Del Moral, Doucet and Jasra 2006).

use nalgebra::DMatrix;
use rand::{Rng, RngExt};

use super::Query;
use super::row::{Model, RowChains};
use crate::data::Rows;
use crate::error::{Result, check};
use crate::math::lanes::{LANES, Lanes};
use crate::math::parallel;
use crate::math::slices::{ln_sum_exp, mean_and_variance};
use crate::sampler::hidden::SiteMove;

/// Independent runs for each row, at least, so that the error can be estimated.
const FEWEST_RUNS: usize = 16;
const PASSES_PER_STEP: usize = 2;

/// A Monte Carlo estimate of a log density.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// The estimate.
    pub value: f64,
    /// Its standard error. Near 1, a single run dominates: the true error may then be far larger
    /// and the value too low, and more [`passes`](Query::passes) are needed.
    pub error: f64,
}

impl Query<'_> {
    /// The log predictive density of each row's observed cells, in the caller's units and by the
    /// conventions of [`CellDistribution::ln_density`](crate::data::CellDistribution::ln_density).
    /// Its negative is an anomaly score.
    ///
    /// Each draw anneals 16 particles from the prior to the row's posterior. The density itself is
    /// estimated without bias, so its logarithm errs low.
    ///
    /// # Errors
    /// As for [`impute`](Self::impute).
    pub fn ln_density<R: Rng + ?Sized>(&self, rows: &impl Rows, rng: &mut R) -> Result<Vec<Estimate>> {
        self.estimate(&*rows.conform(self.checked()?.0)?, rng.next_u64())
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
        let all = rows.conform(self.checked()?.0)?;
        let mut others = (*all).clone();
        for &target in targets {
            others.column_mut(check::index("column", target, all.ncols())?).fill(f64::NAN);
        }
        let (joint, given) = (self.estimate(&all, rng.next_u64())?, self.estimate(&others, rng.next_u64())?);
        let ratio = |(joint, given): (Estimate, Estimate)| Estimate {
            value: joint.value - given.value,
            error: joint.error.hypot(given.error),
        };
        Ok(joint.into_iter().zip(given).map(ratio).collect())
    }

    fn estimate(&self, rows: &DMatrix<f64>, seed: u64) -> Result<Vec<Estimate>> {
        let (schema, draws) = self.checked_for_chains()?;
        let runs = FEWEST_RUNS.next_multiple_of(draws.len());
        let cost = runs * self.passes * draws[0].nanoseconds_per_pass();
        parallel::try_map(0..rows.nrows(), cost.saturating_mul(rows.nrows()), |row| {
            let cells = || (0..rows.ncols()).map(|column| rows[(row, column)]);
            let ln_chances = parallel::try_map(0..runs, cost, |run| {
                let model = Model { schema, activations: self.activations, draw: draws[run % draws.len()] };
                RowChains::with(model, cells(), parallel::stream(seed, row * runs + run), |chains| {
                    anneal(chains, self.passes)
                })
            })?;
            let ln_mean = (ln_sum_exp(&ln_chances) - (runs as f64).ln()).max(f64::MIN / 4.0);
            let ratios: Vec<f64> = ln_chances.iter().map(|ln_chance| (ln_chance - ln_mean).exp()).collect();
            let ln_units: f64 = schema
                .columns()
                .iter()
                .zip(cells())
                .map(|(column, value)| column.coding.ln_unit_change(value))
                .sum();
            Ok(Estimate {
                value: ln_mean + ln_units,
                error: (mean_and_variance(&ratios).1 / (runs - 1) as f64).sqrt(),
            })
        })
    }
}

/// The log of an unbiased estimate of the chance of the row's constraints. The visible precisions
/// rise geometrically, from where all cells together say about as much as the prior.
fn anneal(chains: &mut RowChains<'_>, steps: usize) -> Result<f64> {
    let lowest = chains.total_precision().max(1.0).recip();
    let power_at = |step: usize| lowest.powf(1.0 - step as f64 / steps as f64);
    chains.start_from_prior();
    chains.block().check()?;
    let (mut ln_weights, mut ln_carried) = (chains.ln_chances(lowest), 0.0);
    for step in 0..steps {
        let ln_mean = ln_sum_exp(&ln_weights[..]) - (LANES as f64).ln();
        let weights = ln_weights.map(|ln_weight| (ln_weight - ln_mean).exp());
        // Resample once the effective number of particles falls below half.
        if weights.iter().map(|weight| weight * weight).sum::<f64>() > 2.0 * LANES as f64 {
            resample(chains, &weights);
            (ln_weights, ln_carried) = (Lanes::default(), ln_carried + ln_mean);
        }
        chains.redraw_cells(power_at(step));
        (0..PASSES_PER_STEP).try_for_each(|pass| {
            chains.pass((SiteMove::Guided, step * PASSES_PER_STEP + pass), pass == 0, power_at(step))
        })?;
        let (before, after) = (chains.ln_chances(power_at(step)), chains.ln_chances(power_at(step + 1)));
        // A particle of no weight stays so, rather than turning NaN.
        (0..LANES).for_each(|lane| {
            ln_weights[lane] = (ln_weights[lane] + after[lane] - before[lane]).max(f64::NEG_INFINITY)
        });
    }
    Ok(ln_carried + ln_sum_exp(&ln_weights[..]) - (LANES as f64).ln())
}

/// Systematic resampling, by weights whose mean is 1.
fn resample(chains: &mut RowChains<'_>, weights: &[f64; LANES]) {
    let (mut source, mut reached) = (0, weights[0] - chains.rng.random::<f64>());
    let sources: [usize; LANES] = std::array::from_fn(|lane| {
        while reached < lane as f64 && source + 1 < LANES {
            source += 1;
            reached += weights[source];
        }
        source
    });
    chains.block().copy_lanes(sources);
}
