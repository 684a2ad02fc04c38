//! Censors cells of a data set, and gives their columns linear scales, as in a Tobit model.

use std::sync::Arc;

use super::infer::{CategoryCoding, infer_column};
use super::rows::hide;
use super::shape::mean_and_sd;
use super::{CensoredCell, Censoring, Coding, Column, ColumnKind, ColumnSpec, DataError, Dataset, Schema};

impl Dataset {
    /// The data with these cells censored, whatever they held. They then show as missing in [`values`](Self::values).
    ///
    /// A scale fitted to the uncensored cells alone would be distorted. So a column of measurements that has a censored
    /// cell gets a linear one, as in a Tobit model, unless its declaration gave it one. Take logarithms of a skewed column first.
    ///
    /// ```
    /// use cibp::data::CensoredCell;
    /// use cibp::prelude::*;
    ///
    /// let table = Table::new().numbers("ln_dose", [0.31, f64::NAN, 1.27, 0.84]);
    /// let below_detection = CensoredCell { row: 1, column: 0, lower: f64::NEG_INFINITY, upper: 0.1 };
    /// let data = Dataset::from_table(&table)?.censored(&[below_detection])?;
    /// # Ok::<(), cibp::data::DataError>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such cell, its column has no order, or its interval holds no value that the column can.
    pub fn censored(mut self, cells: &[CensoredCell]) -> Result<Self, DataError> {
        let cells: Vec<CensoredCell> = self.censoring.cells().chain(cells.iter().copied()).collect();
        hide(Arc::make_mut(&mut self.values), &cells);
        let mut columns = self.columns().to_vec();
        for (index, column) in columns.iter_mut().enumerate() {
            let own = || cells.iter().filter(|cell| cell.column == index);
            if own().next().is_some() && has_fitted_scale(column) {
                let ends = own().flat_map(|cell| [cell.lower, cell.upper]).filter(|end| end.abs() < f64::MAX);
                *column = with_linear_scale(column, self.cells(index), ends)?;
            }
        }
        let schema = Arc::new(Schema::new(columns)?);
        let censoring = Censoring::of(&schema, &self.values, cells)?;
        Ok(Self { schema, censoring, ..self })
    }
}

fn has_fitted_scale(column: &Column) -> bool {
    let Coding::Measure(measure) = &column.coding else { return false };
    !column.declared || !measure.scale.is_linear()
}

/// Its center and spread are those of the cells and the finite `ends` of the intervals.
fn with_linear_scale(
    column: &Column,
    cells: &[f64],
    ends: impl Iterator<Item = f64>,
) -> Result<Column, DataError> {
    let cells: Vec<f64> =
        cells.iter().map(|&value| if column.sets_aside(value) { f64::NAN } else { value }).collect();
    let mut known: Vec<f64> = cells.iter().copied().filter(|value| !value.is_nan()).chain(ends).collect();
    known.sort_unstable_by(f64::total_cmp);
    let (center, spread) = if known.is_empty() { (0.0, 1.0) } else { mean_and_sd(&known) };
    // Cells that are all positive say nothing of the sign of those that were not seen.
    let kind =
        if column.declared || column.kind == ColumnKind::Count { column.kind } else { ColumnKind::Real };
    let spec = ColumnSpec { step: column.step(), ..ColumnSpec::new(kind) };
    let spec = spec.scale(center, if spread > 0.0 { spread } else { 1.0 });
    let mut linear =
        infer_column(column.name.clone(), &cells, Vec::new(), Some(&spec), CategoryCoding::AsUnits)?;
    if let (Coding::Measure(new), Coding::Measure(old)) = (&mut linear.coding, &column.coding) {
        new.grid = old.grid;
    }
    Ok(Column { declared: column.declared, fences: column.fences, ..linear })
}
