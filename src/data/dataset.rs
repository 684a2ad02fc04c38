//! Rows of observations under fixed columns.

use std::collections::BTreeSet;
use std::sync::Arc;

use nalgebra::DMatrix;

use super::column::label_codes;
use super::identities::linearise_identities;
use super::infer::{CategoryCoding, infer_column};
use super::nesting::{link_factors, nested_categories};
use super::unrelated::normalise_unrelated;
use super::{
    CensoredCell, Censoring, Coding, Column, ColumnSpec, Constraint, DataError, Rows, Schema, Table, Values,
};
use crate::math::parallel;

/// Observations, one a row, with each column's kind and scale fixed. Clones share the cells.
///
/// ```
/// use cibp::data::{ColumnKind, Dataset, Table};
///
/// let table = Table::new()
///     .numbers("mass", [3.7, 4.1, f64::NAN, 5.2])
///     .labels("island", ["Dream", "Biscoe", "Dream", "Torgersen"]);
/// let data = Dataset::from_table(&table)?;
/// assert_eq!(data.columns()[1].kind(), ColumnKind::Categorical);
/// # Ok::<(), cibp::data::DataError>(())
/// ```
#[derive(Debug, Clone)]
pub struct Dataset {
    pub(crate) schema: Arc<Schema>,
    pub(crate) values: Arc<DMatrix<f64>>,
    pub(crate) censoring: Censoring,
}

/// What is known of a column before its cells are looked at.
struct Heading {
    name: String,
    labels: Vec<String>,
    spec: Option<ColumnSpec>,
}

impl Heading {
    fn new(name: String, spec: Option<ColumnSpec>) -> Self {
        Self { name, labels: spec.as_ref().and_then(|spec| spec.labels.clone()).unwrap_or_default(), spec }
    }
}

impl Dataset {
    /// From a matrix in which NaN marks a missing cell, with kinds inferred from the values.
    ///
    /// # Errors
    /// If the matrix is empty or holds an infinity, or a column has no observed cell.
    pub fn from_matrix(matrix: &DMatrix<f64>) -> Result<Self, DataError> {
        Self::from_matrix_with(matrix.clone(), |_| None)
    }

    /// From a matrix whose columns all have one declared kind and range, as pixels do.
    ///
    /// # Errors
    /// If the matrix is empty, the declaration is invalid, or a cell lies outside it.
    pub fn from_matrix_as(matrix: DMatrix<f64>, spec: impl Into<ColumnSpec>) -> Result<Self, DataError> {
        let spec = spec.into();
        Self::from_matrix_with(matrix, |_| Some(spec.clone()))
    }

    /// From a matrix, with the kinds that `declare` gives by column index. The rest are inferred.
    ///
    /// # Errors
    /// As for [`from_matrix`](Self::from_matrix) and [`from_matrix_as`](Self::from_matrix_as).
    pub fn from_matrix_with(
        matrix: DMatrix<f64>,
        mut declare: impl FnMut(usize) -> Option<ColumnSpec>,
    ) -> Result<Self, DataError> {
        let headings = (0..matrix.ncols()).map(|index| Heading::new(index.to_string(), declare(index)));
        Self::from_headings(headings.collect(), matrix)
    }

    /// From named columns of numbers and text, with kinds inferred from the values.
    ///
    /// # Errors
    /// As for [`from_matrix`](Self::from_matrix), and if names repeat or lengths differ.
    pub fn from_table(table: &Table) -> Result<Self, DataError> {
        Self::from_table_with(table, &[])
    }

    /// From named columns, with the kinds of some declared by name. The rest are inferred.
    ///
    /// # Errors
    /// As for [`from_table`](Self::from_table), and if a declaration is invalid or names no column.
    pub fn from_table_with(table: &Table, declared: &[(&str, ColumnSpec)]) -> Result<Self, DataError> {
        let by_name = table.checked_columns()?;
        if let Some(&(name, _)) = declared.iter().find(|(name, _)| !by_name.contains_key(name)) {
            return Err(DataError::NoSuchColumn { column: name.into() });
        }
        let (mut headings, mut cells) = (Vec::new(), Vec::new());
        for (name, values) in table.columns() {
            let spec = declared.iter().find(|(own, _)| *own == name).map(|(_, spec)| spec.clone());
            let mut heading = Heading::new(name.into(), spec);
            match values {
                Values::Numbers(numbers) => cells.extend(numbers),
                Values::Labels(text) => {
                    if heading.labels.is_empty() {
                        heading.labels =
                            text.iter().flatten().collect::<BTreeSet<_>>().into_iter().cloned().collect();
                    }
                    cells.extend(label_codes(name, &heading.labels, text.iter().map(Option::as_deref))?);
                }
            }
            headings.push(heading);
        }
        let matrix = DMatrix::from_vec(table.rows(), headings.len(), cells);
        Self::from_headings(headings, matrix)
    }

    /// Other rows under this data set's columns, kinds and scales.
    ///
    /// # Errors
    /// If there are no rows, or they do not fit the columns.
    pub fn with_rows(&self, rows: &impl Rows) -> Result<Self, DataError> {
        Self::under(self.schema.clone(), rows)
    }

    pub(crate) fn under(schema: Arc<Schema>, rows: &impl Rows) -> Result<Self, DataError> {
        let values = rows.conform(&schema)?;
        check_not_empty(&values)?;
        schema.check(&values)?;
        Ok(Self { censoring: Censoring::of_rows(&schema, &values, rows)?, schema, values })
    }

    fn from_headings(headings: Vec<Heading>, values: DMatrix<f64>) -> Result<Self, DataError> {
        check_not_empty(&values)?;
        let infer = |index: usize, category_coding: CategoryCoding| {
            let Heading { name, labels, spec } = &headings[index];
            infer_column(
                name.clone(),
                values.column(index).as_slice(),
                labels.clone(),
                spec.as_ref(),
                category_coding,
            )
        };
        let mut columns = parallel::try_map(0..headings.len(), 40 * values.len(), |index| {
            infer(index, CategoryCoding::ByLevels)
        })?;
        for index in nested_categories(&columns, &values) {
            columns[index] = infer(index, CategoryCoding::AsFactor)?;
        }
        // A net needs a visible unit.
        if columns.iter().all(|column| column.coding.units() == 0)
            && let Some(last) = columns.iter().rposition(|column| !column.kind.is_input())
        {
            columns[last] = infer(last, CategoryCoding::AsUnits)?;
        }
        link_factors(&mut columns, &values);
        // One of many parts is hardly related to their total, so identities have the last word.
        normalise_unrelated(&mut columns, &values);
        linearise_identities(&mut columns, &values);
        Ok(Self {
            schema: Arc::new(Schema::new(columns)?),
            values: Arc::new(values),
            censoring: Censoring::default(),
        })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.nrows()
    }

    /// The columns, with their names and kinds.
    pub fn columns(&self) -> &[Column] {
        self.schema.columns()
    }

    /// The columns and their visible units.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The cells, in the caller's units. A label appears as its index, and a missing cell as NaN.
    pub fn values(&self) -> &DMatrix<f64> {
        &self.values
    }

    /// What a cell says about its column's visible units.
    #[inline]
    pub(crate) fn constraint(&self, row: usize, column: usize) -> Constraint {
        match self.cells(column)[row] {
            value if value.is_nan() => self.censoring.constraint(row, column),
            value => self.columns()[column].constraint(value),
        }
    }

    /// Whether the column is a factor whose level in this row is unknown.
    pub(crate) fn lacks_level(&self, row: usize, column: usize) -> bool {
        let own = &self.columns()[column];
        matches!(own.coding, Coding::Factor(_)) && own.level_of(self.values[(row, column)]).is_none()
    }

    pub(crate) fn cells(&self, column: usize) -> &[f64] {
        &self.values.as_slice()[column * self.rows()..][..self.rows()]
    }
}

impl Rows for Dataset {
    fn conform(&self, schema: &Schema) -> Result<Arc<DMatrix<f64>>, DataError> {
        if *self.schema == *schema {
            return Ok(self.values.clone());
        }
        self.schema.decode(&self.values).conform(schema)
    }

    fn censored_cells(&self, schema: &Schema) -> Vec<CensoredCell> {
        let moved = |cell: CensoredCell| {
            let own = &self.columns()[cell.column];
            let column = schema.position(own.name()).ok()?;
            // The ends index the labels, which must then be the same. Otherwise the interval is refused.
            let is_comparable = own.labels() == schema.columns()[column].labels();
            Some(CensoredCell { column, lower: if is_comparable { cell.lower } else { f64::NAN }, ..cell })
        };
        self.censoring.cells().filter_map(moved).collect()
    }
}

fn check_not_empty(values: &DMatrix<f64>) -> Result<(), DataError> {
    if values.is_empty() {
        Err(DataError::Empty { rows: values.nrows(), columns: values.ncols() })
    } else {
        Ok(())
    }
}
