//! Asks whether the start matters: two chains from an empty net, and two from one three times too wide, by `step` alone.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use cibp::diagnostics::Mixing;
use cibp::io::csv;
use cibp::net::{Builder, Network, UnitParameters};
use cibp::prelude::*;
use cibp::sampler::*;
use clap::Parser;

const HELD_OUT: usize = 30;
const DRAWS: u32 = 50;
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
    /// The time of each chain. The second half is judged.
    #[arg(long, default_value_t = 15)]
    seconds: u64,
    /// Leaves out the kernel of this name, to show what it gains.
    #[arg(long)]
    without: Option<String>,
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

/// Those of the default sweep, in its order.
fn kernels(without: Option<&str>) -> Result<Vec<Box<dyn Sampler>>, String> {
    let mut kernels: Vec<Box<dyn Sampler>> = vec![
        Box::new(HiddenStates::default()),
        Box::new(VisibleStates::default()),
        Box::new(RowJumps::default()),
        Box::new(Ridges::default()),
        Box::new(UnitTypes::default()),
        Box::new(Shears::default()),
        Box::new(Births::default()),
        Box::new(Edges::default()),
        Box::new(Parameters::default()),
        Box::new(Hyperparameters),
    ];
    let names: Vec<String> =
        Sweep::default().statistics().into_iter().map(|kernel| kernel.name.to_string()).collect();
    assert!(kernels.iter().map(|kernel| kernel.name()).eq(&names), "the default sweep has changed");
    if without.is_some_and(|name| !names.iter().any(|own| own == name)) {
        return Err(format!("--without takes one of {}", names.join(", ")));
    }
    kernels.retain(|kernel| Some(kernel.name()) != without);
    Ok(kernels)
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
    match Mixing::of(chains).figures() {
        Some(figures) => println!(
            "{name}: {means:.2?}, R-hat {:.2}, {:.0} effective draws",
            figures.rhat, figures.ess_bulk
        ),
        None => println!("{name}: {means:.2?}, R-hat undefined"),
    }
}

/// One chain's second half: its numbers of strong units, and its held-out log densities.
fn chain(
    model: Builder<CascadingIbp, Activation>,
    held_out: &DMatrix<f64>,
    time: Duration,
    mut sampler: Vec<Box<dyn Sampler>>,
    rng: &mut StdRng,
) -> cibp::Result<(Vec<f64>, Vec<f64>)> {
    let (mut net, began) = (model.build(rng)?, Instant::now());
    let (mut kept, mut counts, mut sweeps) = (Posterior::new(), Vec::new(), 0);
    for draw in 1..=2 * DRAWS {
        while began.elapsed() < time * draw / (2 * DRAWS) {
            sampler.iter_mut().try_for_each(|kernel| net.step(kernel, rng).map(drop))?;
            sweeps += 1;
        }
        if draw > DRAWS {
            kept.keep(&net)?;
            counts.push(strong_units(&net) as f64);
        }
    }
    println!("widths {:?} and {} edges after {sweeps} sweeps", net.hidden_widths(), net.edge_count());
    let by_draw = kept.query().ln_density_by_draw(held_out, rng)?.map(|estimate| estimate.value);
    Ok((counts, by_draw.row_iter().map(|rows| rows.mean()).collect()))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Arguments { table, widths, seconds, without, seed } = Arguments::parse();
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
        let (own_counts, own_densities) =
            chain(model, &held_out, Duration::from_secs(seconds), kernels(without.as_deref())?, &mut rng)?;
        counts.push(own_counts);
        densities.push(own_densities);
    }
    report("held-out log density", &densities);
    report("strong units", &counts);
    let mut shares = BTreeMap::new();
    for &count in counts.iter().flatten() {
        *shares.entry(count as usize).or_insert(0.0) += 0.25 / f64::from(DRAWS);
    }
    println!("their shares of draws: {shares:.2?}");
    Ok(())
}
