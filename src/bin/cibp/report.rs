//! `report.json`: what was fitted, and how far to trust it.

use std::path::Path;

use cibp::data::Column;
use cibp::fit::Run;
use cibp::io::csv::PassedColumn;
use cibp::prelude::*;
use cibp::sampler::KernelStatistics;
use serde_json::{Value, json};

use crate::Result;
use crate::files::Layout;

/// Also prints the warnings.
pub fn of(run: &Run, seed: u64, training: &Dataset, layout: &Layout) -> Value {
    let (summary, first) = (run.summary(), run.nets().next().expect("a run has a chain"));
    let (passed_through, skipped_lines) = match layout {
        Layout::Array { .. } => (Vec::new(), &[][..]),
        Layout::Table(document) => (document.passed_through(), document.skipped_lines()),
    };
    let mut warnings = Vec::new();
    if let Some(problem) = summary.problems.first() {
        warnings.push(format!("the chains have not converged: {problem}"));
    }
    if run.keeps_hitting_limits() {
        let (hits, limits) = (run.report().limit_hits, first.limits());
        warnings.push(format!(
            "the fit keeps hitting a limit: {hits} proposals were refused for passing {} layers, {} units \
             in a layer or {} edges",
            limits.depth, limits.width, limits.edges
        ));
    }
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    json!({
        "seed": seed,
        "sweeps": run.sweeps(),
        "chains": run.nets().len(),
        "hidden_widths": first.hidden_widths(),
        "columns": training.columns().iter().map(column).collect::<Value>(),
        "passed_through": passed_through.iter().map(passed_column).collect::<Value>(),
        "skipped_lines": skipped_lines,
        "warnings": warnings,
        "limit_hits": run.report().limit_hits,
        "diagnostics": {
            "converged": summary.converged(),
            "problems": summary.problems.iter().map(ToString::to_string).collect::<Value>(),
            "draws": summary.draws,
            "statistics": summary.statistics,
            "kernels": run.statistics().iter().map(kernel).collect::<Value>(),
        },
    })
}

pub fn write(report: &Value, folder: &Path) -> Result<()> {
    let path = folder.join("report.json");
    Ok(std::fs::write(&path, format!("{report:#}\n"))
        .map_err(|cause| format!("cannot write {}: {cause}", path.display()))?)
}

fn column(column: &Column) -> Value {
    json!({ "name": column.name(), "kind": column.kind().to_string(), "step": column.step() })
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
