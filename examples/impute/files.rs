//! The rows to fit and to fill, from either format.

use std::path::Path;

use cibp::io::csv::Document;
use cibp::posterior::Imputation;
use cibp::prelude::*;

use crate::{Result, arrays, tables};

pub struct Files {
    pub training: Dataset,
    /// Under the training columns. It shares their cells if there is no input file.
    pub input: Dataset,
    pub layout: Layout,
}

/// What it takes to write answers that look like the input.
pub enum Layout {
    Array { shape: Vec<usize> },
    Table(Box<Document>),
}

impl Files {
    pub fn read(training: &Path, input: Option<&Path>) -> Result<Self> {
        let is_npy = |path: &Path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy"));
        if input.is_some_and(|input| is_npy(input) != is_npy(training)) {
            return Err("--train and --input must both be .npy files, or both CSV files".into());
        }
        if is_npy(training) { arrays::read(training, input) } else { tables::read(training, input) }
    }
}

impl Layout {
    pub fn write(&self, imputation: &Imputation, folder: &Path) -> Result<()> {
        match self {
            Self::Array { shape } => arrays::write(imputation, shape, folder),
            Self::Table(document) => tables::write(imputation, document, folder),
        }
    }
}
