//! Default answers keep a column's shape: its tails, bounds, atoms and precision.

use cibp::prelude::*;

use crate::support::*;

/// The first column is `value` of a standard normal, which the second column tells a good deal about.
fn shaped(rows: usize, rng: &mut StdRng, value: impl Fn(f64, &mut StdRng) -> f64) -> DMatrix<f64> {
    let mut matrix = DMatrix::zeros(rows, 2);
    for mut row in matrix.row_iter_mut() {
        let cause = normal(rng);
        row.copy_from_slice(&[value(cause, rng), 0.8 * cause + 0.6 * normal(rng)]);
    }
    matrix
}

fn fitted_to(rows: &DMatrix<f64>, rng: &mut StdRng) -> cibp::Result<Posterior<Activation>> {
    fitted(&Dataset::from_matrix(rows)?, rng)
}

fn pareto(cause: f64) -> f64 {
    (0.5 * libm::erfc(cause / std::f64::consts::SQRT_2)).powf(-1.0 / 1.5)
}

fn two_part(cause: f64, rng: &mut StdRng) -> f64 {
    if cause < 0.8 { 0.0 } else { (100.0 * (5.0 + normal(rng)).exp()).round() / 100.0 }
}

/// Nine comparisons at five standard errors, whose tails are heavier than normal: a false alarm in about 1e-3 of seeds.
#[test]
fn a_mean_is_the_mean_of_the_completions() -> cibp::Result<()> {
    const COPIES: usize = 4_000;
    let mut rng = StdRng::seed_from_u64(1);
    let shapes: [fn(f64, &mut StdRng) -> f64; 3] =
        [|cause, _| cause.exp(), |cause, _| pareto(cause), two_part];
    for shape in shapes {
        let posterior = fitted_to(&shaped(600, &mut rng, shape), &mut rng)?;
        let rows = DMatrix::from_row_slice(3, 2, &[NAN, NAN, NAN, 0.0, NAN, 1.5]);
        let (filled, copies) =
            (posterior.impute(&rows, &mut rng)?, posterior.complete(&rows, COPIES, &mut rng)?);
        for cell in filled.cells().filter(|cell| cell.column == 0) {
            let drawn = copies.iter().map(|copy| copy[(cell.row, 0)]);
            let error = cell.error.hypot(sd(drawn.clone()) / (COPIES as f64).sqrt());
            assert!(
                (cell.mean - mean(drawn.clone())).abs() < 5.0 * error,
                "{cell:?} against {}",
                mean(drawn)
            );
        }
    }
    Ok(())
}

/// The mean's Monte Carlo error is under 1, and the margin five of them.
#[test]
fn a_rare_large_value_counts_in_full_in_the_mean() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(2);
    let rows = DMatrix::from_fn(500, 1, |row, _| if row % 5 == 0 { 100.0 + normal(&mut rng) } else { 0.0 });
    let filled = fitted_to(&rows, &mut rng)?
        .query()
        .tolerance(0.02)
        .impute(&DMatrix::from_element(1, 1, NAN), &mut rng)?;
    let cell = filled.cell(0, 0).expect("the cell was missing");
    assert!((cell.mean - 20.0).abs() < 5.0 && cell.error < 1.0, "{cell:?}");
    Ok(())
}

/// Each share has a standard error of 0.015 with the fit's doubt, and the margin is four of them.
#[test]
fn new_rows_keep_atoms_bounds_and_precision() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(3);
    let mut fantasies = |shape: fn(f64, &mut StdRng) -> f64| -> cibp::Result<(Vec<f64>, Vec<f64>)> {
        let rows = shaped(1_000, &mut rng, shape);
        let drawn = fitted_to(&rows, &mut rng)?.fantasies(4_000, &mut rng)?;
        Ok((rows.column(0).iter().copied().collect(), drawn.column(0).iter().copied().collect()))
    };
    let at = |values: &[f64], atom: f64| share(values.iter().map(|&value| value == atom));

    let (seen, drawn) = fantasies(|_, rng| if rng.random_bool(0.7) { 0.0 } else { 50.0 * normal(rng) })?;
    assert!((at(&drawn, 0.0) - at(&seen, 0.0)).abs() < 0.06, "{} zeros", at(&drawn, 0.0));

    let (seen, drawn) = fantasies(|cause, _| cause.clamp(-1.0, 1.0))?;
    assert!(drawn.iter().all(|value| value.abs() <= 1.0) && (at(&drawn, 1.0) - at(&seen, 1.0)).abs() < 0.06);

    let (_, drawn) = fantasies(two_part)?;
    assert!(drawn.iter().all(|value| *value >= 0.0 && (value * 100.0).round() / 100.0 == *value));

    let (_, drawn) = fantasies(|cause, _| (10.0 + cause).exp().round())?;
    assert!(drawn.iter().all(|value| *value > 0.0 && value.fract() == 0.0));
    Ok(())
}

/// The best 90% interval is 3.3 wide. One that is centred at the edge of the data misses by 20.
#[test]
fn a_straight_line_goes_on_beyond_the_data() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(4);
    let x: Vec<f64> = (0..500).map(|_| rng.random_range(0.0..10.0)).collect();
    let table =
        Table::new().numbers("y", x.iter().map(|x| 2.0 * x + 5.0 + normal(&mut rng))).numbers("x", x.clone());
    let posterior = fitted(&Dataset::from_table(&table)?, &mut rng)?;
    let filled = posterior.impute(&DMatrix::from_row_slice(1, 2, &[NAN, 20.0]), &mut rng)?;
    let cell = filled.cell(0, 0).expect("the cell was missing");
    assert!(cell.lower <= 45.0 && 45.0 <= cell.upper, "{cell:?}");
    Ok(())
}

/// Sigmoids fit a uniform column best, and level off at its ends. The line must go on in both directions, for a
/// completion too, and without dragging an unrelated column along.
#[test]
fn even_units_that_level_off_extrapolate() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(40);
    let x: Vec<f64> = (0..500).map(|_| rng.random_range(0.0..10.0)).collect();
    let table = Table::new()
        .numbers("y", x.iter().map(|x| 2.0 * x - 10.0 + normal(&mut rng)))
        .numbers("x", x.iter().map(|x| x - 5.0));
    let model = DeepBeliefNet::builder(Dataset::from_table(&table.numbers("z", normals(500, &mut rng)))?);
    let posterior =
        Fit::new().sweeps(600).start_with(model, Sweep::default(), &mut rng)?.finish()?.posterior()?;
    let rows = DMatrix::from_row_slice(2, 3, &[NAN, 15.0, NAN, NAN, -15.0, NAN]);
    let (means, completed) =
        (posterior.impute(&rows, &mut rng)?.mean(), posterior.query().complete(&rows, 1, &mut rng)?);
    for (row, truth) in [(0, 30.0), (1, -30.0)] {
        assert!((means[(row, 0)] - truth).abs() < 2.0 && means[(row, 2)].abs() < 0.7, "{means}");
        assert!((completed[0][(row, 0)] - truth).abs() < 6.0, "{}", completed[0]);
    }
    Ok(())
}

#[test]
fn skewed_parts_and_their_total_keep_straight_scales_and_other_columns_do_not() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(5);
    let mut truth = DMatrix::from_fn(400, 6, |_, _| (0.7 * normal(&mut rng)).exp());
    truth.set_column(0, &truth.columns(1, 3).column_sum());
    let gaps = truth.map_with_location(|row, column, cell| if row % 8 == column { NAN } else { cell });
    let net = DeepBeliefNet::builder(Dataset::from_matrix(&gaps)?.with_rows(&truth)?).build(&mut rng)?;
    let is_straight = |column: usize| {
        let (states, values) = (net.states(0).column(column).into_owned(), truth.column(column));
        states.add_scalar(-states.mean()).normalize().dot(&values.add_scalar(-values.mean()).normalize())
            > 1.0 - 1e-9
    };
    assert_eq!((0..6).map(is_straight).collect::<Vec<_>>(), [true, true, true, true, false, false]);
    Ok(())
}

/// On a straight scale, 8% of a uniform column's fantasies fall outside its range. Here it is about 1%, with an error of 0.2%.
#[test]
fn an_unrelated_uniform_column_keeps_its_shape_without_hidden_units() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(7);
    let rows = DMatrix::from_fn(1_000, 3, |_, _| rng.random_range(-1.0..1.0));
    let data = Dataset::from_matrix(&rows)?;
    let (mut net, mut posterior) = (Fit::default_model(data).build(&mut rng)?, Posterior::new());
    net.step(&mut cibp::sampler::Parameters::always_jointly().repeated(3), &mut rng)?;
    posterior.keep(&net)?;
    let outside = share(posterior.fantasies(2_000, &mut rng)?.iter().map(|cell| cell.abs() > 1.0));
    assert!(net.depth() == 0 && outside < 0.03, "{outside}");
    Ok(())
}
