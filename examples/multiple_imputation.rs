//! A study of multiple imputation: the bias of a pooled regression slope, and the coverage of its interval.
//!
//! y = 0.5 x + 0.5 z + noise. Where y is high, x is missing more often, so dropping incomplete rows flattens the slope.

use cibp::pooling::Pooled;
use cibp::prelude::*;
use rand_distr::StandardNormal;

const SLOPE: f64 = 0.5;
const ROWS: usize = 200;
const COPIES: usize = 20;
const STUDIES: usize = 200;

fn main() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    let mut found = [const { Vec::new() }; 3];
    for _ in 0..STUDIES {
        let (whole, gapped) = survey(&mut rng);
        let posterior = Fit::new().sweeps(500).run(&Dataset::from_matrix(&gapped)?, &mut rng)?.posterior()?;
        let analyses: Vec<_> = posterior.complete(&gapped, COPIES, &mut rng)?.iter().map(slope).collect();
        let complete: Vec<usize> = (0..ROWS).filter(|&row| !gapped[(row, 0)].is_nan()).collect();
        // Equal analyses pool to the ordinary interval.
        found[0].push(Pooled::of(&[slope(&whole); 2], (ROWS - 3) as f64)?);
        found[1].push(Pooled::of(&[slope(&gapped.select_rows(&complete)); 2], (complete.len() - 3) as f64)?);
        found[2].push(Pooled::of(&analyses, (ROWS - 3) as f64)?);
    }
    for (method, studies) in ["no gaps", "complete rows", "multiple imputation"].into_iter().zip(found) {
        let intervals = studies.iter().map(|study| study.interval(0.95)).collect::<cibp::Result<Vec<_>>>()?;
        let bias = studies.iter().map(|study| study.estimate - SLOPE).sum::<f64>() / STUDIES as f64;
        let covered = intervals.iter().filter(|(lower, upper)| (*lower..=*upper).contains(&SLOPE)).count();
        let width = intervals.iter().map(|(lower, upper)| upper - lower).sum::<f64>() / STUDIES as f64;
        println!(
            "{method:20} bias {bias:+.3}, coverage {:.1}%, width {width:.3}",
            100.0 * covered as f64 / STUDIES as f64
        );
    }
    Ok(())
}

/// Rows of x, z and y, without gaps and with them.
fn survey(rng: &mut StdRng) -> (DMatrix<f64>, DMatrix<f64>) {
    let mut whole = DMatrix::<f64>::from_fn(ROWS, 3, |_, _| rng.sample(StandardNormal));
    for mut row in whole.row_iter_mut() {
        row[1] = 0.3 * row[0] + 0.95 * row[1];
        row[2] += SLOPE * row[0] + 0.5 * row[1];
    }
    let is_missing = |y: f64, rng: &mut StdRng| rng.random_bool(1.0 / (1.0 + (1.0 - 1.5 * y).exp()));
    let gapped = whole.map_with_location(|row, column, cell| {
        if column == 0 && is_missing(whole[(row, 2)], rng) { f64::NAN } else { cell }
    });
    (whole, gapped)
}

/// The least-squares slope on x, and its variance.
fn slope(rows: &DMatrix<f64>) -> (f64, f64) {
    let (design, y) = (rows.columns(0, 2).insert_column(2, 1.0), rows.column(2));
    let inverse = (design.transpose() * &design).try_inverse().expect("the predictors are not collinear");
    let coefficients = &inverse * design.transpose() * y;
    (
        coefficients[0],
        inverse[(0, 0)] * (y - design * &coefficients).norm_squared() / (rows.nrows() - 3) as f64,
    )
}
