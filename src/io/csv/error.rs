//! Why a CSV file could not be read or written.

use std::path::PathBuf;

use crate::io::FileError;

/// Why a CSV file could not be read or written. Rows count from 1 at the file's first line, as in an editor.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CsvError {
    /// The file system failed, or the file is past the size limit.
    #[error(transparent)]
    File(#[from] FileError),
    /// The file is binary.
    #[error("{path} is not text; save a workbook as CSV, unpack an archive, or state the encoding")]
    NotText {
        /// The file.
        path: PathBuf,
    },
    /// Some bytes mean nothing in the file's encoding.
    #[error("{path}, row {row}: the text is not valid {encoding}; save it as UTF-8 or state the encoding")]
    BadEncoding {
        /// The file.
        path: PathBuf,
        /// The first such row.
        row: usize,
        /// The encoding that was stated or marked, or else UTF-8.
        encoding: &'static str,
    },
    /// A stated encoding, delimiter or quote cannot be used.
    #[error("{value:?} cannot be the {setting} of a CSV file")]
    BadSetting {
        /// Which setting.
        setting: &'static str,
        /// What was stated.
        value: String,
    },
    /// The file is empty, or has nothing below its header.
    #[error("{path} has no rows of data")]
    NoRows {
        /// The file.
        path: PathBuf,
    },
    /// No comma, semicolon, tab or bar clearly separates the cells.
    #[error("cannot tell what separates the cells of {path}: {finding}; state the delimiter")]
    UnclearDelimiter {
        /// The file.
        path: PathBuf,
        /// The candidates.
        finding: String,
    },
    /// A quoted cell swallows the rows below it.
    #[error("{path}, row {row}: a quote opens a cell and is not closed at its end")]
    UnclosedQuote {
        /// The file.
        path: PathBuf,
        /// Where the cell's row begins.
        row: usize,
    },
    /// No row is clearly the header.
    #[error(
        "{path} has no clear row of column names when split at {delimiter:?}; \
         add one, or state the header's row, that there is none, or the delimiter"
    )]
    NoHeader {
        /// The file.
        path: PathBuf,
        /// The delimiter that was stated or detected.
        delimiter: char,
    },
    /// Two columns have one name.
    #[error("{path} has two columns named {column:?}; rename one, or state the header's row")]
    DuplicateName {
        /// The file.
        path: PathBuf,
        /// The name.
        column: String,
    },
    /// A type was stated for a column that the file does not have.
    #[error("{path} has no column named {column:?}")]
    UnknownColumn {
        /// The file.
        path: PathBuf,
        /// The name.
        column: String,
    },
    /// A row has too few or too many cells.
    #[error(
        "{path}, row {row}: the header has {expected} cells, but this row has {found} when split at {delimiter:?}"
    )]
    RaggedRow {
        /// The file.
        path: PathBuf,
        /// The first such row.
        row: usize,
        /// Its number of cells.
        found: usize,
        /// The header's.
        expected: usize,
        /// The delimiter that was stated or detected.
        delimiter: char,
    },
    /// A cell in a column of numbers is not a finite number written as the others are.
    #[error(
        "{path}, row {row}, column {column:?}: {cell:?} is not a number like the others; \
         correct it, or state the column's type or the spellings of missing"
    )]
    NotANumber {
        /// The file.
        path: PathBuf,
        /// The first such row.
        row: usize,
        /// The column's name.
        column: String,
        /// The cell.
        cell: String,
    },
    /// Nothing in the file settles whether a number such as `1,234` has decimals or thousands.
    #[error(
        "{path}, row {row}, column {column:?}: {cell:?} may have decimals or thousands; state the decimal mark"
    )]
    AmbiguousNumber {
        /// The file.
        path: PathBuf,
        /// The first such row.
        row: usize,
        /// The column's name.
        column: String,
        /// The cell.
        cell: String,
    },
    /// The table to write lacks a column, or has it with another length or type.
    #[error("cannot write {path}: the table needs a column {column:?} of {rows} {kind}")]
    TableMismatch {
        /// The file.
        path: PathBuf,
        /// The column's name.
        column: String,
        /// The length that it needs.
        rows: usize,
        /// What it needs to hold.
        kind: &'static str,
    },
    /// A filled label has a character that the file's encoding lacks.
    #[error("cannot write {path}: a label does not fit the encoding {encoding}; save the input as UTF-8")]
    Unencodable {
        /// The file.
        path: PathBuf,
        /// Its encoding.
        encoding: &'static str,
    },
    /// ArviZ would take two statistics for one.
    #[error("the statistic {name:?} clashes with another in CmdStan's layout; rename it")]
    TraceNameClash {
        /// One of the two names.
        name: String,
    },
}
