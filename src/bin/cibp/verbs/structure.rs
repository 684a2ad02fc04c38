//! `cibp structure`.

use std::io::Write;

use cibp::diagnostics::Doubt;
use cibp::io::{csv, write_atomically};
use cibp::prelude::*;

use super::Job;
use crate::Result;
use crate::input::Input;

pub const FILE_NAMES: [&str; 4] = ["structure.json", "structure.svg", "structure.dot", "cause_scores.csv"];

pub fn answer(Job { model, out, outline, .. }: Job<'_>, input: Option<&Input>) -> Result<String> {
    let outline = outline.map_or_else(|| model.posterior.outline(), Ok)?;
    let [json, svg, dot, scores] = FILE_NAMES.map(|name| out.join(name));
    let mut doubts = model.note.fit.as_ref().map_or_else(Vec::new, |fit| fit.outline_doubts.clone());
    if !outline.is_settled() {
        doubts.push(Doubt::OutlinesDiffer { agreement: outline.agreement }.to_string());
    }
    let mut found = serde_json::to_value(&outline)?;
    (found["settled"], found["doubts"]) = (doubts.is_empty().into(), doubts.clone().into());
    write_atomically(json, |file| writeln!(file, "{found:#}"))?;
    write_atomically(svg, |file| file.write_all(outline.to_svg().as_bytes()))?;
    write_atomically(dot, |file| file.write_all(outline.to_dot().as_bytes()))?;
    if let Some(input) = input {
        let values = outline.scores(input)?;
        let mut table = Table::new().numbers("row", (1..=values.nrows()).map(|row| row as f64));
        for (cause, values) in outline.causes.iter().zip(values.column_iter()) {
            table = table.numbers(&cause.name, values.iter().copied());
        }
        csv::write(scores, &table)?;
    }
    let verdict = if doubts.is_empty() {
        "The outline has settled.".into()
    } else {
        format!("The outline has not settled: {}.", doubts.join("; "))
    };
    // The files hold everything, so a closed pipe is no failure.
    let _ = writeln!(std::io::stdout(), "{outline}\n{verdict}");
    Ok(format!("causes found: {}", outline.causes.len()))
}
