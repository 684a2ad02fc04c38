//! A posterior, with what the answers need to know of its training file and its fit.

use std::path::Path;
use std::time::Duration;

use cibp::fit::Run;
use cibp::io::csv::Layout;
use cibp::io::posterior;
use cibp::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::report::FitReport;

pub struct Model {
    pub posterior: Posterior<Activation>,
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
    pub fn of(run: &Run, seed: u64, form: Form, time_for_verdict: Duration) -> Result<Self> {
        Ok(Self {
            posterior: run.posterior()?,
            note: Note { form: Some(form), fit: Some(FitReport::of(run, seed, time_for_verdict)) },
        })
    }

    pub fn load(path: &Path) -> Result<Self> {
        let (posterior, note) = posterior::load_with_note(path)?;
        Ok(Self { posterior, note: serde_json::from_str(&note).unwrap_or_default() })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        Ok(posterior::save_with_note(path, &self.posterior, &serde_json::to_string(&self.note)?)?)
    }
}
