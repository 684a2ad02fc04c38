//! `report.json`: what was read and fitted, and how far to trust it.

use std::path::Path;

use cibp::data::{Column, UnseenLabel};
use cibp::fit::Run;
use cibp::io::csv::{Document, PassedColumn};
use cibp::io::write_atomically;
use cibp::posterior::Imputation;
use cibp::sampler::KernelStatistics;
use serde_json::{Value, json};

use crate::Result;
use crate::input::Input;
use crate::model::{Form, Model};
use crate::notices::Notices;

pub const FILE_NAME: &str = "report.json";

/// What this process has to say.
#[derive(Default)]
pub struct Report {
    pub notices: Notices,
    kernels: Vec<Value>,
    skill: Vec<Value>,
}

impl Report {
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
            "respellings": self.notices.respellings,
            "unseen_labels": input.map(unseen_labels).unwrap_or_default(),
            "skill": self.skill,
            "warnings": self.notices.warnings,
        });
        report["diagnostics"]["kernels"] = self.kernels.into();
        Ok(write_atomically(folder.join(FILE_NAME), |file| writeln!(file, "{report:#}"))?)
    }
}

fn unseen_labels(input: &Input) -> Vec<Value> {
    let entry = |UnseenLabel { row, column, label, .. }: &UnseenLabel| {
        let line = input.line_of(*row);
        json!({ "row": row + 1, "line": line, "column": column, "label": label })
    };
    input.unseen_labels.iter().map(entry).collect()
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
