//! A kernel written outside the crate, checked with the Geweke harness and added to the default sweep.

use cibp::diagnostics::{Geweke, GewekeScores};
use cibp::prelude::*;

/// Multiplies all the weights out of one hidden unit by a random factor c.
struct ScaleWeights {
    /// Scaling k weights has the Jacobian cᵏ. Leave it out to see the harness object.
    has_jacobian: bool,
}

impl Sampler for ScaleWeights {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> cibp::Result<Report> {
        let mut report = Report::default();
        for layer in 1..=net.depth() {
            // The order of a layer's units depends on the chain's history, so pick one at random.
            let parent = Unit::new(layer, rng.random_range(0..net.width(layer)));
            let children: Vec<(Unit, f64)> = net.children(parent).collect();
            if children.iter().any(|&(child, _)| net.frozen_in(child).contains(Parts::WEIGHTS)) {
                continue;
            }
            let ln_factor: f64 = rng.random_range(-0.7..0.7);
            let ln_jacobian = if self.has_jacobian { children.len() as f64 * ln_factor } else { 0.0 };

            let mut edit = net.edit();
            for (child, weight) in children {
                edit.set_weight(child, parent.index, weight * ln_factor.exp())?;
            }
            // An edit that is dropped rolls back.
            if report.count(rng.random::<f64>().ln() < edit.ln_density_change() + ln_jacobian) {
                edit.commit();
            }
        }
        Ok(report)
    }

    fn moves(&self) -> Parts {
        Parts::WEIGHTS
    }
}

fn check<S: Sampler>(new_sampler: impl Fn() -> S + Sync) -> cibp::Result<GewekeScores> {
    let shape = Dataset::from_matrix_as(DMatrix::zeros(3, 3), ColumnSpec::raw())?;
    Geweke::new(DeepBeliefNet::builder(shape)).run(new_sampler, 3_000, &mut StdRng::seed_from_u64(1))
}

fn main() -> cibp::Result<()> {
    println!("Alone. {}\n", check(|| ScaleWeights { has_jacobian: true })?);
    println!("Without its Jacobian. {}\n", check(|| ScaleWeights { has_jacobian: false })?);
    println!("After the sweep. {}", check(|| Sweep::default().then(ScaleWeights { has_jacobian: true }))?);
    Ok(())
}

/// An exact kernel fails for one seed in 10,000.
#[test]
fn the_kernel_is_exact_only_with_its_jacobian() -> cibp::Result<()> {
    for has_jacobian in [true, false] {
        let scores = check(|| ScaleWeights { has_jacobian })?;
        assert_eq!(scores.passed(), has_jacobian, "{scores}");
    }
    Ok(())
}
