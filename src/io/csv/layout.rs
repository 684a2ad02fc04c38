//! A file without its rows.

use super::column::{Column, Role};
use super::encoding::Storage;
use super::missing::Missing;
use super::punctuation::Punctuation;
use super::{DecimalMark, PassedColumn};

/// How a file is written, as stated or detected.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Dialect {
    /// The encoding's standard name, such as `UTF-8` or `windows-1252`.
    pub encoding: &'static str,
    /// What separates cells.
    pub delimiter: char,
    /// What encloses a cell that holds a delimiter or a line break.
    pub quote: char,
    /// The decimal mark. If no number shows one, it is a comma between semicolons and otherwise a point.
    pub decimal_mark: DecimalMark,
}

/// A file's dialect and columns, with their number formats and the spellings of their labels.
///
/// With the `serde` feature it can be kept beside a model, to [read](super::Reader::like_layout) and
/// [write](Self::write) rows once the training file is gone.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Layout {
    pub(super) storage: Storage,
    pub(super) punctuation: Punctuation,
    /// `None` if no number shows it.
    pub(super) decimal_mark: Option<DecimalMark>,
    pub(super) columns: Vec<Column>,
    pub(super) missing: Missing,
}

impl Layout {
    /// How the file is written.
    pub fn dialect(&self) -> Dialect {
        let Punctuation { delimiter, quote } = self.punctuation;
        let usual_mark = if delimiter == b';' { DecimalMark::Comma } else { DecimalMark::Point };
        Dialect {
            encoding: self.storage.encoding.name(),
            delimiter: delimiter.into(),
            quote: quote.into(),
            decimal_mark: self.decimal_mark.unwrap_or(usual_mark),
        }
    }

    /// The columns that are not modelled, and why.
    pub fn passed_through(&self) -> Vec<PassedColumn> {
        let passed = |column: &Column| match column.role {
            Role::Passed(reason) => Some(PassedColumn { name: column.name.clone(), reason }),
            _ => None,
        };
        self.columns.iter().filter_map(passed).collect()
    }
}
