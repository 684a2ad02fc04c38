//! The questions that the command answers.

mod ask;
mod cells;
mod impute;
mod sample;
mod score;
mod structure;

use std::path::{Path, PathBuf};

use cibp::data::Rows;
use cibp::io::npy;
use cibp::outline::Outline;
use cibp::posterior::Imputation;
use cibp::prelude::*;
use clap::{Parser, value_parser};

pub use impute::COVERAGE;

use crate::Result;
use crate::clock::Clock;
use crate::input::{Input, is_npy};
use crate::model::Model;
use crate::options::Options;
use crate::report::Report;

/// The answers' share of the time: with few rows to answer for, and with as many as there are training rows.
const LEAST_SHARE: f64 = 0.25;
const MOST_SHARE: f64 = 0.5;
/// Their share when they need next to no inference.
const QUICK_SHARE: f64 = 0.05;
/// That for an outline, which simulates rows from each draw.
const OUTLINE_SHARE: f64 = 0.1;
/// That for training rows, which the chains have filled roughly.
const REFINING_SHARE: f64 = 0.2;

/// Learns a deep, sparse belief network from a table or a stack of images, and answers questions with it.
#[derive(Parser)]
#[command(version)]
pub enum Verb {
    /// Fills missing cells, with intervals
    Impute {
        /// The rows to fill [default: the training rows]
        #[arg(long, value_name = "FILE", required_unless_present = "train")]
        input: Option<PathBuf>,
        /// Also writes this many multiple imputations
        #[arg(long, value_name = "M", value_parser = value_parser!(u16).range(1..=10_000))]
        completions: Option<u16>,
        #[command(flatten)]
        options: Options,
    },
    /// Draws new rows
    Sample {
        /// How many
        #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
        rows: u32,
        #[command(flatten)]
        options: Options,
    },
    /// Prints and draws the causes that the data support
    Structure {
        /// The rows to score on the causes [default: the training rows]
        #[arg(long, value_name = "FILE")]
        input: Option<PathBuf>,
        #[command(flatten)]
        options: Options,
    },
    /// Scores how odd each row is
    Score {
        /// The rows to score [default: the training rows]
        #[arg(long, value_name = "FILE", required_unless_present = "train")]
        input: Option<PathBuf>,
        #[command(flatten)]
        options: Options,
    },
}

/// What every verb works with.
pub struct Job<'a> {
    pub model: &'a Model,
    pub out: &'a Path,
    pub clock: Clock,
    pub rng: StdRng,
    /// The answer that the chains hold, if the training rows are to be filled.
    pub training_fills: Option<Imputation>,
    /// The outline, if the verdict has already worked it out.
    pub outline: Option<Outline>,
    pub report: &'a mut Report,
}

impl Verb {
    pub fn options(&self) -> &Options {
        let (Self::Impute { options, .. }
        | Self::Sample { options, .. }
        | Self::Score { options, .. }
        | Self::Structure { options, .. }) = self;
        options
    }

    pub fn input(&self) -> Option<&Path> {
        match self {
            Self::Impute { input, .. } | Self::Score { input, .. } | Self::Structure { input, .. } => {
                input.as_deref()
            }
            Self::Sample { .. } => None,
        }
    }

    pub fn fills_training_rows(&self) -> bool {
        matches!(self, Self::Impute { input: None, .. })
    }

    /// Every file that it may write in the folder for the answers.
    pub fn file_names(&self) -> Vec<String> {
        match self {
            Self::Impute { completions, .. } => {
                impute::file_names(self.is_about_an_array(), completions.unwrap_or(0).into())
            }
            Self::Sample { .. } => sample::FILE_NAMES.map(String::from).into(),
            Self::Structure { .. } => structure::FILE_NAMES.map(String::from).into(),
            Self::Score { .. } => vec![score::FILE_NAME.into()],
        }
    }

    /// The name of the completion after the last that it writes, if it writes any.
    pub fn next_completion(&self) -> Option<String> {
        let Self::Impute { completions: Some(count @ 1..), .. } = *self else { return None };
        impute::file_names(self.is_about_an_array(), usize::from(count) + 1).pop()
    }

    fn is_about_an_array(&self) -> bool {
        self.input().or(self.options().train.as_deref()).is_some_and(is_npy)
    }

    /// The share of a time limit to keep for the answers.
    pub fn share_of_time(&self, training: &Dataset, input: Option<&Input>) -> Result<f64> {
        let rows = input
            .map_or_else(|| training.conform(training.schema()), |input| input.conform(training.schema()))?;
        let to_answer = match self {
            Self::Sample { .. } => return Ok(QUICK_SHARE),
            Self::Impute { input: None, completions: None, .. } => return Ok(REFINING_SHARE),
            Self::Impute { .. } => rows.row_iter().filter(|row| row.iter().any(|cell| cell.is_nan())).count(),
            Self::Structure { .. } => return Ok(OUTLINE_SHARE),
            Self::Score { .. } => rows.nrows(),
        };
        Ok(LEAST_SHARE + (to_answer as f64 / training.rows() as f64).min(1.0) * (MOST_SHARE - LEAST_SHARE))
    }

    /// Writes the answers, and says what they are.
    pub fn answer(&self, job: Job<'_>, input: Option<&Input>) -> Result<String> {
        let required = input.ok_or("--model needs --input");
        match *self {
            Self::Structure { .. } => structure::answer(job, input),
            Self::Impute { completions, .. } => {
                impute::answer(job, required?, completions.unwrap_or(0).into())
            }
            Self::Sample { rows, .. } => sample::answer(job, rows as usize),
            Self::Score { .. } => score::answer(job, required?),
        }
    }
}

/// Each row takes the shape that those of `like` have.
fn write_array(path: &Path, like: &[usize], matrix: &DMatrix<f64>) -> Result<()> {
    let (rows, columns) = matrix.shape();
    let shape: Vec<usize> = [rows].into_iter().chain(like.iter().copied().skip(1)).collect();
    let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| matrix[(row, column)]));
    Ok(npy::write(path, &shape, cells)?)
}
