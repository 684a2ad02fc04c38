//! R-hat, effective sample sizes, traces, and the verdict on a run.

use approx::assert_relative_eq;
use cibp::diagnostics::{Figures, Mixing, Problem, Summary, Trace};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;

/// A stationary Gaussian chain of unit variance with this lag-one correlation.
fn autoregression(correlation: f64, draws: usize, seed: u64) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut noise = || rng.sample::<f64, _>(StandardNormal);
    let innovation = (1.0 - correlation * correlation).sqrt();
    std::iter::successors(Some(noise()), |last| Some(correlation * last + innovation * noise()))
        .take(draws)
        .collect()
}

fn figures(chains: &[Vec<f64>]) -> Figures {
    *Mixing::of(chains).figures().unwrap()
}

fn trace_of(name: &str, draws: impl IntoIterator<Item = f64>) -> Trace {
    let mut trace = Trace::new();
    draws.into_iter().for_each(|draw| trace.record([(name, draw)]));
    trace
}

#[test]
fn every_reference_case_matches_arviz() {
    let file: Value = serde_json::from_str(include_str!("data/diagnostics.json")).unwrap();
    let cases = file["cases"].as_array().unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        let ours = figures(&serde_json::from_value::<Vec<Vec<f64>>>(case["chains"].clone()).unwrap());
        for (field, value) in [
            ("rhat", ours.rhat),
            ("ess_bulk", ours.ess_bulk),
            ("ess_tail", ours.ess_tail),
            ("ess_mean", ours.ess_mean),
            ("mcse_mean", ours.mcse_mean),
        ] {
            let expected = case[field].as_f64().unwrap();
            assert!(
                (value / expected - 1.0).abs() < 1e-10,
                "{} {field}: {value}, not {expected}",
                case["name"]
            );
        }
    }
}

/// The estimate's relative error is about 4%, so a 25% band has a false-alarm rate under 1e-6.
#[test]
fn a_long_sticky_chain_has_the_effective_size_of_theory() {
    let (correlation, draws) = (0.98, 400_000);
    let expected = draws as f64 * (1.0 - correlation) / (1.0 + correlation);
    assert_relative_eq!(
        figures(&[autoregression(correlation, draws, 1)]).ess_mean,
        expected,
        max_relative = 0.25
    );
}

#[test]
fn degenerate_chains_are_named() {
    assert_eq!(Mixing::of(&[[0.1; 9], [0.1; 9]]), Mixing::Constant(0.1));
    assert_eq!(Mixing::of(&[[1.0, 2.0, 3.0]]), Mixing::TooShort);
    assert_eq!(Mixing::of(&[[0.0; 9]; 0]), Mixing::TooShort);
    assert_eq!(Mixing::of(&[[1.0, 2.0, f64::NAN, 3.0]]), Mixing::NotFinite);
    assert_eq!(figures(&[vec![1.0; 50], vec![2.0; 50]]).rhat, f64::INFINITY);
}

#[test]
fn no_short_chain_of_extreme_values_gives_nan() {
    let alphabet = [0.0, 5e-324, f64::MAX, f64::MIN];
    for length in 4..=6 {
        for code in 0..4_usize.pow(length) {
            let chain: Vec<f64> = (0..length).map(|place| alphabet[code >> (2 * place) & 3]).collect();
            let mixing = format!("{:?}", Mixing::of(&[&chain]));
            assert!(!mixing.contains("NaN"), "{chain:?} gives {mixing}");
        }
    }
}

#[test]
fn units_change_only_the_error_bar() {
    let chain = autoregression(0.5, 301, 2);
    let plain = figures(std::slice::from_ref(&chain));
    for unit in [1e-200, 1e200] {
        let scaled = figures(&[chain.iter().map(|draw| draw * unit).collect()]);
        assert_relative_eq!(scaled.ess_mean, plain.ess_mean, max_relative = 1e-9);
        assert_relative_eq!(scaled.mcse_mean / unit, plain.mcse_mean, max_relative = 1e-9);
    }
}

#[test]
fn a_longer_chain_loses_its_earliest_draws() {
    let (short, long) = (autoregression(0.3, 100, 3), autoregression(0.3, 170, 4));
    assert_eq!(Mixing::of(&[&short[..], &long[..]]), Mixing::of(&[&short[..], &long[70..]]));
}

#[test]
fn a_trace_survives_layers_that_come_and_go() {
    let mut trace = Trace::new();
    trace.record([("depth", 1.0), ("width.1", 3.0)]);
    trace.record([("width.2", 2.0), ("alpha.2", 0.5), ("width.1", 4.0), ("depth", 2.0)]);
    trace.record([("depth", 0.0), ("alpha.2", f64::NAN)]);
    assert_eq!(trace.values("width.1"), [Some(3.0), Some(4.0), Some(0.0)]);
    assert_eq!(trace.values("width.2"), [Some(0.0), Some(2.0), Some(0.0)]);
    assert_eq!(trace.values("width.9"), [Some(0.0); 3]);
    assert_eq!(trace.values("alpha.2"), [None, Some(0.5), None]);
    assert_eq!(trace, trace.clone());
}

/// Counts over 200 runs. At a true rate of 1%, more than 9 alarms has probability under 1e-4.
#[test]
fn stationary_runs_of_unequal_chains_rarely_raise_an_alarm() {
    let converged = |run: u64| {
        let chain =
            |chain: u64| trace_of("lp__", autoregression(0.6, 400 + 30 * chain as usize, 4 * run + chain));
        Summary::of(&[0, 1, 2, 3].map(chain)).converged()
    };
    let alarms = (0..200).filter(|&run| !converged(run)).count();
    assert!(alarms <= 9, "{alarms} alarms");
}

/// The drift is ten times the noise, so a miss has probability under 1e-4.
#[test]
fn a_lone_chain_on_its_way_is_called_so() {
    for (name, sign, words) in
        [("width.2", 1.0, "width.2 is still climbing"), ("lp__", -1.0, "lp__ is still falling")]
    {
        let noise = autoregression(0.5, 400, 5);
        let slowing =
            noise.iter().zip(1..).map(|(noise, sweep)| (sign * f64::from(sweep).sqrt() + noise).round());
        let report = Summary::of(&[trace_of(name, slowing)]).to_string();
        assert!(report.contains("has not converged") && report.contains(words), "{report}");
    }
}

#[test]
fn each_failure_has_its_own_reason() {
    let problems = |chains: Vec<Vec<f64>>| {
        Summary::of(&chains.into_iter().map(|chain| trace_of("alpha.1", chain)).collect::<Vec<_>>()).problems
    };
    let wave = |draws: u32| (0..draws).map(|draw| (f64::from(draw) * 0.1).sin()).collect::<Vec<_>>();
    let shifted = wave(500).iter().map(|draw| draw + 3.0).collect();
    assert!(matches!(problems(vec![wave(500), shifted])[..], [Problem::Disagreement { .. }]));
    assert!(matches!(problems(vec![wave(500)])[..], [Problem::LowEss { .. }]));
    assert!(matches!(problems(vec![vec![f64::INFINITY; 30]])[..], [Problem::NotFinite { .. }]));
    assert_eq!(problems(vec![vec![1.0; 30]]), [Problem::NothingMoved]);
    assert_eq!(problems(vec![wave(500), wave(7)]), [Problem::TooFewDraws { draws: 7 }]);
    assert_eq!(problems(vec![]), [Problem::TooFewDraws { draws: 0 }]);
}

/// Independent draws fail the checks with probability under 1e-3.
#[test]
fn constant_and_rare_statistics_are_listed_without_failing_the_run() {
    let mut trace = Trace::new();
    for (draw, value) in autoregression(0.0, 1_000, 6).into_iter().enumerate() {
        let rare = (draw % 100 == 0).then_some(("alpha.10", draw as f64));
        trace.record([("alpha.2", value), ("depth", 2.0)].into_iter().chain(rare));
    }
    let summary = Summary::of(&[trace]);
    assert!(summary.converged(), "{summary}");
    assert!(summary.statistics.iter().map(|statistic| &statistic.name).eq(["alpha.2", "alpha.10", "depth"]));
    assert_eq!(summary.statistic("depth").unwrap().mixing, Mixing::Constant(2.0));
    assert!(summary.to_string().contains("(in 1% of draws)"), "{summary}");
}

#[cfg(feature = "serde")]
#[test]
fn a_trace_is_checked_on_load() {
    let trace = trace_of("alpha.1", [1.5, f64::NAN]);
    assert_eq!(serde_json::from_str::<Trace>(&serde_json::to_string(&trace).unwrap()).unwrap(), trace);
    for damaged in [
        r#"{"draws": 2, "columns": [["a", [1]]]}"#,
        r#"{"draws": 1, "columns": [["a", [1]], ["a", [2]]]}"#,
        r#"{"draws": 1, "columns": [["width.1", [null]]]}"#,
        r#"{"draws": 1000000000000, "columns": []}"#,
    ] {
        assert!(
            serde_json::from_str::<Trace>(damaged).unwrap_err().to_string().contains("a trace"),
            "{damaged}"
        );
    }
}

#[cfg(feature = "checkpoint")]
#[test]
fn a_trace_survives_postcard() {
    let trace = trace_of("lp__", [1.5, f64::NAN, f64::NEG_INFINITY]);
    assert_eq!(postcard::from_bytes::<Trace>(&postcard::to_stdvec(&trace).unwrap()).unwrap(), trace);
}
