//! The spellings of a missing cell.

/// Missing in any column, in any letter case.
const CLEAR: &[&str] = &[
    "NA", "N/A", "N.A.", "NaN", "-NaN", "NaT", "NULL", "#N/A", "#NULL!", "<NA>", "\\N", "missing", "?", ".",
];
/// But these are sodium and names.
const WORDS: &[&str] = &["Na", "Nan", "Nat"];
/// Missing among numbers, but possibly a category among labels.
const DOUBTFUL: &[&str] = &[
    "None", "nil", "unknown", "-", "--", "---", "–", "—", "..", "...", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!",
];

/// Spellings that mean missing. An empty cell always does.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Missing {
    /// Stated, or found among the file's numbers: it means the same by them among its labels.
    pub own: Vec<String>,
    /// Whether there are no others.
    pub is_stated: bool,
}

impl Missing {
    pub fn anywhere(&self, cell: &str) -> bool {
        let is_word = !self.is_stated && WORDS.contains(&cell);
        if is_word {
            return self.own.iter().any(|own| own == cell);
        }
        cell.is_empty() || is_among(&self.own, cell) || (!self.is_stated && is_among(CLEAR, cell))
    }

    pub fn among_numbers(&self, cell: &str) -> bool {
        if self.is_stated {
            return self.anywhere(cell);
        }
        match cell.as_bytes() {
            [.., b'0'..=b'9'] => false,
            // Stata's and SAS's codes for why a value is missing.
            [] | [b'.', b'a'..=b'z' | b'A'..=b'Z' | b'_'] => true,
            _ => is_among(CLEAR, cell) || is_among(DOUBTFUL, cell),
        }
    }
}

fn is_among(spellings: &[impl AsRef<str>], cell: &str) -> bool {
    spellings.iter().any(|spelling| spelling.as_ref().eq_ignore_ascii_case(cell))
}
