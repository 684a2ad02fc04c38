//! The flags that say how a CSV file is written, and which of them mends which error.

use std::error::Error;

use cibp::io::csv::{CsvError, DecimalMark, Reader};
use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "How the CSV files are written")]
pub struct Dialect {
    /// What separates cells: one character, or "tab" [default: detected]
    #[arg(long, value_name = "CHAR", value_parser = parse_delimiter)]
    delimiter: Option<char>,
    /// The decimal mark: "point" or "comma" [default: detected]
    #[arg(long, value_name = "MARK", alias = "decimal", value_parser = parse_mark)]
    decimal_mark: Option<DecimalMark>,
    /// Such as windows-1252 or shift_jis [default: UTF-8, or as a byte-order mark says]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// What encloses a cell
    #[arg(long, value_name = "CHAR", default_value = "\"")]
    quote: char,
    /// The line, from 1, that holds the column names [default: detected]
    #[arg(long, value_name = "LINE")]
    header_row: Option<usize>,
    /// There are no names: the columns are "column 1", "column 2" and so on
    #[arg(long, conflicts_with = "header_row")]
    no_header: bool,
    /// The only spellings of missing besides an empty cell, such as NA,-99 [default: the usual ones]
    #[arg(long, value_name = "TEXT,...", value_delimiter = ',', allow_hyphen_values = true)]
    missing: Vec<String>,
}

impl Dialect {
    pub fn reader<'a>(&self) -> Reader<'a> {
        let mut reader = Reader::new().quote(self.quote);
        if let Some(delimiter) = self.delimiter {
            reader = reader.delimiter(delimiter);
        }
        if let Some(mark) = self.decimal_mark {
            reader = reader.decimal_mark(mark);
        }
        if let Some(encoding) = &self.encoding {
            reader = reader.encoding(encoding);
        }
        if let Some(row) = self.header_row {
            reader = reader.header_row(row);
        }
        if self.no_header {
            reader = reader.no_header();
        }
        if self.missing.is_empty() { reader } else { reader.missing(&self.missing) }
    }
}

/// The flags that state what an error asks for, in brackets. Empty if there are none.
pub fn flags_for(error: &(dyn Error + 'static)) -> &'static str {
    match error.downcast_ref() {
        Some(CsvError::NotText { .. }) => " (--encoding)",
        Some(CsvError::BadEncoding { .. }) => {
            " (for Excel's plain CSV in western Europe and the Americas, --encoding windows-1252)"
        }
        Some(CsvError::UnclearDelimiter { .. } | CsvError::RaggedRow { .. }) => " (--delimiter)",
        Some(CsvError::NoHeader { .. }) => " (--header-row, --no-header, --delimiter)",
        Some(CsvError::DuplicateName { .. }) => " (--header-row)",
        Some(CsvError::NotANumber { .. }) => " (--kind, --ignore, --missing)",
        Some(CsvError::AmbiguousNumber { .. }) => " (--decimal-mark)",
        _ => "",
    }
}

fn parse_delimiter(text: &str) -> Result<char, &'static str> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        _ => text.parse().map_err(|_| "it must be one character, or \"tab\""),
    }
}

fn parse_mark(text: &str) -> Result<DecimalMark, &'static str> {
    match text {
        "point" | "." => Ok(DecimalMark::Point),
        "comma" | "," => Ok(DecimalMark::Comma),
        _ => Err("it must be \"point\" or \"comma\""),
    }
}
