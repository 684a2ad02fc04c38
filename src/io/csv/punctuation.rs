//! The delimiter and the quote.

use std::path::Path;

use super::CsvError;

/// Records by which a table's shape is judged.
pub(super) const SAMPLE_RECORDS: usize = 100;

/// Both are ASCII.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Punctuation {
    pub delimiter: u8,
    pub quote: u8,
}

impl Punctuation {
    pub fn of(text: &str, delimiter: Option<char>, quote: char, path: &Path) -> Result<Self, CsvError> {
        let ascii = |setting, character: char| match character {
            '\r' | '\n' | '\u{80}'.. => Err(CsvError::BadSetting { setting, value: character.into() }),
            _ => Ok(character as u8),
        };
        let quote = ascii("quote", quote)?;
        let delimiter = match delimiter {
            Some(stated) => ascii("delimiter", stated)?,
            None => detect_delimiter(text, quote)
                .map_err(|finding| CsvError::UnclearDelimiter { path: path.into(), finding })?,
        };
        if delimiter == quote {
            return Err(CsvError::BadSetting {
                setting: "quote and delimiter",
                value: char::from(quote).into(),
            });
        }
        Ok(Self { delimiter, quote })
    }

    pub fn quoted(self, cell: String) -> String {
        let quote = char::from(self.quote);
        if cell.contains([self.delimiter.into(), quote, '\r', '\n']) {
            format!("{quote}{}{quote}", cell.replace(quote, &format!("{quote}{quote}")))
        } else {
            cell
        }
    }
}

/// How a delimiter splits the first records.
struct Split {
    delimiter: char,
    /// The records that get the usual number of cells, and that number.
    agreeing: usize,
    cells: usize,
    is_unanimous: bool,
}

impl Split {
    /// `None` if most records stay whole.
    fn at(delimiter: char, text: &str, quote: u8) -> Option<Self> {
        let mut reader = csv::ReaderBuilder::new();
        reader.delimiter(delimiter as u8).quote(quote).flexible(true).has_headers(false);
        let records = reader.from_reader(text.as_bytes()).into_byte_records().take(SAMPLE_RECORDS);
        let widths: Vec<usize> = records.flatten().map(|record| record.len()).collect();
        let cells = median(widths.iter().copied()).filter(|&width| width > 1)?;
        let agreeing = widths.iter().filter(|&&width| width == cells).count();
        Some(Self { delimiter, agreeing, cells, is_unanimous: agreeing == widths.len() })
    }

    /// A decimal comma in each cell makes one cell more than the true delimiter does.
    fn merit(&self) -> impl Ord + use<> {
        (self.agreeing, self.cells - usize::from(self.delimiter == ','))
    }
}

/// The delimiter that gives the most records the same number of cells, and then the largest number.
fn detect_delimiter(text: &str, quote: u8) -> Result<u8, String> {
    let split = |delimiter| Split::at(delimiter, text, quote);
    let mut splits: Vec<Split> = ",;\t|".chars().filter_map(split).collect();
    splits.sort_by_key(Split::merit);
    match &splits[..] {
        [.., other, best] if other.merit() == best.merit() => {
            Err(format!("it may be {:?} or {:?}", other.delimiter, best.delimiter))
        }
        [.., best] => Ok(best.delimiter as u8),
        // These are too often part of a lone column's text to be taken unasked.
        [] => match " :/".chars().filter_map(split).find(|split| split.is_unanimous) {
            Some(unusual) => Err(format!("it may be {:?}", unusual.delimiter)),
            None => Ok(b','),
        },
    }
}

pub(super) fn median(counts: impl Iterator<Item = usize>) -> Option<usize> {
    let mut counts: Vec<usize> = counts.collect();
    counts.sort_unstable();
    counts.get(counts.len() / 2).copied()
}
