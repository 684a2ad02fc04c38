//! Verdicts on chains whose predictions are known exactly: one Gaussian column, without hidden units.

use cibp::diagnostics::Doubt;
use cibp::fit::{Budget, PerChain, Run};
use cibp::prelude::*;
use cibp::prior::IbpStack;

/// From a chain's number and its count of sweeps, the column's mean and precision. `None` fails the sweep.
type Script = fn(usize, u32) -> Option<(f64, f64)>;

/// It cannot be cloned, which a verdict must not need.
struct Scripted {
    script: Script,
    chain: usize,
    sweeps: u32,
}

impl Sampler for Scripted {
    fn step(&mut self, net: &mut NetState, _rng: &mut dyn Rng) -> cibp::Result<Report> {
        let (mean, precision) =
            (self.script)(self.chain, self.sweeps + 1).ok_or(cibp::Error::custom("the script ends"))?;
        self.sweeps += 1;
        let mut edit = net.edit();
        edit.set_bias(Unit::new(0, 0), mean)?;
        edit.set_precision(Unit::new(0, 0), precision)?;
        edit.commit();
        Ok(Report::default())
    }
}

fn scripted(sweeps: u64, script: Script) -> cibp::Result<Run<IbpStack, Activation, Scripted>> {
    let data = Dataset::from_matrix_as(DMatrix::zeros(100, 1), ColumnSpec::raw())?;
    let model = DeepBeliefNet::builder(data).prior(IbpStack::new(0, 1.0, 1.0)?);
    let samplers = PerChain(|chain| Scripted { script, chain, sweeps: 0 });
    Fit::new().sweeps(sweeps).start_with(model, samplers, &mut StdRng::seed_from_u64(1))?.finish()
}

fn doubts(run: &Run<IbpStack, Activation, Scripted>) -> Vec<Doubt> {
    run.summary().verdict.expect("a run has a verdict").prediction_doubts
}

#[test]
fn a_model_without_hidden_units_can_converge() -> cibp::Result<()> {
    assert_eq!(doubts(&scripted(400, |_, _| Some((0.0, 1.0)))?), []);
    Ok(())
}

#[test]
fn a_halved_error_is_a_gain_of_a_half() -> cibp::Result<()> {
    let found = doubts(&scripted(400, |_, sweep| Some((0.0, if sweep > 300 { 4.0 } else { 1.0 })))?);
    assert!(matches!(found[..], [Doubt::StillImproving { gain }] if (gain - 0.5).abs() < 0.02), "{found:?}");
    Ok(())
}

/// The average of the means 0, 2, 0 and 2 has an estimated variance of 1/3.
#[test]
fn chains_that_stand_apart_add_to_the_error() -> cibp::Result<()> {
    let found = doubts(&scripted(400, |chain, _| Some((2.0 * (chain % 2) as f64, 1.0)))?);
    let expected = (4f64 / 3.0).sqrt() - 1.0;
    assert!(
        matches!(found[..], [Doubt::ChainsDisagree { excess }] if (excess - expected).abs() < 0.02),
        "{found:?}"
    );
    Ok(())
}

#[test]
fn a_chain_that_lost_its_draws_to_a_longer_warm_up_is_not_judged() -> cibp::Result<()> {
    let mut run = scripted(200, |chain, sweep| (chain < 3 || sweep <= 200).then_some((0.0, 1.0)))?;
    run.extend_to(Budget::Sweeps(1_000))?;
    while run.posterior().is_err() {
        assert!(run.advance().is_err());
    }
    assert!(matches!(doubts(&run)[..], [Doubt::NotJudged { .. }]));
    Ok(())
}
