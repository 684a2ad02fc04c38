//! Each query on a numeric, a mixed and an image posterior, all from default fits.

use std::sync::LazyLock;

use cibp::prelude::*;
use criterion::Criterion;
use rand_distr::StandardNormal;

use crate::time;

const TRAINING_ROWS: usize = 1_000;
const NEW_ROWS: usize = 64;

/// A posterior, and rows that it has not seen. It is fitted only if one of its benchmarks runs.
type Case = LazyLock<(Posterior, DMatrix<f64>)>;

static NUMERIC: Case = LazyLock::new(|| fitted(table(|_, x| x), |_| None));
/// Two categories of 5 and 100 levels, ratings, amounts with many zeros, and plain numbers.
static MIXED: Case = LazyLock::new(|| {
    let cell = |column: usize, x: f64| match column {
        0 | 1 => ([5.0, 100.0][column] / (1.0 + (-x).exp())).floor(),
        2..6 => x.round().clamp(-2.0, 2.0),
        6..9 => x.exp_m1().max(0.0),
        _ => x,
    };
    fitted(table(cell), |column| (column < 2).then(|| ColumnKind::Categorical.into()))
});
static IMAGES: Case = LazyLock::new(|| {
    let digits = smartcore::dataset::digits::load_dataset();
    let pixels = DMatrix::from_row_iterator(
        digits.num_samples,
        digits.num_features,
        digits.data.into_iter().map(f64::from),
    );
    fitted(pixels, |_| Some(ColumnSpec::pixels(16)))
});

/// Twelve columns with three causes.
fn table(cell: impl Fn(usize, f64) -> f64) -> DMatrix<f64> {
    let mut rng = StdRng::seed_from_u64(1);
    let mut normals =
        |rows, columns| DMatrix::<f64>::from_fn(rows, columns, |_, _| rng.sample(StandardNormal));
    let rows = TRAINING_ROWS + NEW_ROWS;
    let states = normals(rows, 3).map(|x| x.max(-0.5)) * normals(3, 12) * 0.7 + normals(rows, 12) * 0.5;
    states.map_with_location(|_, column, x| cell(column, x))
}

fn fitted(rows: DMatrix<f64>, declare: impl FnMut(usize) -> Option<ColumnSpec>) -> (Posterior, DMatrix<f64>) {
    let data = Dataset::from_matrix_with(rows.rows(0, TRAINING_ROWS).into_owned(), declare).unwrap();
    let run = Fit::new().sweeps(300).run(&data, &mut StdRng::seed_from_u64(2)).unwrap();
    (run.posterior().unwrap(), rows.rows(TRAINING_ROWS, NEW_ROWS).into_owned())
}

fn with_gaps(rows: &DMatrix<f64>) -> DMatrix<f64> {
    rows.map_with_location(|row, column, cell| if (row + column) % 5 == 0 { f64::NAN } else { cell })
}

type Question = fn(&Posterior, &DMatrix<f64>, &mut StdRng) -> cibp::Result<()>;

const QUESTIONS: [(&str, Question); 10] = [
    ("impute one row", |posterior, rows, rng| {
        posterior.impute(&with_gaps(&rows.rows(0, 1).into_owned()), rng).map(drop)
    }),
    ("impute 64 rows", |posterior, rows, rng| posterior.impute(&with_gaps(rows), rng).map(drop)),
    ("complete 64 rows 10 times", |posterior, rows, rng| {
        posterior.complete(&with_gaps(rows), 10, rng).map(drop)
    }),
    ("log density of 8 rows", |posterior, rows, rng| {
        posterior.ln_density(&rows.rows(0, 8).into_owned(), rng).map(drop)
    }),
    ("anomalies of 8 rows", |posterior, rows, rng| {
        posterior.anomalies(&rows.rows(0, 8).into_owned(), rng).map(drop)
    }),
    ("transform 64 rows", |posterior, rows, rng| posterior.representative()?.transform(rows, rng).map(drop)),
    ("1000 fantasies", |posterior, _, rng| posterior.fantasies(1_000, rng).map(drop)),
    ("features", |posterior, _, _| posterior.representative()?.features().map(drop)),
    ("dependence", |posterior, rows, rng| {
        posterior.dependence(&Vec::from_iter(0..rows.ncols()), rng).map(drop)
    }),
    ("outline", |posterior, _, _| posterior.outline().map(drop)),
];

pub fn all(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("posterior.cibp");
    for (kind, case) in [("numeric", &NUMERIC), ("mixed", &MIXED), ("images", &IMAGES)] {
        let group = format!("queries, {kind}");
        for (name, question) in QUESTIONS {
            time(criterion, &group, name, 1, |rng| question(&case.0, &case.1, rng).unwrap());
        }
        time(criterion, &group, "save and load", 1, |_| {
            cibp::io::posterior::save(&path, &case.0).unwrap();
            cibp::io::posterior::load::<Activation>(&path).unwrap()
        });
    }
}
