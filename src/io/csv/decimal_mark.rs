//! Judges from all the numbers in a file which decimal mark it uses.

use super::number::{DecimalMark, Numeral};

/// What the numbers of a file say about its decimal mark.
#[derive(Default)]
pub(super) struct MarkEvidence {
    only_point: usize,
    only_comma: usize,
    /// Cells such as `1.234`.
    unclear_points: usize,
    /// Cells such as `1,234`.
    unclear_commas: usize,
}

impl MarkEvidence {
    pub fn add(&mut self, cell: &str) {
        if !cell.contains(['.', ',']) {
            return;
        }
        let numeral = Numeral::of(cell);
        match (numeral.value(DecimalMark::Point), numeral.value(DecimalMark::Comma)) {
            (Some(_), None) => self.only_point += 1,
            (None, Some(_)) => self.only_comma += 1,
            (Some(_), Some(_)) if cell.contains('.') => self.unclear_points += 1,
            (Some(_), Some(_)) => self.unclear_commas += 1,
            (None, None) => {}
        }
    }

    /// `None` if the numbers leave it open. `known` is the mark of an earlier file with the same delimiter.
    pub fn mark(&self, delimiter: u8, known: Option<DecimalMark>) -> Option<DecimalMark> {
        // Spreadsheets use semicolons where the comma is the decimal mark. Elsewhere `1.234` is most likely plain.
        let points_are_plain = delimiter != b';';
        if self.only_comma > self.only_point {
            let may_be_typos = points_are_plain && self.unclear_points > self.only_comma;
            (!may_be_typos).then_some(DecimalMark::Comma)
        } else if self.only_point > 0 {
            Some(DecimalMark::Point)
        } else {
            let is_plain = points_are_plain && self.unclear_points > 0 && self.unclear_commas == 0;
            known.or(is_plain.then_some(DecimalMark::Point))
        }
    }
}
