//! One column of a data set.

use std::collections::HashMap;

use super::{Coding, ColumnKind, DataError, Range, Values, nearest};

/// A column's name, kind and scale. They never change once a net is built.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub(super) name: String,
    pub(super) kind: ColumnKind,
    /// A value outside a declared kind is impossible. Outside an inferred one it is only unseen.
    pub(super) declared: bool,
    pub(super) labels: Vec<String>,
    pub(super) fences: Range,
    pub(crate) coding: Coding,
}

impl Column {
    /// Its name. The columns of a matrix are named by their index: "0", "1" and so on.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its kind, declared or inferred.
    pub fn kind(&self) -> ColumnKind {
        self.kind
    }

    /// Whether its kind was declared, and not inferred.
    pub fn is_declared(&self) -> bool {
        self.declared
    }

    /// The step to which its measurements are rounded, unless they are exact.
    pub fn step(&self) -> Option<f64> {
        match &self.coding {
            Coding::Measure(measure) if measure.grid.step > 0.0 => Some(measure.grid.step),
            _ => None,
        }
    }

    /// The lower and upper fence, where inference found gross outliers. A value beyond one is [set aside](Self::sets_aside).
    pub fn fences(&self) -> (Option<f64>, Option<f64>) {
        self.fences.ends()
    }

    /// The least and greatest measurement that it gives: those of its kind, or values on which it piles up.
    pub fn bounds(&self) -> (Option<f64>, Option<f64>) {
        if let Coding::Measure(measure) = &self.coding { measure.bounds.ends() } else { (None, None) }
    }

    /// The measurements that are far commoner than their neighbours, such as 0, a cap or round numbers.
    pub fn atoms(&self) -> &[f64] {
        if let Coding::Measure(measure) = &self.coding { &measure.atoms } else { &[] }
    }

    /// The values of an ordinal, binary or categorical column, in increasing order. Otherwise empty.
    pub fn levels(&self) -> &[f64] {
        self.coding.levels()
    }

    /// Whether its values are amounts, which have a mean, and not labels or codes.
    pub fn is_number(&self) -> bool {
        self.labels.is_empty() && !self.is_unordered()
    }

    /// Whether it has levels that have no order.
    pub(crate) fn is_unordered(&self) -> bool {
        matches!(self.coding, Coding::Unordered { .. } | Coding::Factor(_))
    }

    /// The labels of a text column. In a matrix, a label appears as its index here. Otherwise empty.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// Whether they are the same, but for the last bits in which maths libraries and SIMD levels differ.
    pub(super) fn matches(&self, other: &Self) -> bool {
        (&self.name, self.kind, self.declared, &self.labels)
            == (&other.name, other.kind, other.declared, &other.labels)
            && self.coding.matches(&other.coding)
    }

    /// A table's cells for this column, as numbers.
    pub(super) fn encode(&self, values: &Values) -> Result<Vec<f64>, DataError> {
        let wrong_type = |expected| Err(DataError::WrongType { column: self.name.clone(), expected });
        match values {
            Values::Numbers(cells) if self.labels.is_empty() || cells.iter().all(|cell| cell.is_nan()) => {
                Ok(cells.clone())
            }
            Values::Numbers(_) => wrong_type("text"),
            Values::Labels(cells) if self.labels.is_empty() && cells.iter().any(Option::is_some) => {
                wrong_type("numbers")
            }
            Values::Labels(cells) => {
                label_codes(&self.name, &self.labels, cells.iter().map(Option::as_deref))
            }
        }
    }

    /// The reverse of `encode`.
    pub(super) fn decode(&self, cells: impl Iterator<Item = f64>) -> Values {
        if self.labels.is_empty() {
            return Values::Numbers(cells.collect());
        }
        Values::Labels(
            cells
                .map(|code| (!code.is_nan()).then(|| self.labels[nearest(self.levels(), code)].clone()))
                .collect(),
        )
    }
}

/// Each cell's index among `labels`, or NaN.
pub(super) fn label_codes<'a>(
    column: &str,
    labels: &[String],
    cells: impl Iterator<Item = Option<&'a str>>,
) -> Result<Vec<f64>, DataError> {
    let codes: HashMap<&str, f64> =
        labels.iter().enumerate().map(|(code, label)| (label.as_str(), code as f64)).collect();
    let code = |(row, cell): (usize, Option<&str>)| match cell {
        None => Ok(f64::NAN),
        Some(label) => codes.get(label).copied().ok_or_else(|| DataError::UnknownLabel {
            row,
            column: column.into(),
            label: label.into(),
        }),
    };
    cells.enumerate().map(code).collect()
}
