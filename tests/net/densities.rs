//! Densities of ten binary columns, against a sum over a grid of the net's two hidden states.

use cibp::net::{Network, UnitParameters};
use cibp::prelude::*;
use statrs::distribution::{Continuous, ContinuousCDF, Normal};

use crate::support::share;

const COLUMNS: usize = 10;
const HIDDEN_PRECISION: f64 = 0.3;

fn visible_units(rng: &mut StdRng) -> Vec<UnitParameters> {
    let unit = |_| {
        UnitParameters::new(rng.random_range(-1.0..1.0), 2.0)
            .parent(0, rng.random_range(-2.5..2.5))
            .parent(1, rng.random_range(-2.5..2.5))
    };
    (0..COLUMNS).map(unit).collect()
}

/// The probability of each of the 1,024 rows. Column c is bit c of a row's index.
fn enumerated(visible: &[UnitParameters]) -> Vec<f64> {
    let (standard, mut total) = (Normal::standard(), vec![0.0; 1 << COLUMNS]);
    let grid = || (-40..=40).map(|point| 0.15 * f64::from(point));
    for noises in grid().flat_map(|first| grid().map(move |second| [first, second])) {
        let outputs = noises.map(|noise| Sigmoid.output(noise / HIDDEN_PRECISION.sqrt()));
        let mut own = vec![noises.map(|noise| 0.15 * standard.pdf(noise)).iter().product::<f64>()];
        for unit in visible {
            let input =
                unit.bias + unit.parents.iter().map(|link| link.weight * outputs[link.unit]).sum::<f64>();
            let one = standard.cdf(input * unit.precision.sqrt());
            own = [1.0 - one, one].iter().flat_map(|cell| own.iter().map(move |rest| cell * rest)).collect();
        }
        total.iter_mut().zip(own).for_each(|(total, own)| *total += own);
    }
    total
}

/// The share within two errors has a standard error of 0.007 about 0.945, as errors are themselves estimated. That and
/// the sum each have a margin of five standard errors: a false alarm in about 1e-6 of seeds.
#[test]
fn densities_of_binary_rows_sum_to_one_and_have_honest_errors() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    let rows = DMatrix::from_fn(1 << COLUMNS, COLUMNS, |row, column| (row >> column & 1) as f64);
    let data = Dataset::from_matrix_as(rows.clone(), ColumnSpec::new(ColumnKind::Binary).levels([0.0, 1.0]))?;
    let visible = visible_units(&mut rng);
    let network =
        Network::new(vec![visible.clone(), vec![UnitParameters::new(0.0, HIDDEN_PRECISION); 2]], [Sigmoid])?;
    let (net, mut posterior) =
        (DeepBeliefNet::builder(data).start_from(network).build(&mut rng)?, Posterior::new());
    (0..48).try_for_each(|_| posterior.keep(&net))?;

    let (estimates, exact) = (posterior.ln_density(&rows, &mut rng)?, enumerated(&visible));
    let sum: f64 = estimates.iter().map(|estimate| estimate.value.exp()).sum();
    let variance: f64 =
        estimates.iter().map(|estimate| (estimate.value.exp() * estimate.error).powi(2)).sum();
    assert!(
        (sum - 1.0).abs() < 5.0 * variance.sqrt() && variance.sqrt() < 0.03,
        "{sum} ± {}",
        variance.sqrt()
    );
    let near = share(
        estimates
            .iter()
            .zip(exact)
            .map(|(estimate, exact)| (estimate.value - exact.ln()).abs() < 2.0 * estimate.error),
    );
    println!("{near} lie within two errors, and they sum to {sum}");
    assert!((0.91..0.98).contains(&near), "{near}");
    Ok(())
}
