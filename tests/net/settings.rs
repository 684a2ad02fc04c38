//! Rules, replicates, tolerances and observers.

use std::ops::ControlFlow;
use std::sync::Mutex;

use cibp::Error;
use cibp::prelude::*;

use crate::support::*;

/// Two independent, standard normal columns.
fn independent(rows: usize, rng: &mut StdRng) -> cibp::Result<Posterior<Activation>> {
    fitted(
        &Dataset::from_matrix_as(DMatrix::from_vec(rows, 2, normals(2 * rows, rng)), ColumnSpec::raw())?,
        rng,
    )
}

/// Given that it is above 0, a standard normal has the mean 0.80, and the larger of two has 0.56. With the fit's
/// doubt each estimate has a standard error under 0.05, and the margin is four of them.
#[test]
fn a_rule_conditions_completions_and_fantasies() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    let posterior = independent(600, &mut rng)?;
    let (ordered, row) =
        (posterior.query().rule(&|row| row[1] > row[0]), DMatrix::from_row_slice(1, 2, &[0.0, NAN]));
    let ends: Vec<f64> = ordered.complete(&row, 1_000, &mut rng)?.iter().map(|copy| copy[(0, 1)]).collect();
    assert!(ends.iter().all(|&end| end > 0.0) && (mean(ends) - 0.8).abs() < 0.2);
    let drawn = ordered.fantasies(2_000, &mut rng)?;
    assert!(drawn.row_iter().all(|row| row[1] > row[0]) && (drawn.column(1).mean() - 0.56).abs() < 0.2);

    let hopeless = posterior.query().rule(&|row| row[1] > 50.0);
    assert!(matches!(hopeless.complete(&row, 1, &mut rng), Err(Error::RuleNotMet { row: 0, .. })));
    assert!(matches!(hopeless.fantasies(1, &mut rng), Err(Error::RuleNotMet { .. })));
    Ok(())
}

/// A replicate's mean varies √2 times as much as the data's did, and that of mixed rows once as much. From 200
/// draws the ratio has a standard error of 0.05, and the margin is four of them.
#[test]
fn replicates_carry_the_doubt_about_the_parameters() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(2);
    let data = Dataset::from_matrix(&DMatrix::from_vec(100, 1, normals(100, &mut rng)))?;
    let posterior = Fit::new().sweeps(2_000).draws(400).run(&data, &mut rng)?.posterior()?;
    let replicates = posterior.query().draws(400).replicates(100, 2_000, &mut rng)?;
    let ratio = sd(replicates.iter().map(DMatrix::mean)) / (sd(data.values().iter().copied()) / 10.0);
    assert!((ratio - 1.41).abs() < 0.2, "{ratio}");
    Ok(())
}

#[test]
fn an_observer_sees_progress_and_can_cancel() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(3);
    let (posterior, rows) =
        (independent(50, &mut rng)?, DMatrix::from_fn(600, 2, |_, column| [0.5, NAN][column]));
    let seen = Mutex::new(Vec::new());
    let note = |share| {
        seen.lock().unwrap().push(share);
        ControlFlow::Continue(())
    };
    posterior.query().observer(&note).impute(&rows, &mut rng)?;
    let seen = seen.into_inner().unwrap();
    assert!(
        seen.is_sorted() && seen.last() == Some(&1.0) && seen.iter().any(|share| (0.2..0.8).contains(share))
    );

    let cancelled = posterior.query().observer(&|_| ControlFlow::Break(()));
    let errors = [
        cancelled.impute(&rows, &mut rng).err(),
        cancelled.complete(&rows, 2, &mut rng).err(),
        cancelled.ln_density(&rows, &mut rng).err(),
        cancelled.anomalies(&rows, &mut rng).err(),
        cancelled.fantasies(10, &mut rng).err(),
    ];
    assert!(errors.iter().all(|error| matches!(error, Some(Error::Cancelled))), "{errors:?}");
    Ok(())
}
