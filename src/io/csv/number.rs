//! Numbers as people write them: either decimal mark, grouped thousands, and a currency or per cent sign.

use std::borrow::Cow;

use super::DecimalMark;

const SYMBOLS: [char; 6] = ['%', '$', '€', '£', '¥', '₹'];
const SPACES_AND_APOSTROPHES: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// A sign that the numbers of a column carry. It is not applied: `12%` is 12.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Symbol {
    sign: char,
    leads: bool,
}

impl Symbol {
    /// Takes the symbol off `12%`, `5 €`, `$5` or `-$5`.
    pub fn split(cell: &str) -> (Option<Self>, Cow<'_, str>) {
        let unsigned = cell.strip_prefix('-').unwrap_or(cell);
        if let [b'0'..=b'9', .., b'0'..=b'9'] = unsigned.as_bytes() {
            return (None, cell.into());
        }
        if let Some(rest) = cell.strip_suffix(SYMBOLS) {
            (cell.chars().next_back().map(|sign| Self { sign, leads: false }), rest.trim_end().into())
        } else if let Some(rest) = unsigned.strip_prefix(SYMBOLS) {
            let minus = &cell[..cell.len() - unsigned.len()];
            (
                unsigned.chars().next().map(|sign| Self { sign, leads: true }),
                [minus, rest.trim_start()].concat().into(),
            )
        } else {
            (None, cell.into())
        }
    }

    pub fn attach(self, number: &str) -> String {
        match (self.leads, number.strip_prefix('-')) {
            (true, Some(unsigned)) => format!("-{}{unsigned}", self.sign),
            (true, None) => format!("{}{number}", self.sign),
            (false, _) => format!("{number}{}", self.sign),
        }
    }
}

/// A finite number without a symbol.
pub(super) fn parse(text: &str, mark: DecimalMark) -> Option<f64> {
    let plain = if mark == DecimalMark::Comma && text.contains('.') { None } else { text.parse().ok() };
    plain.or_else(|| without_local_marks(text, mark)?.parse().ok()).filter(|number: &f64| number.is_finite())
}

/// The value of a cell that is a number under some convention.
pub(super) fn parse_either_way(cell: &str) -> Option<f64> {
    let text = Symbol::split(cell).1;
    parse(&text, DecimalMark::Point).or_else(|| parse(&text, DecimalMark::Comma))
}

fn without_local_marks(text: &str, mark: DecimalMark) -> Option<String> {
    let (decimal, other) = match mark {
        DecimalMark::Point => ('.', ','),
        DecimalMark::Comma => (',', '.'),
    };
    let (sign, unsigned) = match text.strip_prefix(['-', '−']) {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == decimal) {
        return None;
    }
    let (whole, fraction) = unsigned.split_at(unsigned.find(decimal).unwrap_or(unsigned.len()));
    let mut groups =
        whole.split(|character| character == other || SPACES_AND_APOSTROPHES.contains(&character));
    let lead = groups.next()?;
    let mut number = String::with_capacity(text.len());
    number.extend([sign, lead]);
    for group in groups {
        let leads_thousands = lead.len() <= 3 && !lead.starts_with('0');
        if !(leads_thousands && group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit())) {
            return None;
        }
        number += group;
    }
    if let Some(digits) = fraction.get(1..) {
        number.extend([".", digits]);
    }
    Some(number)
}

/// The shortest text that reads back as the same value.
pub(super) fn format_number(value: f64) -> String {
    match value.abs() {
        0.0 | 1e-5..1e16 => value.to_string(),
        _ => format!("{value:e}"),
    }
}
