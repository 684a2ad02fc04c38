//! Why data was refused.

/// Why data was refused. Rows count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum DataError {
    /// There are no rows or no columns.
    #[error("the data has {rows} rows and {columns} columns, and needs at least one of each")]
    Empty {
        /// The rows given.
        rows: usize,
        /// The columns given.
        columns: usize,
    },

    /// A matrix has the wrong number of columns.
    #[error("the rows have {found} columns, but the model has {expected}")]
    WrongWidth {
        /// The model's columns.
        expected: usize,
        /// The columns given.
        found: usize,
    },

    /// A column has the wrong number of rows.
    #[error("column {column:?} has {found} rows instead of {expected}")]
    WrongHeight {
        /// The column's name.
        column: String,
        /// The rows needed.
        expected: usize,
        /// The rows given.
        found: usize,
    },

    /// Two columns share a name.
    #[error("two columns are named {column:?}")]
    DuplicateColumn {
        /// The name.
        column: String,
    },

    /// A column that is needed is not there.
    #[error("there is no column named {column:?}")]
    NoSuchColumn {
        /// The name.
        column: String,
    },

    /// A cell holds a value that its column cannot.
    #[error("row {row} of column {column:?} holds {value}, which {reason}")]
    InvalidCell {
        /// The cell's row.
        row: usize,
        /// The column's name.
        column: String,
        /// The value.
        value: f64,
        /// What is wrong with it.
        reason: &'static str,
    },

    /// A cell cannot be censored in this way.
    #[error("row {} of column {} cannot be censored to {} to {}: {reason}", cell.row, cell.column, cell.lower, cell.upper)]
    InvalidInterval {
        /// The cell and its interval.
        cell: super::CensoredCell,
        /// Why not.
        reason: &'static str,
    },

    /// A cell holds a label that its column has not seen.
    #[error("row {row} of column {column:?} holds {label:?}, which is not one of that column's categories")]
    UnknownLabel {
        /// The cell's row.
        row: usize,
        /// The column's name.
        column: String,
        /// The label.
        label: String,
    },

    /// A numeric input has a gap.
    #[error(
        "row {row} of column {column:?} is missing, which a numeric input cannot be; fill it, or let the column be modelled"
    )]
    MissingInput {
        /// The cell's row.
        row: usize,
        /// The column's name.
        column: String,
    },

    /// Every column is an input.
    #[error("every column is an input, so there is nothing to model")]
    OnlyInputs,

    /// Text was given for a column of numbers, or the reverse.
    #[error("column {column:?} must hold {expected}")]
    WrongType {
        /// The column's name.
        column: String,
        /// What it must hold.
        expected: &'static str,
    },

    /// A column has no observed cell to take its kind and scale from.
    #[error("every cell of column {column:?} is missing; drop it, or declare its kind and scale")]
    AllMissing {
        /// The column's name.
        column: String,
    },

    /// A column's declaration is invalid.
    #[error("the {setting} of column {column:?} must be {expected}, but is {value}")]
    InvalidSpec {
        /// The column's name.
        column: String,
        /// Which part of the declaration.
        setting: &'static str,
        /// The value given.
        value: f64,
        /// What it has to be.
        expected: &'static str,
    },
}

impl DataError {
    /// The row at fault, if the error is about one cell.
    pub fn row(&self) -> Option<usize> {
        match *self {
            Self::InvalidCell { row, .. }
            | Self::UnknownLabel { row, .. }
            | Self::MissingInput { row, .. } => Some(row),
            Self::InvalidInterval { cell, .. } => Some(cell.row),
            _ => None,
        }
    }
}
