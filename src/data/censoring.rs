//! Cells that are known only to lie in an interval.

use std::collections::BTreeMap;
use std::sync::Arc;

use nalgebra::DMatrix;

use super::infer::settle;
use super::scale::Scale;
use super::shape::mean_and_sd;
use super::{Coding, Column, ColumnKind, ColumnSpec, Constraint, DataError, Dataset, Rows, Schema};

/// A cell whose value is known only to be from `lower` to `upper`, both included. Either may be infinite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CensoredCell {
    /// Its row, from 0.
    pub row: usize,
    /// Its column, by its place in the model's [`Schema`].
    pub column: usize,
    /// The least that it may be. For a label, that is its index.
    pub lower: f64,
    /// The most.
    pub upper: f64,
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

fn hide(values: &mut DMatrix<f64>, cells: &[CensoredCell]) {
    for cell in cells {
        values.get_mut((cell.row, cell.column)).into_iter().for_each(|value| *value = f64::NAN);
    }
}

impl Dataset {
    /// The data with these cells censored, whatever they held. They then show as missing in [`values`](Self::values).
    ///
    /// A scale fitted to the uncensored cells alone would be distorted. So a column of measurements that has a censored
    /// cell gets a straight one, as in a Tobit model, unless its declaration gave it one. Take logarithms of a skewed column first.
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
                *column = straightened(column, self.cells(index), ends)?;
            }
        }
        let schema = Arc::new(Schema::new(columns)?);
        let censoring = Censoring::of(&schema, &self.values, cells)?;
        Ok(Self { schema, censoring, ..self })
    }

    /// What a cell says about its column's visible units.
    #[inline]
    pub(crate) fn constraint(&self, row: usize, column: usize) -> Constraint {
        match self.cells(column)[row] {
            value if value.is_nan() => self.censoring.constraint(row, column),
            value => self.columns()[column].constraint(value),
        }
    }
}

fn has_fitted_scale(column: &Column) -> bool {
    let Coding::Measure(measure) = &column.coding else { return false };
    !column.declared || !matches!(&measure.scale, Scale::Spline(spline) if spline.knots.len() == 1)
}

fn straightened(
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
    let mut straight = settle(column.name.clone(), &cells, Vec::new(), Some(&spec), false)?;
    if let (Coding::Measure(new), Coding::Measure(old)) = (&mut straight.coding, &column.coding) {
        new.grid = old.grid;
    }
    Ok(Column { declared: column.declared, fences: column.fences, ..straight })
}

/// The censored cells of some rows, by row and column, each with what it says of its state.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Censoring(Option<Arc<Entries>>);

type Entries = BTreeMap<(usize, usize), Entry>;
pub(crate) type Entry = (CensoredCell, Constraint);

impl Censoring {
    pub fn of(schema: &Schema, values: &DMatrix<f64>, cells: Vec<CensoredCell>) -> Result<Self, DataError> {
        let mut censoring = Self::default();
        for cell @ CensoredCell { row, column, .. } in cells {
            let refusal = |reason| DataError::InvalidInterval { cell, reason };
            if !values.get((row, column)).ok_or(refusal("there is no such cell"))?.is_nan() {
                return Err(refusal("the cell also has a value"));
            }
            let constraint =
                states_between(&schema.columns()[column], cell.lower, cell.upper).map_err(refusal)?;
            censoring.set(row, column, Some((cell, constraint)));
        }
        Ok(censoring)
    }

    /// Of rows that have been conformed to `values`.
    pub fn of_rows(schema: &Schema, values: &DMatrix<f64>, rows: &impl Rows) -> Result<Self, DataError> {
        Self::of(schema, values, rows.censored_cells(schema))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn cells(&self) -> impl Iterator<Item = CensoredCell> + '_ {
        self.0.iter().flat_map(|entries| entries.values()).map(|entry| entry.0)
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> Option<Entry> {
        self.0.as_ref()?.get(&(row, column)).copied()
    }

    /// That of a cell without a value.
    #[inline]
    pub fn constraint(&self, row: usize, column: usize) -> Constraint {
        self.get(row, column).map_or(Constraint::Missing, |entry| entry.1)
    }

    pub fn set(&mut self, row: usize, column: usize, entry: Option<Entry>) {
        match (entry, &mut self.0) {
            (Some(entry), entries) => {
                _ = Arc::make_mut(entries.get_or_insert_default()).insert((row, column), entry)
            }
            (None, Some(entries)) => _ = Arc::make_mut(entries).remove(&(row, column)),
            (None, None) => {}
        }
    }
}

/// The states of all the values from `lower` to `upper` that the column can hold.
fn states_between(column: &Column, lower: f64, upper: f64) -> Result<Constraint, &'static str> {
    const EMPTY: &str = "its column holds no range of values there";
    if lower.is_nan() || upper.is_nan() {
        return Err("an end is NaN, or counts other labels than the model's");
    }
    let (least, most) = match &column.coding {
        Coding::Ordered { levels, .. } => {
            let mut inside = levels.iter().copied().filter(|level| (lower..=upper).contains(level));
            inside.clone().next().zip(inside.next_back()).ok_or(EMPTY)?
        }
        Coding::Measure(measure) => {
            let inwards = (0.5 - 1e-6) * measure.grid.step;
            let least = measure.grid.round(lower + inwards).max(measure.bounds.lower);
            (least, measure.grid.round(upper - inwards).min(measure.bounds.upper))
        }
        _ => return Err("its column has no order, or is an input"),
    };
    let end = |value: f64, outwards: f64| {
        if value.is_infinite() { value } else { column.coding.constraint(value).nearest(outwards) }
    };
    let (from, to) = (end(least, f64::NEG_INFINITY), end(most, f64::INFINITY));
    match Constraint::Between(from, to) {
        _ if least > most || from >= to => Err(EMPTY),
        _ if (from, to) == (f64::NEG_INFINITY, f64::INFINITY) => Ok(Constraint::Missing),
        between if between.is_within(super::support::FARTHEST_STATE) => Ok(between),
        _ => Err("an end is over a billion times the column's spread from its center"),
    }
}
