//! The rows to fill or score.

use std::path::Path;
use std::sync::Arc;

use cibp::data::{DataError, Rows, Schema, UnseenLabel};
use cibp::io::csv::{ColumnType, Document, Reader};
use cibp::io::npy;
use cibp::prelude::*;

use crate::Result;
use crate::model::Form;
use crate::notices::Notices;
use crate::options::Options;

pub struct Input {
    cells: Cells,
    pub source: Source,
    /// The model sees these cells as missing, and the answers keep them.
    pub unseen_labels: Vec<UnseenLabel>,
}

/// They are put under the model's columns only when asked, since a resumed run brings its own.
enum Cells {
    Training(Dataset),
    Table(Table),
    Matrix(DMatrix<f64>),
}

/// What it takes to write answers that look like the input.
pub enum Source {
    Array { shape: Vec<usize> },
    Table(Box<Document>),
}

impl Rows for Input {
    fn conform(&self, schema: &Schema) -> std::result::Result<Arc<DMatrix<f64>>, DataError> {
        match &self.cells {
            Cells::Training(data) => data.conform(schema),
            Cells::Table(table) => table.conform(schema),
            Cells::Matrix(matrix) => matrix.conform(schema),
        }
    }
}

impl Input {
    pub fn of_training(data: Dataset, source: Source) -> Self {
        Self { cells: Cells::Training(data), source, unseen_labels: Vec::new() }
    }

    /// `training` is how the training file was written, if that is known.
    pub fn read(
        path: &Path,
        options: &Options,
        training: Option<&Form>,
        schema: &Schema,
        notices: &mut Notices,
    ) -> Result<Self> {
        // A blank row teaches nothing, but here it is a question.
        let reader = options.dialect.reader().keep_blank_rows();
        let input = match (training, is_npy(path)) {
            (Some(Form::Array { .. }) | None, true) => {
                let npy::Array { values, shape, .. } = npy::read(path)?;
                if let Some(Form::Array { shape: trained }) = training {
                    check_same_images(trained, &shape, path)?;
                }
                Self {
                    cells: Cells::Matrix(values),
                    source: Source::Array { shape },
                    unseen_labels: Vec::new(),
                }
            }
            (Some(Form::Table(layout)), false) => {
                Self::of_document(reader.like_layout(layout).read(path)?, schema)
            }
            (None, false) => Self::of_document(with_types_of(schema, reader).read(path)?, schema),
            _ => {
                return Err("the training file and --input must both be .npy files, or both CSV files".into());
            }
        };
        if let Some(document) = input.document() {
            notices.announce(document, path);
        }
        input.conform(schema).map_err(|error| located(&error, input.document(), path))?;
        notices.warn_of_unseen_labels(&input.unseen_labels, path);
        Ok(input)
    }

    fn of_document(document: Document, schema: &Schema) -> Self {
        let (table, unseen_labels) = schema.without_unseen_labels(document.table());
        Self { cells: Cells::Table(table), source: Source::Table(Box::new(document)), unseen_labels }
    }

    pub fn document(&self) -> Option<&Document> {
        match &self.source {
            Source::Array { .. } => None,
            Source::Table(document) => Some(document),
        }
    }

    /// The line of a CSV file, from 1, on which a row begins.
    pub fn line_of(&self, row: usize) -> Option<usize> {
        self.document()?.line_of(row)
    }
}

/// Images of another shape may have as many pixels, which would then be matched wrongly. Flat rows say nothing of it.
fn check_same_images(trained: &[usize], given: &[usize], path: &Path) -> Result<()> {
    let axes =
        |shape: &[usize]| shape.iter().copied().skip(1).filter(|&length| length > 1).collect::<Vec<_>>();
    let (trained, given) = (axes(trained), axes(given));
    if trained.len() > 1 && given.len() > 1 && trained != given {
        return Err(format!(
            "{} holds images shaped {given:?}, but training had {trained:?}",
            path.display()
        )
        .into());
    }
    Ok(())
}

pub fn is_npy(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy"))
}

pub fn with_types_of<'a>(schema: &Schema, reader: Reader<'a>) -> Reader<'a> {
    schema.columns().iter().fold(reader, |reader, column| {
        let is_text = !column.labels().is_empty();
        reader.column(column.name(), if is_text { ColumnType::Labels } else { ColumnType::Numbers })
    })
}

pub fn located(error: &DataError, document: Option<&Document>, path: &Path) -> String {
    let flags = if let DataError::AllMissing { .. } = error { " (--bounds, --order)" } else { "" };
    match error.row().and_then(|row| document?.line_of(row)) {
        Some(line) => format!("{}, line {line}: {error}", path.display()),
        None => format!("{}: {error}{flags}", path.display()),
    }
}
