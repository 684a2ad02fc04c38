//! Odd cells are found and named.

use cibp::prelude::*;

use crate::support::*;

/// An age, an income, a rating and a spend that share one cause.
fn people(rows: usize, rng: &mut StdRng) -> DMatrix<f64> {
    let causes = normals(rows, rng);
    DMatrix::from_fn(rows, 4, |row, column| {
        let own = 0.9 * causes[row] + 0.44 * normal(rng);
        [
            45.0 + 9.0 * own,
            (10.0 + 0.5 * own).exp(),
            (3.0 + own).clamp(1.0, 5.0),
            (200.0 + 300.0 * own).max(0.0),
        ][column]
            .round()
    })
}

fn with_errors(mut rows: DMatrix<f64>) -> DMatrix<f64> {
    rows.set_partial_diagonal([-35.0, 1e9, 99.0, -1e6].into_iter());
    rows
}

/// Ordinary rows are some 20 nats likelier than the least of these errors, so this cannot fail by chance.
#[test]
fn impossible_values_have_the_lowest_densities_and_are_named() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(1);
    let rows = with_errors(people(300, &mut rng));
    for training in [people(300, &mut rng), rows.clone()] {
        let (posterior, asked) =
            (fitted(&Dataset::from_matrix(&training)?, &mut rng)?, rows.rows(0, 40).into_owned());
        let (densities, anomalies) =
            (posterior.ln_density(&asked, &mut rng)?, posterior.anomalies(&asked, &mut rng)?);
        let least_ordinary = densities[4..].iter().map(|density| density.value).fold(0.0, f64::min);
        for (row, density) in densities[..4].iter().enumerate() {
            let oddest = anomalies.oddest(row).expect("the row has cells");
            assert!(
                density.value < least_ordinary && oddest.column == row && oddest.tail_probability < 1e-6,
                "{density:?}, {oddest:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_value_outside_a_declared_kind_flags_its_row_alone() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(2);
    let rating = ColumnSpec::new(ColumnKind::Ordinal).levels([1.0, 2.0, 3.0, 4.0, 5.0]);
    let data =
        Dataset::from_matrix_with(people(200, &mut rng), |column| (column == 2).then(|| rating.clone()))?;
    let (posterior, mut rows) = (fitted(&data, &mut rng)?, people(2, &mut rng));
    rows[(1, 2)] = 6.0;
    let densities = posterior.ln_density(&rows, &mut rng)?;
    assert!(densities[0].value > -100.0 && densities[1].value < -700.0, "{densities:?}");
    let oddest = *posterior.anomalies(&rows, &mut rng)?.oddest(1).expect("the row has cells");
    assert_eq!((oddest.column, oddest.value, oddest.tail_probability), (2, 6.0, 0.0));
    Ok(())
}

/// Of 800 uniform tail probabilities, the share below 0.2 has a standard error under 0.025, though a row's go
/// together. The margin is four of them.
#[test]
fn tail_probabilities_are_uniform_and_depend_on_the_rest_of_the_row() -> cibp::Result<()> {
    let mut rng = StdRng::seed_from_u64(3);
    let posterior = fitted(&Dataset::from_matrix(&people(500, &mut rng))?, &mut rng)?;
    let anomalies = posterior.anomalies(&people(400, &mut rng), &mut rng)?;
    let odd = share(anomalies.cells().filter(|cell| cell.column < 2).map(|cell| cell.tail_probability < 0.2));
    assert!((odd - 0.2).abs() < 0.1, "{odd}");

    // An age of 30 is common, but not beside these cells.
    let row = DMatrix::from_row_slice(1, 4, &[30.0, 50_000.0, 5.0, 700.0]);
    let oddest = *posterior.anomalies(&row, &mut rng)?.oddest(0).expect("the row has cells");
    assert!(oddest.column == 0 && oddest.tail_probability < 0.01 && oddest.expected > 50.0, "{oddest:?}");
    Ok(())
}
