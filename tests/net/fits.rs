//! The one-call fit.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::Duration;

use cibp::fit::{Budget, PerChain, Run};
use cibp::prelude::*;
use cibp::prior::{FixedStructure, Limits};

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

/// It counts its steps in the first bias, in thousandths. Every `slow_every`-th takes two milliseconds.
#[derive(Clone)]
struct Counter {
    steps: u32,
    slow_every: u32,
}

impl Sampler for Counter {
    fn step(&mut self, net: &mut NetState, _rng: &mut dyn Rng) -> cibp::Result<Report> {
        self.steps += 1;
        if self.steps % self.slow_every == 1 {
            std::thread::sleep(Duration::from_millis(2));
        }
        let mut edit = net.edit();
        edit.set_bias(Unit::new(0, 0), f64::from(self.steps) / 1e3)?;
        edit.commit();
        Ok(Report::default())
    }
}

fn counted_run(fit: Fit, slow_every: u32) -> cibp::Result<Run<CascadingIbp, Activation, Counter>> {
    let model =
        Fit::default_model(Dataset::from_matrix(&DMatrix::from_fn(9, 1, |row, _| (row as f64).sin()))?);
    fit.chains(1).start_with(model, Counter { steps: 0, slow_every }, &mut StdRng::seed_from_u64(1))
}

fn kept_sweeps(run: &Run<CascadingIbp, Activation, Counter>) -> cibp::Result<Vec<u32>> {
    Ok(run
        .posterior()?
        .networks()
        .map(|network| (1e3 * network.layers()[0][0].bias).round() as u32)
        .collect())
}

/// The sweeps sleep for over a second, and an observer first looks after a quarter of one.
#[test]
fn a_stopped_run_goes_on_to_the_same_end() -> cibp::Result<()> {
    let mut run = counted_run(Fit::new().sweeps(1_200).draws(4), 2)?;
    assert!(matches!(run.posterior(), Err(cibp::Error::NoDraws)));
    run.observe(|_| ControlFlow::Break(()))?;
    assert!(!run.is_done() && (1..300).contains(&run.sweeps()));
    assert_eq!(kept_sweeps(&run.finish()?)?, [750, 900, 1_050, 1_200]);
    Ok(())
}

#[test]
fn an_extended_run_keeps_draws_from_its_later_half() -> cibp::Result<()> {
    let mut run = counted_run(Fit::new().sweeps(80).draws(4), u32::MAX)?.finish()?;
    assert_eq!(kept_sweeps(&run)?, [50, 60, 70, 80]);
    for (sweeps, expected, entries) in [(120, [80, 90, 105, 120], 15), (800, [500, 600, 700, 800], 100)] {
        run.extend_to(Budget::Sweeps(sweeps))?;
        run = run.finish()?;
        assert_eq!((kept_sweeps(&run)?, run.traces()[0].len()), (expected.into(), entries));
    }
    assert!(matches!(run.extend_to(Budget::Sweeps(799)), Err(cibp::Error::Mismatch { .. })));
    Ok(())
}

/// Nearly all the time goes on one sweep in five, so thinning by the clock would keep those alone. A gap
/// that is a power of two meets them once in five draws, whatever the machine's load.
#[test]
fn a_timed_run_does_not_favour_slow_sweeps() -> cibp::Result<()> {
    let mut run = counted_run(Fit::new().time(Duration::from_millis(200)).draws(1_000), 5)?.finish()?;
    run.extend_to(Budget::Time(Duration::from_millis(500)))?;
    let run = run.finish()?;
    let every = kept_sweeps(&run)?;
    assert!(every.is_sorted_by(|one, next| one + 1 == *next), "{every:?}");
    assert_eq!(every.last(), Some(&(run.sweeps() as u32)));

    let kept =
        kept_sweeps(&counted_run(Fit::new().time(Duration::from_millis(500)).draws(20), 5)?.finish()?)?;
    let slow = kept.iter().filter(|&sweep| sweep % 5 == 1).count();
    assert!(kept.len() <= 20 && slow <= (2 * kept.len()).div_ceil(5), "{kept:?}");
    Ok(())
}

/// The noise in the first column has a standard deviation of 0.45, and the column itself one over 1.
#[test]
fn a_warm_start_on_more_rows_is_good_at_once() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(5);
    let rows = planted(3, 1, &mut rng).simulate(900, &mut rng)?;
    let (first, all, held_out) =
        (rows.rows(0, 300).into_owned(), rows.rows(0, 700).into_owned(), rows.rows(700, 200).into_owned());
    let fitted =
        Fit::new().sweeps(300).chains(2).run(&Dataset::from_matrix(&first)?, &mut rng)?.posterior()?;
    let warm = Fit::new().sweeps(2).chains(2).warm_start(&fitted, &all, &mut rng)?;
    assert!(warm.nets().all(|net| net.rows() == 700 && fitted.networks().any(|draw| draw == net.network())));
    let warm = warm.finish()?;
    assert!(
        error(&fitted, &held_out, &mut rng)? < 0.65 && error(&warm.posterior()?, &held_out, &mut rng)? < 0.65
    );
    Ok(())
}

#[test]
fn a_warm_start_keeps_the_model_or_takes_one() -> cibp::Result<()> {
    let (mut rng, fit) = (StdRng::seed_from_u64(6), Fit::new().sweeps(20).chains(1));
    let network = planted(2, 1, &mut rng);
    let rows = network.simulate(60, &mut rng)?;
    let model = DeepBeliefNet::builder(Dataset::from_matrix(&rows)?);

    let (limits, prior) = (Limits { depth: 1, width: 3, edges: 40 }, CascadingIbp::new(0.3, 4.0)?.fixed());
    let limited = model.clone().prior(prior).limits(limits).precision_bounds(0.1, 50.0);
    let fitted: Posterior = fit.start_with(limited, Sweep::default(), &mut rng)?.finish()?.posterior()?;
    #[cfg(feature = "serde")]
    let fitted: Posterior = serde_json::from_str(&serde_json::to_string(&fitted).unwrap()).unwrap();
    let warm = fit.warm_start(&fitted, &rows, &mut rng)?.finish()?;
    let net = warm.nets().next().unwrap();
    assert_eq!(
        (*net.limits(), net.precision_bounds(), net.prior().layer(0).alpha()),
        (limits, (0.1, 50.0), 0.3)
    );
    assert!(!net.has_heavy_tailed_weights());

    let fixed = model.prior(FixedStructure::new(network.structure()));
    let fitted = fit.start_with(fixed.clone(), Sweep::default(), &mut rng)?.finish()?.posterior()?;
    let refusal = fit.warm_start(&fitted, &rows, &mut rng);
    assert!(matches!(refusal, Err(cibp::Error::Mismatch { what: cibp::Compared::Models, .. })));
    let warm = fit.warm_start_with(&fitted, fixed, Sweep::default(), &mut rng)?.finish()?;
    assert!(warm.nets().all(|net| net.structure() == network.structure()));
    Ok(())
}

#[test]
fn boxed_samplers_run_and_every_kept_draw_is_seen() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(7);
    let model = Fit::default_model(Dataset::from_matrix(&planted(2, 0, &mut rng).simulate(30, &mut rng)?)?);
    let samplers = PerChain(|_| Box::new(Sweep::default()) as Box<dyn Sampler + Send>);
    let mut run = Fit::new().sweeps(40).chains(2).draws(10).start_with(model, samplers, &mut rng)?;
    let seen = Mutex::new([Vec::new(), Vec::new()]);
    while run.advance_with(|chain, net| seen.lock().unwrap()[chain].push(net.network()))? {}
    assert!(
        run.posterior()?.len() == 10 && run.posterior()?.networks().eq(seen.into_inner().unwrap().concat())
    );
    Ok(())
}

#[cfg(feature = "threads")]
#[test]
fn for_a_time_wide_data_gets_more_chains_than_tall() -> cibp::Result<()> {
    let chains = |rows, columns| {
        let data = Dataset::from_matrix_as(DMatrix::zeros(rows, columns), ColumnSpec::raw())?;
        let fit = Fit::new().time(Duration::from_secs(4));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("the pool starts");
        let count = || Ok::<_, cibp::Error>(fit.start(&data, &mut StdRng::seed_from_u64(1))?.nets().len());
        pool.install(count)
    };
    assert!(2 * chains(100, 400)? > 3 * chains(400, 100)?);
    Ok(())
}
