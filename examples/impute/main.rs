//! Fits a table or a stack of images, and fills in missing cells with intervals.
//!
//! ```text
//! cargo run --release --all-features --example impute -- --train survey.csv --out filled
//! ```

mod arrays;
mod files;
mod fitting;
#[path = "../common/progress.rs"]
mod progress;
mod report;
mod tables;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use cibp::prelude::*;
use clap::{Parser, value_parser};

use files::Files;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Prediction's share of the time, with few rows to fill and with as many as there are training rows.
const LEAST_PREDICTION_SHARE: f64 = 0.25;
const MOST_PREDICTION_SHARE: f64 = 0.5;
/// With time to spare, more passes than these gain nothing.
const MOST_PASSES: usize = 192;

/// Fits the training file and fills the missing cells of the input, or of the training file itself.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Options {
    /// A .npy file with one observation a row and NaN for missing, or a CSV file with a header
    #[arg(long, value_name = "FILE")]
    train: PathBuf,
    /// Rows to fill, in the training file's format and units
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The folder for the answers and report.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The time for the whole process
    #[arg(long, default_value = "30", value_parser = parse_seconds)]
    seconds: Duration,
    /// Instead of a time: the sweeps of each chain, warm-up included. The result is then reproducible
    #[arg(long, conflicts_with = "seconds")]
    sweeps: Option<u64>,
    /// Drawn at random and reported if not given
    #[arg(long)]
    seed: Option<u64>,
    /// Independent chains, which share the threads
    #[arg(long)]
    chains: Option<usize>,
    /// The most hidden layers, to compare with a shallower net
    #[arg(long, conflicts_with = "checkpoint")]
    depth: Option<usize>,
    /// The default is one for each core
    #[arg(long, value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Saves the fit here every few seconds and on Ctrl-C, and resumes from here if the file exists
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
}

fn parse_seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 1e9);
    seconds.map(Duration::from_secs_f64).ok_or("it must be a number above 0 and at most 1e9")
}

fn main() -> ExitCode {
    match impute(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn impute(options: &Options) -> Result<()> {
    let began = Instant::now();
    rayon::ThreadPoolBuilder::new().num_threads(options.threads.map_or(0, usize::from)).build_global()?;
    let Files { training, input, layout } = Files::read(&options.train, options.input.as_deref())?;
    std::fs::create_dir_all(&options.out)
        .map_err(|cause| format!("cannot create the folder {}: {cause}", options.out.display()))?;

    // Writing the answers takes about as long as reading the files did.
    let reading = began.elapsed();
    let time_left = || options.seconds.saturating_sub(began.elapsed() + reading);
    let fit = match options.sweeps {
        Some(sweeps) => Fit::new().sweeps(sweeps),
        None => Fit::new().time(time_left().mul_f64(1.0 - prediction_share(&training, &input))),
    };
    let fit = options.chains.map_or(fit, |chains| fit.chains(chains));

    let (run, seed) = fitting::fit(options, fit, &training)?;
    let (posterior, report) = (run.posterior()?, report::of(&run, seed, &training, &layout));
    // The chains hold every unit's state in every training row, and prediction needs none of it.
    drop((run, training));
    let query = posterior.query();
    let query =
        if options.sweeps.is_some() { query } else { query.passes(MOST_PASSES).time_limit(time_left()) };
    let imputation = query.impute(&input, &mut StdRng::seed_from_u64(seed))?;
    layout.write(&imputation, &options.out)?;
    report::write(&report, &options.out)?;
    eprintln!("filled {} cells; see {}", imputation.cells().count(), options.out.display());
    Ok(())
}

fn prediction_share(training: &Dataset, input: &Dataset) -> f64 {
    let to_fill = input.values().row_iter().filter(|row| row.iter().any(|cell| cell.is_nan())).count();
    let load = (to_fill as f64 / training.rows() as f64).min(1.0);
    LEAST_PREDICTION_SHARE + load * (MOST_PREDICTION_SHARE - LEAST_PREDICTION_SHARE)
}
