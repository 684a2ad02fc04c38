//! The censored cells of some rows, as constraints on states.

use std::collections::BTreeMap;
use std::sync::Arc;

use nalgebra::DMatrix;

use super::support::FARTHEST_STATE;
use super::{CensoredCell, Coding, Column, Constraint, DataError, Rows, Schema};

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
        self.0.iter().flat_map(|entries| entries.values()).map(|&(cell, _)| cell)
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> Option<Entry> {
        self.0.as_ref()?.get(&(row, column)).copied()
    }

    /// That of a cell without a value.
    #[inline]
    pub fn constraint(&self, row: usize, column: usize) -> Constraint {
        self.get(row, column).map_or(Constraint::Missing, |(_, constraint)| constraint)
    }

    pub fn set(&mut self, row: usize, column: usize, entry: Option<Entry>) {
        if let Some(entry) = entry {
            Arc::make_mut(self.0.get_or_insert_default()).insert((row, column), entry);
        } else if let Some(entries) = &mut self.0 {
            Arc::make_mut(entries).remove(&(row, column));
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
            // Rounding from just under half a step further in gives the first value of the grid inside the interval.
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
        between if between.is_within(FARTHEST_STATE) => Ok(between),
        _ => Err("an end is over a billion times the column's spread from its center"),
    }
}
