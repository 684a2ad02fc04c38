//! Many weak effects on one column survive in filled cells and new rows.

use cibp::data::CensoredCell;
use cibp::prelude::*;

use crate::support::*;

const ROWS: usize = 300;
const HIDDEN: usize = 90;
const PREDICTORS: usize = 6;
const TABLES: usize = 8;

/// Independent predictors of this slope each, and their `outcome`, which the first rows lack.
fn table(slope: f64, outcome: fn(f64) -> f64, rng: &mut StdRng) -> DMatrix<f64> {
    let mut table = DMatrix::from_fn(ROWS, PREDICTORS + 1, |_, _| normal(rng));
    for (index, mut row) in table.row_iter_mut().enumerate() {
        let sum = row[PREDICTORS] + slope * row.columns(0, PREDICTORS).sum();
        row[PREDICTORS] = if index < HIDDEN { NAN } else { outcome(sum) };
    }
    table
}

/// The mean of the outcome's least-squares slopes in these rows.
fn slope(rows: DMatrix<f64>) -> f64 {
    let (mut design, outcome) = (rows.clone(), rows.column(PREDICTORS));
    design.column_mut(PREDICTORS).fill(1.0);
    (design.tr_mul(&design).try_inverse().unwrap() * design.tr_mul(&outcome)).rows(0, PREDICTORS).mean()
}

/// The shares of the complete rows' slope that completions, the chains' means and fantasies keep, and then the net alone.
fn shares_kept(outcome: fn(f64) -> f64, rng: &mut StdRng) -> cibp::Result<[f64; 4]> {
    let mut shares = [0.0; 4];
    for _ in 0..TABLES {
        let table = table(0.2, outcome, rng);
        let run = Fit::new().sweeps(300).run(&Dataset::from_matrix(&table)?, rng)?;
        let (posterior, gaps) = (run.posterior()?, table.rows(0, HIDDEN).into_owned());
        let slopes = [
            mean(posterior.complete(&gaps, 48, rng)?.into_iter().map(slope)),
            slope(run.imputation(0.9)?.mean().rows(0, HIDDEN).into_owned()),
            slope(posterior.fantasies(5_000, rng)?),
            mean(posterior.query().without_residuals().complete(&gaps, 48, rng)?.into_iter().map(slope)),
        ];
        let complete = slope(table.rows(HIDDEN, ROWS - HIDDEN).into_owned());
        shares.iter_mut().zip(slopes).for_each(|(share, slope)| *share += slope / complete / TABLES as f64);
    }
    Ok(shares)
}

/// Two thirds in the filled rows lose a tenth of the whole table's slope. The shares are about 0.8, with a standard error
/// of 0.035, and the net's alone 0.3 with one of 0.07. Each bound is over three errors away: a false alarm in 2e-3 of seeds.
#[test]
fn filled_cells_and_new_rows_keep_weak_effects() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    for outcome in [|sum| sum, |sum| f64::from(sum > 0.0)] {
        let shares @ [completions, means, fantasies, net_alone] = shares_kept(outcome, &mut rng)?;
        println!("{shares:.2?}");
        assert!([completions, means].iter().all(|share| (0.667..1.05).contains(share)), "{shares:?}");
        assert!((0.6..1.05).contains(&fantasies) && net_alone < 0.55, "{shares:?}");
    }
    Ok(())
}

/// Least squares would give the means a variance of 6/210, and this bound is a fifth of that. About one table in 20 has a
/// chance correlation that adds 0.01, so it fails for under one seed in 1,000.
#[test]
fn noise_gains_no_effects() -> cibp::Result<()> {
    let (mut rng, mut variances) = (StdRng::seed_from_u64(2), Vec::new());
    for _ in 0..TABLES {
        let run =
            Fit::new().sweeps(300).run(&Dataset::from_matrix(&table(0.0, |sum| sum, &mut rng))?, &mut rng)?;
        variances.push(sd(run.imputation(0.9)?.cells().map(|cell| cell.mean).collect::<Vec<_>>()).powi(2));
    }
    assert!(mean(variances.clone()) < 0.006, "{variances:?}");
    Ok(())
}

/// Left out, censored cells would give the rest a mean, and the pair a correlation of 0.7. A chance one has an error of 0.06.
#[test]
fn censoring_makes_no_correlation() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(3);
    let rows = DMatrix::from_fn(ROWS, 2, |_, _| normal(&mut rng));
    let cells =
        (0..2).flat_map(|column| (0..ROWS).map(move |row| (row, column))).filter(|&cell| rows[cell] < -0.25);
    let censored: Vec<CensoredCell> = cells
        .map(|(row, column)| CensoredCell { row, column, lower: f64::NEG_INFINITY, upper: -0.25 })
        .collect();
    let drawn =
        fitted(&Dataset::from_matrix(&rows)?.censored(&censored)?, &mut rng)?.fantasies(4_000, &mut rng)?;
    let product = mean(drawn.row_iter().map(|row| row[0] * row[1]));
    assert!(product.abs() < 0.25, "{product}");
    Ok(())
}
