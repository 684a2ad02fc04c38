//! Intervals cover as often as they say, for new rows and for training rows.

use cibp::posterior::Imputation;
use cibp::prelude::*;

use crate::support::*;

const ROWS: usize = 2_000;

/// A plain, a skewed, a heavy-tailed and a rounded column with one cause. The second has one cell hidden in each row.
fn truth_and_gaps(rng: &mut StdRng) -> (DMatrix<f64>, DMatrix<f64>) {
    let causes = normals(ROWS, rng);
    let truth = DMatrix::from_fn(ROWS, 4, |row, column| {
        let own = 0.8 * causes[row] + 0.6 * normal(rng);
        [own, own.exp(), (1.5 * own).sinh(), (40.0 * own).round()][column]
    });
    let gaps = truth.map_with_location(|row, column, cell| if row % 4 == column { NAN } else { cell });
    (truth, gaps)
}

/// The share covered has a standard error of 0.008, with the fit's doubt. A margin of 0.035 raises a false alarm in
/// 1e-5 of seeds, and a true coverage of 82% lies five of its own errors outside it.
#[track_caller]
fn assert_covers(filled: &Imputation, truth: &DMatrix<f64>) {
    let covered =
        share(filled.cells().map(|cell| (cell.lower..=cell.upper).contains(&truth[(cell.row, cell.column)])));
    assert!(filled.cells().count() == ROWS && (covered - 0.9).abs() < 0.035, "{covered}");
}

#[test]
fn intervals_cover_nine_in_ten() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    let (truth, gaps) = truth_and_gaps(&mut rng);
    let run = Fit::new().sweeps(300).run(&Dataset::from_matrix(&gaps)?, &mut rng)?;
    let from_chains = run.imputation(0.9)?;
    assert_covers(&from_chains, &truth);

    let (new_truth, new_gaps) = truth_and_gaps(&mut rng);
    assert_covers(&run.posterior()?.impute(&new_gaps, &mut rng)?, &new_truth);

    // The chains and a query answer the same question, and say how well: 95% should lie within two errors.
    let from_query = run.posterior()?.impute(&gaps, &mut rng)?;
    let pairs = from_chains.cells().zip(from_query.cells());
    let near = share(pairs.map(|(a, b)| (a.mean - b.mean).abs() < 2.0 * a.error.hypot(b.error)));
    assert!(near > 0.88, "{near}");

    let refined = run.posterior()?.query().tolerance(0.02).refine(from_chains.clone(), &mut rng)?;
    assert_covers(&refined, &truth);
    let noise = |filled: &Imputation| mean(filled.cells().map(|cell| (cell.error / cell.sd).powi(2)));
    assert!(noise(&refined) < 0.7 * noise(&from_chains));
    Ok(())
}

/// With equal tails the first interval would reach 1.64 and hold 95%, and the second would hold all five levels. The upper
/// end's standard error is 0.04, and no level's share is within four errors of a cut.
#[test]
fn what_an_atom_or_a_level_leaves_unused_goes_to_the_other_end() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(2);
    let level = |z: f64| [-1.44, -0.5, 0.0, 0.5].into_iter().filter(|&cut| z > cut).count() as f64;
    let table = Table::new()
        .numbers("rain", normals(4_000, &mut rng).into_iter().map(|z| z.max(0.0)))
        .numbers("rating", normals(4_000, &mut rng).into_iter().map(level));
    let filled = fitted(&Dataset::from_table(&table)?, &mut rng)?
        .impute(&DMatrix::from_element(8, 2, NAN), &mut rng)?;
    assert!(filled.lower().column(0).max() == 0.0 && (filled.upper().column(0).mean() - 1.28).abs() < 0.18);
    assert_eq!((filled.lower()[(0, 1)], filled.upper()[(0, 1)]), (1.0, 4.0));
    Ok(())
}
