//! Hands a net of fixed structure to nuts-rs, and compares its posterior with the default sampler's.

use std::collections::HashMap;
use std::error::Error;

use cibp::diagnostics::{Figures, Mixing};
use cibp::net::{FlatDensity, Hyper, Hyperpriors, Network, UnitParameters};
use cibp::prelude::*;
use cibp::prior::FixedStructure;
use nuts_rs::{Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError, Settings};

const WEIGHTS: [f64; 4] = [1.5, -1.0, 2.0, 0.8];
const WARM_UP: usize = 1_000;
const DRAWS: usize = 4_000;
/// The default sampler's sweeps for each of its draws.
const SWEEPS: usize = 10;

type Net = DeepBeliefNet<FixedStructure>;
type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Target<'a>(FlatDensity<'a>);

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct Failure(#[from] cibp::Error);

impl LogpError for Failure {
    fn is_recoverable(&self) -> bool {
        false
    }
}

impl HasDims for Target<'_> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        [("unconstrained_parameter".into(), self.0.dimension() as u64)].into()
    }
}

impl CpuLogpFunc for Target<'_> {
    type LogpError = Failure;
    type ExpandedVector = Vec<f64>;
    type FlowParameters = ();

    fn dim(&self) -> usize {
        self.0.dimension()
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> std::result::Result<f64, Failure> {
        Ok(self.0.ln_density_and_gradient(position, gradient)?)
    }

    fn expand_vector<R: Rng + ?Sized>(
        &mut self,
        _: &mut R,
        position: &[f64],
    ) -> std::result::Result<Vec<f64>, CpuMathError> {
        Ok(position.into())
    }
}

/// One sigmoid unit above four columns. The flat vector has no hyperparameters, so both samplers hold them fixed.
fn net(rng: &mut StdRng) -> Result<Net> {
    let visible = WEIGHTS.map(|weight| UnitParameters::new(0.0, 3.0).parent(0, weight));
    let planted =
        Network::new(vec![visible.into(), vec![UnitParameters::new(0.0, 0.5)]], [Activation::Sigmoid])?;
    let data = Dataset::from_matrix_as(planted.simulate(40, rng)?, ColumnSpec::raw())?;
    let model = DeepBeliefNet::builder(data).prior(FixedStructure::new(planted.structure()));
    let mut net = model.hyperpriors(fixed_hyperpriors()).build(rng)?;
    net.freeze(Parts::HYPERPARAMETERS);
    Ok(net)
}

fn fixed_hyperpriors() -> Hyperpriors {
    let values = Hyper::ALL.into_iter().zip([0.0, 0.5, 0.0, 1.0, 4.0, 2.0]);
    values.fold(Hyperpriors::default(), |all, (hyper, value)| all.fix(hyper, value))
}

/// Each column's ln ν and the size of its weight, whose sign the data cannot tell.
fn watched(net: &NetState) -> Vec<f64> {
    net.layer(0).iter().flat_map(|unit| [unit.precision.ln(), unit.parents[0].weight.abs()]).collect()
}

fn by_nuts(start: &Net, rng: &mut StdRng) -> Result<Vec<Vec<f64>>> {
    let settings = DiagNutsSettings { num_tune: WARM_UP as u64, ..DiagNutsSettings::default() };
    let (density, mut net) = (start.flat_density()?, start.clone());
    let first = density.position();
    let mut chain = settings.new_chain(0, CpuMath::new(Target(density)), rng)?;
    chain.set_position(&first)?;
    let draws = (0..WARM_UP + DRAWS).map(|_| {
        let mut edit = net.edit();
        edit.set_flat_position(&chain.draw()?.0)?;
        Ok(watched(&edit))
    });
    draws.collect()
}

fn by_sweeps(start: &Net, rng: &mut StdRng) -> Result<Vec<Vec<f64>>> {
    let (mut net, mut sampler) = (start.clone(), Sweep::default().repeated(SWEEPS));
    (0..WARM_UP + DRAWS).map(|_| Ok(net.step(&mut sampler, rng).map(|_| watched(&net))?)).collect()
}

fn figures(draws: &[Vec<f64>], quantity: usize) -> Result<Figures> {
    let chain: Vec<f64> = draws[WARM_UP..].iter().map(|draw| draw[quantity]).collect();
    Ok(*Mixing::of(&[chain]).figures().ok_or("a chain did not move")?)
}

/// Prints each quantity's two means, and gives their largest gap in standard errors.
fn compare(rng: &mut StdRng) -> Result<f64> {
    let net = net(rng)?;
    let (theirs, ours, mut largest) = (by_nuts(&net, rng)?, by_sweeps(&net, rng)?, 0.0_f64);
    for quantity in 0..2 * WEIGHTS.len() {
        let (nuts, sweep) = (figures(&theirs, quantity)?, figures(&ours, quantity)?);
        let (name, error) = (["ln ν", "|w| "][quantity % 2], nuts.mcse_mean.hypot(sweep.mcse_mean));
        println!(
            "{name} of column {}: NUTS {:.3}, Sweep {:.3}, ± {error:.3}",
            quantity / 2,
            nuts.mean,
            sweep.mean
        );
        largest = largest.max((nuts.mean - sweep.mean).abs() / error);
    }
    Ok(largest)
}

fn main() -> Result<()> {
    println!("The largest gap is {:.1} standard errors.", compare(&mut StdRng::seed_from_u64(1))?);
    Ok(())
}

/// One of eight standard normals passes 4.5 for one seed in 18,000.
#[test]
fn the_two_samplers_agree() -> Result<()> {
    assert!(compare(&mut StdRng::seed_from_u64(1))? < 4.5);
    Ok(())
}
