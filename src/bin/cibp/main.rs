//! The `cibp` command: fits a table or a stack of images, then fills its gaps, draws new rows or scores rows.

mod arrays;
mod files;
mod fitting;
mod progress;
mod report;
mod tables;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use cibp::io::csv;
use cibp::prelude::*;
use clap::{Args, Parser, value_parser};

use files::{Files, Layout};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Prediction's share of the time, with few rows to fill and with as many as there are training rows.
const LEAST_PREDICTION_SHARE: f64 = 0.25;
const MOST_PREDICTION_SHARE: f64 = 0.5;
/// With time to spare, more passes than these gain nothing.
const MOST_PASSES: usize = 192;

/// Learns a deep, sparse belief network from a table, and answers questions with it.
#[derive(Parser)]
#[command(version)]
enum Verb {
    /// Fills the missing cells of the input, or of the training file itself
    Impute {
        #[command(flatten)]
        options: Options,
        /// Also writes this many multiple imputations
        #[arg(long, value_name = "M", default_value = "0")]
        completions: usize,
    },
    /// Draws new rows
    Sample {
        #[command(flatten)]
        options: Options,
        /// How many
        #[arg(long, value_name = "N")]
        rows: usize,
    },
    /// Gives the log density of each row
    Score(Options),
}

#[derive(Args)]
struct Options {
    /// A .npy file with one observation a row and NaN for missing, or a CSV file with a header
    #[arg(long, value_name = "FILE", required_unless_present = "model")]
    train: Option<PathBuf>,
    /// Instead of a training file: a saved posterior
    #[arg(long, value_name = "FILE", conflicts_with = "train")]
    model: Option<PathBuf>,
    /// Saves the posterior here
    #[arg(long, value_name = "FILE")]
    save_model: Option<PathBuf>,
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
    match answer(&Verb::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn answer(verb: &Verb) -> Result<()> {
    let (Verb::Impute { options, .. } | Verb::Sample { options, .. } | Verb::Score(options)) = verb;
    let began = Instant::now();
    rayon::ThreadPoolBuilder::new().num_threads(options.threads.map_or(0, usize::from)).build_global()?;
    std::fs::create_dir_all(&options.out)
        .map_err(|cause| format!("cannot create the folder {}: {cause}", options.out.display()))?;

    let files = match (&options.train, &options.input) {
        (Some(train), input) => Some(Files::read(train, input.as_deref())?),
        (None, _) => None,
    };

    // Writing the answers takes about as long as reading the files did.
    let reading = began.elapsed();
    let time_left = || options.seconds.saturating_sub(began.elapsed() + reading);
    let (posterior, report, seed) = match (&files, &options.model) {
        (Some(Files { training, input, layout }), _) => {
            let fit = match options.sweeps {
                Some(sweeps) => Fit::new().sweeps(sweeps),
                None => Fit::new().time(time_left().mul_f64(1.0 - prediction_share(training, input))),
            };
            let fit = options.chains.map_or(fit, |chains| fit.chains(chains));
            let (run, seed) = fitting::fit(options, fit, training)?;
            (run.posterior()?, report::of(&run, seed, training, layout), seed)
        }
        (None, model) => {
            let seed = options.seed.unwrap_or_else(|| cibp::rand::random::<u32>().into());
            let posterior = cibp::io::posterior::load(model.as_ref().ok_or("give --train or --model")?)?;
            (posterior, serde_json::json!({ "seed": seed }), seed)
        }
    };
    if let Some(path) = &options.save_model {
        cibp::io::posterior::save(path, &posterior)?;
    }
    let (schema, rng, query) = (posterior.schema()?, &mut StdRng::seed_from_u64(seed), posterior.query());
    report::write(&report, &options.out)?;
    if let Verb::Sample { rows, .. } = verb {
        return Ok(csv::write(
            options.out.join("sample.csv"),
            &schema.table(&query.fantasies(*rows, rng)?)?,
        )?);
    }
    let (input, layout) = match (files, &options.input) {
        (Some(files), _) => (files.input.values().clone(), files.layout),
        (None, Some(path)) => files::read_under(schema, path)?,
        (None, None) => return Err("--model needs --input".into()),
    };
    let Verb::Impute { completions, .. } = *verb else {
        let scores = query.ln_density(&input, rng)?;
        let table = Table::new()
            .numbers("ln_density", scores.iter().map(|score| score.value))
            .numbers("error", scores.iter().map(|score| score.error));
        return Ok(csv::write(options.out.join("scores.csv"), &table)?);
    };
    if let (Layout::Table(document), 1..) = (&layout, completions) {
        for (copy, number) in query.complete(&input, completions, rng)?.iter().zip(1..) {
            document
                .write_filled(options.out.join(format!("completed_{number}.csv")), &schema.table(copy)?)?;
        }
    }
    let query =
        if options.sweeps.is_some() { query } else { query.passes(MOST_PASSES).time_limit(time_left()) };
    let imputation = query.impute(&input, rng)?;
    layout.write(&imputation, &options.out)?;
    eprintln!("filled {} cells; see {}", imputation.cells().count(), options.out.display());
    Ok(())
}

fn prediction_share(training: &Dataset, input: &Dataset) -> f64 {
    let to_fill = input.values().row_iter().filter(|row| row.iter().any(|cell| cell.is_nan())).count();
    let load = (to_fill as f64 / training.rows() as f64).min(1.0);
    LEAST_PREDICTION_SHARE + load * (MOST_PREDICTION_SHARE - LEAST_PREDICTION_SHARE)
}
