//! Another crate's choice of threads for faer does not reach this one. It is a process-wide setting, so this test stands alone.

use cibp::prelude::*;

#[test]
fn a_fit_and_its_queries_never_read_it() -> cibp::Result<()> {
    // Reading it now panics.
    faer::disable_global_parallelism();
    let mut rng = StdRng::seed_from_u64(1);
    let cell = |row: usize, column: usize| {
        (row as f64 * (1 + column % 3) as f64).sin() + rng.random_range(-0.1..0.1)
    };
    let mut rows = DMatrix::from_fn(200, 12, cell);
    rows.column_mut(0).apply(|value| *value = value.round());
    let data = Dataset::from_matrix_with(rows.clone(), |column| {
        (column == 0).then(|| ColumnKind::Categorical.into())
    })?;
    let posterior = Fit::new().sweeps(60).run(&data, &mut rng)?.posterior()?;
    assert!(posterior.depth_distribution()[0] == 0.0);
    posterior.outline()?;
    posterior.query().misfits(&data, &mut rng)?;
    posterior.dependence(&[0, 1, 2], &mut rng)?;
    posterior.ln_density(&rows.rows(0, 2).into_owned(), &mut rng).map(drop)
}
