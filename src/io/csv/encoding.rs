//! Turns bytes into text, and back in the same encoding.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::CsvError;
use super::grid::line_breaks;

/// How a file's text was stored.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Storage {
    pub encoding: &'static Encoding,
    has_byte_order_mark: bool,
}

impl Storage {
    /// A byte-order mark overrules the label.
    pub fn decode(bytes: &[u8], label: &str, path: &Path) -> Result<(Self, String), CsvError> {
        let encoding = Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| CsvError::BadSetting { setting: "encoding", value: label.into() })?;
        let (text, encoding, is_malformed) = encoding.decode(bytes);
        // Workbooks, archives and UTF-16 read as UTF-8 all open with many NULs. Text has a stray few.
        if text.bytes().take(100).filter(|&byte| byte == 0).count() > 4 {
            return Err(CsvError::NotText { path: path.into() });
        }
        // Big5 decodes characters that it cannot encode. That should not come to light only after a fit.
        let is_bad = |text: &str| {
            (is_malformed && text.contains(char::REPLACEMENT_CHARACTER)) || encoding.encode(text).2
        };
        if is_bad(&text) {
            let sound: String = text.split_inclusive(['\r', '\n']).take_while(|line| !is_bad(line)).collect();
            let row = 1 + line_breaks(&sound);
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
