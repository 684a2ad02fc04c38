//! A row that a question is asked about.

use nalgebra::DMatrix;

use crate::data::{Censoring, Constraint, Schema};

#[derive(Debug, Clone)]
pub(crate) struct Row {
    /// Its place among the rows asked about.
    pub index: usize,
    /// What inference may see, with NaN elsewhere.
    pub values: Vec<f64>,
    pub constraints: Vec<Constraint>,
    /// The cells to predict, in order of column.
    pub targets: Vec<Target>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Target {
    pub column: usize,
    /// What the cell held before it was hidden, or NaN.
    pub value: f64,
}

impl Row {
    /// With its missing and censored cells as targets.
    pub fn of(schema: &Schema, rows: &DMatrix<f64>, censoring: &Censoring, row: usize) -> Self {
        let values: Vec<f64> = rows.row(row).iter().copied().collect();
        let constraint = |(column, &value): (usize, &f64)| {
            if value.is_nan() {
                censoring.constraint(row, column)
            } else {
                schema.columns()[column].constraint(value)
            }
        };
        let constraints = values.iter().enumerate().map(constraint).collect();
        let missing = (0..values.len()).filter(|&column| values[column].is_nan());
        Self {
            index: row,
            targets: missing.map(|column| Target { column, value: f64::NAN }).collect(),
            values,
            constraints,
        }
    }

    /// With these cells hidden, and they alone as targets.
    pub fn hiding(&self, columns: impl Iterator<Item = usize>) -> Self {
        let mut row = self.clone();
        row.targets = columns.map(|column| Target { column, value: self.values[column] }).collect();
        for target in &row.targets {
            (row.values[target.column], row.constraints[target.column]) = (f64::NAN, Constraint::Missing);
        }
        row
    }

    pub fn observed(&self) -> impl Iterator<Item = (usize, Constraint)> + '_ {
        self.constraints
            .iter()
            .copied()
            .enumerate()
            .filter(|(_, constraint)| *constraint != Constraint::Missing)
    }
}
