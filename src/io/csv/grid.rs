//! A file's text, with the place of every cell in it, so that filling one cell disturbs no other.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::CsvError;
use super::punctuation::Punctuation;

#[derive(Debug, Clone)]
pub(super) struct Grid {
    pub text: String,
    pub punctuation: Punctuation,
    /// For each record, where each cell starts, and then one byte past the end of the last.
    starts: Vec<usize>,
}

/// One record of a [`Grid`].
#[derive(Debug, Clone, Copy)]
pub(super) struct Record {
    /// The line on which it begins, from 1.
    pub line: usize,
    pub cells: usize,
    first: usize,
}

impl Grid {
    /// Empty lines are not records.
    pub fn split(
        text: String,
        punctuation: Punctuation,
        path: &Path,
    ) -> Result<(Self, Vec<Record>), CsvError> {
        let mut parser =
            ReaderBuilder::new().delimiter(punctuation.delimiter).quote(punctuation.quote).build();
        let (mut starts, mut records) = (Vec::new(), Vec::new());
        let (mut position, mut line, mut counted_to) = (0, 1, 0);
        let mut discarded = [0; 256];
        while let Some(skipped) = text[position..].find(|character| !matches!(character, '\r' | '\n')) {
            let (first, start) = (starts.len(), position + skipped);
            line += line_breaks(&text[counted_to..start]);
            counted_to = start;
            starts.push(start);
            loop {
                let (outcome, consumed, _) = parser.read_field(&text.as_bytes()[position..], &mut discarded);
                position += consumed;
                let ends_record = match outcome {
                    ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => continue,
                    ReadFieldResult::Field { record_end } => record_end,
                    ReadFieldResult::End => true,
                };
                // Each cell is followed by one byte, a delimiter or a line break, except at the end of the text.
                let next =
                    if consumed == 0 || outcome == ReadFieldResult::End { position + 1 } else { position };
                if swallows_rows(&text[starts[starts.len() - 1]..next - 1], punctuation.quote) {
                    return Err(CsvError::UnclosedQuote { path: path.into(), row: line });
                }
                starts.push(next);
                if ends_record {
                    break;
                }
            }
            records.push(Record { line, cells: starts.len() - first - 1, first });
        }
        Ok((Self { text, punctuation, starts }, records))
    }

    /// Where a cell lies in the text, with its quotes and spaces.
    pub fn span(&self, record: Record, column: usize) -> Range<usize> {
        self.starts[record.first + column]..self.starts[record.first + column + 1] - 1
    }

    /// A cell without its quotes and outer spaces; empty past the end of the record.
    pub fn cell(&self, record: Record, column: usize) -> Cow<'_, str> {
        if column >= record.cells {
            return "".into();
        }
        let raw = trim(&self.text[self.span(record, column)]);
        let quote = char::from(self.punctuation.quote);
        match raw.strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote)).map(trim) {
            Some(inner) if inner.contains(quote) => {
                inner.replace(&format!("{quote}{quote}"), &quote.to_string()).into()
            }
            Some(inner) => inner.into(),
            None => raw.into(),
        }
    }

    pub fn cells(&self, record: Record) -> impl DoubleEndedIterator<Item = Cow<'_, str>> + ExactSizeIterator {
        (0..record.cells).map(move |column| self.cell(record, column))
    }

    /// The number of cells up to the last that holds anything.
    pub fn extent(&self, record: Record) -> usize {
        self.cells(record).rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// A lone `""` is not blank: that is how programs write a missing cell in a table of one column.
    pub fn is_blank(&self, record: Record) -> bool {
        match record.cells {
            1 => trim(&self.text[self.span(record, 0)]).is_empty(),
            _ => self.extent(record) == 0,
        }
    }
}

/// The parser accepts any text, so an unclosed quote shows only as a cell of many lines with no quote at its end.
fn swallows_rows(raw: &str, quote: u8) -> bool {
    let quote = char::from(quote);
    let Some(inner) = raw.strip_prefix(quote) else { return false };
    let is_closed = || inner.trim_end().ends_with(quote) && inner.matches(quote).count() % 2 == 1;
    inner.contains(['\r', '\n']) && !is_closed()
}

/// Also removes what exports leave unseen: padding NULs, zero-width spaces and stray byte-order marks.
fn trim(text: &str) -> &str {
    if let [first, .., last] = text.as_bytes()
        && first.is_ascii_graphic()
        && last.is_ascii_graphic()
    {
        return text;
    }
    text.trim_matches(|character: char| {
        character.is_whitespace() || matches!(character, '\0' | '\u{200b}' | '\u{feff}')
    })
}

/// Counts LF, CRLF and lone CR.
pub(super) fn line_breaks(text: &str) -> usize {
    text.matches('\n').count() + text.split('\r').skip(1).filter(|after| !after.starts_with('\n')).count()
}
