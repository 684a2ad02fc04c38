//! `cells.csv`: a row for each filled cell.

use std::collections::HashSet;

use cibp::data::Values;
use cibp::posterior::{FilledCell, Imputation};
use cibp::prelude::*;

use crate::input::Input;

/// Numbers have a mean and an interval, and levels a probability. `filled` has the values as they were written.
pub fn table(imputation: &Imputation, filled: &Table, input: &Input) -> Table {
    let column = |cell: &FilledCell| &imputation.schema().columns()[cell.column];
    let kept: HashSet<_> = input.unseen_labels.iter().map(|cell| (cell.row, &*cell.column)).collect();
    let cells = || imputation.cells().filter(|cell| !kept.contains(&(cell.row, column(cell).name())));

    let is_number = |cell: &FilledCell| column(cell).is_number();
    let values: Vec<&Values> = filled.columns().map(|(_, values)| values).collect();
    let text = |cell: FilledCell| match values[cell.column] {
        // Adding 0 drops the sign of a small negative number that was rounded away.
        Values::Numbers(numbers) => Some((numbers[cell.row] + 0.0).to_string()),
        Values::Labels(labels) => labels[cell.row].clone(),
    };
    let numbers = |of: &dyn Fn(&FilledCell) -> Option<f64>| {
        Values::Numbers(cells().map(|cell| of(&cell).unwrap_or(f64::NAN)).collect())
    };
    Table::new()
        .with("row", numbers(&|cell| Some(cell.row as f64 + 1.0)))
        .with("line", numbers(&|cell| input.line_of(cell.row).map(|line| line as f64)))
        .labels("column", cells().map(|cell| column(&cell).name()))
        .with("value", Values::Labels(cells().map(text).collect()))
        .with("mean", numbers(&|cell| is_number(cell).then_some(cell.mean)))
        .with("lower", numbers(&|cell| is_number(cell).then_some(cell.lower)))
        .with("upper", numbers(&|cell| is_number(cell).then_some(cell.upper)))
        .with("error", numbers(&|cell| Some(cell.error)))
        .with("probability", numbers(&|cell| cell.probabilities.iter().copied().reduce(f64::max)))
}
