//! Samples the parameters and hidden states of a net whose edges are given.
//!
//! PROBLEM holds `edges.csv` (child_layer, child, parent) and `visible_x.csv` (the visible units'
//! states). The priors are fixed: weights and biases are N(0, 1), and precisions Gamma(2, rate 0.5).

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use cibp::data::Values;
use cibp::io::{csv, npy};
use cibp::net::{Hyperpriors, LayerPriors};
use cibp::prelude::*;
use cibp::prior::{Edge, FixedStructure, Structure};
use clap::Parser;
use rayon::prelude::*;

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const PRIORS: LayerPriors = LayerPriors {
    weight_mean: 0.0,
    weight_precision: 1.0,
    bias_mean: 0.0,
    bias_precision: 1.0,
    precision_shape: 2.0,
    precision_mean: 4.0,
};

/// Samples a net with given edges, and writes the visible units' ln ν to ln_nu.npy.
#[derive(Parser)]
struct Arguments {
    /// The folder with edges.csv and visible_x.csv.
    problem: PathBuf,
    /// Where to write ln_nu.npy, shaped (chain, draw, visible unit).
    #[arg(long)]
    out: PathBuf,
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..=1024))]
    chains: u16,
    /// 0 uses every core.
    #[arg(long, default_value_t = 0)]
    threads: usize,
    /// Sweeps of each chain. The first tenth are warm-up.
    #[arg(long, default_value_t = 6_000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    sweeps: u32,
    /// Drawn at random and reported, if not given.
    #[arg(long)]
    seed: Option<u64>,
}

fn main() -> ExitCode {
    run(&Arguments::parse()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(arguments: &Arguments) -> Outcome<()> {
    rayon::ThreadPoolBuilder::new().num_threads(arguments.threads).build_global()?;
    let states = read_numbers(&arguments.problem.join("visible_x.csv"))?;
    let visible = states.ncols();
    let structure = Structure::from_edges(visible, read_edges(&arguments.problem.join("edges.csv"))?)?;
    let model = DeepBeliefNet::builder(Dataset::from_matrix_as(states, ColumnSpec::raw())?)
        .prior(FixedStructure::new(structure))
        .hyperpriors(Hyperpriors::fixed(PRIORS));

    let seed = arguments.seed.unwrap_or_else(cibp::rand::random);
    eprintln!("seed {seed}");
    let mut seeds = StdRng::seed_from_u64(seed);
    let generators: Vec<_> = (0..arguments.chains).map(|_| StdRng::from_rng(&mut seeds)).collect();
    let warm_up = arguments.sweeps as usize / 10;
    let draws = arguments.sweeps as usize - warm_up;
    let sample = |mut rng: StdRng| -> cibp::Result<Vec<f64>> {
        let (mut net, mut sampler) = (model.clone().build(&mut rng)?, Sweep::default());
        net.warm_up(&mut sampler, warm_up, &mut rng)?;
        let mut ln_precisions = Vec::with_capacity(draws * visible);
        for _ in 0..draws {
            net.step(&mut sampler, &mut rng)?;
            ln_precisions.extend(net.layer(0).iter().map(|unit| unit.precision.ln()));
        }
        Ok(ln_precisions)
    };
    let chains = generators.into_par_iter().map(sample).collect::<cibp::Result<Vec<_>>>()?;

    std::fs::create_dir_all(&arguments.out)
        .map_err(|error| format!("{}: {error}", arguments.out.display()))?;
    Ok(npy::write(
        arguments.out.join("ln_nu.npy"),
        &[chains.len(), draws, visible],
        chains.into_iter().flatten(),
    )?)
}

fn read_numbers(path: &Path) -> Outcome<DMatrix<f64>> {
    let document = csv::read(path)?;
    if let Some(column) = document.passed_through().first() {
        return Err(format!("{}: {column}", path.display()).into());
    }
    let mut cells = Vec::new();
    for (name, values) in document.table().columns() {
        let Values::Numbers(numbers) = values else {
            return Err(format!("{}: column {name:?} must hold numbers", path.display()).into());
        };
        cells.extend(numbers);
    }
    Ok(DMatrix::from_vec(document.table().rows(), document.table().columns().len(), cells))
}

fn read_edges(path: &Path) -> Outcome<Vec<Edge>> {
    let triples = read_numbers(path)?;
    if triples.ncols() != 3 || triples.iter().any(|index| *index < 0.0 || index.fract() != 0.0) {
        return Err(format!(
            "{}: each row must be three whole numbers: child_layer, child, parent",
            path.display()
        )
        .into());
    }
    Ok(triples
        .row_iter()
        .map(|row| Edge { layer: row[0] as usize, child: row[1] as usize, parent: row[2] as usize })
        .collect())
}
