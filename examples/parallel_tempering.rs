//! Parallel tempering: the caller's own loop over several nets.
//!
//! Negating a sigmoid unit's states, bias and weights changes nothing that the data can see, so this
//! one-factor posterior has two modes of equal mass. A lone chain seldom crosses between them.

use cibp::diagnostics::{Summary, Trace};
use cibp::net::{Network, UnitParameters};
use cibp::prelude::*;
use cibp::prior::FixedStructure;

/// Inverse temperatures. They need only reach down to where the factor dissolves and its sign is free.
const LADDER: [f64; 7] = [1.0, 0.92, 0.85, 0.79, 0.74, 0.69, 0.6];
const SWEEPS: usize = 30_000;
const BURN_IN: usize = 1_000;

/// Traces the coldest net: which mode it is in, and a precision, which is alike in both.
fn run(ladder: &[f64]) -> cibp::Result<Summary> {
    let rng = &mut StdRng::seed_from_u64(1);
    let visible = vec![UnitParameters::new(0.0, 8.0).parent(0, 2.0); 3];
    let planted = Network::new(vec![visible, vec![UnitParameters::new(0.0, 0.3)]], [Sigmoid])?;
    let data = Dataset::from_matrix_as(planted.simulate(8, rng)?, ColumnSpec::raw())?;
    let model = DeepBeliefNet::builder(data).prior(FixedStructure::new(planted.structure()));

    let mut nets = Vec::new();
    for &power in ladder {
        let mut net = model.clone().build(rng)?;
        net.set_inverse_temperature(power)?;
        nets.push(net);
    }
    let (mut sampler, mut trace) = (Sweep::default(), Trace::new());
    for sweep in 0..SWEEPS {
        for net in &mut nets {
            net.step(&mut sampler, rng)?;
        }
        // Even and odd pairs take turns, which carries a net along the ladder without doubling back.
        for pair in nets[sweep % 2..].chunks_exact_mut(2) {
            propose_swap(pair, rng)?;
        }
        if sweep >= BURN_IN {
            let unit = &nets[0].layer(0)[0];
            trace.record([("sign", unit.parents[0].weight.signum()), ("ln_precision", unit.precision.ln())]);
        }
    }
    Ok(Summary::of(&[trace]))
}

/// Proposes that two nets trade temperatures, and so places on the ladder.
fn propose_swap(pair: &mut [DeepBeliefNet<FixedStructure>], rng: &mut StdRng) -> cibp::Result<()> {
    let (cold, hot) = (pair[0].inverse_temperature(), pair[1].inverse_temperature());
    let swapped = pair[0].ln_joint_at(hot)? + pair[1].ln_joint_at(cold)?;
    if rng.random::<f64>().ln() < swapped - pair[0].ln_joint() - pair[1].ln_joint() {
        pair.swap(0, 1);
        pair[0].set_inverse_temperature(cold)?;
        pair[1].set_inverse_temperature(hot)?;
    }
    Ok(())
}

fn main() -> cibp::Result<()> {
    println!("One chain. The sign's true mean is 0.\n{}\n", run(&LADDER[..1])?);
    println!("A ladder of {}.\n{}", LADDER.len(), run(&LADDER)?);
    Ok(())
}

/// Each comparison allows 4.5 Monte Carlo errors: a false alarm for about one seed in 10,000, given that
/// the errors are themselves estimates.
#[test]
fn the_ladder_finds_both_modes_and_keeps_the_posterior() -> cibp::Result<()> {
    let (lone, tempered) = (run(&LADDER[..1])?, run(&LADDER)?);
    let figures = |summary: &Summary, name| *summary.statistic(name).unwrap().mixing.figures().unwrap();
    let sign = figures(&tempered, "sign");
    assert!(sign.mcse_mean < 0.15 && sign.mean.abs() < 4.5 * sign.mcse_mean, "{tempered}");
    let [lone, tempered] = [&lone, &tempered].map(|summary| figures(summary, "ln_precision"));
    assert!((lone.mean - tempered.mean).abs() < 4.5 * lone.mcse_mean.hypot(tempered.mcse_mean));
    Ok(())
}
