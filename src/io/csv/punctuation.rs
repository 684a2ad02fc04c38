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
        let unclear = |finding| CsvError::UnclearDelimiter { path: path.into(), finding };
        let detected = || detect_delimiter(text, quote).map_err(unclear);
        match delimiter.map_or_else(detected, |delimiter| ascii("delimiter", delimiter))? {
            delimiter if delimiter != quote => Ok(Self { delimiter, quote }),
            _ => {
                Err(CsvError::BadSetting { setting: "quote and delimiter", value: char::from(quote).into() })
            }
        }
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

/// The delimiter that gives the most records the same number of cells, and then the largest number.
fn detect_delimiter(text: &str, quote: u8) -> Result<u8, String> {
    let rank = |&delimiter: &u8| {
        let mut reader = csv::ReaderBuilder::new();
        reader.delimiter(delimiter).quote(quote).flexible(true).has_headers(false);
        let records = reader.from_reader(text.as_bytes()).into_byte_records().take(SAMPLE_RECORDS);
        let widths: Vec<usize> = records.flatten().map(|record| record.len()).collect();
        let usual = median(widths.iter().copied()).filter(|&width| width > 1)?;
        let agreeing = widths.iter().filter(|&&width| width == usual).count();
        // A decimal comma in each cell makes one cell more than the true delimiter does.
        Some(((agreeing, usual - usize::from(delimiter == b',')), delimiter, agreeing == widths.len()))
    };
    let mut ranked: Vec<_> = b",;\t|".iter().filter_map(rank).collect();
    ranked.sort_unstable();
    match ranked[..] {
        [.., (second, other, _), (first, best, _)] if first == second => {
            Err(format!("it may be {:?} or {:?}", char::from(other), char::from(best)))
        }
        [.., (_, best, _)] => Ok(best),
        // These are too often part of a lone column's text to be taken unasked.
        [] => match b" :/".iter().filter_map(rank).find(|&(_, _, splits_all)| splits_all) {
            Some((_, unusual, _)) => Err(format!("it may be {:?}", char::from(unusual))),
            None => Ok(b','),
        },
    }
}

pub(super) fn median(counts: impl Iterator<Item = usize>) -> Option<usize> {
    let mut counts: Vec<usize> = counts.collect();
    counts.sort_unstable();
    counts.get(counts.len() / 2).copied()
}
