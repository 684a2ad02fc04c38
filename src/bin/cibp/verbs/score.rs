//! `cibp score`.

use cibp::io::csv;
use cibp::prelude::*;

use super::Job;
use super::ask::ask;
use crate::Result;
use crate::input::Input;

pub const FILE_NAME: &str = "scores.csv";
/// Of the time that is left. The rest goes to finding each row's oddest cell.
const DENSITIES_SHARE: f64 = 0.55;

pub fn answer(Job { model, out, clock, mut rng, .. }: Job<'_>, input: &Input) -> Result<String> {
    let (schema, query) = (model.posterior.schema()?, model.posterior.query());
    let densities =
        ask(query, "the densities", &clock, DENSITIES_SHARE, |query| query.ln_density(input, &mut rng))?;
    let anomalies = ask(query, "the cells", &clock, 1.0, |query| query.anomalies(input, &mut rng))?;
    let oddest = || (0..densities.len()).map(|row| anomalies.oddest(row));
    let rows = 0..densities.len();
    let table = Table::new()
        .numbers("row", rows.clone().map(|row| row as f64 + 1.0))
        .numbers("line", rows.map(|row| input.line_of(row).map_or(f64::NAN, |line| line as f64)))
        .numbers("ln_density", densities.iter().map(|density| density.value))
        .numbers("error", densities.iter().map(|density| density.error))
        .labels("oddest_column", oddest().map(|cell| Some(schema.columns()[cell?.column].name())))
        .numbers(
            "tail_probability",
            oddest().map(|cell| cell.map_or(f64::NAN, |cell| cell.tail_probability)),
        );
    csv::write(out.join(FILE_NAME), &table)?;
    Ok(format!("scored {} rows", densities.len()))
}
