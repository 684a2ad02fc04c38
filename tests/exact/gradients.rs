//! The flat density and its gradient, and Hamiltonian Monte Carlo on them.

use cibp::prelude::*;
use rand_distr::StandardNormal;

use crate::models::*;

geweke_tests! {
    passed == true;
    hamiltonian: 4_000, on(small()), Hamiltonian { drops_jacobian: false };
    adaptive_hamiltonian: 3_000, on(smooth(mixed(3))).prepare(freeze_units(0..2)), Hamiltonian { drops_jacobian: false };
    tempered_hamiltonian: 3_000, on(open_cells()).prepare(temper), Hamiltonian { drops_jacobian: false };
}

geweke_tests! {
    passed == false;
    hamiltonian_without_the_jacobian: 4_000, on(small()), Hamiltonian { drops_jacobian: true };
}

struct Hamiltonian {
    drops_jacobian: bool,
}

impl Sampler for Hamiltonian {
    fn step(&mut self, net: &mut NetState, rng: &mut dyn Rng) -> cibp::Result<Report> {
        let (mut density, size) = (net.flat_density()?, rng.random_range(0.01..0.08));
        let (mut position, mut gradient) = (density.position(), vec![0.0; density.dimension()]);
        let mut momentum: Vec<f64> = position.iter().map(|_| rng.sample(StandardNormal)).collect();
        let kinetic = |momentum: &[f64]| 0.5 * momentum.iter().map(|value| value * value).sum::<f64>();
        let add = |to: &mut [f64], factor: f64, from: &[f64]| {
            to.iter_mut().zip(from).for_each(|(to, from)| *to += factor * from)
        };

        let (first, first_kinetic) =
            (density.ln_density_and_gradient(&position, &mut gradient)?, kinetic(&momentum));
        let mut last = first;
        for _ in 0..6 {
            add(&mut momentum, 0.5 * size, &gradient);
            add(&mut position, size, &momentum);
            last = density.ln_density_and_gradient(&position, &mut gradient)?;
            add(&mut momentum, 0.5 * size, &gradient);
        }
        let (mut report, mut edit) = (Report::default(), net.edit());
        if last.is_finite() {
            edit.set_flat_position(&position)?;
        }
        let change = if self.drops_jacobian { edit.ln_density_change() } else { last - first };
        if report.count(rng.random::<f64>().ln() < change + first_kinetic - kinetic(&momentum)) {
            edit.commit();
        }
        Ok(report)
    }
}

#[test]
fn the_gradient_is_that_of_the_density() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    // Rows are taken 512 at a time.
    for (rows, frozen) in
        [(3, Parts::empty()), (530, Parts::empty()), (5, Parts::WEIGHTS), (5, Parts::HIDDEN_STATES)]
    {
        let mut net = smooth(mixed(rows).prior(dense(&[5, 3, 2]))).draw_from_prior(&mut rng)?;
        net.set_inverse_temperature(0.7)?;
        net.freeze(frozen);
        let mut density = net.flat_density()?;
        let (mut position, mut gradient) = (density.position(), vec![0.0; density.dimension()]);
        let value = density.ln_density_and_gradient(&position, &mut gradient)?;
        assert_eq!(value, density.ln_density(&position)?);
        for (at, slope) in gradient.into_iter().enumerate() {
            let start = position[at];
            let [above, below, _] = [1e-6, -1e-6, 0.0].map(|shift| {
                position[at] = start + shift;
                density.ln_density(&position).unwrap()
            });
            assert!(
                ((above - below) / 2e-6 - slope).abs() < 1e-4 * (1.0 + slope.abs()),
                "entry {at} of {rows} rows"
            );
        }
    }
    Ok(())
}

#[test]
fn the_density_changes_as_the_joint_does() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(2);
    let mut net = smooth(mixed(7).prior(dense(&[5, 3, 2]))).draw_from_prior(&mut rng)?;
    net.freeze(Parts::PRECISIONS);
    let mut density = net.flat_density()?;
    let start = density.position();
    assert_eq!(start.len(), 10 + 21 + 5 * 7);
    let moved: Vec<f64> = start.iter().map(|value| value + rng.random_range(-0.5..0.5)).collect();
    let change = density.ln_density(&moved)? - density.ln_density(&start)?;
    assert_eq!(density.ln_density(&vec![f64::NAN; start.len()])?, f64::NEG_INFINITY);
    assert!(density.ln_density(&start[1..]).is_err());

    let mut edit = net.edit();
    edit.set_flat_position(&moved)?;
    assert!((edit.ln_density_change() - change).abs() < 1e-8 * change.abs());
    assert_eq!(edit.flat_density()?.position(), moved);

    let steps = small().prior(dense(&[3, 1])).activation(Step).build(&mut rng)?;
    assert!(matches!(steps.flat_density(), Err(cibp::Error::NoSlope { .. })));
    Ok(())
}

/// The default model, less the activation that has no slope.
fn smooth<P: cibp::prior::StructurePrior>(model: cibp::net::Builder<P>) -> cibp::net::Builder<P> {
    adaptive(model).activation_choices([Activation::SoftRectified, Activation::Identity, Activation::Sigmoid])
}
