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
    /// The last bytes of all spellings, in lower case. They clear most cells without a search.
    endings: [bool; 256],
}

impl Default for Missing {
    fn default() -> Self {
        Self::new(CLEAR.iter().map(|&spelling| spelling.into()).collect(), DOUBTFUL)
    }
}

impl Missing {
    pub fn only(spellings: Vec<String>) -> Self {
        Self::new(spellings, &[])
    }

    fn new(anywhere: Vec<String>, among_numbers: &'static [&'static str]) -> Self {
        let mut endings = [false; 256];
        let spellings = anywhere.iter().map(String::as_str).chain(among_numbers.iter().copied());
        spellings.filter_map(ending).for_each(|ending| endings[ending] = true);
        Self { anywhere, among_numbers, endings }
    }

    pub fn anywhere(&self, cell: &str) -> bool {
        self.is_among(&self.anywhere, cell)
    }

    pub fn among_numbers(&self, cell: &str) -> bool {
        self.anywhere(cell) || self.is_among(self.among_numbers, cell)
    }

    /// A file that has a doubtful spelling among its numbers means the same by it among its labels.
    pub fn adopt(&mut self, cell: &str) {
        if !self.anywhere(cell) {
            self.anywhere.push(cell.into());
        }
    }

    fn is_among(&self, spellings: &[impl AsRef<str>], cell: &str) -> bool {
        ending(cell).is_none_or(|ending| {
            self.endings[ending]
                && spellings.iter().any(|spelling| spelling.as_ref().eq_ignore_ascii_case(cell))
        })
    }
}

fn ending(text: &str) -> Option<usize> {
    text.as_bytes().last().map(|byte| byte.to_ascii_lowercase().into())
}
