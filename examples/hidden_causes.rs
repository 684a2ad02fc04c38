//! Finds how many hidden causes lie behind some binary symptoms, and which symptoms each one has.
//!
//! The model is the noisy-OR of Wood, Griffiths and Ghahramani (2006), with an IBP prior on the graph. The
//! MCMC loop is this file's own: the library supplies the prior's conditionals.

use cibp::nalgebra::DMatrix;
use cibp::prior::{BinaryMatrix, Ibp, MatrixPrior, PriorError};
use cibp::rand::rngs::StdRng;
use cibp::rand::{RngExt, SeedableRng};
use clap::Parser;

/// The chance that a cause is present in a trial.
const PRESENT: f64 = 0.2;
/// The chance that a present cause fails to bring on one of its symptoms.
const FAILS: f64 = 0.1;
/// The chance that a symptom appears without a cause.
const LEAK: f64 = 0.01;

const SYMPTOMS: usize = 12;
const TRIALS: usize = 400;
const SWEEPS: usize = 150;

/// Rows are symptoms and columns are trials.
type Observations = DMatrix<bool>;

struct Causes {
    /// Rows are symptoms and columns are causes.
    graph: BinaryMatrix,
    /// For each cause, whether it is present in each trial.
    present: Vec<Vec<bool>>,
    leak: f64,
}

/// The chance of an observation, when the symptom stays `absent` with that probability.
fn likelihood(observed: bool, absent: f64) -> f64 {
    if observed { 1.0 - absent } else { absent }
}

/// The chance that none of `causes` causes, each of which may or may not be present, brings on a symptom.
fn all_silent(causes: usize) -> f64 {
    (1.0 - PRESENT * (1.0 - FAILS)).powi(causes as i32)
}

fn chance_from_ln_odds(ln_odds: f64) -> f64 {
    1.0 / (1.0 + (-ln_odds).exp())
}

impl Causes {
    /// The chance that `symptom` is absent in each trial, if the causes in `ignored` did not exist.
    fn absent(&self, symptom: usize, ignored: &[usize]) -> Vec<f64> {
        let causes: Vec<usize> = self.graph.row(symptom).filter(|cause| !ignored.contains(cause)).collect();
        let active = |trial: usize| causes.iter().filter(|&&cause| self.present[cause][trial]).count();
        (0..TRIALS).map(|trial| (1.0 - self.leak) * FAILS.powi(active(trial) as i32)).collect()
    }

    /// Updates one cause's edges with its presence summed out, which mixes far better, and then its presence.
    fn update_cause(
        &mut self,
        cause: usize,
        seen: &Observations,
        ibp: &Ibp,
        rng: &mut StdRng,
    ) -> Result<(), PriorError> {
        // The factor by which an edge to each symptom multiplies the odds of presence in each trial.
        let evidence = |symptom: usize| -> Vec<f64> {
            let ratio =
                |(absent, &observed)| likelihood(observed, absent * FAILS) / likelihood(observed, absent);
            self.absent(symptom, &[cause]).into_iter().zip(&seen.row(symptom)).map(ratio).collect()
        };
        let evidence: Vec<Vec<f64>> = (0..SYMPTOMS).map(evidence).collect();
        let odds = |graph: &BinaryMatrix, trial: usize| {
            let factors = graph.column(cause).iter().map(|&symptom| evidence[symptom][trial]);
            PRESENT / (1.0 - PRESENT) * factors.product::<f64>()
        };
        for (symptom, factors) in evidence.iter().enumerate() {
            let prior = ibp.entry_probability(&self.graph, symptom, cause)?;
            if prior > 0.0 {
                self.graph.set(symptom, cause, false)?;
                let ln_gain = |trial: usize| {
                    let without = odds(&self.graph, trial);
                    ((1.0 + without * factors[trial]) / (1.0 + without)).ln()
                };
                let ln_odds = (prior / (1.0 - prior)).ln() + (0..TRIALS).map(ln_gain).sum::<f64>();
                self.graph.set(symptom, cause, rng.random_bool(chance_from_ln_odds(ln_odds)))?;
            }
        }
        let presence = |trial| rng.random_bool(chance_from_ln_odds(odds(&self.graph, trial).ln()));
        self.present[cause] = (0..TRIALS).map(presence).collect();
        Ok(())
    }

    /// Proposes, from the prior, a new number of causes that have this symptom alone.
    fn update_own_causes(
        &mut self,
        symptom: usize,
        seen: &Observations,
        ibp: &Ibp,
        rng: &mut StdRng,
    ) -> Result<(), PriorError> {
        let own: Vec<usize> =
            self.graph.row(symptom).filter(|&cause| self.graph.column(cause).len() == 1).collect();
        let proposed = ibp.draw_own_dishes(SYMPTOMS, self.graph.ncols() - own.len(), rng);
        let mut absent = self.absent(symptom, &own);
        let ln_likelihood = |causes| -> f64 {
            (0..TRIALS)
                .map(|trial| likelihood(seen[(symptom, trial)], absent[trial] * all_silent(causes)).ln())
                .sum()
        };
        if rng.random::<f64>().ln() >= ln_likelihood(proposed) - ln_likelihood(own.len()) {
            return Ok(());
        }
        own.into_iter().try_for_each(|cause| self.graph.set(symptom, cause, false))?;
        self.present =
            self.graph.remove_empty_columns().into_iter().map(|cause| self.present[cause].clone()).collect();
        // Each new cause's presence, given those before it and with those after it summed out.
        for later in (0..proposed).rev() {
            let presence = |(absent, &observed): (&mut f64, &bool)| {
                let otherwise = *absent * all_silent(later);
                let is_present = rng.random_bool(
                    PRESENT * likelihood(observed, otherwise * FAILS)
                        / likelihood(observed, otherwise * all_silent(1)),
                );
                *absent *= if is_present { FAILS } else { 1.0 };
                is_present
            };
            self.present.push(absent.iter_mut().zip(&seen.row(symptom)).map(presence).collect());
            self.graph.push_column([symptom])?;
        }
        Ok(())
    }
}

/// Four causes with overlapping symptoms, in left-ordered form.
fn planted_graph() -> Result<BinaryMatrix, PriorError> {
    BinaryMatrix::from_columns(
        SYMPTOMS,
        [vec![0, 1, 2, 3], vec![2, 9, 10, 11], vec![3, 4, 5, 6], vec![6, 7, 8, 9]],
    )
}

fn simulate(graph: BinaryMatrix, rng: &mut StdRng) -> Observations {
    let present = graph.columns().map(|_| (0..TRIALS).map(|_| rng.random_bool(PRESENT)).collect()).collect();
    let causes = Causes { graph, present, leak: LEAK };
    let absent: Vec<Vec<f64>> = (0..SYMPTOMS).map(|symptom| causes.absent(symptom, &[])).collect();
    DMatrix::from_fn(SYMPTOMS, TRIALS, |symptom, trial| !rng.random_bool(absent[symptom][trial]))
}

/// The left-ordered graph that the second half of a chain visits most, from a start with no causes.
fn infer(seen: &Observations, rng: &mut StdRng) -> Result<BinaryMatrix, PriorError> {
    let mut ibp = Ibp::one_parameter(1.0)?;
    let mut causes = Causes { graph: BinaryMatrix::new(SYMPTOMS), present: Vec::new(), leak: LEAK };
    let mut visited = Vec::new();
    for sweep in 0..SWEEPS {
        // The first half anneals from a high leak. Otherwise the first cause to appear claims every
        // unexplained symptom, and a chain rarely splits it again.
        causes.leak = LEAK.max(0.25 - 0.5 * sweep as f64 / SWEEPS as f64);
        for symptom in 0..SYMPTOMS {
            causes.update_own_causes(symptom, seen, &ibp, rng)?;
            if causes.graph.ncols() > 0 {
                // At random: storage order depends on the chain's history, so a scan in it would be biased.
                causes.update_cause(rng.random_range(0..causes.graph.ncols()), seen, &ibp, rng)?;
            }
        }
        ibp.update_hyperparameters(&causes.graph, rng);
        let mut graph = causes.graph.clone();
        graph.left_order();
        visited.push(graph);
    }
    let kept = &visited[SWEEPS / 2..];
    let visits = |graph: &&BinaryMatrix| kept.iter().filter(|other| other == graph).count();
    Ok(kept.iter().max_by_key(visits).cloned().unwrap_or_default())
}

/// The planted graph, and the one inferred from data that it generated.
fn plant_and_recover(seed: u64) -> Result<[BinaryMatrix; 2], PriorError> {
    let rng = &mut StdRng::seed_from_u64(seed);
    let seen = simulate(planted_graph()?, rng);
    Ok([planted_graph()?, infer(&seen, rng)?])
}

/// Plants hidden causes in binary data, and recovers them.
#[derive(Parser)]
struct Arguments {
    /// Seeds both the data and the sampler.
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> Result<(), PriorError> {
    for (title, graph) in ["Planted", "Inferred"].iter().zip(plant_and_recover(Arguments::parse().seed)?) {
        println!("{title} causes, one a line, over {SYMPTOMS} symptoms:");
        for cause in 0..graph.ncols() {
            let mark = |symptom| if graph.get(symptom, cause) { '#' } else { '.' };
            println!("  {}", (0..SYMPTOMS).map(mark).collect::<String>());
        }
    }
    Ok(())
}

/// Seeds 1 to 30 all pass, so the false-alarm rate is under about one in ten.
#[test]
fn recovers_the_planted_causes() {
    let [planted, inferred] = plant_and_recover(1).unwrap();
    assert_eq!(inferred, planted);
}
