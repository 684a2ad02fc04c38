//! Simulation-based calibration: among draws from the posterior, the truth's rank is uniform.
//!
//! Each chain starts from an empty net and sees only the cells. So unlike a Geweke test, this fails if
//! the sampler cannot reach some part of the posterior.

use cibp::diagnostics::GewekeScores;
use cibp::net::Builder;
use cibp::prelude::*;
use rayon::prelude::*;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use crate::models::*;

const DATA_SETS: usize = 400;
const DRAWS: usize = 4;
/// Before the first draw and between draws: enough that they are nearly independent.
const SWEEPS: usize = 120;

type Model = fn(Dataset) -> Builder;
type Quantity = (&'static str, fn(&NetState) -> f64);

const QUANTITIES: [Quantity; 10] = [
    ("depth", |net| net.depth() as f64),
    ("first width", |net| net.width(1) as f64),
    ("second width", |net| net.width(2) as f64),
    ("edges", |net| net.edge_count() as f64),
    ("a bias", |net| net.layer(0)[0].bias),
    ("a precision", |net| net.layer(0)[1].precision),
    ("a unit's squared weights", |net| net.layer(0)[2].parents.iter().map(|link| link.weight.powi(2)).sum()),
    ("alpha", |net| net.structure_prior().hyperparameters(0)[0].1),
    ("the global precision mean", |net| net.global_priors().precision_mean),
    ("the log likelihood", NetState::ln_likelihood),
];

/// The truth's rank in each quantity, with ties broken at random.
fn ranks(model: Model, rng: &mut StdRng) -> cibp::Result<Vec<usize>> {
    let limits = limits(3, 6, 100);
    let truth = model(exact_cells(5, 3)).limits(limits).draw_from_prior(rng)?;
    let mut net = model(truth.data().clone()).limits(limits).build(rng)?;
    let read = |net: &NetState, rng: &mut StdRng| QUANTITIES.map(|(_, value)| (value(net), rng.next_u64()));
    let (truth, mut ranks) = (read(&truth, rng), vec![0; QUANTITIES.len()]);
    let mut sampler = Sweep::default().repeated(SWEEPS);
    for _ in 0..DRAWS {
        net.step(&mut sampler, rng)?;
        for ((rank, drawn), truth) in ranks.iter_mut().zip(read(&net, rng)).zip(truth) {
            *rank += usize::from(drawn < truth);
        }
    }
    Ok(ranks)
}

/// A χ² test for each quantity. Together they have a Geweke test's false-alarm rate, 1e-4.
fn check_ranks(model: Model, effort: usize, rng: &mut StdRng) -> cibp::Result<()> {
    let generators: Vec<StdRng> = (0..effort * DATA_SETS).map(|_| StdRng::from_rng(rng)).collect();
    let all =
        generators.into_par_iter().map(|mut rng| ranks(model, &mut rng)).collect::<cibp::Result<Vec<_>>>()?;
    let expected = all.len() as f64 / (DRAWS + 1) as f64;
    for (index, (name, _)) in QUANTITIES.into_iter().enumerate() {
        let mut counts = [0.0; DRAWS + 1];
        all.iter().for_each(|ranks| counts[ranks[index]] += 1.0);
        let misfit = counts.iter().map(|count| (count - expected).powi(2) / expected).sum();
        let p = ChiSquared::new(DRAWS as f64).unwrap().sf(misfit);
        println!("ranks of {name}: {counts:?}, p = {p:.3}");
        assert!(p > GewekeScores::FALSE_ALARM_RATE / QUANTITIES.len() as f64, "{name}");
    }
    Ok(())
}

quick_and_long!(ranks_are_uniform, |effort, rng| check_ranks(model, effort, rng));
quick_and_long!(ranks_of_the_default_fit_are_uniform, |effort, rng| check_ranks(
    Fit::default_model,
    effort,
    rng
));
