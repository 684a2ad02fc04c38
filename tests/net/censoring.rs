//! Censored cells, in fits and in queries.

use cibp::data::{Censored, CensoredCell, DataError};
use cibp::net::{Network, UnitParameters};
use cibp::prelude::*;
use rand_distr::StandardNormal;
use statrs::distribution::{Continuous, ContinuousCDF, Normal};

/// Two fifths of the second column are above a limit. Treated as missing, they would be filled about 0.5 too low. The
/// mean of 200 true values given their rows has a standard error near 0.06, so the bound is over four of those.
#[test]
fn a_fit_sees_past_a_limit_of_detection() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    let mut truth = DMatrix::<f64>::from_fn(500, 2, |_, _| rng.sample(StandardNormal));
    (0..500).for_each(|row| truth[(row, 1)] = 0.6 * truth[(row, 0)] + 0.8 * truth[(row, 1)]);
    let above = (0..500).filter(|&row| truth[(row, 1)] > 0.25);
    let cells: Vec<_> =
        above.map(|row| CensoredCell { row, column: 1, lower: 0.25, upper: f64::INFINITY }).collect();
    let seen = truth
        .map_with_location(|_, column, value| if column == 1 && value > 0.25 { f64::NAN } else { value });
    let data = Dataset::from_matrix(&seen)?.censored(&cells)?;
    #[cfg(feature = "serde")]
    let data: Dataset = serde_json::from_str(&serde_json::to_string(&data).unwrap()).unwrap();

    let run = Fit::new().sweeps(400).chains(2).run(&data, &mut rng)?;
    run.nets().try_for_each(|net| net.validate())?;
    for filled in [run.imputation(0.9)?, run.posterior()?.impute(&data, &mut rng)?] {
        let error: f64 = filled.cells().map(|cell| cell.mean - truth[(cell.row, 1)]).sum();
        assert!(filled.cells().count() == cells.len() && filled.cells().all(|cell| cell.lower >= 0.25));
        assert!((error / cells.len() as f64).abs() < 0.27, "{error}");
    }
    Ok(())
}

/// Without hidden units the cells are independent standard normals. The ordinal's four levels are equally likely.
#[test]
fn queries_condition_on_an_interval_and_count_its_probability() -> cibp::Result<()> {
    let (mut rng, mut posterior) = (StdRng::seed_from_u64(2), Posterior::new());
    let specs = [ColumnSpec::raw(), ColumnSpec::new(ColumnKind::Ordinal).levels([0.0, 1.0, 2.0, 3.0])];
    let data = Dataset::from_matrix_with(DMatrix::zeros(2, 2), |column| Some(specs[column].clone()))?;
    let network = Network::new(vec![vec![UnitParameters::new(0.0, 1.0); 2]], [Sigmoid])?;
    posterior.keep(&DeepBeliefNet::builder(data).start_from(network).build(&mut rng)?)?;

    let cell = |column, lower, upper| CensoredCell { row: 0, column, lower, upper };
    let rows = Censored { rows: &DMatrix::zeros(1, 2), cells: &[cell(0, 0.5, 2.0), cell(1, 0.5, 9.0)] };
    let (normal, query) = (Normal::standard(), posterior.query().tolerance(0.0));
    let mass = normal.cdf(2.0) - normal.cdf(0.5);
    assert!((query.ln_density(&rows, &mut rng)?[0].value - (0.75 * mass).ln()).abs() < 1e-4);
    assert!((query.ln_density_of(&[0], &rows, &mut rng)?[0].value - mass.ln()).abs() < 1e-4);

    let filled = query.impute(&rows, &mut rng)?;
    // Thousands of draws with a standard deviation of 0.4.
    assert!((filled.mean()[0] - (normal.pdf(0.5) - normal.pdf(2.0)) / mass).abs() < 0.03);
    let probabilities = filled.cell(0, 1).unwrap().probabilities;
    assert!(probabilities[0] == 0.0 && (probabilities[2] - 1.0 / 3.0).abs() < 1e-4);
    assert!(
        query.complete(&rows, 50, &mut rng)?.iter().all(|row| (0.5..=2.0).contains(&row[0]) && row[1] >= 1.0)
    );

    for wrong in
        [cell(0, 2.0, 1.0), cell(0, 1.0, 1.0), cell(0, f64::NAN, 1.0), cell(1, 1.2, 1.8), cell(2, 0.0, 1.0)]
    {
        let refusal = query.impute(&Censored { cells: &[wrong], ..rows }, &mut rng);
        assert!(matches!(refusal, Err(cibp::Error::Data(DataError::InvalidInterval { .. }))), "{wrong:?}");
    }
    Ok(())
}

#[cfg(feature = "checkpoint")]
#[test]
fn a_checkpoint_knows_its_intervals() -> Result<(), Box<dyn std::error::Error>> {
    use cibp::io::checkpoint::{self, Checkpoint};

    let plain = Dataset::from_matrix(&DMatrix::from_fn(20, 2, |row, column| ((row + column) as f64).sin()))?;
    let data = |upper| plain.clone().censored(&[CensoredCell { row: 3, column: 1, lower: 0.1, upper }]);
    let (fit, file) = (Fit::new().sweeps(10), tempfile::NamedTempFile::new()?);
    checkpoint::save(&file, &fit.run(&data(0.5)?, &mut StdRng::seed_from_u64(1))?, "")?;
    let saved: Checkpoint = Checkpoint::load(&file)?;
    let refusal = saved.clone().resume(&fit, &data(0.6)?).unwrap_err();
    assert!(refusal.to_string().contains(r#"column "1" holds other cells"#), "{refusal}");
    let run = saved.resume(&fit.sweeps(20), &data(0.5)?)?.finish()?;
    assert!(run.nets().all(|net| (0.1..=0.5).contains(&net.completed_cells()[(3, 1)])));
    Ok(())
}
