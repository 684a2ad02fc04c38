//! Fits points on rings, moons and a pinwheel. Draws the data beside fantasies, and prints held-out log densities.

use std::f64::consts::{PI, TAU};
use std::path::PathBuf;
use std::time::Duration;

use cibp::io::npy;
use cibp::io::pictures::{ImageGrid, Scale};
use cibp::prelude::*;
use clap::Parser;
use rand_distr::StandardNormal;

const TRAINING_ROWS: usize = 1_000;
const HELD_OUT_ROWS: usize = 300;
/// A picture is this many pixels across, and shows this far from the origin.
const PIXELS: usize = 120;
const REACH: f64 = 3.0;

type Shape = fn(&mut StdRng) -> [f64; 2];
const SHAPES: [(&str, Shape); 3] = [("rings", rings), ("moons", moons), ("pinwheel", pinwheel)];

/// Fits generated shapes, and writes shapes.png (data above, fantasies below) and the points as .npy files.
#[derive(Parser)]
struct Options {
    #[arg(long, value_name = "DIR", default_value = "out/shapes")]
    out: PathBuf,
    /// The time to fit each shape
    #[arg(long, default_value_t = 10)]
    seconds: u16,
}

fn noise(deviation: f64, rng: &mut StdRng) -> f64 {
    deviation * rng.sample::<f64, _>(StandardNormal)
}

fn rings(rng: &mut StdRng) -> [f64; 2] {
    let (radius, angle) = (f64::from(rng.random_range(1..=2)) + noise(0.1, rng), rng.random_range(0.0..TAU));
    [radius * angle.cos(), radius * angle.sin()]
}

fn moons(rng: &mut StdRng) -> [f64; 2] {
    let (side, angle) = (if rng.random() { 1.0 } else { -1.0 }, rng.random_range(0.0..PI));
    [1.5 * angle.cos() - 0.75, 1.5 * angle.sin() - 0.4].map(|position| side * position + noise(0.1, rng))
}

fn pinwheel(rng: &mut StdRng) -> [f64; 2] {
    let radius = 1.5 + noise(0.45, rng);
    let angle = f64::from(rng.random_range(0..5)) * TAU / 5.0 + 0.6 * radius + noise(0.07, rng);
    [radius * angle.cos(), radius * angle.sin()]
}

/// The points as an image, in one row.
fn scatter(points: &DMatrix<f64>) -> Vec<f64> {
    let mut image = vec![1.0; PIXELS * PIXELS];
    let pixel = |position: f64| ((position + REACH) / (2.0 * REACH) * PIXELS as f64) as usize;
    for point in points.row_iter().filter(|point| point.amax() < REACH) {
        image[pixel(-point[1]) * PIXELS + pixel(point[0])] = 0.0;
    }
    image
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (options, mut rng) = (Options::parse(), StdRng::seed_from_u64(1));
    std::fs::create_dir_all(&options.out)?;
    let (mut above, mut below) = (Vec::new(), Vec::new());
    for (name, shape) in SHAPES {
        let mut draw = |rows| DMatrix::from_row_iterator(rows, 2, (0..rows).flat_map(|_| shape(&mut rng)));
        let (training, held_out) = (draw(TRAINING_ROWS), draw(HELD_OUT_ROWS));
        npy::write_matrix(options.out.join(format!("{name}_train.npy")), &training)?;
        npy::write_matrix(options.out.join(format!("{name}_test.npy")), &held_out)?;

        let fit = Fit::new().time(Duration::from_secs(options.seconds.into()));
        let posterior = fit.run(&Dataset::from_matrix(&training)?, &mut rng)?.posterior()?;
        let estimates = posterior.query().passes(8).ln_density(&held_out, &mut rng)?;
        let mean = estimates.iter().map(|estimate| estimate.value).sum::<f64>() / HELD_OUT_ROWS as f64;
        println!("{name}: mean held-out log density {mean:.3}");
        above.extend(scatter(&training));
        below.extend(scatter(&posterior.fantasies(TRAINING_ROWS, &mut rng)?));
    }
    let images = DMatrix::from_row_slice(2 * SHAPES.len(), PIXELS * PIXELS, &[above, below].concat());
    let grid = ImageGrid::new(PIXELS, PIXELS)
        .columns(SHAPES.len())
        .zoom(2)
        .scale(Scale::Range { black: 0.0, white: 1.0 });
    Ok(grid.write_png(options.out.join("shapes.png"), &images)?)
}
