//! Random sequences of public calls keep a net valid, price edits truly, and roll back exactly.

use cibp::net::{Edit, Hyper, Link, NewUnit, UnitParameters};
use cibp::prelude::{CascadingIbp, DeepBeliefNet, Ibp, NetState, Parts, Rng, Sampler, Sweep, Unit};
use cibp::prior::{IbpStack, Limits, StructurePrior};
use cibp::sampler::{Births, Edges, HiddenStates, Hyperparameters, Parameters, VisibleStates};
use cibp::unit::Activation;
use proptest::prelude::{Just, Strategy, any, prop, prop_oneof, proptest};
use proptest::test_runner::{Config, RngSeed};

use crate::support::{mixed_data, portrait, rng};

const ROWS: usize = 19;

/// The arguments of any call. Each takes those that it needs.
#[derive(Debug, Clone, Copy)]
struct Call {
    method: usize,
    unit: usize,
    other: usize,
    value: f64,
}

#[derive(Debug, Clone)]
enum Action {
    Edit { calls: Vec<Call>, commit: bool },
    Direct(Call),
    Step(usize),
}

fn call() -> impl Strategy<Value = Call> {
    let odd = prop::sample::select(vec![f64::NAN, f64::INFINITY, 0.0, 1.0, 2.0, 1e7]);
    let value = prop_oneof![3 => -3.0..3.0, 3 => 0.1..1.0, 2 => odd];
    (0..108_usize, 0..1_000_usize, 0..256_usize, value).prop_map(|(method, unit, other, value)| Call {
        method,
        unit,
        other,
        value,
    })
}

fn action() -> impl Strategy<Value = Action> {
    let edit = (prop::collection::vec(call(), 1..6), any::<bool>());
    prop_oneof![
        4 => edit.prop_map(|(calls, commit)| Action::Edit { calls, commit }),
        2 => call().prop_map(Action::Direct),
        2 => (0..9_usize).prop_map(Action::Step),
    ]
}

impl Call {
    /// Now and then one that does not exist.
    fn unit(self, net: &NetState) -> Unit {
        net.units().nth(self.unit % (net.units().count() + 1)).unwrap_or(Unit::new(self.other % 5, 40))
    }

    fn edit(self, edit: &mut Edit<'_>, rng: &mut dyn Rng) -> cibp::Result<()> {
        let (Self { other, value, .. }, unit) = (self, self.unit(edit));
        let parent = other % (edit.width(unit.layer + 1) + 1);
        let states: Vec<f64> = (0..ROWS).map(|row| value * (row as f64).cos()).collect();
        match self.method % 12 {
            0 => edit.set_bias(unit, value),
            1 => edit.set_precision(unit, value),
            2 => edit.set_weight(unit, parent, value),
            3 => edit.set_state(unit, other % (ROWS + 1), value),
            4 => edit.set_states(unit, &states),
            5 => edit.set_hyperparameter(unit.layer, Hyper::ALL[other % 6], value),
            6 => edit.remove_edge(unit, parent),
            7 => edit.remove_unit(unit),
            8 => edit.add_parent_from_prior(unit, value, rng).map(drop),
            9 => edit.set_activation(unit, other % 3),
            10 => edit
                .add_root(unit, &UnitParameters::new(value, 2.0).with_activation(other % 3), rng)
                .map(drop),
            _ => {
                let plain = UnitParameters::new(value, 2.0);
                let parameters = if other % 2 == 0 { plain } else { plain.parent(other / 2 % 2, 0.5) };
                let children = vec![Link { unit: unit.index, weight: value }];
                edit.add_unit(&NewUnit { layer: unit.layer + 1, parameters, children, states }, rng).map(drop)
            }
        }
    }

    fn direct(self, net: &mut NetState, rng: &mut dyn Rng) -> cibp::Result<()> {
        let parts = Parts::from_bits_truncate(self.other as u8 & self.unit as u8);
        match self.method % 9 {
            0 => net.freeze(parts),
            1 => net.freeze(Parts::empty()),
            2 => net.freeze_unit(self.unit(net), parts)?,
            3 => net.set_inverse_temperature(self.value)?,
            4 => net.redraw_cells(rng),
            5 => net.set_cells(&net.completed_cells(), rng)?,
            _ => net.set_cell(self.unit % (ROWS + 1), self.other % 5, self.value, rng)?,
        }
        Ok(())
    }
}

fn kernel(choice: usize) -> Box<dyn Sampler> {
    match choice {
        0 => Box::new(HiddenStates::default()),
        1 => Box::new(HiddenStates::slice()),
        2 => Box::new(VisibleStates::default()),
        3 => Box::new(Births::default()),
        4 => Box::new(Edges::default()),
        5 => Box::new(Parameters::default()),
        6 => Box::new(Hyperparameters),
        7 => Box::new(Sweep::paper()),
        _ => Box::new(Sweep::default()),
    }
}

fn check_edit(net: &mut NetState, calls: &[Call], commit: bool, rng: &mut dyn Rng) {
    let (before, ln_before) = (portrait(net), net.ln_joint());
    let mut edit = net.edit();
    for call in calls {
        let ln_earlier = edit.ln_joint();
        if call.edit(&mut edit, rng).is_err() {
            assert_eq!(edit.ln_joint(), ln_earlier, "a refused call changed the net");
        }
    }
    let (change, ln_after) = (edit.ln_density_change(), edit.ln_joint());
    let tolerance = 1e-10 * (1.0 + ln_before.abs() + ln_after.abs());
    assert!((change - (ln_after - ln_before)).abs() <= tolerance, "{change} from {ln_before} to {ln_after}");
    if commit {
        edit.commit();
        assert_eq!(net.ln_joint(), ln_after);
    } else {
        edit.roll_back();
        assert_eq!(portrait(net), before);
    }
}

fn check_actions(prior: impl StructurePrior, activation: Activation, seed: u64, actions: &[Action]) {
    let (mut rng, limits) = (rng(seed), Limits { depth: 3, width: 6, edges: 24 });
    let builder = DeepBeliefNet::builder(mixed_data(ROWS as u32)).prior(prior).limits(limits);
    let builder = if seed % 4 < 2 {
        builder.activation(activation)
    } else {
        builder.activation_choices([activation, Activation::Identity]).heavy_tailed_weights(true)
    };
    let mut net =
        if seed.is_multiple_of(2) { builder.build(&mut rng) } else { builder.draw_from_prior(&mut rng) }
            .unwrap();
    for action in actions {
        match action {
            Action::Edit { calls, commit } => check_edit(&mut net, calls, *commit, &mut rng),
            Action::Direct(call) => {
                let before = portrait(&net);
                assert!(call.direct(&mut net, &mut rng).is_ok() || portrait(&net) == before);
            }
            Action::Step(choice) => drop(net.step(&mut kernel(*choice), &mut rng).unwrap()),
        }
        net.validate().unwrap();
        assert!(net.ln_joint().is_finite());
    }
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_sequence_of_calls_keeps_the_net_valid(
        prior in 0..3,
        activation in prop_oneof![Just(Activation::Sigmoid), Just(Activation::SoftRectified), Just(Activation::Step)],
        seed in any::<u64>(),
        actions in prop::collection::vec(action(), 1..30),
    ) {
        match prior {
            0 => check_actions(CascadingIbp::default(), activation, seed, &actions),
            1 => check_actions(CascadingIbp::shared(Ibp::default()), activation, seed, &actions),
            _ => check_actions(IbpStack::new(2, 1.0, 1.0).unwrap(), activation, seed, &actions),
        }
    }
}
