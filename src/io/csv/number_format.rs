//! Writes numbers as their column does.

use super::DecimalMark;
use super::number::{Symbol, decimals_of};

/// How the numbers of a column are written.
#[derive(Debug, Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct NumberFormat {
    pub symbol: Option<Symbol>,
    /// Whether negative numbers are in brackets.
    pub brackets: bool,
    /// The decimals that every cell shows, and the most that any value needs.
    pub shown_decimals: u8,
    pub needed_decimals: u8,
}

impl NumberFormat {
    pub fn write(self, value: f64, mark: DecimalMark) -> String {
        let mut text = format_number(value.abs());
        let shown = usize::from(self.shown_decimals);
        if !text.contains('e') && decimals_of(&text, DecimalMark::Point) < shown {
            text = format!("{:.shown$}", value.abs());
        }
        if mark == DecimalMark::Comma {
            text = text.replace('.', ",");
        }
        if let Some(Symbol { sign, leads }) = self.symbol {
            text.insert(if leads { 0 } else { text.len() }, sign);
        }
        match (value < 0.0, self.brackets) {
            (true, true) => format!("({text})"),
            (true, false) => format!("-{text}"),
            (false, _) => text,
        }
    }

    /// `None` past 10²², the last power that is exact.
    pub fn round(self, value: f64) -> Option<f64> {
        let scale = 10_f64.powi(self.needed_decimals.into());
        (self.needed_decimals <= 22).then(|| (value * scale).round() / scale)
    }
}

/// The shortest text that reads back as the same value.
pub(super) fn format_number(value: f64) -> String {
    match value.abs() {
        0.0 | 1e-5..1e16 => value.to_string(),
        _ => format!("{value:e}"),
    }
}
