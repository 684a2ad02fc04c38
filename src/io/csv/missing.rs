//! The spellings of a missing cell.

use super::number::parse_either_way;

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
    /// Those that were stated, or else found among the file's numbers. They then count among its labels too.
    pub own: Vec<String>,
    /// Whether there are no others.
    pub is_stated: bool,
}

impl Missing {
    pub fn anywhere(&self, cell: &str) -> bool {
        if self.is_stated {
            let is_code = |code: &String| is_same_number(code, cell);
            cell.is_empty() || is_among(&self.own, cell) || self.own.iter().any(is_code)
        } else if WORDS.contains(&cell) {
            self.own.iter().any(|own| own == cell)
        } else {
            cell.is_empty() || is_among(&self.own, cell) || is_among(CLEAR, cell)
        }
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

/// A code such as `-99` is written `-99.0` in a column of decimals.
fn is_same_number(code: &str, cell: &str) -> bool {
    parse_either_way(code).is_some_and(|code| parse_either_way(cell) == Some(code))
}
