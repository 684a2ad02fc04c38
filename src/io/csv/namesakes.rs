//! Matches the columns of a second file to those of the first.

use std::collections::HashMap;

use super::column::Column;
use super::labels::fold;

/// Finds the first file's column for a name in another.
pub(super) struct Namesakes<'a> {
    exact: HashMap<&'a str, &'a Column>,
    /// `None` where two columns share the loose name.
    loose: HashMap<String, Option<&'a Column>>,
}

impl<'a> Namesakes<'a> {
    pub fn among(columns: &'a [Column]) -> Self {
        let mut loose = HashMap::new();
        for column in columns {
            loose
                .entry(Self::loosen(&column.name))
                .and_modify(|shared| *shared = None)
                .or_insert(Some(column));
        }
        Self { exact: columns.iter().map(|column| (&*column.name, column)).collect(), loose }
    }

    pub fn of(&self, name: &str) -> Option<&'a Column> {
        self.exact.get(name).copied().or_else(|| *self.loose.get(&Self::loosen(name))?)
    }

    fn loosen(name: &str) -> String {
        fold(&name.replace('_', " "))
    }
}
