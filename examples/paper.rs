//! The three experiments of Adams, Wallach and Ghahramani (2010). `docs/experiments.md` says where to get the data.

#[path = "common/images.rs"]
mod images;
#[path = "../src/bin/cibp/progress.rs"]
mod progress;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use cibp::io::npy;
use cibp::prelude::*;
use clap::Parser;
use images::{Images, Result};

/// Each set's name, the height and width of its images, and about the widths that the paper found.
const SETS: [(&str, usize, usize, &str); 3] =
    [("olivetti", 64, 64, "70-70-70"), ("mnist", 28, 28, "120-100-70"), ("frey", 28, 20, "260-120-35")];

/// Runs the paper's experiments, and writes reconstructions, features, fantasies and activations.
#[derive(Parser)]
struct Options {
    /// The folder with NAME_train.npy and NAME_test.npy for olivetti, mnist and frey: intensities from 0 to 255
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// The folder for the pictures
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The time to fit each set
    #[arg(long, default_value_t = 90, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> ExitCode {
    if let Err(error) = run(&Options::parse()) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(options: &Options) -> Result<()> {
    let read_set = |(name, height, width, _): (&str, usize, usize, &str)| -> Result<Images> {
        let read = |part: &str| -> Result<DMatrix<f64>> {
            let path = options.data.join(format!("{name}_{part}.npy"));
            let images = npy::read(&path)?.values;
            if images.is_empty()
                || images.ncols() != height * width
                || images.iter().any(|pixel| pixel.is_nan())
            {
                return Err(format!(
                    "{} must hold whole images of {height} × {width} pixels",
                    path.display()
                )
                .into());
            }
            Ok(images)
        };
        Ok(Images { training: read("train")?, held_out: read("test")?, height, width, brightest: 255 })
    };
    // All are read first, so that a missing file does not show only after minutes.
    let sets = SETS.into_iter().map(read_set).collect::<Result<Vec<_>>>()?;
    let mut rng = StdRng::seed_from_u64(options.seed);
    for (images, (name, _, _, widths)) in sets.iter().zip(SETS) {
        println!("{name}, where the paper found about {widths}");
        images.study(Duration::from_secs(options.seconds.into()), &options.out.join(name), &mut rng)?;
    }
    Ok(())
}
