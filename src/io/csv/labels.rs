//! Spellings that stand for the same label.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use unicode_normalization::UnicodeNormalization;

use super::formula::unguard;

/// Another letter case is a typo if it has fewer cells than this, or is this many times rarer than the commonest.
/// Lower values would split more labels at a typo, and higher ones would merge more rare genotypes.
const FEWEST_CELLS: usize = 3;
const RAREST_RATIO: usize = 10;

/// Cells that were read as a label that is spelled in another way.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Respelling {
    /// The column's name.
    pub column: String,
    /// What the cells hold.
    pub found: String,
    /// What they were read as.
    pub label: String,
    /// How many they are.
    pub cells: usize,
}

/// A label without its spacing, the form of its accents, a final stop, or the `.0` that pandas gives a code.
fn tidy(text: &str) -> String {
    let text: String = unguard(text).nfkc().collect();
    let code = text.strip_suffix(".0").filter(|code| code.parse::<i64>().is_ok());
    code.or(text.strip_suffix('.')).unwrap_or(&text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What is left of a label or name once letter case is ignored too.
pub(super) fn fold(text: &str) -> String {
    tidy(text).to_lowercase()
}

/// The labels of a column, as the file spells them.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Spellings {
    /// Whether only identical text is the same label.
    pub exact: bool,
    /// Under one key there are several only where letter case tells labels apart, as in genotypes.
    pub by_key: BTreeMap<String, Vec<String>>,
}

impl Spellings {
    /// Each cell's label. One that is not known yet takes its commonest spelling, or the first of those.
    pub fn unify(
        &mut self,
        column: &str,
        cells: &[Option<&str>],
        respellings: &mut Vec<Respelling>,
    ) -> Vec<Option<String>> {
        let (mut labels, mut top_counts) = (HashMap::new(), HashMap::new());
        for (cell, count) in commonest_first(cells) {
            let (key, spelling): (String, String) = if self.exact {
                (unguard(cell).into(), cell.into())
            } else {
                (fold(cell), cell.nfc().collect())
            };
            let known = self.by_key.entry(key.clone()).or_default();
            // A second file does not split a label of the first.
            let top_count =
                *top_counts.entry(key).or_insert(if known.is_empty() { count } else { usize::MAX });
            let is_typo = known.len() == 1 && (count < FEWEST_CELLS || count * RAREST_RATIO < top_count);
            let same_case = known.iter().position(|known| tidy(known) == tidy(cell));
            let place = same_case.or(is_typo.then_some(0)).unwrap_or_else(|| {
                known.push(spelling.clone());
                known.len() - 1
            });
            let (found, label) = (unguard(&spelling).to_owned(), unguard(&known[place]).to_owned());
            if found != label {
                respellings.push(Respelling {
                    column: column.into(),
                    found,
                    label: label.clone(),
                    cells: count,
                });
            }
            labels.insert(cell, label);
        }
        cells.iter().map(|cell| cell.map(|cell| labels[cell].clone())).collect()
    }
}

/// The distinct cells with their counts. Ties keep the order of the file.
fn commonest_first<'a>(cells: &[Option<&'a str>]) -> Vec<(&'a str, usize)> {
    let (mut counts, mut distinct) = (HashMap::new(), Vec::new());
    for &cell in cells.iter().flatten() {
        let count = counts.entry(cell).or_insert(0);
        if *count == 0 {
            distinct.push(cell);
        }
        *count += 1;
    }
    distinct.sort_by_key(|cell| Reverse(counts[cell]));
    distinct.into_iter().map(|cell| (cell, counts[cell])).collect()
}
