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
    /// The decimals that every cell shows.
    pub shown_decimals: u8,
    /// The most that any value needs, if there is a value.
    needed_decimals: Option<u8>,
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

    /// Raises the decimals until rounding leaves this value as it is.
    pub fn make_room_for(&mut self, value: f64) {
        let decimals = self.needed_decimals.get_or_insert(0);
        while round_to(*decimals, value) != value {
            *decimals += 1;
        }
    }

    pub fn round(self, value: f64) -> f64 {
        self.needed_decimals.map_or(value, |decimals| round_to(decimals, value))
    }
}

/// Past 10²², the last power that is exact, the value stays as it is.
fn round_to(decimals: u8, value: f64) -> f64 {
    let scale = 10_f64.powi(decimals.into());
    if decimals <= 22 { (value * scale).round() / scale } else { value }
}

/// The shortest text that reads back as the same value.
pub(super) fn format_number(value: f64) -> String {
    match value.abs() {
        0.0 | 1e-5..1e16 => value.to_string(),
        _ => format!("{value:e}"),
    }
}
