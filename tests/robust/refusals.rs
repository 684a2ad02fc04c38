//! Invalid settings and data give typed errors that carry the bad value.

use cibp::Error;
use cibp::data::DataError;
use cibp::net::{Hyper, Hyperpriors, Network, TiedPrior, UnitParameters};
use cibp::prelude::*;

use crate::support::{mixed_data, one_factor, rng};

const NOT_POSITIVE: [f64; 4] = [0.0, -1.0, f64::NAN, f64::INFINITY];

#[track_caller]
fn assert_carries<T>(result: Result<T, impl Into<Error>>, bad: f64) {
    let carried = match result.err().map(Into::into) {
        Some(
            Error::InvalidValue { value, .. }
            | Error::NonFinite { value, .. }
            | Error::PrecisionOutOfBounds { value, .. }
            | Error::Data(DataError::InvalidSpec { value, .. } | DataError::InvalidCell { value, .. }),
        ) => value,
        other => panic!("{bad} gave {other:?}"),
    };
    assert!(carried == bad || (carried.is_nan() && bad.is_nan()), "{bad} was reported as {carried}");
}

#[test]
fn model_settings() {
    let builder = || DeepBeliefNet::builder(mixed_data(10));
    let under = |priors| builder().hyperpriors(priors).build(&mut rng(1));
    for bad in NOT_POSITIVE {
        assert_carries(builder().precision_bounds(bad, 10.0).build(&mut rng(1)), bad);
        assert_carries(builder().precision_bounds(0.1, bad).draw_from_prior(&mut rng(1)), bad);
        assert_carries(under(Hyperpriors::default().fix(Hyper::WeightPrecision, bad)), bad);
        let spread = TiedPrior { center: 0.0, global_spread: 1.0, layer_spread: bad };
        assert_carries(under(Hyperpriors::default().with(Hyper::BiasMean, spread)), bad);
        assert_carries(Network::new(vec![vec![UnitParameters::new(0.0, bad)]], [Sigmoid]), bad);
        assert_carries(builder().build(&mut rng(1)).unwrap().set_inverse_temperature(bad), bad);
    }
    assert_carries(builder().activations::<Sigmoid>([]).build(&mut rng(1)), 0.0);
}

#[test]
fn fit_and_query_settings() {
    let (data, fit) = (mixed_data(10), Fit::new().sweeps(2));
    for (fit, bad) in [
        (fit.sweeps(0), 0.0),
        (fit.chains(0), 0.0),
        (fit.chains(5_000), 5_000.0),
        (fit.draws(0), 0.0),
        (fit.warm_up_share(1.0), 1.0),
        (fit.warm_up_share(f64::NAN), f64::NAN),
    ] {
        assert_carries(fit.run(&data, &mut rng(1)), bad);
    }
    let posterior = fit.run(&data, &mut rng(1)).unwrap().posterior().unwrap();
    for bad in NOT_POSITIVE {
        assert_carries(posterior.query().coverage(bad).impute(&data, &mut rng(1)), bad);
    }
    assert_carries(posterior.query().passes(0).impute(&data, &mut rng(1)), 0.0);
    assert_carries(posterior.query().draws(0).fantasies(1, &mut rng(1)), 0.0);
    assert!(matches!(Posterior::<Sigmoid>::new().impute(&data, &mut rng(1)), Err(Error::NoDraws)));
}

#[test]
fn the_least_budgets_still_give_answers() {
    let (data, no_time) = (mixed_data(10), std::time::Duration::ZERO);
    for fit in [Fit::new().sweeps(1), Fit::new().time(no_time), Fit::new().sweeps(3).warm_up_share(0.0)] {
        let posterior = fit.run(&data, &mut rng(1)).unwrap().posterior().unwrap();
        for query in [posterior.query().passes(1), posterior.query().time_limit(no_time)] {
            assert!(query.impute(&data, &mut rng(1)).unwrap().mean().iter().all(|cell| cell.is_finite()));
        }
    }
}

#[test]
fn declarations() {
    let declared = |spec: ColumnSpec| Dataset::from_matrix_as(DMatrix::from_element(2, 1, 1.0), spec);
    let real = || ColumnSpec::new(ColumnKind::Real);
    for bad in NOT_POSITIVE {
        assert_carries(declared(real().step(bad)), bad);
        assert_carries(declared(real().scale(0.0, bad)), bad);
        assert_carries(declared(ColumnKind::Bounded { lower: 0.0, upper: bad }.into()), bad);
    }
    assert_carries(declared(real().scale(f64::NAN, 1.0)), f64::NAN);
    assert_carries(declared(ColumnSpec::new(ColumnKind::Ordinal).levels([1.0, 2.0, 2.0])), 2.0);
    assert_carries(declared(ColumnSpec::new(ColumnKind::Binary).levels([1.0, 2.0, 3.0])), 3.0);
    assert_carries(declared(ColumnKind::Bounded { lower: 2.0, upper: 3.0 }.into()), 1.0);
}

#[test]
fn labels_must_differ_and_match_their_levels() {
    let table = Table::new().labels("size", ["S", "M"]);
    let declared = |spec| Dataset::from_table_with(&table, &[("size", spec)]);
    let ordinal = || ColumnSpec::new(ColumnKind::Ordinal);
    assert_carries(declared(ordinal().labels(["S", "M", "S"])), 1.0);
    assert_carries(declared(ordinal().levels([0.0, 1.0, 2.0])), 2.0);
}

#[test]
fn a_cell_whose_state_would_overflow() {
    let tiny_scale = ColumnSpec::new(ColumnKind::Real).scale(0.0, 1e-300);
    assert_carries(Dataset::from_matrix_as(DMatrix::from_element(1, 1, 1e100), tiny_scale), 1e100);
}

#[test]
fn data_without_rows_with_infinities_or_of_the_wrong_shape() {
    for (rows, columns) in [(0, 3), (3, 0)] {
        assert_eq!(
            Dataset::from_matrix(&DMatrix::zeros(rows, columns)).unwrap_err(),
            DataError::Empty { rows, columns }
        );
    }
    let data = Dataset::from_matrix(&one_factor(5, 3, 1)).unwrap();
    let mut net = DeepBeliefNet::builder(data.clone()).build(&mut rng(1)).unwrap();
    for bad in [f64::INFINITY, f64::NEG_INFINITY, 1e200] {
        let mut rows = one_factor(5, 3, 1);
        rows[(3, 1)] = bad;
        assert_eq!(Dataset::from_matrix(&rows).unwrap_err().row(), Some(3));
        assert_carries(Dataset::from_matrix(&rows), bad);
        assert_carries(net.set_cells(&rows, &mut rng(1)), bad);
        assert_carries(net.set_cell(3, 1, bad, &mut rng(1)), bad);
    }
    assert_eq!(
        data.with_rows(&one_factor(5, 2, 1)).unwrap_err(),
        DataError::WrongWidth { expected: 3, found: 2 }
    );
    let ragged = Table::new().numbers("a", [1.0, 2.0]).numbers("b", [1.0]);
    assert!(matches!(
        Dataset::from_table(&ragged),
        Err(DataError::WrongHeight { expected: 2, found: 1, .. })
    ));
}
