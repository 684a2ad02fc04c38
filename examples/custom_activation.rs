//! An activation written outside the crate, checked with the Geweke harness and fitted to data.

use cibp::diagnostics::{Geweke, GewekeScores};
use cibp::net::{Network, UnitParameters};
use cibp::prelude::*;

/// The precision of the noise in each planted column.
const PLANTED_PRECISION: f64 = 25.0;

/// A rectifier that lets through a share of negative states.
#[derive(Debug, Clone, Copy)]
struct Leaky {
    leak: f64,
}

const LEAKY: Leaky = Leaky { leak: 0.2 };

impl UnitActivation for Leaky {
    fn output(&self, x: f64) -> f64 {
        if x > 0.0 { x } else { self.leak * x }
    }

    // Optional: it lets the sampler aim its proposals.
    fn slope(&self, x: f64) -> Option<f64> {
        Some(if x > 0.0 { 1.0 } else { self.leak })
    }
}

fn check(rng: &mut StdRng) -> cibp::Result<GewekeScores> {
    let shape = Dataset::from_matrix_as(DMatrix::zeros(3, 3), ColumnSpec::raw())?;
    Geweke::new(DeepBeliefNet::builder(shape).activation(LEAKY)).run(Sweep::default, 2_000, rng)
}

/// Fits rows in which one leaky unit drives six columns, and gives the most children of any hidden unit.
fn fit(rng: &mut StdRng) -> cibp::Result<usize> {
    let visible = [1.0, -1.0, 0.8, -0.8, 1.2, -1.2]
        .map(|weight| UnitParameters::new(0.0, PLANTED_PRECISION).parent(0, weight));
    let planted = Network::new(vec![visible.into(), vec![UnitParameters::new(0.0, 1.0)]], [LEAKY])?;
    let data = Dataset::from_matrix_as(planted.simulate(300, rng)?, ColumnSpec::raw())?;

    let mut net = DeepBeliefNet::builder(data).activation(LEAKY).build(rng)?;
    let mut sampler = Sweep::default();
    net.warm_up(&mut sampler, 300, rng)?;
    net.step(&mut sampler.repeated(100), rng)?;
    Ok(net.child_counts().of_parents(0).iter().copied().max().unwrap_or(0))
}

fn main() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    println!("{}", check(&mut rng)?);
    println!("The planted unit has 6 children, and the largest learned one has {}.", fit(&mut rng)?);
    Ok(())
}

/// An exact sampler fails for one seed in 10,000.
#[test]
fn the_sweep_is_exact_with_it() -> cibp::Result<()> {
    let scores = check(&mut StdRng::seed_from_u64(1))?;
    assert!(scores.passed(), "{scores}");
    Ok(())
}
