//! Data sets: named columns, their kinds, and each cell as a constraint on a visible unit.

mod table;

pub use table::{Table, Values};
