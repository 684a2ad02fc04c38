//! CSV files in and out.

use std::path::Path;

use cibp::data::{DataError, Values};
use cibp::io::csv::{self, Document, Reader};
use cibp::posterior::{FilledCell, Imputation};
use cibp::prelude::*;

use crate::Result;
use crate::files::{Files, Layout};

pub fn read(training_path: &Path, input_path: Option<&Path>) -> Result<Files> {
    let mut document = csv::read(training_path)?;
    announce(&document, training_path);
    let training =
        Dataset::from_table(document.table()).map_err(|error| located(&error, &document, training_path))?;
    let input = match input_path {
        Some(path) => {
            // A blank row teaches nothing, but among the rows to fill it is a question.
            document = Reader::new().like(&document).keep_blank_rows().read(path)?;
            announce(&document, path);
            training.with_rows(document.table()).map_err(|error| located(&error, &document, path))?
        }
        None => training.clone(),
    };
    Ok(Files { training, input, layout: Layout::Table(Box::new(document)) })
}

fn announce(document: &Document, path: &Path) {
    for column in document.passed_through() {
        eprintln!("{}: {column}", path.display());
    }
    if let skipped @ [first, ..] = document.skipped_lines() {
        let (path, count) = (path.display(), skipped.len());
        eprintln!("{path}: skipped {count} title, blank or total rows, the first on line {first}");
    }
}

fn located(error: &DataError, document: &Document, path: &Path) -> String {
    match error.row().and_then(|row| document.line_of(row)) {
        Some(line) => format!("{}, line {line}: {error}", path.display()),
        None => format!("{}: {error}", path.display()),
    }
}

pub fn write(imputation: &Imputation, document: &Document, folder: &Path) -> Result<()> {
    document.write_filled(folder.join("filled.csv"), &imputation.table())?;
    Ok(csv::write(folder.join("cells.csv"), &filled_cells(imputation, document))?)
}

/// A row for each filled cell. Numbers have an interval, and levels a probability.
fn filled_cells(imputation: &Imputation, document: &Document) -> Table {
    let column = |cell: &FilledCell| &imputation.schema().columns()[cell.column];
    let has_interval = |cell: &FilledCell| {
        column(cell).labels().is_empty() && column(cell).kind() != ColumnKind::Categorical
    };
    let text = |cell: FilledCell| {
        let label = column(&cell).labels().get(cell.value as usize).cloned();
        label.or_else(|| Some(cell.value.to_string()))
    };
    let numbers = |of: &dyn Fn(&FilledCell) -> Option<f64>| {
        Values::Numbers(imputation.cells().map(|cell| of(&cell).unwrap_or(f64::NAN)).collect())
    };
    Table::new()
        .with("row", numbers(&|cell| Some(cell.row as f64 + 1.0)))
        .with("line", numbers(&|cell| document.line_of(cell.row).map(|line| line as f64)))
        .labels("column", imputation.cells().map(|cell| column(&cell).name()))
        .with("value", Values::Labels(imputation.cells().map(text).collect()))
        .with("mean", numbers(&|cell| has_interval(cell).then_some(cell.mean)))
        .with("lower", numbers(&|cell| has_interval(cell).then_some(cell.lower)))
        .with("upper", numbers(&|cell| has_interval(cell).then_some(cell.upper)))
        .with("probability", numbers(&|cell| cell.probabilities.iter().copied().reduce(f64::max)))
}
