//! A file that has been read.

use super::grid::{Grid, Record};
use super::{Dialect, Layout, PassedColumn, Respelling};
use crate::data::Table;

/// A CSV file: its text, and a table of the columns that can be modelled.
#[derive(Debug, Clone)]
pub struct Document {
    pub(super) layout: Layout,
    pub(super) grid: Grid,
    pub(super) rows: Vec<Record>,
    pub(super) skipped_lines: Vec<usize>,
    pub(super) respellings: Vec<Respelling>,
    pub(super) table: Table,
}

impl Document {
    /// The columns of numbers and of categories, in the file's order.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The columns that are not in the table, and why.
    pub fn passed_through(&self) -> Vec<PassedColumn> {
        self.layout.passed_through()
    }

    /// The cells that were read as a label with another letter case, spacing or final stop.
    pub fn respellings(&self) -> &[Respelling] {
        &self.respellings
    }

    /// The file without its rows: what it takes to read or write others like them.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The lines, from 1, that were taken for titles, blank rows or totals. Empty lines are not listed.
    pub fn skipped_lines(&self) -> &[usize] {
        &self.skipped_lines
    }

    /// The line, from 1, on which this row of the table begins.
    pub fn line_of(&self, row: usize) -> Option<usize> {
        self.rows.get(row).map(|record| record.line)
    }

    /// How the file is written.
    pub fn dialect(&self) -> Dialect {
        self.layout.dialect()
    }
}
