//! The flags that every verb takes.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};

use crate::columns::Declarations;
use crate::dialect::Dialect;

const DEFAULT_FIT_TIME: Duration = Duration::from_secs(30);

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Options {
    /// A CSV file with a header, or a .npy file with one observation a row and NaN for missing
    #[arg(long, value_name = "FILE", required_unless_present = "model")]
    pub train: Option<PathBuf>,
    /// Instead of a training file: what --save-model wrote
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["train", "chains", "depth", "checkpoint", "Declarations"])]
    pub model: Option<PathBuf>,
    /// The folder for the answers and report.json
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Saves the fitted model, to ask it more with --model
    #[arg(long, value_name = "FILE")]
    pub save_model: Option<PathBuf>,
    /// The time for the whole process [default: 30 with --train, no limit with --model]
    #[arg(long, value_name = "S", value_parser = parse_seconds)]
    seconds: Option<Duration>,
    /// Instead of a time: the sweeps of each chain, warm-up included. The answers are then reproducible
    #[arg(long, value_name = "N", conflicts_with = "seconds")]
    pub sweeps: Option<u64>,
    /// Drawn at random and reported if not given
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Independent chains, which share the threads
    #[arg(long, value_name = "C")]
    pub chains: Option<usize>,
    /// The most hidden layers, to compare with a shallower net
    #[arg(long, value_name = "N", conflicts_with = "checkpoint")]
    pub depth: Option<usize>,
    /// [default: one for each core]
    #[arg(long, value_name = "T", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Saves the fit here every few seconds and on Ctrl-C, and resumes from here if the file exists
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    #[command(flatten)]
    pub columns: Declarations,
    #[command(flatten)]
    pub dialect: Dialect,
}

impl Options {
    pub fn time_limit(&self) -> Option<Duration> {
        let needs_a_budget = self.train.is_some() && self.sweeps.is_none();
        self.seconds.or(needs_a_budget.then_some(DEFAULT_FIT_TIME))
    }

    pub fn seed_or_random(&self) -> u64 {
        // JSON readers keep 32 bits exactly, and people can type them.
        self.seed.unwrap_or_else(|| cibp::rand::random::<u32>().into())
    }
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 1e9);
    seconds.map(Duration::from_secs_f64).ok_or("it must be a number above 0 and at most 1e9")
}
