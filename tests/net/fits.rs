//! The one-call fit.

use std::ops::ControlFlow;

use cibp::prelude::*;

use crate::planted::planted;

/// Of the first column of `rows`, predicted from the others.
fn error(
    posterior: &Posterior<impl UnitActivation + Clone>,
    rows: &DMatrix<f64>,
    rng: &mut StdRng,
) -> cibp::Result<f64> {
    let mut hidden = rows.clone();
    hidden.column_mut(0).fill(f64::NAN);
    Ok((posterior.query().draws(4).impute(&hidden, rng)?.mean() - rows).norm() / (rows.nrows() as f64).sqrt())
}

#[cfg(feature = "threads")]
#[test]
fn the_thread_count_changes_no_bit() -> cibp::Result<()> {
    // Wide and of high rank, so that every kernel and both kinds of start split their work.
    let mut rng = StdRng::seed_from_u64(1);
    let mut rows = planted(70, 10, &mut rng).simulate(1_100, &mut rng)?.map(|value| (4.0 * value).round());
    rows.iter_mut().step_by(97).for_each(|cell| *cell = f64::NAN);
    let on_threads = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("the pool starts");
        pool.install(|| {
            let mut rng = StdRng::seed_from_u64(2);
            let run = Fit::new().sweeps(6).chains(2).run(&Dataset::from_matrix(&rows)?, &mut rng)?;
            run.nets().try_for_each(|net| net.validate())?;
            let (posterior, asked) = (run.posterior()?, rows.rows(0, 5).into_owned());
            let query = posterior.query().passes(4);
            let answers = (
                query.impute(&asked, &mut rng)?.upper(),
                query.ln_density(&asked, &mut rng)?,
                query.fantasies(900, &mut rng)?,
            );
            Ok::<_, cibp::Error>((posterior.networks().collect::<Vec<_>>(), run.traces(), answers))
        })
    };
    let alone = on_threads(1)?;
    assert!(alone.0[0].layers()[1].len() > 64);
    assert!(alone == on_threads(2)? && alone == on_threads(5)?);
    Ok(())
}

#[test]
fn a_stopped_run_goes_on_to_the_same_end() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(3);
    let data = Dataset::from_matrix(&planted(2, 0, &mut rng).simulate(100, &mut rng)?)?;
    let fit = Fit::new().sweeps(3_000).chains(3).draws(12);
    let (whole, mut stopped) =
        (fit.run(&data, &mut StdRng::seed_from_u64(4))?, fit.start(&data, &mut StdRng::seed_from_u64(4))?);
    assert!(matches!(stopped.posterior(), Err(cibp::Error::NoDraws)));
    let mut looks = 0;
    stopped.observe(|_| {
        looks += 1;
        ControlFlow::Break(())
    })?;
    let resumed = stopped.finish()?;
    assert_eq!((looks, resumed.sweeps(), resumed.posterior()?.len()), (1, 9_000, 12));
    assert!(resumed.posterior()?.networks().eq(whole.posterior()?.networks()));
    Ok(())
}

/// The noise in the first column has a deviation of 0.45, and the column itself one over 1.
#[test]
fn a_warm_start_on_more_rows_is_good_at_once() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(5);
    let rows = planted(3, 1, &mut rng).simulate(900, &mut rng)?;
    let (first, all, held_out) =
        (rows.rows(0, 300).into_owned(), rows.rows(0, 700).into_owned(), rows.rows(700, 200).into_owned());
    let fitted =
        Fit::new().sweeps(300).chains(2).run(&Dataset::from_matrix(&first)?, &mut rng)?.posterior()?;
    let warm = Fit::new().sweeps(2).chains(2).warm_start(&fitted, &all, &mut rng)?.finish()?;
    assert!(warm.nets().all(|net| net.rows() == 700));
    assert!(
        error(&fitted, &held_out, &mut rng)? < 0.65 && error(&warm.posterior()?, &held_out, &mut rng)? < 0.65
    );
    Ok(())
}

#[cfg(feature = "threads")]
#[test]
fn for_a_time_wide_data_gets_more_chains_than_tall() -> cibp::Result<()> {
    let chains = |rows, columns| {
        let data = Dataset::from_matrix_as(DMatrix::zeros(rows, columns), ColumnSpec::raw())?;
        let fit = Fit::new().time(std::time::Duration::from_secs(4));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("the pool starts");
        let count = || Ok::<_, cibp::Error>(fit.start(&data, &mut StdRng::seed_from_u64(1))?.nets().len());
        pool.install(count)
    };
    assert!(2 * chains(100, 400)? > 3 * chains(400, 100)?);
    Ok(())
}
