//! What a data set makes of its columns.

use cibp::data::CensoredCell;
use cibp::prelude::*;

fn fantasies(data: Dataset) -> cibp::Result<DMatrix<f64>> {
    let (mut rng, mut posterior) = (StdRng::seed_from_u64(1), Posterior::new());
    posterior.keep(&DeepBeliefNet::builder(data).build(&mut rng)?)?;
    posterior.fantasies(200, &mut rng)
}

#[test]
fn a_count_gives_whole_numbers_though_its_least_cell_is_not_one() -> cibp::Result<()> {
    let cells = DMatrix::from_fn(30, 1, |row, _| (row as f64).max(0.5));
    assert!(
        fantasies(Dataset::from_matrix_as(cells, ColumnKind::Count)?)?.iter().all(|cell| cell.fract() == 0.0)
    );
    Ok(())
}

#[test]
fn a_factor_follows_the_one_that_it_is_nested_in() -> cibp::Result<()> {
    // Cities in regions, an unrelated category, and a measurement.
    let cell = |row: usize, column: usize| [row % 39 / 3, row % 17, row % 39, row][column] as f64;
    let declare = |column| (column < 3).then(|| ColumnKind::Categorical.into());
    let drawn = fantasies(Dataset::from_matrix_with(DMatrix::from_fn(400, 4, cell), declare)?)?;
    // The prior leaves 2% to other cities, so a false alarm has a probability of about 1e-9. Independence gives 15.
    let in_own_region = drawn.row_iter().filter(|row| (row[2] / 3.0).floor() == row[0]).count();
    assert!(in_own_region > 180, "{in_own_region}");
    Ok(())
}

#[test]
fn a_refused_interval_names_its_row() {
    let data = Dataset::from_matrix(&DMatrix::from_fn(5, 1, |row, _| row as f64)).unwrap();
    let reversed = CensoredCell { row: 3, column: 0, lower: 2.0, upper: 1.0 };
    assert_eq!(data.censored(&[reversed]).unwrap_err().row(), Some(3));
}
