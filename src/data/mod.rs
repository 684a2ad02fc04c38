//! Data sets: named columns, their kinds, and each cell as a constraint on a visible unit.

mod cell;
mod coding;
mod column;
mod dataset;
mod error;
mod infer;
#[cfg(test)]
mod infer_tests;
mod outliers;
#[cfg(feature = "serde")]
mod saved;
mod schema;
mod spec;
mod table;
mod unseen;
mod validity;
mod warp;

pub use cell::CellDistribution;
pub(crate) use cell::{CellUnits, category_chance};
pub(crate) use coding::{Coding, Constraint, Measure};
pub use column::Column;
pub use dataset::Dataset;
pub use error::DataError;
pub use schema::{Rows, Schema};
pub use spec::{ColumnKind, ColumnSpec};
pub use table::{Table, Values};
pub use unseen::UnseenLabel;
