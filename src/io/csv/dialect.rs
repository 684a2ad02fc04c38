//! From bytes to text and back, and how the text separates its cells.

use std::path::Path;

use csv_nose::Sniffer;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::CsvError;
use super::grid::line_breaks;

/// Enough for a few rows of a very wide table.
const SAMPLE_BYTES: usize = 1 << 18;
/// The detector also tries spaces, slashes and the like, which are more often part of a lone column's text.
const USUAL_DELIMITERS: &[u8] = b",;\t|";

/// What separates a number's whole part from its fraction. The other mark may group thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum DecimalMark {
    /// `1234.5` or `1,234.5`.
    Point,
    /// `1234,5` or `1.234,5`.
    Comma,
}

/// How a file is written, as stated or detected.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Dialect {
    /// The encoding's standard name, such as `UTF-8` or `windows-1252`.
    pub encoding: &'static str,
    /// What separates cells.
    pub delimiter: char,
    /// What encloses a cell that holds a delimiter or a line break.
    pub quote: char,
    /// The decimal mark.
    pub decimal_mark: DecimalMark,
}

/// How a file's text was stored.
#[derive(Debug, Clone, Copy)]
pub(super) struct Storage {
    pub encoding: &'static Encoding,
    has_byte_order_mark: bool,
}

impl Storage {
    /// A byte-order mark overrules a stated encoding.
    pub fn decode(bytes: &[u8], stated: Option<&str>, path: &Path) -> Result<(Self, String), CsvError> {
        let label = stated.unwrap_or_else(|| csv_nose::detect_encoding(bytes).name);
        let encoding = Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| CsvError::BadSetting { setting: "encoding", value: label.into() })?;
        let (text, encoding, is_malformed) = encoding.decode(bytes);
        if is_binary(&text) {
            return Err(CsvError::NotText { path: path.into() });
        }
        // Big5 decodes characters that it cannot encode. That should not come to light only after a fit.
        let is_bad = |text: &str| {
            (is_malformed && text.contains(char::REPLACEMENT_CHARACTER)) || encoding.encode(text).2
        };
        if is_bad(&text) {
            let sound: usize =
                text.split_inclusive(['\r', '\n']).take_while(|line| !is_bad(line)).map(str::len).sum();
            let row = 1 + line_breaks(&text[..sound]);
            return Err(CsvError::BadEncoding { path: path.into(), row, encoding: encoding.name() });
        }
        Ok((Self { encoding, has_byte_order_mark: Encoding::for_bom(bytes).is_some() }, text.into_owned()))
    }

    pub fn encode(self, mut text: String, path: &Path) -> Result<Vec<u8>, CsvError> {
        if self.has_byte_order_mark {
            text.insert(0, '\u{feff}');
        }
        // encoding_rs reads UTF-16 but does not write it.
        if self.encoding == UTF_16LE {
            Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect())
        } else if self.encoding == UTF_16BE {
            Ok(text.encode_utf16().flat_map(u16::to_be_bytes).collect())
        } else if self.encoding == UTF_8 {
            Ok(text.into_bytes())
        } else if let (bytes, _, false) = self.encoding.encode(&text) {
            Ok(bytes.into_owned())
        } else {
            Err(CsvError::Unencodable { path: path.into(), encoding: self.encoding.name() })
        }
    }
}

/// A tenth of random bytes are control characters, and half of UTF-16 read as UTF-8. Text has a stray few.
fn is_binary(text: &str) -> bool {
    let opening = &text.as_bytes()[..text.len().min(1_000)];
    let controls =
        opening.iter().filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()).count();
    controls > 2 + opening.len() / 25
}

/// The delimiter and the quote, both ASCII.
#[derive(Debug, Clone, Copy)]
pub(super) struct Punctuation {
    pub delimiter: u8,
    pub quote: u8,
}

impl Punctuation {
    /// The quote is never detected: one stray `"` makes the detector choose an apostrophe.
    pub fn of(
        text: &str,
        delimiter: Option<char>,
        quote: Option<char>,
        path: &Path,
    ) -> Result<Self, CsvError> {
        let delimiter = match delimiter {
            Some(delimiter) => ascii("delimiter", delimiter)?,
            None => detect_delimiter(text)
                .map_err(|finding| CsvError::UnclearDelimiter { path: path.into(), finding })?,
        };
        let quote = ascii("quote", quote.unwrap_or('"'))?;
        if quote == delimiter {
            return Err(CsvError::BadSetting {
                setting: "quote and delimiter",
                value: char::from(quote).into(),
            });
        }
        Ok(Self { delimiter, quote })
    }
}

fn detect_delimiter(text: &str) -> Result<u8, String> {
    let sample = &text.as_bytes()[..text.len().min(SAMPLE_BYTES)];
    // Lines of title make the detector favour the comma, even where it is the decimal mark.
    let first_delimiter = sample.iter().position(|byte| USUAL_DELIMITERS.contains(byte)).unwrap_or(0);
    let last_break = sample[..first_delimiter].iter().rposition(|byte| b"\r\n".contains(byte));
    let sample = &sample[last_break.map_or(0, |place| place + 1)..];
    // The detector uses rayon. Starting the global pool here would keep the caller from sizing it later.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().map_err(|error| error.to_string())?;
    let found = pool.install(|| Sniffer::new().sniff_bytes(sample)).map_err(|error| error.to_string())?;
    match found.dialect.delimiter {
        usual if USUAL_DELIMITERS.contains(&usual) => Ok(usual),
        unusual => Err(format!("it may be {:?}", char::from(unusual))),
    }
}

fn ascii(setting: &'static str, character: char) -> Result<u8, CsvError> {
    if character.is_ascii() && !matches!(character, '\r' | '\n') {
        Ok(character as u8)
    } else {
        Err(CsvError::BadSetting { setting, value: character.into() })
    }
}
