//! The net as one block of a larger Gibbs sampler: a regression whose residuals the net models.
//!
//! Each response is y = slope · t + r, with a slope for each column and the rows of r from the net.

use cibp::diagnostics::{GewekeScores, Readings};
use cibp::nalgebra::{DVector, RowDVector};
use cibp::net::{Builder, Network, UnitParameters};
use cibp::prelude::*;
use rand_distr::StandardNormal;

/// Each slope's prior is a centred Gaussian of this precision.
const SLOPE_PRECISION: f64 = 1.0;

struct Regression {
    covariate: DVector<f64>,
    responses: DMatrix<f64>,
    slopes: RowDVector<f64>,
    net: DeepBeliefNet,
}

/// The columns are declared, so that the model does not depend on the first residuals that it sees.
fn net_on(residuals: DMatrix<f64>) -> cibp::Result<Builder> {
    Ok(DeepBeliefNet::builder(Dataset::from_matrix_as(residuals, ColumnSpec::raw())?))
}

impl Regression {
    /// Draws the slopes given the net's hidden states, and then moves the net given the new residuals.
    fn step(&mut self, sampler: &mut Sweep, mut rng: &mut dyn Rng) -> cibp::Result<()> {
        for (column, slope) in self.slopes.iter_mut().enumerate() {
            let unit = Unit::new(0, column);
            let unexplained = self.responses.column(column) - DVector::from(self.net.unit_inputs(unit)?);
            let noise_precision = self.net.unit(unit)?.precision;
            let precision = SLOPE_PRECISION + noise_precision * self.covariate.norm_squared();
            let mean = noise_precision * self.covariate.dot(&unexplained) / precision;
            *slope = mean + rng.sample::<f64, _>(StandardNormal) / precision.sqrt();
        }
        self.net.set_cells(&(&self.responses - &self.covariate * &self.slopes), &mut rng)?;
        self.net.step(sampler, rng).map(drop)
    }

    fn redraw_responses(&mut self, rng: &mut dyn Rng) {
        self.net.redraw_cells(rng);
        self.responses = self.net.data().values() + &self.covariate * &self.slopes;
    }

    fn read(&self) -> Readings {
        Readings::of(&self.net)
            .with("slope", self.slopes.mean())
            .with("slope_squared", self.slopes.norm_squared())
    }
}

/// A Geweke test of the joint chain: from a draw of everything, alternate new responses and a step.
fn check(rng: &mut StdRng) -> cibp::Result<GewekeScores> {
    GewekeScores::of_chains(4_000, rng, |rng| {
        let responses = DMatrix::zeros(3, 3);
        let mut model = Regression {
            covariate: DVector::from(vec![-1.0, 0.5, 1.5]),
            slopes: RowDVector::from_fn(3, |_, _| rng.sample(StandardNormal)) / SLOPE_PRECISION.sqrt(),
            net: net_on(responses.clone())?.draw_from_prior(rng)?,
            responses,
        };
        let (start, mut sampler) = (model.read(), Sweep::default());
        for _ in 0..5 {
            model.redraw_responses(rng);
            model.step(&mut sampler, rng)?;
        }
        Ok([start, model.read()])
    })
}

/// The posterior mean of the slopes, for responses whose residuals share a hidden cause.
fn fit(planted_slopes: &RowDVector<f64>, rng: &mut StdRng) -> cibp::Result<RowDVector<f64>> {
    let (rows, columns, sweeps) = (300, planted_slopes.len(), 1_000);
    let visible = vec![UnitParameters::new(0.0, 10.0).parent(0, 1.0); columns];
    let noise = Network::new(vec![visible, vec![UnitParameters::new(0.0, 0.5)]], [Sigmoid])?;
    let covariate = DVector::from_fn(rows, |_, _| rng.sample(StandardNormal));
    let responses = &covariate * planted_slopes + noise.simulate(rows, rng)?;

    let net = net_on(responses.clone())?.build(rng)?;
    let mut model = Regression { covariate, responses, slopes: RowDVector::zeros(columns), net };
    let (mut sampler, mut total) = (Sweep::default(), RowDVector::zeros(columns));
    (0..sweeps).try_for_each(|_| model.step(&mut sampler, rng))?;
    for _ in 0..sweeps {
        model.step(&mut sampler, rng)?;
        total += &model.slopes;
    }
    Ok(total / f64::from(sweeps))
}

fn main() -> cibp::Result<()> {
    let (mut rng, planted) = (StdRng::seed_from_u64(1), RowDVector::from(vec![1.0, -0.5, 0.0, 2.0]));
    println!("{}", check(&mut rng)?);
    println!("planted slopes {:.2?}", planted.as_slice());
    println!("posterior mean {:.2?}", fit(&planted, &mut rng)?.as_slice());
    Ok(())
}

/// An exact sampler fails for one seed in 10,000.
#[test]
fn the_joint_chain_is_exact() -> cibp::Result<()> {
    let scores = check(&mut StdRng::seed_from_u64(1))?;
    assert!(scores.passed(), "{scores}");
    assert_eq!(scores.score("slope").map(|score| score.changed), Some(scores.chains));
    Ok(())
}
