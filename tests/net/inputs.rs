//! Columns that are conditioned on, and categories of many levels.

use cibp::Error;
use cibp::prelude::*;

use crate::support::*;

const CLINICS: usize = 60;

/// A clinic, an outcome of which it explains nine tenths, and a column of noise.
fn patients(rows: usize, effects: &[f64], rng: &mut StdRng) -> DMatrix<f64> {
    let row = |row: usize| [(row % CLINICS) as f64, 3.0 * effects[row % CLINICS] + normal(rng), normal(rng)];
    DMatrix::from_row_slice(rows, 3, (0..rows).map(row).collect::<Vec<_>>().as_flattened())
}

fn hiding(column: usize, mut rows: DMatrix<f64>) -> DMatrix<f64> {
    rows.column_mut(column).fill(NAN);
    rows
}

/// The best RMSE is 1.08, with a standard error of 0.045. Ignoring the clinic gives 3.
#[test]
fn a_category_of_many_levels_predicts_though_it_has_gaps() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    let effects = normals(CLINICS, &mut rng);
    let training = patients(480, &effects, &mut rng)
        .map_with_location(|row, column, cell| if column == 0 && row % 7 == 0 { NAN } else { cell });
    let new = patients(300, &effects, &mut rng);
    for kind in [ColumnKind::Categorical, ColumnKind::CategoricalInput] {
        let data = Dataset::from_matrix_with(training.clone(), |column| (column == 0).then(|| kind.into()))?;
        let posterior = fitted(&data, &mut rng)?;
        let rmse =
            (posterior.impute(&hiding(1, new.clone()), &mut rng)?.mean() - &new).norm() / 300f64.sqrt();
        assert!(rmse < 1.35, "{rmse}");

        // The outcome in turn makes its clinic about 2.4 times as likely as one at random.
        let clinics = posterior.impute(&hiding(0, new.clone()), &mut rng)?;
        let of_own = mean(clinics.cells().map(|cell| cell.probabilities[cell.row % CLINICS]));
        assert!(of_own * CLINICS as f64 > 1.6, "{of_own}");
    }
    Ok(())
}

#[test]
fn new_rows_and_dependence_follow_a_category_of_many_levels() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(2);
    let effects = normals(CLINICS, &mut rng);
    let data = Dataset::from_matrix_with(patients(480, &effects, &mut rng), |column| {
        (column == 0).then(|| ColumnKind::Categorical.into())
    })?;
    let posterior = fitted(&data, &mut rng)?;
    let drawn = posterior.fantasies(1_000, &mut rng)?;
    assert!(sd(drawn.row_iter().map(|row| row[1] - 3.0 * effects[row[0] as usize])) < 1.5);
    let correlation = posterior.dependence(&[0, 1, 2], &mut rng)?.correlation;
    assert!(correlation[(0, 1)].abs() > 0.18 && correlation[(0, 2)].abs() < 0.12, "{correlation}");
    Ok(())
}

/// With y = 2x + N(0, 1), the log density at the mean is −0.92, and the slope's error moves a mean at x = 30 by 0.5.
#[test]
fn a_numeric_input_is_conditioned_on_and_not_modelled() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(3);
    let x: Vec<f64> = (0..400).map(|_| rng.random_range(0.0..10.0)).collect();
    let table =
        Table::new().numbers("x", x.clone()).numbers("y", x.iter().map(|x| 2.0 * x + normal(&mut rng)));
    let posterior =
        fitted(&Dataset::from_table_with(&table, &[("x", ColumnKind::NumericInput.into())])?, &mut rng)?;
    let far = posterior.impute(&DMatrix::from_row_slice(1, 2, &[30.0, NAN]), &mut rng)?.mean()[(0, 1)];
    let densities = posterior.ln_density(&DMatrix::from_row_slice(2, 2, &[5.0, 10.0, 5.0, NAN]), &mut rng)?;
    assert!(
        (far - 60.0).abs() < 2.5
            && (densities[0].value + 0.92).abs() < 0.4
            && densities[1].value.abs() < 1e-9,
        "{far}, {densities:?}"
    );
    assert!(matches!(posterior.fantasies(1, &mut rng), Err(Error::NeedsInputs { column }) if column == "x"));
    assert!(matches!(posterior.impute(&DMatrix::from_element(1, 2, NAN), &mut rng), Err(Error::Data(_))));
    Ok(())
}

/// With visible units, about 2% of these fantasies put a city in the wrong country.
#[test]
fn small_nested_categories_keep_their_rule() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(41);
    let cities: Vec<u8> = (0..400).map(|_| rng.random_range(0..9)).collect();
    let table = Table::new()
        .labels("country", cities.iter().map(|city| ["x", "y", "z"][usize::from(city / 3)]))
        .numbers("size", cities.iter().map(|&city| f64::from(city) + normal(&mut rng)))
        .labels(
            "city",
            cities.iter().map(|city| ["a", "b", "c", "d", "e", "f", "g", "h", "i"][usize::from(*city)]),
        )
        .labels("colour", cities.iter().map(|_| ["red", "green", "blue"][rng.random_range(0..3)]));
    let data = Dataset::from_table(&table)?;
    assert_eq!(data.schema().visible_units(), 4);
    let drawn = fitted(&data, &mut rng)?.fantasies(2_000, &mut rng)?;
    assert!(share(drawn.row_iter().map(|row| row[0] != (row[2] / 3.0).floor())) < 0.003);
    assert!(sd(drawn.row_iter().map(|row| row[1] - row[2]).collect::<Vec<_>>()) < 1.2);
    Ok(())
}
