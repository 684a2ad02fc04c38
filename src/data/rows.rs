//! Rows to put to a model.

use std::sync::Arc;

use nalgebra::DMatrix;

use super::{CensoredCell, Column, DataError, Schema, Table};

/// Rows to put to a model: a matrix, whose columns match by position, or a [`Table`], whose
/// columns match by name. A table may have other columns besides.
pub trait Rows {
    /// The rows as checked numbers, in the schema's column order.
    ///
    /// # Errors
    /// If a column is absent or of the wrong type, a label is unknown, a number is beyond ±1e150, or a numeric
    /// input is missing. Any other value that a column cannot hold is [set aside](Column::sets_aside).
    fn conform(&self, schema: &Schema) -> Result<Arc<DMatrix<f64>>, DataError>;

    /// Those of the cells that `conform` gives as missing which are known to lie in an interval.
    fn censored_cells(&self, _schema: &Schema) -> Vec<CensoredCell> {
        Vec::new()
    }
}

impl Rows for DMatrix<f64> {
    fn conform(&self, schema: &Schema) -> Result<Arc<DMatrix<f64>>, DataError> {
        schema.check_cells(self, Column::check_readable)?;
        Ok(Arc::new(self.clone()))
    }
}

impl Rows for Table {
    fn conform(&self, schema: &Schema) -> Result<Arc<DMatrix<f64>>, DataError> {
        let by_name = self.checked_columns()?;
        let mut cells = Vec::with_capacity(self.rows() * schema.columns().len());
        for column in schema.columns() {
            let values = by_name
                .get(column.name())
                .ok_or_else(|| DataError::NoSuchColumn { column: column.name.clone() })?;
            cells.extend(column.encode(values)?);
        }
        let matrix = DMatrix::from_vec(self.rows(), schema.columns().len(), cells);
        schema.check_cells(&matrix, Column::check_readable)?;
        Ok(Arc::new(matrix))
    }
}

/// Rows of which some cells are censored, to put to a model. Whatever `rows` holds in those cells is ignored.
///
/// A query fills such a cell within its interval, and its density counts the interval's probability.
#[derive(Debug, Clone, Copy)]
pub struct Censored<'a, R> {
    /// The rows.
    pub rows: &'a R,
    /// Their censored cells.
    pub cells: &'a [CensoredCell],
}

impl<R: Rows> Rows for Censored<'_, R> {
    fn conform(&self, schema: &Schema) -> Result<Arc<DMatrix<f64>>, DataError> {
        let mut values = self.rows.conform(schema)?;
        hide(Arc::make_mut(&mut values), self.cells);
        Ok(values)
    }

    fn censored_cells(&self, schema: &Schema) -> Vec<CensoredCell> {
        [&self.rows.censored_cells(schema), self.cells].concat()
    }
}

pub(super) fn hide(values: &mut DMatrix<f64>, cells: &[CensoredCell]) {
    for cell in cells {
        if let Some(value) = values.get_mut((cell.row, cell.column)) {
            *value = f64::NAN;
        }
    }
}
