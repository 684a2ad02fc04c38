//! Learns a net on 8 × 8 handwritten digits, fills in the bottom halves of others, and draws what it learned.
//!
//! The digits are the UCI optical recognition set of E. Alpaydin and C. Kaynak, as `smartcore` ships it.

#[path = "common/images.rs"]
mod images;
#[path = "../src/bin/cibp/progress.rs"]
mod progress;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use cibp::prelude::*;
use clap::Parser;
use images::Images;

/// Learns a net on small digit images, and writes pictures of what it learned.
#[derive(Parser)]
struct Options {
    /// The folder for the pictures
    #[arg(long, value_name = "DIR", default_value = "out/digits")]
    out: PathBuf,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let digits = smartcore::dataset::digits::load_dataset();
    let all = DMatrix::from_row_iterator(
        digits.num_samples,
        digits.num_features,
        digits.data.into_iter().map(f64::from),
    );
    let (training, held_out): (Vec<usize>, Vec<usize>) = (0..all.nrows()).partition(|row| row % 11 != 0);
    let images = Images {
        training: all.select_rows(&training),
        held_out: all.select_rows(&held_out),
        height: 8,
        width: 8,
        brightest: 16,
    };

    if let Err(error) =
        images.study(Duration::from_secs(12), &options.out, &mut StdRng::seed_from_u64(options.seed))
    {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
