//! Input past a limit is refused, and a fit that keeps meeting one says so.

use cibp::Error;
use cibp::net::{Network, UnitParameters};
use cibp::prelude::*;
use cibp::prior::{Limits, PriorError};

use crate::support::{assert_names, one_factor, rng};

fn data(rows: usize, columns: usize) -> Dataset {
    Dataset::from_matrix(&one_factor(rows, columns, 1)).unwrap()
}

#[test]
fn an_endless_cascade_is_refused() {
    for (visible, beta) in [(5, 1.0), (784, 1.0), (5, 50.0), (784, 1e4)] {
        let endless = CascadingIbp::new(50.0, beta).unwrap().fixed();
        let errors = [
            Network::draw(visible, endless.clone(), Sigmoid, &mut rng(1)).unwrap_err(),
            DeepBeliefNet::builder(data(50, visible))
                .prior(endless)
                .draw_from_prior(&mut rng(1))
                .unwrap_err(),
        ];
        errors.into_iter().for_each(|error| assert_names(error, "past the limit"));
    }
}

#[test]
fn births_under_an_endless_cascade_are_counted_rejections() {
    let endless = CascadingIbp::new(50.0, 1.0).unwrap().fixed();
    let mut net = DeepBeliefNet::builder(data(10, 3)).prior(endless).build(&mut rng(1)).unwrap();
    let report = net.step(&mut Sweep::paper().repeated(3), &mut rng(2)).unwrap();
    assert!(report.limit_hits > 0 && net.depth() == 0, "{report:?}");
}

#[test]
fn huge_answers_are_refused() {
    let posterior = Fit::new().sweeps(2).run(&data(10, 3), &mut rng(1)).unwrap().posterior().unwrap();
    let errors = [
        posterior.fantasies(usize::MAX, &mut rng(1)).err(),
        posterior.complete(&data(10, 3), usize::MAX, &mut rng(1)).err(),
        posterior.networks().next().unwrap().simulate(usize::MAX, &mut rng(1)).err(),
        Network::draw(usize::MAX, CascadingIbp::default(), Sigmoid, &mut rng(1)).err(),
    ];
    assert!(errors.iter().all(|error| matches!(error, Some(Error::InvalidValue { .. }))), "{errors:?}");
}

#[test]
fn a_start_past_a_limit_is_refused() {
    let child = UnitParameters::new(0.0, 1.0).parent(0, 1.0).parent(1, 1.0);
    let start =
        Network::new(vec![vec![child; 2], vec![UnitParameters::new(0.0, 1.0); 2]], [Sigmoid]).unwrap();
    let ample = Limits::default();
    for (limits, expected) in [
        (Limits { depth: 0, ..ample }, PriorError::TooDeep { depth: 1, limit: 0 }),
        (Limits { width: 1, ..ample }, PriorError::TooWide { width: 2, limit: 1 }),
        (Limits { edges: 3, ..ample }, PriorError::TooManyEdges { edges: 4, limit: 3 }),
    ] {
        let built =
            DeepBeliefNet::builder(data(5, 2)).limits(limits).start_from(start.clone()).build(&mut rng(1));
        assert!(matches!(built, Err(Error::Prior(found)) if found == expected));
    }
}

#[test]
fn a_fit_says_when_it_keeps_hitting_a_limit() {
    let keeps_hitting = |limits: Limits| {
        let model = Fit::default_model(data(40, 6)).limits(limits);
        let run =
            Fit::new().sweeps(60).start_with(model, Sweep::default(), &mut rng(1)).unwrap().finish().unwrap();
        run.nets().for_each(|net| net.validate().unwrap());
        run.keeps_hitting_limits()
    };
    let ample = Limits::default();
    assert!(!keeps_hitting(ample));
    assert!(keeps_hitting(Limits { width: 1, ..ample }));
    assert!(keeps_hitting(Limits { depth: 0, ..ample }));
    assert!(keeps_hitting(Limits { edges: 3, ..ample }));
}

#[test]
fn an_invalid_prior_is_not_past_a_limit() {
    assert!(!Error::from(CascadingIbp::new(-1.0, 1.0).unwrap_err()).is_past_limit());
    assert!(!Error::from(PriorError::Childless { layer: 1, unit: 0 }).is_past_limit());
    assert!(Error::from(PriorError::TooDeep { depth: 2, limit: 1 }).is_past_limit());
    assert!(Error::from(PriorError::HyperparameterBound { layer: None }).is_past_limit());
}
