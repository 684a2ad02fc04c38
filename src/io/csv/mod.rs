//! Tables in CSV files, as people really save them.
//!
//! [`read`] gives a [`Document`], which holds a [`Table`](crate::data::Table) of the columns that can be
//! modelled and writes the file back with its gaps filled. [`Reader`] states what would otherwise be detected.
//!
//! ```
//! use cibp::data::Table;
//! use cibp::io::csv;
//!
//! # let folder = tempfile::tempdir()?;
//! # let (path, filled_path) = (folder.path().join("in.csv"), folder.path().join("out.csv"));
//! std::fs::write(&path, "day;rain\n2024-03-01;1,5\n2024-03-02;NA\n2024-03-03;0,5\n")?;
//! let document = csv::read(&path)?;
//! assert_eq!(document.passed_through()[0].name, "day");
//!
//! document.write_filled(&filled_path, &Table::new().numbers("rain", [1.5, 0.75, 0.5]))?;
//! assert!(std::fs::read_to_string(&filled_path)?.contains("2024-03-02;0,75\n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
mod column;
mod decimal_mark;
mod document;
mod encoding;
mod error;
mod formula;
mod grid;
mod header;
mod infer;
mod labels;
mod layout;
mod missing;
mod number;
mod number_format;
mod punctuation;
mod reader;
mod values;
mod write;

pub use column::{ColumnType, PassedColumn, Reason};
pub use document::Document;
pub use error::CsvError;
pub use labels::Respelling;
pub use layout::{Dialect, Layout};
pub use number::DecimalMark;
pub use reader::{Reader, read};
pub use write::{write, write_traces};
