//! Times a query on one thread, for rows that the fit has not seen. It uses only what release 0.1.0 has, so that the two can be compared.

use std::path::{Path, PathBuf};
use std::time::Instant;

use cibp::data::{Rows, Values};
use cibp::io::{csv, npy, posterior};
use cibp::prelude::*;
use cibp::unit::Activation;
use clap::{Parser, ValueEnum};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Prints the time for each row, and the answer's error or mean log density.
#[derive(Parser)]
struct Arguments {
    query: Question,
    /// A CSV file, whose first four fifths are fitted, up to 1,000 rows. Or NAME_train.npy, of images, beside NAME_test.npy.
    data: PathBuf,
    /// The posterior. It is fitted and saved if there is no such file.
    model: PathBuf,
    #[arg(long, default_value_t = 100)]
    rows: usize,
    #[arg(long, default_value_t = 1_000)]
    sweeps: u64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Question {
    /// Fills a random fifth of the cells
    Impute,
    /// Fills the second half of each row, one row at a time
    Halves,
    /// Fills the first column
    Label,
    Density,
}

fn part(table: &Table, rows: std::ops::Range<usize>) -> Table {
    table.columns().fold(Table::new(), |part, (name, values)| match values {
        Values::Numbers(cells) => part.with(name, Values::Numbers(cells[rows.clone()].to_vec())),
        Values::Labels(cells) => part.with(name, Values::Labels(cells[rows.clone()].to_vec())),
    })
}

/// The training rows, and up to `count` others.
fn read(path: &Path, count: usize) -> Result<(Dataset, DMatrix<f64>)> {
    if let Some(name) = path.to_string_lossy().strip_suffix("train.npy") {
        let test = npy::read(format!("{name}test.npy"))?.values;
        let data = Dataset::from_matrix_as(npy::read(path)?.values, ColumnSpec::pixels(255))?;
        return Ok((data, test.rows(0, count.min(test.nrows())).into_owned()));
    }
    let table = csv::read(path)?.table().clone();
    let cut = (table.rows() * 4 / 5).min(1_000);
    let data = Dataset::from_table(&part(&table, 0..cut))?;
    let test = (*part(&table, cut..(cut + count).min(table.rows())).conform(data.schema())?).clone();
    Ok((data, test))
}

/// The RMSE of the filled numbers, in training standard deviations, and the share of wrong labels.
fn errors(data: &Dataset, [truth, asked, filled]: [&DMatrix<f64>; 3]) -> [f64; 2] {
    let mut losses = [Vec::new(), Vec::new()];
    for (index, column) in data.columns().iter().enumerate() {
        let seen: Vec<f64> =
            data.values().column(index).iter().copied().filter(|cell| !cell.is_nan()).collect();
        let variance = DMatrix::from_vec(seen.len(), 1, seen).variance();
        for cell in (0..truth.nrows()).map(|row| (row, index)) {
            match (asked[cell].is_nan() && !truth[cell].is_nan(), column.labels().is_empty()) {
                (true, true) => losses[0].push((filled[cell] - truth[cell]).powi(2) / variance),
                (true, false) => losses[1].push(f64::from(filled[cell].round() != truth[cell])),
                _ => {}
            }
        }
    }
    let [squared, wrong] = losses.map(|losses| losses.iter().sum::<f64>().abs() / losses.len().max(1) as f64);
    [squared.sqrt(), wrong]
}

fn main() -> Result<()> {
    let Arguments { query, data, model, rows, sweeps } = Arguments::parse();
    let ((data, truth), rng) = (read(&data, rows)?, &mut StdRng::seed_from_u64(1));
    if !model.exists() {
        posterior::save(
            &model,
            &Fit::new().sweeps(sweeps).run(&data, &mut StdRng::seed_from_u64(2))?.posterior()?,
        )?;
    }
    let (posterior, (rows, columns)) = (posterior::load::<Activation>(&model)?, truth.shape());
    let asked = truth.map_with_location(|_, column, cell| match query {
        Question::Impute if rng.random_bool(0.2) => f64::NAN,
        Question::Halves if column >= columns / 2 => f64::NAN,
        Question::Label if column == 0 => f64::NAN,
        _ => cell,
    });
    let mut answer = || -> cibp::Result<String> {
        if query == Question::Density {
            let estimates = posterior.query().ln_density(&asked, rng)?;
            let mean = estimates.iter().map(|own| own.value).sum::<f64>() / rows as f64;
            let variance = estimates.iter().map(|own| own.error.powi(2)).sum::<f64>() / rows as f64;
            return Ok(format!("log density {mean:.3}, a row's error {:.3}", variance.sqrt()));
        }
        let (mut filled, batch) = (asked.clone(), if query == Question::Halves { 1 } else { rows });
        for first in (0..rows).step_by(batch) {
            let means = posterior.query().impute(&asked.rows(first, batch).into_owned(), rng)?.mean();
            filled.rows_mut(first, batch).copy_from(&means);
        }
        let [rmse, wrong] = errors(&data, [&truth, &asked, &filled]);
        Ok(format!("RMSE {rmse:.4}, wrong labels {wrong:.3}"))
    };
    let (pool, began) = (rayon::ThreadPoolBuilder::new().num_threads(1).build()?, Instant::now());
    let answer = pool.install(&mut answer)?;
    println!("{:.2} ms a row; {answer}", 1e3 * began.elapsed().as_secs_f64() / rows as f64);
    Ok(())
}
