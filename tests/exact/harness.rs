//! The harness's own arithmetic and errors.

use approx::assert_relative_eq;
use cibp::Error;
use cibp::diagnostics::{GewekeScores, Readings};
use cibp::prelude::*;
use cibp::prior::StructurePrior;
use cibp::sampler::Parameters;

use crate::models::*;

fn rng() -> StdRng {
    StdRng::seed_from_u64(1)
}

#[test]
fn scores_follow_their_formula() -> cibp::Result<()> {
    let scores = GewekeScores::of_chains(400, &mut rng(), |_| {
        let start = Readings::default().with("still", 2.0).with("rounded", 0.3).with("vanishes", 0.5);
        Ok([start, Readings::default().with("still", 1.5).with("still", 0.5).with("rounded", 0.1 + 0.2)])
    })?;
    let figures = |name| scores.score(name).map(|score| (score.z, score.mean_change, score.changed));
    assert_eq!(figures("still"), Some((0.0, 0.0, 0)));
    assert_eq!(figures("rounded"), Some((0.0, 0.0, 0)));
    assert_eq!(figures("vanishes"), Some((-20.0, -0.5, 400)));
    assert_relative_eq!(scores.limit(), 3.890_592, epsilon = 1e-6);
    assert!(!scores.passed() && scores.to_string().starts_with("Not exact"));
    Ok(())
}

/// The mean of 200 squared standard normals is outside 0.6 to 1.5 for under one seed in 10,000.
#[test]
fn scores_of_an_exact_kernel_have_unit_variance() -> cibp::Result<()> {
    let (test, mut rng, mut squares) = (on(sized(2, 1)).steps(1), rng(), 0.0);
    for _ in 0..200 {
        let scores = test.run(Parameters::default, 100, &mut rng)?;
        squares += scores.score("ln_precision.0").unwrap().z.powi(2);
    }
    assert!((0.6..1.5).contains(&(squares / 200.0)), "{squares}");
    Ok(())
}

#[test]
fn own_statistics_see_prepared_nets() -> cibp::Result<()> {
    let test = on(small())
        .prepare(freeze(Parts::BIASES))
        .statistic("first_bias", |net| net.layer(0)[0].bias)
        .statistic("first_precision", |net| net.layer(0)[0].precision);
    let scores = test.run(Parameters::default, 130, &mut rng())?;
    assert_eq!(scores.score("first_bias").unwrap().changed, 0);
    assert_eq!(scores.score("first_precision").unwrap().changed, 130);
    Ok(())
}

#[test]
fn the_thread_count_changes_nothing() {
    let run_on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| on(mixed(3)).run(Sweep::default, 150, &mut rng()).unwrap())
    };
    assert_eq!(run_on(1), run_on(3));
}

#[test]
fn faults_are_errors() {
    let fault =
        |test: cibp::diagnostics::Geweke, chains| test.run(Sweep::default, chains, &mut rng()).unwrap_err();
    assert!(matches!(fault(on(small()), 99), Error::InvalidValue { value: 99.0, .. }));
    assert!(matches!(fault(on(small()).steps(0), 100), Error::InvalidValue { value: 0.0, .. }));
    assert!(matches!(fault(on(small().precision_bounds(2.0, 1.0)), 100), Error::InvalidValue { .. }));
    for value in [f64::NAN, f64::INFINITY, -1e200] {
        assert!(fault(on(small()).statistic("broken", move |_| value), 100).to_string().contains("broken"));
    }
}

struct Idle;

impl Sampler for Idle {
    fn step(&mut self, _: &mut NetState, _: &mut dyn Rng) -> cibp::Result<Report> {
        Ok(Report::default())
    }
}

#[test]
fn a_kernel_that_does_nothing_does_not_pass() -> cibp::Result<()> {
    let scores = on(small()).run(|| Idle, 1_000, &mut rng())?;
    assert!(!scores.passed() && !scores.found_bias() && scores.power.moved == 0);
    assert!(scores.to_string().starts_with("No power"), "{scores}");
    Ok(())
}

/// Removes a unit, and never adds one.
struct Cull;

impl Sampler for Cull {
    fn step(&mut self, net: &mut NetState, _: &mut dyn Rng) -> cibp::Result<Report> {
        let mut report = Report::default();
        if report.count(net.depth() > 0) {
            let mut edit = net.edit();
            edit.remove_unit(Unit::new(1, 0))?;
            edit.commit();
        }
        Ok(report)
    }
}

/// The first 400 chains change a width about 9 times, for a |z| of 3 at most. A hundred changes give 10.
#[test]
fn a_rare_change_of_width_is_tested_until_it_has_power() -> cibp::Result<()> {
    let sampler = || Parameters::default().or(Cull, 0.03).unwrap();
    let scores = on(small()).steps(1).run(sampler, 400, &mut rng())?;
    assert!(scores.chains > 400 && scores.power.widths >= 100 && scores.found_bias(), "{scores}");
    assert!(scores.to_string().contains(&format!("{} of ", scores.report.accepted)));
    Ok(())
}

#[derive(Debug, Clone)]
struct WrongDensity;

impl StructurePrior for WrongDensity {
    fn edge_odds(&self, _layer: usize, _width: usize, _other_children: usize) -> f64 {
        1.0
    }

    fn birth_rate(&self, _layer: usize, _width: usize, _parents: usize) -> f64 {
        0.2
    }

    fn ln_layer(&self, _layer: usize, _width: usize, _children: &[usize]) -> f64 {
        -7.0
    }

    fn allows_parents(&self, layer: usize) -> bool {
        layer == 0
    }
}

#[test]
fn a_prior_whose_density_is_wrong_does_not_pass() -> cibp::Result<()> {
    let scores = on(small().prior(WrongDensity)).run(Parameters::default, 100, &mut rng())?;
    assert!(!scores.passed() && scores.to_string().contains("ln_layer is -7"), "{scores}");
    Ok(())
}
