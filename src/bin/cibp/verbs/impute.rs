//! `cibp impute`.

use cibp::io::csv;
use cibp::prelude::*;

use super::ask::ask;
use super::{Job, cells, write_array};
use crate::Result;
use crate::input::{Input, Source};

pub const COVERAGE: f64 = 0.9;
/// Of the time that is left. It is under half, since writing the copies takes time too.
const COMPLETIONS_SHARE: f64 = 0.4;
const ARRAYS: [&str; 3] = ["mean.npy", "lower.npy", "upper.npy"];
const TABLES: [&str; 2] = ["filled.csv", "cells.csv"];

pub fn file_names(is_array: bool, completions: usize) -> Vec<String> {
    let (names, ending) = if is_array { (&ARRAYS[..], "npy") } else { (&TABLES[..], "csv") };
    let completed = (1..=completions).map(|number| completed(number, ending));
    names.iter().map(|&name| name.into()).chain(completed).collect()
}

fn completed(number: usize, ending: &str) -> String {
    format!("completed_{number}.{ending}")
}

pub fn answer(
    Job { model, out, clock, mut rng, training_fills, report, .. }: Job<'_>,
    input: &Input,
    completions: usize,
) -> Result<String> {
    let (schema, query) = (model.posterior.schema()?, model.posterior.query());
    // A generator of their own, so that asking for completions changes no other answer.
    let mut completion_rng = rng.fork();
    if completions > 0 {
        let copies = ask(query, "the completions", &clock, COMPLETIONS_SHARE, |query| {
            query.complete(input, completions, &mut completion_rng)
        })?;
        for (copy, number) in copies.iter().zip(1..) {
            match &input.source {
                Source::Array { shape } => write_array(&out.join(completed(number, "npy")), shape, copy)?,
                Source::Table(document) => {
                    let table = model.round(&schema.table(copy)?)?;
                    document.write_filled(out.join(completed(number, "csv")), &table)?;
                }
            }
        }
    }

    let imputation = ask(query.coverage(COVERAGE), "the fills", &clock, 1.0, |query| match training_fills {
        Some(from_chains) => query.refine(from_chains, &mut rng),
        None => query.impute(input, &mut rng),
    })?;
    report.add_skill(&imputation);
    match &input.source {
        Source::Array { shape } => {
            let [mean, lower, upper] = ARRAYS.map(|name| out.join(name));
            write_array(&mean, shape, &imputation.mean())?;
            write_array(&lower, shape, &imputation.lower())?;
            write_array(&upper, shape, &imputation.upper())?;
        }
        Source::Table(document) => {
            let [filled, cells] = TABLES.map(|name| out.join(name));
            let table = model.round(&imputation.table())?;
            document.write_filled(filled, &table)?;
            csv::write(cells, &cells::table(&imputation, &table, input))?;
        }
    }
    Ok(format!("filled {} cells", imputation.cells().count() - input.unseen_labels.len()))
}
