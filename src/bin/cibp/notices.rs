//! Tells the user, on standard error, what was not taken as it stands.

use std::collections::BTreeSet;
use std::path::Path;

use cibp::data::{Rows, Schema, UnseenLabel};
use cibp::io::csv::{Document, Respelling};
use serde_json::{Value, json};

use crate::Result;
use crate::progress::say;

/// The most cases that a warning lists.
const MOST_EXAMPLES: usize = 5;

/// What has been said, for the report.
#[derive(Default)]
pub struct Notices {
    pub warnings: Vec<String>,
    pub respellings: Vec<Value>,
}

impl Notices {
    pub fn warn(&mut self, warning: &str) {
        say(format_args!("warning: {warning}"));
        self.warnings.push(warning.into());
    }

    pub fn announce(&mut self, document: &Document, path: &Path) {
        let file = path.display().to_string();
        document.passed_through().iter().for_each(|column| say(format_args!("{file}: {column}")));
        if let skipped @ [first, ..] = document.skipped_lines() {
            say(format_args!(
                "{file}: skipped {} title, blank or total rows, the first on line {first}",
                skipped.len()
            ));
        }
        for of_column in document.respellings().chunk_by(|one, next| one.column == next.column) {
            let pairs = examples(
                of_column.iter().map(|Respelling { found, label, .. }| format!("{found:?} as {label:?}")),
            );
            self.warn(&format!(
                "{file}, column {:?}: read {pairs}; --exact-labels keeps them apart",
                of_column[0].column
            ));
        }
        for Respelling { column, found, label, cells, .. } in document.respellings() {
            let entry =
                json!({ "file": file, "column": column, "found": found, "label": label, "cells": cells });
            self.respellings.push(entry);
        }
    }

    pub fn warn_of_unseen_labels(&mut self, unseen: &[UnseenLabel], path: &Path) {
        let labels: BTreeSet<_> = unseen.iter().map(|cell| (&cell.column, &cell.label)).collect();
        if !labels.is_empty() {
            let labels =
                examples(labels.iter().map(|(column, label)| format!("{label:?} in column {column:?}")));
            self.warn(&format!(
                "{}: training never saw {labels}; such cells are kept, and count as unknown",
                path.display()
            ));
        }
    }

    pub fn warn_of_cells_set_aside(&mut self, input: &impl Rows, schema: &Schema) -> Result<()> {
        for (column, cells) in schema.columns().iter().zip(input.conform(schema)?.column_iter()) {
            let aside: Vec<_> =
                cells.iter().zip(1..).filter(|(value, _)| column.sets_aside(**value)).collect();
            if !aside.is_empty() {
                let values = examples(aside.iter().map(|(value, row)| format!("{value:?} in row {row}")));
                self.warn(&format!(
                    "column {:?} cannot give {values}; such cells are kept, and count as unknown",
                    column.name()
                ));
            }
        }
        Ok(())
    }
}

fn examples(all: impl ExactSizeIterator<Item = String>) -> String {
    let rest = all.len().saturating_sub(MOST_EXAMPLES);
    let listed = all.take(MOST_EXAMPLES).collect::<Vec<_>>().join(", ");
    if rest == 0 { listed } else { format!("{listed} and {rest} more") }
}
