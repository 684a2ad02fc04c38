//! Spellings that stand for the same label.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::write::unguard;

/// What is left of a label or name once letter case, spacing, the form of accents and a final stop are ignored.
pub(super) fn fold(text: &str) -> String {
    let lower = text.nfkc().collect::<String>().to_lowercase();
    lower.strip_suffix('.').unwrap_or(&lower).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The one spelling that stands for each label of a column.
#[derive(Debug, Clone, Default)]
pub(super) struct Spellings {
    /// Whether only identical text is the same label.
    exact: bool,
    by_key: HashMap<String, String>,
}

impl Spellings {
    pub fn exact() -> Self {
        Self { exact: true, ..Self::default() }
    }

    /// Respells the cells. A label not known yet takes its commonest spelling, or the first of those.
    pub fn unify(&mut self, cells: &[Option<&str>]) -> Vec<Option<String>> {
        let mut counts: HashMap<&str, (usize, usize)> = HashMap::new();
        for (place, cell) in cells.iter().flatten().enumerate() {
            counts.entry(cell).or_insert((0, place)).0 += 1;
        }
        let mut commonest_first: Vec<_> = counts.into_iter().collect();
        commonest_first.sort_unstable_by_key(|&(_, (count, first))| (std::cmp::Reverse(count), first));

        let respell = |(cell, _)| {
            let text = unguard(cell);
            let (key, spelling) =
                if self.exact { (text.into(), text.into()) } else { (fold(text), text.nfc().collect()) };
            (cell, self.by_key.entry(key).or_insert(spelling).clone())
        };
        let respelled: HashMap<&str, String> = commonest_first.into_iter().map(respell).collect();
        cells.iter().map(|cell| cell.map(|cell| respelled[cell].clone())).collect()
    }
}
