//! Asks whether the start matters: two chains from an empty net, and two from one three times too wide, by `step` alone.

use std::path::PathBuf;
use std::time::Instant;

use cibp::diagnostics::Mixing;
use cibp::io::csv;
use cibp::net::{Network, UnitParameters};
use cibp::prelude::*;
use clap::Parser;

const HELD_OUT: usize = 30;
const DRAWS: usize = 40;
/// A unit is strong if it explains this share of the variance of two or more children.
const STRONG_SHARE: f64 = 0.1;

/// Prints each chain's mean number of strong first-layer units and held-out log density, and their R-hats.
#[derive(Parser)]
struct Arguments {
    /// A CSV file. Its last 30 rows are held out.
    table: PathBuf,
    /// The widths that it is thought to have, lowest layer first.
    #[arg(required = true, value_parser = clap::value_parser!(u16).range(1..=1000))]
    widths: Vec<u16>,
    /// Sweeps of each chain. The second half is judged.
    #[arg(long, default_value_t = 8_000)]
    sweeps: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// Each unit has three times its share of children, by small random weights, and the activations take turns.
fn wide_network(visible: usize, widths: &[u16], rng: &mut StdRng) -> cibp::Result<Network> {
    let choices = [Activation::SoftRectified, Activation::Identity, Activation::Sigmoid, Activation::Step];
    let mut layers = vec![vec![UnitParameters::new(0.0, 1.0); visible]];
    for width in widths.iter().map(|&width| 3 * usize::from(width)) {
        let depth = layers.len() - 1;
        let below = &mut layers[depth];
        for edge in 0..3 * width * below.len().div_ceil(width) {
            let child = rng.random_range(0..below.len());
            below[child] = below[child].clone().parent(edge % width, rng.random_range(-0.3..0.3));
        }
        layers.push(
            (0..width)
                .map(|unit| UnitParameters::new(0.0, 1.0).with_activation(unit % choices.len()))
                .collect(),
        );
    }
    Network::with_choices(layers, choices)
}

fn strong_units(net: &NetState) -> usize {
    let is_strong = |&index: &usize| {
        let variance = net.outputs(1).column(index).variance();
        let is_explained = |(child, weight): &(Unit, f64)| {
            weight * weight * variance >= STRONG_SHARE * net.states(0).column(child.index).variance()
        };
        net.children(Unit::new(1, index)).filter(is_explained).count() >= 2
    };
    (0..net.width(1)).filter(is_strong).count()
}

fn report(name: &str, chains: &[Vec<f64>]) {
    let means: Vec<f64> = chains.iter().map(|chain| chain.iter().sum::<f64>() / chain.len() as f64).collect();
    let rhat =
        Mixing::of(chains).figures().map_or("undefined".into(), |figures| format!("{:.2}", figures.rhat));
    println!("{name}: {means:.2?}, R-hat {rhat}");
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Arguments { table, widths, sweeps, seed } = Arguments::parse();
    let (mut rng, all) = (StdRng::seed_from_u64(seed), Dataset::from_table(csv::read(table)?.table())?);
    let training = all.rows().checked_sub(HELD_OUT).ok_or("the table has too few rows")?;
    let data = all.with_rows(&all.values().rows(0, training).into_owned())?;
    let held_out = all.values().rows(training, HELD_OUT).into_owned();

    let (mut counts, mut densities) = (Vec::new(), Vec::new());
    for is_wide in [false, false, true, true] {
        let mut model = Fit::default_model(data.clone());
        if is_wide {
            model = model.start_from(wide_network(data.schema().visible_units(), &widths, &mut rng)?);
        }
        let (mut net, began) = (model.build(&mut rng)?, Instant::now());
        let (mut sampler, mut kept, mut own) =
            (Sweep::default().repeated(sweeps.div_ceil(2 * DRAWS)), Posterior::new(), Vec::new());
        for draw in 0..2 * DRAWS {
            net.step(&mut sampler, &mut rng)?;
            if draw >= DRAWS {
                kept.keep(&net)?;
                own.push(strong_units(&net) as f64);
            }
        }
        println!(
            "widths {:?} and {} edges after {:.0?}",
            net.hidden_widths(),
            net.edge_count(),
            began.elapsed()
        );
        let by_draw = kept.query().ln_density_by_draw(&held_out, &mut rng)?.map(|estimate| estimate.value);
        densities.push(by_draw.row_iter().map(|rows| rows.mean()).collect());
        counts.push(own);
    }
    report("held-out log density", &densities);
    report("strong units", &counts);
    let mut shares = std::collections::BTreeMap::new();
    counts
        .iter()
        .flatten()
        .for_each(|&count| *shares.entry(count as usize).or_insert(0.0) += 0.25 / DRAWS as f64);
    println!("their shares of draws: {shares:.2?}");
    Ok(())
}
