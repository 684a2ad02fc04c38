//! The spellings of a missing cell.

/// Missing in any column.
const CLEAR: &[&str] = &[
    "NA", "N/A", "N.A.", "NaN", "-NaN", "NaT", "NULL", "#N/A", "#NULL!", "<NA>", "\\N", "missing", "?", ".",
];
/// Missing among numbers, but possibly a category among labels.
const DOUBTFUL: &[&str] = &[
    "None", "nil", "unknown", "-", "--", "---", "–", "—", "..", "...", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!",
];

/// Spellings that mean missing, in any letter case. An empty cell always does.
#[derive(Debug, Clone)]
pub(super) struct Missing {
    anywhere: Vec<String>,
    among_numbers: &'static [&'static str],
}

impl Default for Missing {
    fn default() -> Self {
        Self { anywhere: CLEAR.iter().map(|&spelling| spelling.into()).collect(), among_numbers: DOUBTFUL }
    }
}

impl Missing {
    pub fn only(spellings: Vec<String>) -> Self {
        Self { anywhere: spellings, among_numbers: &[] }
    }

    pub fn anywhere(&self, cell: &str) -> bool {
        cell.is_empty() || self.anywhere.iter().any(|spelling| spelling.eq_ignore_ascii_case(cell))
    }

    pub fn among_numbers(&self, cell: &str) -> bool {
        self.anywhere(cell) || self.among_numbers.iter().any(|spelling| spelling.eq_ignore_ascii_case(cell))
    }

    /// A file that has a doubtful spelling among its numbers means the same by it among its labels.
    pub fn adopt(&mut self, cell: &str) {
        if !self.anywhere(cell) {
            self.anywhere.push(cell.into());
        }
    }
}
