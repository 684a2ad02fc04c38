//! The saved forms of columns and data sets.

use std::sync::Arc;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::coding::{Coding, Measure};
use super::schema::checked_columns;
use super::warp::{Curve, Warp};
use super::{Column, ColumnKind, DataError, Dataset, Schema, Table};
use crate::saved::serde_through;

serde_through!(Column, ColumnForm::of, ColumnForm::load);
serde_through!(Schema, Schema::columns, load_schema);
serde_through!(Dataset, DatasetForm::of, DatasetForm::load);

#[derive(Serialize, Deserialize)]
struct ColumnForm {
    name: String,
    kind: ColumnKind,
    declared: bool,
    labels: Vec<String>,
    fences: (Option<f64>, Option<f64>),
    coding: CodingForm,
}

/// A measure's bounds follow from its kind and fences, which spares JSON their infinities.
#[derive(Serialize, Deserialize)]
enum CodingForm {
    Measure { curve: CurveForm, pivot: f64, knee: f64, center: f64, spread: f64, step: f64, origin: f64 },
    Ordered { levels: Vec<f64>, cuts: Vec<f64> },
    Unordered { levels: Vec<f64> },
}

#[derive(Serialize, Deserialize)]
enum CurveForm {
    Linear,
    Root,
    Logarithm,
}

impl ColumnForm {
    fn of(column: &Column) -> Self {
        let Column { name, kind, declared, labels, coding } = column.clone();
        let coding = match coding {
            Coding::Measure(Measure { warp, center, spread, step, origin, bounds: _ }) => {
                let Warp { curve, pivot, knee } = warp;
                let curve = match curve {
                    Curve::Linear => CurveForm::Linear,
                    Curve::Root => CurveForm::Root,
                    Curve::Logarithm => CurveForm::Logarithm,
                };
                CodingForm::Measure { curve, pivot, knee, center, spread, step, origin }
            }
            Coding::Ordered { levels, cuts } => CodingForm::Ordered { levels, cuts },
            Coding::Unordered { levels } => CodingForm::Unordered { levels },
        };
        Self { name, kind, declared, labels, fences: column.fences(), coding }
    }

    fn load(self) -> Result<Column, DataError> {
        let Self { name, kind, declared, labels, fences: (lower, upper), coding } = self;
        let bounds = kind.fenced((lower.unwrap_or(f64::NEG_INFINITY), upper.unwrap_or(f64::INFINITY)));
        let coding = match coding {
            CodingForm::Measure { curve, pivot, knee, center, spread, step, origin } => {
                let curve = match curve {
                    CurveForm::Linear => Curve::Linear,
                    CurveForm::Root => Curve::Root,
                    CurveForm::Logarithm => Curve::Logarithm,
                };
                let warp = Warp { curve, pivot, knee };
                Coding::Measure(Measure { warp, center, spread, step, origin, bounds })
            }
            CodingForm::Ordered { levels, cuts } => Coding::Ordered { levels, cuts },
            CodingForm::Unordered { levels } => Coding::Unordered { levels },
        };
        Column { name, kind, declared, labels, coding }.validated()
    }
}

fn load_schema(columns: Vec<Column>) -> Result<Schema, DataError> {
    if columns.is_empty() {
        return Err(DataError::Empty { rows: 0, columns: 0 });
    }
    checked_columns(&columns.iter().fold(Table::new(), |names, column| names.numbers(column.name(), [])))?;
    Ok(Schema::new(columns))
}

#[derive(Serialize, Deserialize)]
struct DatasetForm {
    columns: Arc<Schema>,
    /// Column by column. `None` is a missing cell, since JSON has no NaN.
    cells: Vec<Option<f64>>,
}

impl DatasetForm {
    fn of(data: &Dataset) -> Self {
        let cells = data.values.iter().map(|&cell| (!cell.is_nan()).then_some(cell)).collect();
        Self { columns: data.schema.clone(), cells }
    }

    fn load(self) -> crate::Result<Dataset> {
        let columns = self.columns.columns().len();
        let rows = self.cells.len() / columns;
        crate::error::check::length("cells", self.cells.len(), rows * columns)?;
        let cells = self.cells.into_iter().map(|cell| cell.unwrap_or(f64::NAN));
        Ok(Dataset::under(self.columns, &DMatrix::from_iterator(rows, columns, cells))?)
    }
}
