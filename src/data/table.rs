//! Named columns of numbers or text, before any modelling decision.

use std::collections::HashMap;

use super::DataError;

/// The cells of one column.
#[derive(Debug, Clone, PartialEq)]
pub enum Values {
    /// Numbers. NaN marks a missing cell.
    Numbers(Vec<f64>),
    /// Category labels. `None` marks a missing cell.
    Labels(Vec<Option<String>>),
}

impl Values {
    /// The number of cells.
    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(cells) => cells.len(),
            Self::Labels(cells) => cells.len(),
        }
    }

    /// Whether there are no cells.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// Named columns of numbers or text. Lengths and names are checked where the table is used.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    columns: Vec<(String, Values)>,
}

impl Table {
    /// A table without columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, values: Values) -> Self {
        self.columns.push((name.into(), values));
        self
    }

    /// Adds a column of numbers, with NaN for a missing cell.
    #[must_use]
    pub fn numbers(self, name: impl Into<String>, cells: impl IntoIterator<Item = f64>) -> Self {
        self.with(name, Values::Numbers(cells.into_iter().collect()))
    }

    /// Adds a column of category labels, with `None` for a missing cell.
    #[must_use]
    pub fn labels<'a>(
        self,
        name: impl Into<String>,
        cells: impl IntoIterator<Item = impl Into<Option<&'a str>>>,
    ) -> Self {
        self.with(name, Values::Labels(cells.into_iter().map(|cell| cell.into().map(String::from)).collect()))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, values)| values.len())
    }

    /// The columns and their names, in order.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = (&str, &Values)> {
        self.columns.iter().map(|(name, values)| (name.as_str(), values))
    }

    /// The column of this name.
    pub fn column(&self, name: &str) -> Option<&Values> {
        self.columns().find_map(|(own, values)| (own == name).then_some(values))
    }

    /// The columns by name, once their names are known to differ and their lengths to agree.
    pub(super) fn checked_columns(&self) -> Result<HashMap<&str, &Values>, DataError> {
        let (mut by_name, expected) = (HashMap::new(), self.rows());
        for (name, values) in self.columns() {
            if values.len() != expected {
                return Err(DataError::WrongHeight { column: name.into(), expected, found: values.len() });
            }
            if by_name.insert(name, values).is_some() {
                return Err(DataError::DuplicateColumn { column: name.into() });
            }
        }
        Ok(by_name)
    }
}
