//! What becomes of each column of a file.

use std::fmt;

use super::labels::Spellings;
use super::number_format::NumberFormat;

/// The most categories in a column that is not stated to hold labels.
pub(super) const MAX_CATEGORIES: usize = 100;

/// How to read a column, when the caller states it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColumnType {
    /// Numbers.
    Numbers,
    /// Categories, ignoring spacing, and letter case where it is a rare typo.
    Labels,
    /// Categories that differ if their text does at all.
    ExactLabels,
    /// Not modelled, and written back unchanged.
    PassThrough,
}

/// A column that is not modelled, and is written back unchanged.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassedColumn {
    /// Its name, or `column N`, from 1, if it has none.
    pub name: String,
    /// Why it is not modelled.
    pub reason: Reason,
}

/// Why a column is not modelled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Reason {
    /// Row numbers, or codes that rarely repeat.
    Identifiers,
    /// Phrases that rarely repeat.
    FreeText,
    /// Dates or times.
    Dates,
    /// More than 100 categories.
    TooManyCategories,
    /// Mostly numbers, with too much text among them to be typos.
    NumbersAndText,
    /// Every cell is missing.
    Empty,
    /// The header gives it no name.
    Unnamed,
    /// The file named by [`Reader::like`](super::Reader::like) does not have it.
    NotInFirstFile,
    /// The caller said so.
    Stated,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Identifiers => write!(f, "it holds identifiers"),
            Self::FreeText => write!(f, "it holds free text"),
            Self::Dates => write!(f, "it holds dates or times"),
            Self::TooManyCategories => write!(f, "it has more than {MAX_CATEGORIES} categories"),
            Self::NumbersAndText => write!(f, "it mixes numbers and text"),
            Self::Empty => write!(f, "it has no values"),
            Self::Unnamed => write!(f, "it has no name"),
            Self::NotInFirstFile => write!(f, "the first file does not have it"),
            Self::Stated => write!(f, "it was left out"),
        }
    }
}

impl fmt::Display for PassedColumn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} passes through unchanged: {}", self.name, self.reason)
    }
}

#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Column {
    /// Its place in a record.
    pub place: usize,
    pub name: String,
    pub role: Role,
}

#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Role {
    Numbers(NumberFormat),
    Labels(Spellings),
    Passed(Reason),
}

impl From<ColumnType> for Role {
    fn from(stated: ColumnType) -> Self {
        match stated {
            ColumnType::Numbers => Self::Numbers(NumberFormat::default()),
            ColumnType::Labels => Self::Labels(Spellings::default()),
            ColumnType::ExactLabels => Self::Labels(Spellings { exact: true, ..Spellings::default() }),
            ColumnType::PassThrough => Self::Passed(Reason::Stated),
        }
    }
}
