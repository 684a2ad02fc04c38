//! What a model remembers of its fit, and how far to trust it.

use cibp::diagnostics::{Doubt, Summary};
use cibp::fit::Run;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Serialize, Deserialize)]
pub struct FitReport {
    pub seed: u64,
    pub sweeps: u64,
    pub chains: usize,
    pub hidden_widths: Vec<usize>,
    pub limit_hits: u64,
    pub warnings: Vec<String>,
    /// Those that the outline itself cannot show.
    pub outline_doubts: Vec<String>,
    pub diagnostics: Value,
}

impl FitReport {
    pub fn of(run: &Run, summary: &Summary, seed: u64) -> Self {
        let first = run.nets().next().expect("a run has a chain");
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
