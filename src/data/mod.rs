//! Data sets: named columns, their kinds, and each cell as a constraint on a visible unit.

mod cell;
mod censored_cell;
mod censoring;
mod coding;
mod column;
mod constraint;
mod dataset;
mod error;
mod factor;
mod grid;
mod identities;
mod infer;
#[cfg(test)]
mod infer_tests;
mod measure;
mod nesting;
mod outliers;
mod range;
mod residuals;
mod rows;
#[cfg(feature = "serde")]
mod saved;
mod scale;
mod schema;
mod shape;
mod spec;
mod support;
mod table;
mod tobit;
mod unrelated;
mod unseen;
mod validity;
mod warp;

pub use cell::CellDistribution;
pub(crate) use cell::CellUnits;
pub use censored_cell::CensoredCell;
pub(crate) use censoring::{Censoring, Entry as CensoredEntry};
pub(crate) use coding::{Coding, nearest};
pub use column::Column;
pub(crate) use constraint::Constraint;
pub use dataset::Dataset;
pub use error::DataError;
pub(crate) use factor::Factor;
pub(crate) use measure::Measure;
use range::Range;
pub use rows::{Censored, Rows};
pub use schema::Schema;
pub use spec::{ColumnKind, ColumnSpec};
pub use table::{Table, Values};
pub use unseen::UnseenLabel;
