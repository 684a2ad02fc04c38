//! The probability of the data, by sequential Monte Carlo over its cells (Chopin 2002).
//!
//! With every cell missing, a draw from the prior is a draw from the posterior, and the evidence is 1. Cells are
//! then revealed one by one, each weighting a particle by its probability given that particle's hidden states.

use rand::{Rng, RngExt};

use crate::data::Dataset;
use crate::error::{Error, Result, check};
use crate::math::parallel::{self, Stream};
use crate::math::slices::{ln_mean_exp, mean_and_variance};
use crate::net::{Builder, DeepBeliefNet};
use crate::posterior::Estimate;
use crate::prior::StructurePrior;
use crate::sampler::Sampler;
use crate::unit::UnitActivation;

/// Independent populations, whose spread gives the error.
const RUNS: usize = 8;
/// Particles are resampled and moved when their effective share falls below this. Higher costs more steps of the
/// sampler, and lower leaves fewer distinct nets.
const LEAST_EFFECTIVE_SHARE: f64 = 0.7;
/// All the particles of one run together hold at most this many cells.
const MOST_CELLS: usize = 1 << 27;

/// Estimates the evidence: the probability of a model's data, with everything else integrated out.
///
/// It is in the caller's units, by the conventions of
/// [`CellDistribution::ln_density`](crate::data::CellDistribution::ln_density), and is conditional on any input
/// columns. Kinds and scales count as part of the model, so compare models on one [`Dataset`]. The cost grows as the
/// square of the number of cells: it is for some hundreds of them.
///
/// ```
/// use cibp::comparison::Evidence;
/// use cibp::prelude::*;
///
/// let data = Dataset::from_matrix_as(DMatrix::from_fn(6, 2, |row, _| (row as f64).sin()), ColumnSpec::raw())?;
/// let model = DeepBeliefNet::builder(data);
/// let ln_evidence = Evidence::default().estimate(&model, Sweep::default, &mut StdRng::seed_from_u64(1))?;
/// println!("{:.2} ± {:.2}", ln_evidence.value, ln_evidence.error);
/// # Ok::<(), cibp::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Evidence {
    particles: usize,
    steps: usize,
}

impl Default for Evidence {
    fn default() -> Self {
        Self { particles: 128, steps: 3 }
    }
}

impl Evidence {
    /// The nets in each of eight independent runs. The default is 128.
    pub fn particles(self, particles: usize) -> Self {
        Self { particles, ..self }
    }

    /// The sampler's steps on each net after resampling. The default is 3.
    pub fn steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    /// The log evidence, with exact samplers from `new_sampler`. Where the error is near 1, one run dominates: the
    /// value is then likely too low by more than that, and more particles or steps are needed.
    ///
    /// # Errors
    /// If there are no particles, they would hold over 2²⁷ cells, the model cannot be drawn from, or the sampler fails.
    pub fn estimate<P, A, S, R>(
        &self,
        model: &Builder<P, A>,
        new_sampler: impl Fn() -> S + Sync,
        rng: &mut R,
    ) -> Result<Estimate>
    where
        P: StructurePrior + Clone,
        A: UnitActivation + Clone,
        S: Sampler,
        R: Rng + ?Sized,
    {
        let name = "the number of particles";
        let fits = check::some(name, self.particles)? <= MOST_CELLS / model.data().values().len();
        check::that(fits, name, self.particles as f64, "small enough to hold at most 2²⁷ cells")?;
        let seed = rng.next_u64();
        let runs = parallel::try_map(0..RUNS, usize::MAX, |run| {
            self.run(model, &mut new_sampler(), &mut parallel::stream(seed, run))
        })?;
        let value = check::finite("the estimate of the log evidence", ln_mean_exp(&runs))?;
        let ratios: Vec<f64> = runs.iter().map(|run| (run - value).exp()).collect();
        Ok(Estimate { value, error: (mean_and_variance(&ratios).1 / (RUNS - 1) as f64).sqrt() })
    }

    fn run<P: StructurePrior + Clone, A: UnitActivation + Clone>(
        &self,
        model: &Builder<P, A>,
        sampler: &mut impl Sampler,
        rng: &mut Stream,
    ) -> Result<f64> {
        let (data, blank) = (model.data(), blank(model.data())?);
        let start = |_| {
            let mut net = model.clone().with_data(blank.clone()).draw_from_prior(rng)?;
            let ln_weight = net.reveal_inputs(&blank, rng)?;
            Ok::<_, Error>((net, ln_weight))
        };
        let (mut nets, mut ln_weights): (Vec<_>, Vec<f64>) =
            (0..self.particles).map(start).collect::<Result<_>>()?;
        for row in 0..data.rows() {
            for column in
                (0..data.columns().len()).filter(|&column| !data.schema().units_of(column).is_empty())
            {
                if resample(&mut nets, &mut ln_weights, rng) {
                    for net in &mut nets {
                        (0..self.steps).try_for_each(|_| net.step(sampler, rng).map(drop))?;
                    }
                }
                for (net, ln_weight) in nets.iter_mut().zip(&mut ln_weights) {
                    *ln_weight += net.reveal_cell(data, row, column, rng)?;
                }
            }
        }
        Ok(ln_mean_exp(&ln_weights))
    }
}

/// With only the columns that have no visible unit.
fn blank(data: &Dataset) -> Result<Dataset> {
    let is_input = |column| data.schema().units_of(column).is_empty();
    Ok(data.with_rows(
        &data.values().map_with_location(|_, column, value| if is_input(column) { value } else { f64::NAN }),
    )?)
}

/// Systematic resampling, if the weights have grown uneven. It keeps their mean.
fn resample<P: Clone, A: Clone>(
    nets: &mut Vec<DeepBeliefNet<P, A>>,
    ln_weights: &mut [f64],
    rng: &mut Stream,
) -> bool {
    let ln_mean = ln_mean_exp(ln_weights);
    let weights: Vec<f64> = ln_weights.iter().map(|ln_weight| (ln_weight - ln_mean).exp()).collect();
    let effective_share = nets.len() as f64 / weights.iter().map(|weight| weight * weight).sum::<f64>();
    let is_uneven = effective_share < LEAST_EFFECTIVE_SHARE;
    if is_uneven {
        let (shift, mut source, mut reached) = (rng.random::<f64>(), 0, weights[0]);
        let mut next_source = |particle: usize| {
            while reached <= particle as f64 + shift && source + 1 < weights.len() {
                source += 1;
                reached += weights[source];
            }
            source
        };
        *nets = (0..nets.len()).map(|particle| nets[next_source(particle)].clone()).collect();
        ln_weights.fill(ln_mean);
    }
    is_uneven
}
