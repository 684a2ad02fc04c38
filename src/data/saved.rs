//! The saved forms of columns and data sets.

use std::sync::Arc;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::grid::Grid;
use super::scale::{Knot, Scale, Spline};
use super::validity::Rules;
use super::warp::{Curve, Warp};
use super::{
    Censored, CensoredCell, Coding, Column, ColumnKind, DataError, Dataset, Factor, Measure, Range, Schema,
    Table,
};
use crate::saved::serde_through;

serde_through!(Column, ColumnForm::of, ColumnForm::load);
serde_through!(Schema, Schema::columns, load_schema);
serde_through!(Dataset, DatasetForm::of, DatasetForm::load);

/// The lower and upper end of a [`Range`].
type Ends = (Option<f64>, Option<f64>);

#[derive(Serialize, Deserialize)]
struct ColumnForm {
    name: String,
    kind: ColumnKind,
    declared: bool,
    labels: Vec<String>,
    fences: Ends,
    coding: CodingForm,
}

/// A variant is stored as its place here, so new ones go last.
#[derive(Serialize, Deserialize)]
enum CodingForm {
    /// From version 1, whose fences are its bounds.
    Measure {
        curve: Curve,
        pivot: f64,
        knee: f64,
        center: f64,
        spread: f64,
        step: f64,
        origin: f64,
    },
    Ordered {
        levels: Vec<f64>,
        cuts: Vec<f64>,
    },
    Unordered {
        levels: Vec<f64>,
    },
    Spline {
        /// Each one's value and state.
        knots: Vec<(f64, f64)>,
        tail_slopes: [f64; 2],
        step: f64,
        origin: f64,
        bounds: Ends,
        atoms: Vec<f64>,
    },
    Factor {
        levels: Vec<f64>,
        parent: Option<usize>,
        probabilities: Vec<f64>,
    },
    Covariate {
        center: f64,
        spread: f64,
    },
}

impl ColumnForm {
    fn of(column: &Column) -> Self {
        let Column { name, kind, declared, labels, mut fences, coding } = column.clone();
        let coding = match coding {
            Coding::Measure(Measure { scale, grid: Grid { step, origin }, bounds, atoms }) => match scale {
                Scale::Warp(Warp { curve, pivot, knee, center, spread }) => {
                    fences = bounds;
                    CodingForm::Measure { curve, pivot, knee, center, spread, step, origin }
                }
                Scale::Spline(spline) => {
                    let knots = spline.knots.iter().map(|knot| (knot.value, knot.state)).collect();
                    CodingForm::Spline {
                        knots,
                        tail_slopes: spline.tail_slopes(),
                        step,
                        origin,
                        bounds: bounds.ends(),
                        atoms,
                    }
                }
            },
            Coding::Ordered { levels, cuts } => CodingForm::Ordered { levels, cuts },
            Coding::Unordered { levels } => CodingForm::Unordered { levels },
            Coding::Factor(Factor { levels, parent, probabilities }) => {
                CodingForm::Factor { levels, parent, probabilities }
            }
            Coding::Covariate { center, spread } => CodingForm::Covariate { center, spread },
        };
        Self { name, kind, declared, labels, fences: fences.ends(), coding }
    }

    fn load(self) -> Result<Column, DataError> {
        let Self { name, kind, declared, labels, fences, coding } = self;
        let mut fences = Range::from_ends(fences);
        let measure = |scale, grid, bounds: Range, atoms| {
            Coding::Measure(Measure { scale, grid, bounds: bounds.within(kind.bounds()), atoms })
        };
        let coding = match coding {
            CodingForm::Measure { curve, pivot, knee, center, spread, step, origin } => {
                let scale = Scale::Warp(Warp { curve, pivot, knee, center, spread });
                measure(scale, Grid { step, origin }, std::mem::replace(&mut fences, Range::ALL), Vec::new())
            }
            CodingForm::Spline { knots, tail_slopes: [lower, upper], step, origin, bounds, atoms } => {
                Rules(&name).require(!knots.is_empty(), "number of knots", 0.0, "at least 1")?;
                let knots = knots.into_iter().map(|(value, state)| Knot { value, state }).collect();
                measure(
                    Scale::Spline(Spline::new(knots, lower, upper)),
                    Grid { step, origin },
                    Range::from_ends(bounds),
                    atoms,
                )
            }
            CodingForm::Ordered { levels, cuts } => Coding::Ordered { levels, cuts },
            CodingForm::Unordered { levels } => Coding::Unordered { levels },
            CodingForm::Factor { levels, parent, probabilities } => {
                Coding::Factor(Factor { levels, parent, probabilities })
            }
            CodingForm::Covariate { center, spread } => Coding::Covariate { center, spread },
        };
        Column { name, kind, declared, labels, fences, coding }.validated()
    }
}

fn load_schema(columns: Vec<Column>) -> Result<Schema, DataError> {
    if columns.is_empty() {
        return Err(DataError::Empty { rows: 0, columns: 0 });
    }
    columns.iter().fold(Table::new(), |names, column| names.numbers(column.name(), [])).checked_columns()?;
    Schema::new(columns)
}

/// No cell can hold it.
const CENSORED_MARK: Option<f64> = Some(-1e200);

#[derive(Serialize, Deserialize)]
struct DatasetForm {
    columns: Arc<Schema>,
    /// Column by column. `None` is a missing cell, since JSON has no NaN. Nothing tells a data set's version, so any
    /// censored cells follow here, after [`CENSORED_MARK`]: each one's row, column and ends, with `None` for an infinite one.
    cells: Vec<Option<f64>>,
}

impl DatasetForm {
    fn of(data: &Dataset) -> Self {
        let finite = |number: f64| number.is_finite().then_some(number);
        let mut cells: Vec<_> = data.values.iter().copied().map(finite).collect();
        cells.extend(data.censoring.cells().next().map(|_| CENSORED_MARK));
        let censored = data
            .censoring
            .cells()
            .flat_map(|cell| [cell.row as f64, cell.column as f64, cell.lower, cell.upper]);
        cells.extend(censored.map(finite));
        Self { columns: data.schema.clone(), cells }
    }

    fn load(mut self) -> crate::Result<Dataset> {
        let mark = self.cells.iter().position(|&cell| cell == CENSORED_MARK).unwrap_or(self.cells.len());
        let after = self.cells.split_off(mark);
        let (records, rest) = after.get(1..).unwrap_or_default().as_chunks();
        crate::error::check::length("numbers after the last censored cell", rest.len(), 0)?;
        let censored = records.iter().map(|&[row, column, lower, upper]| CensoredCell {
            row: row.unwrap_or(f64::MAX) as usize,
            column: column.unwrap_or(f64::MAX) as usize,
            lower: lower.unwrap_or(f64::NEG_INFINITY),
            upper: upper.unwrap_or(f64::INFINITY),
        });
        let columns = self.columns.columns().len();
        let rows = self.cells.len() / columns;
        crate::error::check::length("cells", self.cells.len(), rows * columns)?;
        let cells = self.cells.into_iter().map(|cell| cell.unwrap_or(f64::NAN));
        let (rows, cells) = (&DMatrix::from_iterator(rows, columns, cells), &censored.collect::<Vec<_>>());
        Ok(Dataset::under(self.columns, &Censored { rows, cells })?)
    }
}
