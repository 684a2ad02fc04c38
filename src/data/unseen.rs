//! Labels that training never saw.

use std::collections::HashSet;

use super::{Schema, Table, Values};

/// A cell whose label is not one of its column's.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnseenLabel {
    /// The cell's row, from 0.
    pub row: usize,
    /// The column's name.
    pub column: String,
    /// The label.
    pub label: String,
}

impl Schema {
    /// The table with every label that training never saw made a missing cell, and those labels, column by
    /// column. A query refuses such a label, but takes this table.
    pub fn without_unseen_labels(&self, table: &Table) -> (Table, Vec<UnseenLabel>) {
        let (mut known, mut unseen) = (Table::new(), Vec::new());
        for (name, values) in table.columns() {
            let mut values = values.clone();
            if let Values::Labels(cells) = &mut values
                && let Ok(column) = self.position(name)
                && let labels @ [_, ..] = self.columns()[column].labels()
            {
                let labels: HashSet<&String> = labels.iter().collect();
                for (row, cell) in cells.iter_mut().enumerate() {
                    let taken = cell.take_if(|label| !labels.contains(label));
                    unseen.extend(taken.map(|label| UnseenLabel { row, column: name.into(), label }));
                }
            }
            known = known.with(name, values);
        }
        (known, unseen)
    }
}
