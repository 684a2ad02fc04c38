//! A posterior, with what the answers need to know of its training file and its fit.

use std::path::Path;

use cibp::data::Values;
use cibp::io::csv::Layout;
use cibp::io::posterior;
use cibp::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::fit_report::FitReport;

pub struct Model {
    pub posterior: Posterior,
    pub note: Note,
}

/// Saved as JSON. It is empty for a posterior that another program saved.
#[derive(Default, Serialize, Deserialize)]
pub struct Note {
    pub form: Option<Form>,
    pub fit: Option<FitReport>,
}

/// How the training file was written.
#[derive(Clone, Serialize, Deserialize)]
pub enum Form {
    Array { shape: Vec<usize> },
    Table(Layout),
}

impl Model {
    pub fn load(path: &Path) -> Result<Self> {
        let (posterior, note) = posterior::load_with_note(path)?;
        Ok(Self { posterior, note: serde_json::from_str(&note).unwrap_or_default() })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        Ok(posterior::save_with_note(path, &self.posterior, &serde_json::to_string(&self.note)?)?)
    }

    /// A table of the model's columns, with measurements rounded to the training file's decimals. Levels stay as they
    /// are, and so does a value that rounding would take past a bound.
    pub fn round(&self, table: &Table) -> Result<Table> {
        let Some(Form::Table(layout)) = &self.note.form else { return Ok(table.clone()) };
        let (columns, rounded) = (self.posterior.schema()?.columns(), layout.round(table));
        let mut result = Table::new();
        for ((column, (name, exact)), (_, rounded)) in
            columns.iter().zip(table.columns()).zip(rounded.columns())
        {
            result = match (exact, rounded) {
                (Values::Numbers(exact), Values::Numbers(rounded)) if column.levels().is_empty() => {
                    let valid = |(&exact, &rounded): (&f64, &f64)| {
                        if column.sets_aside(rounded) { exact } else { rounded }
                    };
                    result.numbers(name, exact.iter().zip(rounded).map(valid))
                }
                _ => result.with(name, exact.clone()),
            };
        }
        Ok(result)
    }
}
