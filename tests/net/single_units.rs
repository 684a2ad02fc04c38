//! One unit or one cell on its own.

use approx::assert_relative_eq;
use cibp::prelude::*;
use cibp::unit::{Activation, Behaviour, NoisyUnit};

/// Five standard errors: a false alarm in under 1e-5 of seeds.
#[test]
fn a_unit_s_draws_follow_its_output_density() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    for activation in
        [Activation::Sigmoid, Activation::Rectified, Activation::SoftRectified, Activation::Identity]
    {
        let unit = NoisyUnit::new(activation, 0.4, 1.5)?;
        let mass = (0..600)
            .map(|point| unit.ln_density(0.2005 + 0.001 * f64::from(point)).map(f64::exp))
            .sum::<cibp::Result<f64>>()?
            * 0.001;
        let share =
            (0..40_000).filter(|_| (0.2..0.8).contains(&unit.sample(&mut rng))).count() as f64 / 40_000.0;
        assert_relative_eq!(mass, share, epsilon = 0.0125);
    }
    let step = NoisyUnit::new(Activation::Step, 0.4, 1.5)?;
    assert_relative_eq!(step.ln_density(0.0)?.exp() + step.ln_density(1.0)?.exp(), 1.0);
    assert_eq!(step.ln_density(0.0)?, NoisyUnit::new(Rectified, 0.4, 1.5)?.ln_density(0.0)?);
    assert_eq!(step.ln_density(0.5)?, f64::NEG_INFINITY);
    Ok(())
}

#[test]
fn precision_sets_a_sigmoid_unit_s_behaviour() {
    let mut rng = StdRng::seed_from_u64(2);
    for (precision, behaviour) in
        [(0.01, Behaviour::NearlyBinary), (1.0, Behaviour::Continuous), (1e3, Behaviour::NearlyDeterministic)]
    {
        let noise =
            rand_distr::Normal::new(0.0, f64::powf(precision, -0.5)).expect("the deviation is positive");
        let states: Vec<f64> = (0..2_000).map(|row| f64::from(row).sin() + noise.sample(&mut rng)).collect();
        assert_eq!(Behaviour::of(&Sigmoid, &states, precision), behaviour);
    }
}

#[test]
fn a_cell_s_density_integrates_to_one_in_the_caller_s_units() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(3);
    let skewed: Vec<f64> =
        (0..300).map(|_| 40.0 * (1.5 * rng.random::<f64>() + 1.5 * rng.random::<f64>()).exp()).collect();
    let table = Table::new()
        .numbers("exact", skewed.clone())
        .numbers("rounded", skewed.iter().map(|value| (value / 5.0).round() * 5.0));
    let mut net = DeepBeliefNet::builder(Dataset::from_table(&table)?).build(&mut rng)?;
    net.warm_up(&mut Sweep::default(), 3, &mut rng)?;
    let total = |column: usize, step: f64| -> cibp::Result<f64> {
        let (cell, floor) =
            (net.cell(7, column)?, net.data().columns()[column].bounds().0.expect("it is positive"));
        let density = |point: u32| cell.ln_density(floor + step * f64::from(point)).exp();
        // An exact value at a bound has a probability, and not a density.
        let at_floor = density(0) * net.data().columns()[column].step().unwrap_or(1.0);
        Ok(at_floor + (1..400_000).map(|point| step * density(point)).sum::<f64>())
    };
    assert_relative_eq!(total(0, 0.01)?, 1.0, epsilon = 1e-4);
    assert_relative_eq!(total(1, 5.0)?, 1.0, epsilon = 1e-9);
    Ok(())
}
