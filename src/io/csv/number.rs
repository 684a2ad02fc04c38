//! Numbers as people write them: either decimal mark, grouped thousands, and a currency or per cent sign.

const SYMBOLS: [char; 6] = ['%', '$', '€', '£', '¥', '₹'];
const SPACES_AND_APOSTROPHES: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// What separates a number's whole part from its fraction. The other mark may group thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum DecimalMark {
    /// `1234.5` or `1,234.5`.
    Point,
    /// `1234,5` or `1.234,5`.
    Comma,
}

/// A sign that the numbers of a column carry. It is not applied: `12%` is 12.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Symbol {
    pub sign: char,
    pub leads: bool,
}

/// A cell such as `12%`, `-$5`, `($5)`, `$(5)` or `5-`, taken apart.
pub(super) struct Numeral<'a> {
    pub symbol: Option<Symbol>,
    pub is_negative: bool,
    pub digits: &'a str,
}

impl<'a> Numeral<'a> {
    pub fn of(cell: &'a str) -> Self {
        // Most cells are plain.
        if let [b'0'..=b'9', .., b'0'..=b'9'] = cell.as_bytes() {
            return Self { symbol: None, is_negative: false, digits: cell };
        }
        // The minus stands outside the symbol or inside it.
        let unsigned = if cell.starts_with(SYMBOLS) { None } else { without_minus(cell) };
        let text = unsigned.unwrap_or(cell);
        let (symbol, rest) = match (text.strip_prefix(SYMBOLS), text.strip_suffix(SYMBOLS)) {
            (Some(rest), _) => (text.chars().next().map(|sign| Symbol { sign, leads: true }), rest.trim()),
            (_, Some(rest)) => (text.chars().last().map(|sign| Symbol { sign, leads: false }), rest.trim()),
            _ => (None, text),
        };
        match without_minus(rest) {
            // Accountants write nought as `$ -`.
            Some("") if symbol.is_some() => Self { symbol, is_negative: false, digits: "0" },
            Some(digits) if unsigned.is_none() => Self { symbol, is_negative: true, digits },
            _ => Self { symbol, is_negative: unsigned.is_some(), digits: rest },
        }
    }

    /// The value, if it is a finite number with this mark.
    pub fn value(&self, mark: DecimalMark) -> Option<f64> {
        let text = self.digits;
        let plain = if mark == DecimalMark::Comma && text.contains('.') { None } else { text.parse().ok() };
        let number: f64 = plain.or_else(|| without_local_marks(text, mark)?.parse().ok())?;
        let sign = if self.is_negative { -1.0 } else { 1.0 };
        (number.is_finite() && number.is_sign_positive()).then_some(sign * number)
    }
}

/// `None` unless the text is negative: `-5`, `(5)` or `5-`.
fn without_minus(text: &str) -> Option<&str> {
    let bracketed = || text.strip_prefix('(')?.strip_suffix(')');
    text.strip_prefix(['-', '−']).or_else(bracketed).or_else(|| text.strip_suffix('-'))
}

/// The digits after the mark, or none if there is an exponent.
pub(super) fn decimals_of(digits: &str, mark: DecimalMark) -> usize {
    let decimals = digits.bytes().rev().take_while(u8::is_ascii_digit).count();
    let mark = if mark == DecimalMark::Point { '.' } else { ',' };
    if digits[..digits.len() - decimals].ends_with(mark) { decimals } else { 0 }
}

/// The value of a cell that is a number under some convention.
pub(super) fn parse_either_way(cell: &str) -> Option<f64> {
    let numeral = Numeral::of(cell);
    numeral.value(DecimalMark::Point).or_else(|| numeral.value(DecimalMark::Comma))
}

/// The number as Rust parses it, if any thousands are grouped in threes.
fn without_local_marks(text: &str, mark: DecimalMark) -> Option<String> {
    let (decimal, other) = match mark {
        DecimalMark::Point => ('.', ','),
        DecimalMark::Comma => (',', '.'),
    };
    let unsigned = text.strip_prefix('+').unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == decimal) {
        return None;
    }
    let (whole, fraction) = unsigned.split_at(unsigned.find(decimal).unwrap_or(unsigned.len()));
    let mut groups =
        whole.split(|character| character == other || SPACES_AND_APOSTROPHES.contains(&character));
    let lead = groups.next()?;
    let mut number = String::from(lead);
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
