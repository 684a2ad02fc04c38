//! `report.json`: what was read and fitted, and how far to trust it.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use cibp::data::{Column, Rows, Schema, UnseenLabel};
use cibp::diagnostics::Doubt;
use cibp::fit::Run;
use cibp::io::csv::{Document, PassedColumn, Respelling};
use cibp::io::write_atomically;
use cibp::posterior::Imputation;
use cibp::sampler::KernelStatistics;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Result;
use crate::input::Input;
use crate::model::{Form, Model};
use crate::progress::say;

pub const FILE_NAME: &str = "report.json";
/// The most labels that a warning lists.
const MOST_EXAMPLES: usize = 5;

/// What a saved model remembers of its fit.
#[derive(Serialize, Deserialize)]
pub struct FitReport {
    seed: u64,
    sweeps: u64,
    chains: usize,
    hidden_widths: Vec<usize>,
    limit_hits: u64,
    pub warnings: Vec<String>,
    /// Those that the outline itself cannot show.
    pub outline_doubts: Vec<String>,
    diagnostics: Value,
}

impl FitReport {
    pub fn of(run: &Run, seed: u64, time_for_verdict: Duration) -> Self {
        let (summary, first) =
            (run.summary_within(time_for_verdict), run.nets().next().expect("a run has a chain"));
        let (limit_hits, limits) = (run.report().limit_hits, first.limits());
        let mut warnings = Vec::new();
        let verdict = summary.verdict.clone().unwrap_or_default();
        if let Some(doubt) = verdict.prediction_doubts.first() {
            warnings.push(format!("the predictions have not settled: {doubt}"));
        } else if let Some(worst) = verdict.misfits.first() {
            warnings.push(worst.to_string());
        }
        let words = |doubts: &[Doubt]| doubts.iter().map(Doubt::to_string).collect::<Value>();
        if run.keeps_hitting_limits() {
            warnings.push(format!(
                "the fit keeps hitting a limit: {limit_hits} proposals were refused for passing {} layers, {} \
                 units in a layer or {} edges",
                limits.depth, limits.width, limits.edges
            ));
        }
        let diagnostics = json!({
            "converged": summary.converged(),
            "predictions_settled": verdict.predictions_have_settled(),
            "prediction_doubts": words(&verdict.prediction_doubts),
            "outline_settled": verdict.outline_has_settled(),
            "outline_doubts": words(&verdict.outline_doubts),
            "misfits": verdict.misfits,
            "problems": summary.problems.iter().map(ToString::to_string).collect::<Value>(),
            "draws": summary.draws,
            "statistics": summary.statistics,
        });
        let (sweeps, chains, hidden_widths) = (run.sweeps(), run.nets().len(), first.hidden_widths());
        let of_run = verdict
            .outline_doubts
            .iter()
            .filter(|doubt| !matches!(doubt, Doubt::OutlinesDiffer { .. } | Doubt::NotJudged { .. }));
        Self {
            seed,
            sweeps,
            chains,
            hidden_widths,
            limit_hits,
            warnings,
            outline_doubts: of_run.map(Doubt::to_string).collect(),
            diagnostics,
        }
    }
}

/// What this process has to say.
#[derive(Default)]
pub struct Report {
    warnings: Vec<String>,
    respellings: Vec<Value>,
    kernels: Vec<Value>,
    skill: Vec<Value>,
}

impl Report {
    pub fn warn(&mut self, warning: &str) {
        say(format_args!("warning: {warning}"));
        self.warnings.push(warning.into());
    }

    /// Says what in a file was not taken as it stands.
    pub fn announce(&mut self, document: &Document, path: &Path) {
        let file = path.display().to_string();
        document.passed_through().iter().for_each(|column| say(format_args!("{file}: {column}")));
        if let skipped @ [first, ..] = document.skipped_lines() {
            say(format_args!(
                "{file}: skipped {} title, blank or total rows, the first on line {first}",
                skipped.len()
            ));
        }
        for of_column in document.respellings().chunk_by(|one, next| one.column == next.column) {
            let pairs = examples(
                of_column.iter().map(|Respelling { found, label, .. }| format!("{found:?} as {label:?}")),
            );
            self.warn(&format!(
                "{file}, column {:?}: read {pairs}; --exact-labels keeps them apart",
                of_column[0].column
            ));
        }
        self.respellings.extend(document.respellings().iter().map(|Respelling { column, found, label, cells, .. }| {
            json!({ "file": file, "column": column, "found": found, "label": label, "cells": cells })
        }));
    }

    pub fn warn_of_unseen_labels(&mut self, input: &Input, path: &Path) {
        let labels: BTreeSet<_> =
            input.unseen_labels.iter().map(|cell| (&cell.column, &cell.label)).collect();
        if !labels.is_empty() {
            let labels =
                examples(labels.iter().map(|(column, label)| format!("{label:?} in column {column:?}")));
            self.warn(&format!(
                "{}: training never saw {labels}; such cells are kept, and count as unknown",
                path.display()
            ));
        }
    }

    pub fn warn_of_cells_set_aside(&mut self, input: &Input, schema: &Schema) -> Result<()> {
        for (column, cells) in schema.columns().iter().zip(input.conform(schema)?.column_iter()) {
            let aside: Vec<_> =
                cells.iter().zip(1..).filter(|(value, _)| column.sets_aside(**value)).collect();
            if !aside.is_empty() {
                let values = examples(aside.iter().map(|(value, row)| format!("{value:?} in row {row}")));
                self.warn(&format!(
                    "column {:?} cannot give {values}; such cells are kept, and count as unknown",
                    column.name()
                ));
            }
        }
        Ok(())
    }

    pub fn add_skill(&mut self, imputation: &Imputation) {
        for skill in imputation.skill() {
            self.skill.push(json!({
                "column": imputation.schema().columns()[skill.column].name(),
                "cells": skill.cells,
                "error": skill.error,
                "plain_error": skill.plain_error,
                "skill": skill.skill,
            }));
        }
    }

    /// Their times differ from run to run, so a saved model does without them.
    pub fn add_kernels(&mut self, run: &Run) {
        self.kernels = run.statistics().iter().map(kernel).collect();
    }

    pub fn write(self, model: &Model, input: Option<&Input>, seed: u64, folder: &Path) -> Result<()> {
        let (document, fit) = (input.and_then(Input::document), model.note.fit.as_ref());
        let passed_through = match (document, &model.note.form) {
            (Some(document), _) => document.passed_through(),
            (None, Some(Form::Table(layout))) => layout.passed_through(),
            _ => Vec::new(),
        };
        let unseen = |UnseenLabel { row, column, label, .. }: &UnseenLabel| json!({ "row": row + 1, "line": input.and_then(|input| input.line_of(*row)), "column": column, "label": label });
        let last_widths =
            || model.posterior.networks().last().map(|network| network.structure().hidden_widths());
        let mut report = json!({
            "seed": seed,
            "fit_seed": fit.map(|fit| fit.seed),
            "sweeps": fit.map(|fit| fit.sweeps),
            "chains": fit.map(|fit| fit.chains),
            "hidden_widths": fit.map(|fit| fit.hidden_widths.clone()).or_else(last_widths),
            "limit_hits": fit.map(|fit| fit.limit_hits),
            "diagnostics": fit.map(|fit| &fit.diagnostics).filter(|diagnostics| diagnostics.is_object()),
            "columns": model.posterior.schema()?.columns().iter().map(column).collect::<Value>(),
            "passed_through": passed_through.iter().map(passed_column).collect::<Value>(),
            "skipped_lines": document.map_or(&[][..], Document::skipped_lines),
            "respellings": self.respellings,
            "unseen_labels": input.iter().flat_map(|input| &input.unseen_labels).map(unseen).collect::<Value>(),
            "skill": self.skill,
            "warnings": self.warnings,
        });
        report["diagnostics"]["kernels"] = self.kernels.into();
        Ok(write_atomically(folder.join(FILE_NAME), |file| writeln!(file, "{report:#}"))?)
    }
}

fn examples(all: impl ExactSizeIterator<Item = String>) -> String {
    let rest = all.len().saturating_sub(MOST_EXAMPLES);
    let listed = all.take(MOST_EXAMPLES).collect::<Vec<_>>().join(", ");
    if rest == 0 { listed } else { format!("{listed} and {rest} more") }
}

fn column(column: &Column) -> Value {
    json!({ "name": column.name(), "kind": column.kind().to_string(), "step": column.step(), "labels": column.labels() })
}

fn passed_column(column: &PassedColumn) -> Value {
    json!({ "name": column.name, "reason": column.reason.to_string() })
}

fn kernel(kernel: &KernelStatistics) -> Value {
    json!({
        "name": kernel.name,
        "steps": kernel.steps,
        "seconds": kernel.time.as_secs_f64(),
        "acceptance": kernel.report.acceptance(),
        "moves": kernel.report,
    })
}
