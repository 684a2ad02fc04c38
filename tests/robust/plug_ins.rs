//! What the authors of kernels, priors, activations and outer models rely on.

use std::error::Error as _;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use cibp::net::{Hyper, Hyperpriors, Network, UnitParameters};
use cibp::prelude::*;
use cibp::prior::{Limits, PriorError, StructurePrior};
use cibp::sampler::{Births, HiddenStates};
use cibp::{EditFault, Error};

use crate::support::{one_factor, portrait, rng};

const HIDDEN: Unit = Unit::new(1, 1);

fn data(rows: usize) -> Dataset {
    Dataset::from_matrix(&one_factor(rows, 3, 1)).unwrap()
}

fn net_of<A: UnitActivation>(activation: A, rows: usize) -> DeepBeliefNet<CascadingIbp, A> {
    let child = UnitParameters::new(0.0, 4.0).parent(0, 1.0).parent(1, -0.5);
    let network = Network::new(vec![vec![child; 3], vec![UnitParameters::new(0.0, 1.0); 2]], [activation]);
    DeepBeliefNet::builder(data(rows)).start_from(network.unwrap()).build(&mut rng(1)).unwrap()
}

/// A sigmoid that panics when its count of calls runs out, and for any state past `largest`.
#[derive(Debug, Clone)]
struct Panicky {
    calls_left: Arc<AtomicI64>,
    largest: f64,
}

impl UnitActivation for Panicky {
    fn output(&self, x: f64) -> f64 {
        if self.calls_left.fetch_sub(1, Ordering::Relaxed) == 0 || x > self.largest {
            resume_unwind(Box::new("the activation's own panic"));
        }
        Sigmoid.output(x)
    }
}

#[test]
fn a_net_is_valid_after_a_panic_at_any_call_of_its_activation() {
    let activation = Panicky { calls_left: Arc::new(AtomicI64::new(-1)), largest: f64::INFINITY };
    let (start, mut panics) = (net_of(activation.clone(), 4), 0);
    let samplers: [fn() -> Box<dyn Sampler>; 2] =
        [|| Box::new(Sweep::default()), || Box::new(Births::from_prior().repeated(5))];
    for (new_sampler, call) in samplers.into_iter().flat_map(|new| (0..1_500).map(move |call| (new, call))) {
        let (mut net, mut sampler) = (start.clone(), new_sampler());
        activation.calls_left.store(call, Ordering::Relaxed);
        let outcome = catch_unwind(AssertUnwindSafe(|| net.step(&mut sampler, &mut rng(2)).unwrap()));
        let has_panicked = activation.calls_left.swap(-1, Ordering::Relaxed) < 0;
        assert_eq!(outcome.is_err_and(|panic| panic.is::<&str>()), has_panicked, "call {call}");
        net.validate().unwrap_or_else(|error| panic!("call {call}: {error}"));
        net.step(&mut sampler, &mut rng(3)).unwrap();
        panics += usize::from(has_panicked);
    }
    assert!(panics > 100);
}

#[test]
fn an_edit_survives_a_state_at_which_the_activation_panics() {
    let mut net = net_of(Panicky { calls_left: Arc::new(AtomicI64::new(-1)), largest: 50.0 }, 4);
    let before = portrait(&net);
    let mut edit = net.edit();
    assert!(catch_unwind(AssertUnwindSafe(|| edit.set_states(HIDDEN, &[0.0, 1.0, 99.0, 2.0]))).is_err());
    edit.commit();
    net.validate().unwrap();
    assert_eq!(portrait(&net), before);
}

#[test]
fn a_long_trajectory_is_priced_and_rolled_back_in_little_memory() {
    let mut net = net_of(Sigmoid, 1_000);
    let (before, ln_joint) = (portrait(&net), net.ln_joint());
    let mut edit = net.edit();
    let memory = allocation_counter::measure(|| {
        for step in 0..5_000 {
            let value = f64::from(step).sin();
            edit.set_states(HIDDEN, &[value; 1_000]).unwrap();
            edit.set_state(HIDDEN, 7, -value).unwrap();
            edit.set_weight(Unit::new(0, 2), 1, value).unwrap();
            edit.set_bias(HIDDEN, value).unwrap();
        }
    });
    // A copy of the states for each step would be 40 MB.
    assert!(memory.bytes_max < 2_000_000, "{memory:?}");
    let (edited, change) = (portrait(&edit), edit.ln_density_change());
    assert!((change - (edit.ln_joint() - ln_joint)).abs() < 1e-7 && portrait(&edit) == edited);
    edit.roll_back();
    assert_eq!(portrait(&net), before);
}

#[test]
fn a_kernel_on_rows_gives_its_total() {
    let mut net = net_of(Sigmoid, 1_000);
    assert_eq!(net.update_rows(&mut rng(1), |_, block, _| Ok(block.rows().len())).unwrap(), 1_000);
}

#[test]
fn a_new_layer_s_priors_are_known_before_its_first_unit_and_go_with_the_edit() {
    let mut net = net_of(Sigmoid, 4);
    let before = portrait(&net);
    let mut edit = net.edit();
    let priors = edit.open_layer(2, &mut rng(1)).unwrap();
    edit.add_root_from_prior(HIDDEN, 1.0, &mut rng(2)).unwrap();
    assert_eq!(edit.layer_priors()[2], priors);
    edit.roll_back();
    let mut edit = net.edit();
    edit.open_layer(2, &mut rng(1)).unwrap();
    edit.commit();
    assert_eq!(portrait(&net), before);
}

/// Its rate is NaN in one layer.
#[derive(Debug, Clone)]
struct NanRate(usize);

impl StructurePrior for NanRate {
    fn edge_odds(&self, _layer: usize, _width: usize, _other_children: usize) -> f64 {
        1.0
    }

    fn birth_rate(&self, layer: usize, _width: usize, _parents: usize) -> f64 {
        if layer == self.0 { f64::NAN } else { 5.0 }
    }

    fn ln_layer(&self, _layer: usize, _width: usize, _children: &[usize]) -> f64 {
        0.0
    }
}

#[test]
fn a_birth_rate_of_nan_is_an_error() {
    let model = |layer| DeepBeliefNet::builder(data(5)).prior(NanRate(layer));
    let is_named = |error: &Error| matches!(error, Error::Prior(PriorError::Parameter { name, .. }) if name.contains("birth rate"));
    assert!(is_named(&model(0).build(&mut rng(1)).unwrap_err()));
    assert!(is_named(&model(1).draw_from_prior(&mut rng(1)).unwrap_err()));
    let outcome = model(1).build(&mut rng(1)).unwrap().step(&mut Births::default().repeated(50), &mut rng(1));
    assert!(matches!(outcome, Err(Error::Kernel { cause, .. }) if is_named(&cause)));
}

/// A layer's first unit gets two parents, and each later one takes these.
#[derive(Debug, Clone)]
struct Takes(&'static [usize]);

impl StructurePrior for Takes {
    fn edge_odds(&self, _layer: usize, _width: usize, _other_children: usize) -> f64 {
        1.0
    }

    fn birth_rate(&self, _layer: usize, _width: usize, _parents: usize) -> f64 {
        1.0
    }

    fn ln_layer(&self, _layer: usize, _width: usize, _children: &[usize]) -> f64 {
        0.0
    }

    fn seat(&self, _: usize, width: usize, _: &[usize], taken: &mut Vec<usize>, _: &mut dyn Rng) -> usize {
        if width == 1 {
            return 2;
        }
        taken.extend(self.0);
        0
    }
}

#[test]
fn a_prior_that_seats_a_unit_at_impossible_parents_is_an_error() {
    for parents in [&[2][..], &[0, 0], &[1, 0]] {
        let model = DeepBeliefNet::builder(data(5)).prior(Takes(parents));
        let errors = [
            model.clone().draw_from_prior(&mut rng(1)).unwrap_err(),
            model
                .build(&mut rng(1))
                .unwrap()
                .edit()
                .add_parent_from_prior(Unit::new(0, 0), 1.0, &mut rng(1))
                .unwrap_err(),
        ];
        for error in errors {
            assert!(
                matches!(&error, Error::Prior(PriorError::InvalidSeating { taken, .. }) if taken == parents),
                "{error}"
            );
        }
    }
}

#[test]
fn the_readers_for_inner_loops_take_any_unit_and_rows() -> cibp::Result<()> {
    let net = net_of(Sigmoid, 4);
    assert_eq!(net.outputs_of(HIDDEN), net.outputs(1).column(1).as_slice());
    let (mut inputs, all) = ([9.0; 3], net.unit_inputs(Unit::new(0, 2))?);
    net.inputs_of(Unit::new(0, 2), 2, &mut inputs);
    net.inputs_of(Unit::new(0, 2), usize::MAX, &mut inputs);
    for absent in [Unit::new(1, 2), Unit::new(2, 0), Unit::new(0, usize::MAX), Unit::new(usize::MAX, 0)] {
        assert!(net.states_of(absent).is_empty() && net.outputs_of(absent).is_empty());
        assert_eq!(net.activation_of(absent).output(1.0), Sigmoid.output(1.0));
        net.inputs_of(absent, 0, &mut inputs);
    }
    assert_eq!(inputs, [all[2], all[3], 9.0]);
    Ok(())
}

#[test]
fn frozen_states_can_be_written_only_in_a_newborn() -> cibp::Result<()> {
    let mut net = net_of(Sigmoid, 4);
    net.freeze(Parts::HIDDEN_STATES);
    let set_first = |_: &NetState, states: &mut [f64]| {
        states[0] = 7.0;
        Ok(())
    };
    let mut edit = net.edit();
    let newborn = edit.add_root(Unit::new(0, 0), &UnitParameters::new(0.0, 1.0), &mut rng(1))?;
    let drawn = edit.states_of(newborn).to_vec();
    edit.write_states(newborn, set_first)?;
    assert_eq!(edit.states_of(newborn), [7.0, drawn[1], drawn[2], drawn[3]]);
    edit.commit();
    for (unit, fault) in [(newborn, EditFault::Frozen), (Unit::new(0, 0), EditFault::OutsideCell)] {
        let refusal = net.edit().write_states(unit, set_first);
        assert!(matches!(refusal, Err(Error::ForbiddenEdit { reason, .. }) if reason == fault));
    }
    Ok(())
}

#[test]
fn a_visible_state_moves_only_within_its_cell() -> cibp::Result<()> {
    let table = Table::new().numbers("exact", [0.5, f64::NAN]).labels("site", ["a", "b"]);
    let specs = [
        ("exact", ColumnSpec::raw()),
        ("site", ColumnSpec::new(ColumnKind::Categorical).labels(["a", "b", "c"])),
    ];
    let mut net = DeepBeliefNet::builder(Dataset::from_table_with(&table, &specs)?).build(&mut rng(1))?;
    let (exact, site_b) = (Unit::new(0, 0), Unit::new(0, 2));
    let (before, mut edit) = (net.ln_joint(), net.edit());
    for (unit, state) in [(exact, 0.6), (site_b, 9.0)] {
        let refusal = edit.set_state(unit, 0, state).unwrap_err();
        assert!(
            matches!(refusal, Error::ForbiddenEdit { reason: EditFault::OutsideCell, .. })
                && refusal.is_past_limit()
        );
        edit.set_state(unit, 1, state)?;
    }
    assert!((edit.ln_density_change() - (edit.ln_joint() - before)).abs() < 1e-10);
    edit.commit();
    assert_eq!((net.completed_cells()[(1, 0)], net.states_of(site_b)[1]), (0.6, 9.0));
    net.freeze(Parts::VISIBLE_STATES);
    assert!(matches!(
        net.edit().set_state(exact, 1, 0.0),
        Err(Error::ForbiddenEdit { reason: EditFault::Frozen, .. })
    ));
    net.validate()
}

struct Failing;

impl Sampler for Failing {
    fn step(&mut self, _: &mut NetState, _: &mut dyn Rng) -> cibp::Result<Report> {
        Err(Error::custom(std::fmt::Error))
    }
}

#[test]
fn errors_can_be_told_apart_without_their_text() {
    let mut net = net_of(Sigmoid, 4);
    let error = net.step(&mut Failing, &mut rng(1)).unwrap_err();
    assert!(
        std::iter::successors(error.source(), |&cause| cause.source())
            .any(|cause| cause.is::<std::fmt::Error>())
    );
    let refusal = net.edit().remove_unit(Unit::new(0, 0));
    assert!(matches!(refusal, Err(Error::ForbiddenEdit { reason: EditFault::Visible, .. })));
    assert!(matches!(Failing.or(Failing, 1.5), Err(Error::InvalidValue { value: 1.5, .. })));
    assert!(matches!(HiddenStates::multiple_try(0), Err(Error::InvalidValue { .. })));
}

#[test]
fn the_default_limits_are_the_builder_s() {
    assert_eq!(*net_of(Sigmoid, 4).limits(), Limits::default());
}

#[test]
fn an_outer_model_sets_hyperparameters_and_kernels_leave_them() -> cibp::Result<()> {
    let mut net = DeepBeliefNet::builder(data(20))
        .prior(CascadingIbp::shared(Ibp::default().fixed()))
        .hyperpriors(Hyperpriors::default().fix(Hyper::WeightPrecision, 1.0))
        .build(&mut rng(1))?;
    let before = net.ln_joint();
    net.set_structure_hyperparameter(0, "alpha", 1.5)?;
    // An empty net of three columns has the probability exp(−α (1 + 1/2 + 1/3)).
    assert!((net.ln_joint() - before + 0.5 * 11.0 / 6.0).abs() < 1e-10);
    net.set_structure_hyperparameter(0, "beta", 0.5)?;
    net.set_global_hyperparameter(Hyper::WeightPrecision, 0.25)?;
    net.step(&mut Sweep::default().repeated(30), &mut rng(2))?;
    assert_eq!(net.prior().hyperparameters(1), [("alpha", 1.5), ("beta", 0.5)]);
    assert!(net.layer_priors().iter().all(|priors| priors.weight_precision == 0.25));

    let before = portrait(&net);
    assert!(net.set_structure_hyperparameter(0, "gamma", 1.0).is_err());
    assert!(net.set_structure_hyperparameter(0, "alpha", -1.0).is_err());
    assert!(net.set_global_hyperparameter(Hyper::WeightPrecision, 0.0).is_err());
    assert_eq!(portrait(&net), before);
    net.validate()
}

#[derive(Debug, Clone)]
struct FailsFarOut;

impl UnitActivation for FailsFarOut {
    fn output(&self, x: f64) -> f64 {
        if x.abs() > 50.0 { f64::NAN } else { x }
    }

    fn slope(&self, _x: f64) -> Option<f64> {
        Some(1.0)
    }
}

#[test]
fn an_error_from_a_row_names_it() -> cibp::Result<()> {
    let mut net = net_of(FailsFarOut, 100);
    let outcome = net.update_rows(&mut rng(1), |_, block, _| {
        if let Some(at) = block.rows().position(|row| row == 77) {
            block.states_mut(HIDDEN)[at] = 60.0;
        }
        Ok(())
    });
    assert!(outcome.unwrap_err().to_string().ends_with("the output NaN in row 77"));

    // With so few training rows, a far row is not slid back into range.
    let model = DeepBeliefNet::builder(Dataset::from_matrix_as(one_factor(50, 3, 1), ColumnSpec::raw())?);
    let (mut posterior, mut rows) = (Posterior::new(), one_factor(40, 3, 2));
    posterior.keep(&model.start_from(net.network()).build(&mut rng(1))?)?;
    rows.column_mut(0).fill(f64::NAN);
    (rows[(4, 0)], rows[(23, 1)], rows[(23, 2)]) = (0.5, 900.0, 900.0);
    let outcome = posterior.impute(&rows, &mut rng(1));
    assert!(matches!(outcome, Err(Error::NonFinite { row: Some(23), .. })), "{outcome:?}");
    Ok(())
}
