//! Finds the shapes that were added together to make some noisy images, without being told how many.
//!
//! The model is the linear-Gaussian one of Griffiths and Ghahramani (2005): images = Z · features + noise,
//! with an IBP prior on Z and the features integrated out. The MCMC loop is this file's own: the library
//! supplies the prior's conditionals.

use cibp::nalgebra::{DMatrix, DVector};
use cibp::prior::{BinaryMatrix, Ibp, Labelling, MatrixPrior, PriorError};
use cibp::rand::rngs::StdRng;
use cibp::rand::seq::SliceRandom;
use cibp::rand::{RngExt, SeedableRng};
use clap::Parser;
use rand_distr::StandardNormal;

const SIDE: usize = 6;
const PIXELS: usize = SIDE * SIDE;
const IMAGES: usize = 100;
const NOISE_VARIANCE: f64 = 0.16;
const FEATURE_VARIANCE: f64 = 0.25;

/// A chain can settle on sums and differences of the shapes, so the most probable of several is kept.
const CHAINS: usize = 6;
const SWEEPS: usize = 100;

/// Any posterior draw may hold a passing feature that fits an image or two. Those are not reported.
const FEWEST_IMAGES: usize = 5;

const SHAPES: [[&str; SIDE]; 4] = [
    [".#....", "###...", ".#....", "......", "......", "......"],
    ["...###", "...#.#", "...###", "......", "......", "......"],
    ["......", "......", "......", "#.....", "##....", "###..."],
    ["......", "......", "......", "...###", "....#.", "....#."],
];

/// The Gaussian posterior of the features, one a row. Every pixel has the same covariance.
struct Features {
    mean: DMatrix<f64>,
    covariance: DMatrix<f64>,
}

impl Features {
    fn given(z: &DMatrix<f64>, images: &DMatrix<f64>, noise: f64) -> Self {
        let precision = z.tr_mul(z) / noise + DMatrix::identity(z.ncols(), z.ncols()) / FEATURE_VARIANCE;
        let covariance = precision.cholesky().expect("the prior makes it positive definite").inverse();
        Self { mean: &covariance * z.tr_mul(images) / noise, covariance }
    }

    /// The log density, less a constant, of an image that has these features and `unseen` others.
    fn ln_predictive(&self, image: &DVector<f64>, has: &DVector<f64>, unseen: usize, noise: f64) -> f64 {
        let variance = noise + has.dot(&(&self.covariance * has)) + unseen as f64 * FEATURE_VARIANCE;
        -0.5 * (PIXELS as f64 * variance.ln() + (image - self.mean.tr_mul(has)).norm_squared() / variance)
    }
}

/// Updates which features one image has: the shared ones by Gibbs steps, its own by a Metropolis step.
fn update_row(
    z: &mut BinaryMatrix,
    row: usize,
    (images, noise): (&DMatrix<f64>, f64),
    ibp: &Ibp,
    rng: &mut StdRng,
) -> Result<(), PriorError> {
    let own: Vec<usize> = z.row(row).filter(|&feature| z.column(feature).len() == 1).collect();
    own.iter().try_for_each(|&feature| z.set(row, feature, false))?;
    z.remove_empty_columns();

    let mut others = z.to_dense()?;
    let mut has = others.row(row).transpose();
    others.row_mut(row).fill(0.0);
    let (features, image) = (Features::given(&others, images, noise), images.row(row).transpose());

    // Storage order depends on the chain's history, so a scan in that order would be biased.
    let mut order: Vec<usize> = (0..z.ncols()).collect();
    order.shuffle(rng);
    for feature in order {
        let [ln_off, ln_on] = [0.0, 1.0].map(|value| {
            has[feature] = value;
            features.ln_predictive(&image, &has, own.len(), noise)
        });
        let prior = ibp.entry_probability(z, row, feature)?;
        let is_on = rng.random_bool(prior / (prior + (1.0 - prior) * (ln_off - ln_on).exp()));
        has[feature] = f64::from(is_on);
        z.set(row, feature, is_on)?;
    }

    let proposed = ibp.draw_own_dishes(IMAGES, z.ncols(), rng);
    let [ln_old, ln_new] =
        [own.len(), proposed].map(|unseen| features.ln_predictive(&image, &has, unseen, noise));
    let kept = if rng.random::<f64>().ln() < ln_new - ln_old { proposed } else { own.len() };
    (0..kept).try_for_each(|_| z.push_column([row]))
}

/// Runs a chain from no features. Returns the common ones' last posterior mean, and the log joint
/// density less a constant.
fn run_chain(images: &DMatrix<f64>, rng: &mut StdRng) -> Result<(DMatrix<f64>, f64), PriorError> {
    let ibp = Ibp::one_parameter(1.0)?;
    let mut z = BinaryMatrix::new(IMAGES);
    for sweep in 0..SWEEPS {
        // The first half anneals from a higher noise, at which features still change easily.
        let noise = NOISE_VARIANCE * (3.0 - 4.0 * sweep as f64 / SWEEPS as f64).max(1.0);
        (0..IMAGES).try_for_each(|row| update_row(&mut z, row, (images, noise), &ibp, rng))?;
    }
    let dense = z.to_dense()?;
    let Features { mean, covariance } = Features::given(&dense, images, NOISE_VARIANCE);
    let ln_volume = PIXELS as f64 * (covariance / FEATURE_VARIANCE).determinant().ln();
    let ln_evidence = 0.5 * (ln_volume + images.dot(&(dense * &mean)) / NOISE_VARIANCE);
    let common: Vec<usize> =
        (0..z.ncols()).filter(|&feature| z.column(feature).len() >= FEWEST_IMAGES).collect();
    Ok((mean.select_rows(&common), ln_evidence + ibp.ln_pmf(&z, Labelling::LeftOrdered)))
}

/// The planted features, and those inferred from images that they made.
fn plant_and_recover(seed: u64) -> Result<[DMatrix<f64>; 2], PriorError> {
    let rng = &mut StdRng::seed_from_u64(seed);
    let is_lit = |shape: usize, pixel: usize| SHAPES[shape][pixel / SIDE].as_bytes()[pixel % SIDE] == b'#';
    let planted = DMatrix::from_fn(SHAPES.len(), PIXELS, |shape, pixel| f64::from(is_lit(shape, pixel)));
    let z = DMatrix::from_fn(IMAGES, SHAPES.len(), |_, _| f64::from(rng.random_bool(0.4)));
    let images =
        (z * &planted).map(|pixel| pixel + NOISE_VARIANCE.sqrt() * rng.sample::<f64, _>(StandardNormal));

    let mut best = run_chain(&images, rng)?;
    for _ in 1..CHAINS {
        best = std::cmp::max_by(best, run_chain(&images, rng)?, |a, b| a.1.total_cmp(&b.1));
    }
    Ok([planted, best.0])
}

/// Plants shapes in noisy images, and recovers them.
#[derive(Parser)]
struct Arguments {
    /// Seeds both the data and the sampler.
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> Result<(), PriorError> {
    for (title, features) in ["Planted", "Inferred"].iter().zip(plant_and_recover(Arguments::parse().seed)?) {
        println!("{title} features:");
        for line in 0..SIDE {
            for feature in features.row_iter() {
                let mark = |pixel: usize| if feature[line * SIDE + pixel] > 0.5 { '#' } else { '.' };
                print!("  {}", (0..SIDE).map(mark).collect::<String>());
            }
            println!();
        }
    }
    Ok(())
}

/// The false-alarm rate is about one seed in 30, when the last draw holds an extra, faint feature.
#[test]
fn recovers_the_planted_features() {
    let [planted, inferred] = plant_and_recover(1).unwrap();
    assert_eq!(inferred.nrows(), planted.nrows());
    for shape in planted.row_iter() {
        // A pixel's posterior deviation is about 0.07.
        assert!(inferred.row_iter().any(|feature| (feature - shape).amax() < 0.4), "{inferred:.1}");
    }
}
