//! Why a CSV file could not be read or written.

use std::path::PathBuf;

use crate::io::FileError;

/// Why a CSV file could not be read or written. Rows count from 1 at the file's first line, as in an editor,
/// and an error names the first row that has it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum CsvError {
    /// The file system failed, or the file is past the size limit.
    #[error(transparent)]
    File(#[from] FileError),
    /// The file is binary.
    #[error("{path} is not text; save a workbook as CSV, unpack an archive, or state the encoding")]
    NotText { path: PathBuf },
    /// Some bytes mean nothing in the file's encoding.
    #[error("{path}, row {row}: the text is not valid {encoding}; save it as UTF-8 or state the encoding")]
    BadEncoding { path: PathBuf, row: usize, encoding: &'static str },
    /// A stated encoding, delimiter or quote cannot be used.
    #[error("{value:?} cannot be the {setting} of a CSV file")]
    BadSetting { setting: &'static str, value: String },
    /// The file is empty, or has nothing below its header.
    #[error("{path} has no rows of data")]
    NoRows { path: PathBuf },
    /// No comma, semicolon, tab or bar clearly separates the cells.
    #[error("cannot tell what separates the cells of {path}: {finding}; state the delimiter")]
    UnclearDelimiter { path: PathBuf, finding: String },
    /// A quoted cell swallows the rows below it.
    #[error("{path}, row {row}: a quote opens a cell and is not closed at its end")]
    UnclosedQuote { path: PathBuf, row: usize },
    /// No row is clearly the header.
    #[error(
        "{path} has no clear row of column names when split at {delimiter:?}; \
         add one, or state the header's row, that there is none, or the delimiter"
    )]
    NoHeader { path: PathBuf, delimiter: char },
    /// Two columns have one name.
    #[error("{path} has two columns named {column:?}; rename one, or state the header's row")]
    DuplicateName { path: PathBuf, column: String },
    /// A type was stated for a column that the file does not have.
    #[error("{path} has no column named {column:?}")]
    UnknownColumn { path: PathBuf, column: String },
    /// A row has too few or too many cells.
    #[error(
        "{path}, row {row}: the header has {expected} cells, but this row has {found} when split at {delimiter:?}"
    )]
    RaggedRow { path: PathBuf, row: usize, found: usize, expected: usize, delimiter: char },
    /// A cell in a column of numbers is not a finite number written as the others are.
    #[error(
        "{path}, row {row}, column {column:?}: {cell:?} is not a number like the others; \
         correct it, or state the column's type or the spellings of missing"
    )]
    NotANumber { path: PathBuf, row: usize, column: String, cell: String },
    /// Nothing in the file settles whether a number such as `1,234` has decimals or thousands.
    #[error(
        "{path}, row {row}, column {column:?}: {cell:?} may have decimals or thousands; state the decimal mark"
    )]
    AmbiguousNumber { path: PathBuf, row: usize, column: String, cell: String },
    /// The table to write lacks a column, or has it with another length or type.
    #[error("cannot write {path}: the table needs a column {column:?} of {rows} {kind}")]
    TableMismatch { path: PathBuf, column: String, rows: usize, kind: &'static str },
    /// A filled label has a character that the file's encoding lacks.
    #[error("cannot write {path}: a label does not fit the encoding {encoding}; save the input as UTF-8")]
    Unencodable { path: PathBuf, encoding: &'static str },
    /// ArviZ would take two statistics for one.
    #[error("the statistic {name:?} clashes with another in CmdStan's layout; rename it")]
    TraceNameClash { name: String },
}
