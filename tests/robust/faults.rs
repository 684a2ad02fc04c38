//! A caller's kernel or activation that fails is named, and leaves a net that can go on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cibp::Error;
use cibp::net::{Hyper, Hyperpriors, Network, TiedPrior, UnitParameters};
use cibp::prelude::*;
use cibp::sampler::{Births, HiddenStates, Hyperparameters};

use crate::support::{assert_names, one_factor, portrait, rng};

const SECOND_HIDDEN: Unit = Unit::new(1, 1);

fn net_of<A: UnitActivation>(activation: A) -> DeepBeliefNet<CascadingIbp, A> {
    let child = UnitParameters::new(0.0, 4.0).parent(0, 1.0).parent(1, -0.5);
    let layers = vec![vec![child; 3], vec![UnitParameters::new(0.0, 1.0); 2]];
    let builder = DeepBeliefNet::builder(Dataset::from_matrix(&one_factor(20, 3, 1)).unwrap());
    builder.start_from(Network::new(layers, [activation]).unwrap()).build(&mut rng(1)).unwrap()
}

#[derive(Clone)]
struct Faulty(fn(&mut NetState, &mut dyn Rng) -> cibp::Result<()>);

impl Sampler for Faulty {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> cibp::Result<Report> {
        self.0(net, rng).map(|()| Report::default())
    }
}

#[test]
fn a_kernel_that_yields_nan_is_named_with_its_layer_and_unit() {
    let kernels = [
        Faulty(|net, _| net.edit().set_bias(SECOND_HIDDEN, f64::NAN)),
        Faulty(|net, _| net.edit().set_precision(SECOND_HIDDEN, f64::NAN)),
        Faulty(|net, _| {
            let mut edit = net.edit();
            edit.set_bias(Unit::new(0, 0), 3.0)?;
            edit.set_state(SECOND_HIDDEN, 4, f64::INFINITY)
        }),
        Faulty(|net, rng| {
            net.update_rows(rng, |_, block, _| {
                block.states_mut(SECOND_HIDDEN)[0] = f64::NAN;
                Ok(())
            })
        }),
    ];
    for kernel in kernels {
        let mut net = net_of(Sigmoid);
        let before = portrait(&net);
        let error = net.step(&mut kernel.repeated(2).then(Sweep::default()), &mut rng(2)).unwrap_err();
        assert_names(error, "kernel Faulty failed: unit 1 of layer 1 was given");
        assert_eq!(portrait(&net), before);
        net.step(&mut Sweep::default(), &mut rng(3)).unwrap();
        net.validate().unwrap();
    }
}

#[test]
fn a_run_goes_on_after_its_kernel_fails() {
    let flaky = Faulty(|_, rng| if rng.random_bool(0.2) { Err(Error::custom("no licence")) } else { Ok(()) });
    let model = Fit::default_model(Dataset::from_matrix(&one_factor(20, 3, 1)).unwrap());
    let mut run =
        Fit::new().sweeps(60).chains(2).start_with(model, Sweep::default().then(flaky), &mut rng(1)).unwrap();
    let mut failures = 0;
    while !run.is_done() {
        if let Err(error) = run.advance() {
            assert_eq!(error.to_string(), "kernel Faulty failed: no licence");
            run.nets().for_each(|net| net.validate().unwrap());
            failures += 1;
        }
    }
    // All 120 sweeps succeed at the first try with a chance of 2e-12.
    assert!(failures > 0 && run.sweeps() == 120 && run.posterior().is_ok());
}

/// Fails every exact step, and says how often its warm-up has been ended.
#[derive(Clone)]
struct CountsEnds(usize);

impl Sampler for CountsEnds {
    fn step(&mut self, _: &mut NetState, _: &mut dyn Rng) -> cibp::Result<Report> {
        Err(Error::custom(format!("ends: {}", self.0)))
    }

    fn end_warm_up(&mut self) {
        self.0 += 1;
    }
}

#[test]
fn warm_up_ends_once_even_if_the_first_exact_sweep_fails() {
    let model = Fit::default_model(Dataset::from_matrix(&one_factor(20, 3, 1)).unwrap());
    let mut run =
        Fit::new().chains(1).warm_up_share(0.0).start_with(model, CountsEnds(0), &mut rng(1)).unwrap();
    for _ in 0..3 {
        assert_names(run.advance().unwrap_err(), "ends: 1");
    }
}

/// A sigmoid that gives NaN while it is broken: as its output, or else only as its slope.
#[derive(Debug, Clone, Default)]
struct Fragile {
    is_broken: Arc<AtomicBool>,
    only_slope: bool,
}

impl Fragile {
    fn set_broken(&self, is_broken: bool) {
        self.is_broken.store(is_broken, Ordering::Relaxed);
    }
}

impl UnitActivation for Fragile {
    fn output(&self, x: f64) -> f64 {
        if self.is_broken.load(Ordering::Relaxed) && !self.only_slope { f64::NAN } else { Sigmoid.output(x) }
    }

    fn slope(&self, x: f64) -> Option<f64> {
        if self.is_broken.load(Ordering::Relaxed) { Some(f64::NAN) } else { Sigmoid.slope(x) }
    }
}

#[test]
fn an_activation_that_yields_nan_is_named_by_kernel_layer_and_unit() {
    let kernels: [(&str, Box<dyn Sampler>); 6] = [
        ("HiddenStates", Box::new(Sweep::default())),
        ("HiddenStates", Box::new(HiddenStates::default())),
        ("HiddenStates", Box::new(HiddenStates::multiple_try(3).unwrap())),
        ("HiddenStates", Box::new(HiddenStates::slice())),
        ("Births", Box::new(Births::default().repeated(50))),
        ("Births", Box::new(Births::from_prior().repeated(50))),
    ];
    for (index, (name, mut sampler)) in kernels.into_iter().enumerate() {
        let activation = Fragile::default();
        let mut net = net_of(activation.clone());
        activation.set_broken(true);
        let outcome = net.step(&mut sampler, &mut rng(2));
        let Err(Error::Kernel { kernel, cause }) = outcome else {
            panic!("sampler {index} gave {outcome:?}")
        };
        assert_eq!(kernel, name);
        assert!(matches!(*cause, Error::NonFinite { layer: 1.., .. }), "sampler {index}: {cause}");
        activation.set_broken(false);
        net.validate().unwrap_or_else(|error| panic!("sampler {index}: {error}"));
        net.step(&mut sampler, &mut rng(3)).unwrap();
    }
}

#[test]
fn a_slope_of_nan_is_named_too() {
    let activation = Fragile { only_slope: true, ..Fragile::default() };
    let mut net = net_of(activation.clone());
    activation.set_broken(true);
    let error = net.step(&mut Sweep::default(), &mut rng(2)).unwrap_err();
    assert_names(&error, "kernel HiddenStates failed: unit ");
    assert_names(&error, "the slope NaN");
    net.validate().unwrap();
}

#[test]
fn queries_name_an_activation_that_yields_nan() {
    let (activation, mut posterior) = (Fragile::default(), Posterior::new());
    posterior.keep(&net_of(activation.clone())).unwrap();
    activation.set_broken(true);
    let row = DMatrix::from_row_slice(1, 3, &[0.1, f64::NAN, 0.3]);
    let errors = [
        posterior.impute(&row, &mut rng(1)).err(),
        posterior.complete(&row, 2, &mut rng(1)).err(),
        posterior.ln_density(&row, &mut rng(1)).err(),
        posterior.fantasies(3, &mut rng(1)).err(),
        posterior.dependence(&[0, 1], &mut rng(1)).err(),
        posterior.representative().unwrap().transform(&row, &mut rng(1)).err(),
        posterior.representative().unwrap().features().err(),
    ];
    assert!(errors.iter().all(|error| matches!(error, Some(Error::NonFinite { .. }))), "{errors:?}");
}

#[test]
fn hyperparameters_at_the_edge_of_the_floats_stay_finite() {
    for value in [f64::MAX, f64::MIN_POSITIVE * f64::EPSILON] {
        let wide = TiedPrior { center: value, global_spread: 10.0, layer_spread: 10.0 };
        let priors = Hyperpriors::default().with(Hyper::WeightPrecision, wide);
        let builder =
            DeepBeliefNet::builder(Dataset::from_matrix(&one_factor(5, 2, 1)).unwrap()).hyperpriors(priors);
        for seed in 0..10 {
            let mut net = builder.clone().build(&mut rng(seed)).unwrap();
            net.validate().unwrap();
            net.step(&mut Hyperparameters.repeated(20), &mut rng(seed)).unwrap();
            net.validate().unwrap();
        }
    }
}
