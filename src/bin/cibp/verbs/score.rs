//! `cibp score`.

use cibp::io::csv;
use cibp::prelude::*;

use super::Job;
use crate::Result;
use crate::input::Input;

pub const FILE_NAME: &str = "scores.csv";

pub fn answer(Job { model, out, mut rng, .. }: Job<'_>, input: &Input) -> Result<String> {
    let densities = model.posterior.ln_density(input, &mut rng)?;
    let rows = 0..densities.len();
    let table = Table::new()
        .numbers("row", rows.clone().map(|row| row as f64 + 1.0))
        .numbers("line", rows.map(|row| input.line_of(row).map_or(f64::NAN, |line| line as f64)))
        .numbers("ln_density", densities.iter().map(|density| density.value))
        .numbers("error", densities.iter().map(|density| density.error));
    csv::write(out.join(FILE_NAME), &table)?;
    Ok(format!("scored {} rows", densities.len()))
}
