//! The rows to fit and to fill, from either format.

use std::path::Path;

use cibp::data::{Rows, Schema};
use cibp::io::csv::{self, Document};
use cibp::io::npy;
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

fn is_npy(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy"))
}

/// Rows to put to a saved model.
pub fn read_under(schema: &Schema, path: &Path) -> Result<(DMatrix<f64>, Layout)> {
    if is_npy(path) {
        let npy::Array { values, shape, .. } = npy::read(path)?;
        return Ok((values, Layout::Array { shape }));
    }
    let reader = schema.columns().iter().fold(csv::Reader::new().keep_blank_rows(), |reader, column| {
        let is_text = !column.labels().is_empty();
        reader.column(column.name(), if is_text { csv::ColumnType::Labels } else { csv::ColumnType::Numbers })
    });
    let document = reader.read(path)?;
    Ok(((*document.table().conform(schema)?).clone(), Layout::Table(Box::new(document))))
}
