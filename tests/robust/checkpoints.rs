//! Saved runs go on exactly, and saved posteriors answer and merge.

use std::path::Path;

use cibp::Error;
use cibp::fit::{Budget, Run};
use cibp::io::checkpoint::{self, Checkpoint};
use cibp::io::{SavedFileError, posterior};
use cibp::net::{Hyper, Hyperpriors};
use cibp::prelude::*;
use cibp::prior::Limits;
use cibp::sampler::Parameters;
use tempfile::NamedTempFile;

use crate::runs::{Rationed, run_out, small_fit, unfinished_run};
use crate::support::{assert_names, mixed_data, mixed_table, one_factor, portrait, rng};

fn outcome<S: Sampler + Clone + Send>(run: &Run<CascadingIbp, Activation, S>) -> String {
    let nets: Vec<String> = run.nets().map(|net| portrait(net)).collect();
    format!("{:?}", (nets, run.posterior().unwrap(), run.traces(), run.report(), run.sweeps()))
}

fn saved_run() -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    checkpoint::save(&file, &unfinished_run(), "seed 1").unwrap();
    file
}

fn open(path: impl AsRef<Path>) -> Checkpoint {
    Checkpoint::load(path).unwrap()
}

#[test]
fn a_run_resumed_every_few_sweeps_ends_as_an_unbroken_one() {
    let (fit, file) = (Fit::new().sweeps(60), NamedTempFile::new().unwrap());
    for data in [mixed_data(40), Dataset::from_matrix(&one_factor(20, 30, 1)).unwrap()] {
        let model = || Fit::default_model(data.clone());
        let mut run = fit.start_with(model(), Rationed::to(0), &mut rng(1)).unwrap();
        for ration in (1..5).cycle() {
            checkpoint::save(&file, &run, "").unwrap();
            run = open(&file).resume_with(&fit, model(), Rationed::to(ration)).unwrap();
            if run.is_done() {
                break;
            }
            run_out(&mut run);
        }
        assert!(outcome(&run) == outcome(&fit.run(&data, &mut rng(1)).unwrap()));
    }
}

#[test]
fn a_timed_run_keeps_the_time_that_it_has_used() {
    let (fit, data) = (Fit::new().time(std::time::Duration::from_millis(20)), mixed_data(12));
    let file = NamedTempFile::new().unwrap();
    checkpoint::save(&file, &fit.run(&data, &mut rng(1)).unwrap(), "").unwrap();
    assert!(open(&file).resume(&fit, &data).unwrap().is_done());
}

#[track_caller]
fn assert_differs<T>(resumed: Result<T, SavedFileError>, expected: &str) {
    match resumed.err() {
        Some(SavedFileError::CannotResume { cause: Error::Mismatch { difference, .. }, .. }) => {
            assert_names(difference, expected);
        }
        other => panic!("expected {expected:?}, but got {other:?}"),
    }
}

#[test]
fn other_settings_are_refused_by_name() {
    let (file, (fit, data)) = (saved_run(), small_fit());
    for (other, difference) in [
        (fit.sweeps(11), "budget was Sweeps(12), and is now Sweeps(11)"),
        (fit.time(std::time::Duration::from_secs(60)), "and is now Time(60s)"),
        (fit.chains(2), "number of chains was 1, and is now 2"),
        (fit.draws(9), "number of draws"),
        (fit.warm_up_share(0.5), "share of warm-up"),
    ] {
        assert_differs(open(&file).resume(&other, &data), difference);
    }
    let model = || Fit::default_model(data.clone());
    for (other, difference) in [
        (model().prior(CascadingIbp::new(0.125, 1.0).unwrap()), "prior was"),
        (model().activation(Activation::Step), "is now [Step]"),
        (model().hyperpriors(Hyperpriors::default().fix(Hyper::BiasMean, 9.0)), "hyperpriors"),
        (model().limits(Limits { depth: 7, ..Limits::default() }), "limits"),
        (model().precision_bounds(0.5, 2.0), "precisions"),
    ] {
        assert_differs(open(&file).resume_with(&fit, other, Sweep::default()), difference);
    }
    assert_differs(open(&file).resume_with(&fit, model(), Sweep::default().repeated(2)), "sampler was Sweep");
}

#[test]
fn a_run_resumes_only_under_the_same_kernels() {
    let (file, (fit, data)) = (NamedTempFile::new().unwrap(), small_fit());
    let model = || Fit::default_model(data.clone());
    checkpoint::save(&file, &fit.start_with(model(), Sweep::paper(), &mut rng(1)).unwrap(), "").unwrap();
    assert_differs(open(&file).resume(&fit, &data), "sampler was Sweep::paper, and is now Sweep");
    assert!(open(&file).resume_with(&fit, model(), Sweep::paper()).is_ok());

    let sampler = |weights: Parameters, times| Sweep::default().then(weights.repeated(times));
    let run = fit.start_with(model(), sampler(Parameters::default(), 2), &mut rng(1)).unwrap();
    checkpoint::save(&file, &run, "").unwrap();
    assert!(open(&file).resume_with(&fit, model(), sampler(Parameters::default(), 2)).is_ok());
    for other in [sampler(Parameters::default(), 3), sampler(Parameters::one_at_a_time(), 2)] {
        assert_differs(open(&file).resume_with(&fit, model(), other), "sampler was");
    }
}

#[test]
fn a_larger_budget_extends_a_saved_run_as_it_would_the_run_itself() {
    let (file, (fit, data)) = (NamedTempFile::new().unwrap(), small_fit());
    let mut run = fit.run(&data, &mut rng(1)).unwrap();
    for sweeps in [20, 200, 210] {
        checkpoint::save(&file, &run, "").unwrap();
        run.extend_to(Budget::Sweeps(sweeps)).unwrap();
        run = run.finish().unwrap();
        let resumed = open(&file).resume(&fit.sweeps(sweeps), &data).unwrap().finish().unwrap();
        assert!(outcome(&resumed) == outcome(&run) && run.sweeps() == sweeps);
    }
}

#[test]
fn a_run_resumes_under_its_saved_scales_where_others_would_be_inferred() {
    let (file, (fit, data)) = (NamedTempFile::new().unwrap(), small_fit());
    let scaled_otherwise = mixed_data(40).with_rows(&mixed_table(12)).unwrap();
    assert_ne!(scaled_otherwise.schema(), data.schema());
    checkpoint::save(&file, &fit.start(&scaled_otherwise, &mut rng(1)).unwrap(), "").unwrap();
    let run = open(&file).resume(&fit, &data).unwrap().finish().unwrap();
    assert!(outcome(&run) == outcome(&fit.run(&scaled_otherwise, &mut rng(1)).unwrap()));
}

#[test]
fn other_data_is_refused_by_name() {
    let (file, (fit, data)) = (saved_run(), small_fit());
    let mut cells = data.values().clone();
    cells[(4, 1)] += 1.0;
    let declared =
        Dataset::from_table_with(&mixed_table(12), &[("visits", ColumnKind::Real.into())]).unwrap();
    for (other, difference) in [
        (mixed_data(13), "were 12 rows, and now there are 13"),
        (data.with_rows(&cells).unwrap(), "\"visits\" holds other cells"),
        (Dataset::from_matrix(&cells).unwrap(), "column \"length\" where the other has \"0\""),
        (Dataset::from_matrix(&one_factor(12, 2, 1)).unwrap(), "4 columns"),
        (declared, "\"visits\" has another kind"),
    ] {
        assert_differs(open(&file).resume(&fit, &other), difference);
    }
}

#[test]
fn posteriors_from_separate_runs_merge_through_files() {
    let ((fit, data), file) = (small_fit(), NamedTempFile::new().unwrap());
    let (mut direct, mut through_files) = (Posterior::new(), Posterior::new());
    for seed in [1, 2] {
        let fitted = fit.run(&data, &mut rng(seed)).unwrap().posterior().unwrap();
        direct.merge(&fitted).unwrap();
        posterior::save(&file, &fitted).unwrap();
        through_files.merge(&posterior::load(&file).unwrap()).unwrap();
    }
    let answers = |posterior: &Posterior<Activation>| {
        let hidden = posterior.representative().unwrap().transform(&mixed_table(5), &mut rng(3)).unwrap();
        (posterior.len(), posterior.impute(&mixed_table(20), &mut rng(3)).unwrap().mean(), hidden)
    };
    assert_eq!(answers(&through_files), answers(&direct));
}

#[test]
fn a_posterior_does_not_load_under_another_activation() {
    let (file, mut kept) = (NamedTempFile::new().unwrap(), Posterior::new());
    kept.keep(&DeepBeliefNet::builder(mixed_data(12)).build(&mut rng(1)).unwrap()).unwrap();
    posterior::save(&file, &kept).unwrap();
    let error = posterior::load::<Rectified>(&file).unwrap_err();
    assert!(matches!(error, SavedFileError::FailedCheck { cause: Error::Mismatch { .. }, .. }));
    assert_names(error, "Sigmoid was saved, and Rectified");
}
