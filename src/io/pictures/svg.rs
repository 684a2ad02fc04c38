//! The little of SVG that the drawings need.

use std::fmt::{self, Write};

/// About the width of a character in the drawings' font.
pub(super) const CHARACTER_WIDTH: f64 = 7.0;
const MAX_NAME_CHARACTERS: usize = 32;

pub(super) struct Svg(String);

impl Svg {
    /// A white page, which stays legible on a dark background.
    pub fn new(width: f64, height: f64) -> Self {
        let (width, height) = (width.ceil(), height.ceil());
        let mut svg = Self(String::new());
        svg.add(format_args!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">"#
        ));
        svg.add(format_args!(r#"<rect width="{width}" height="{height}" fill="white"/>"#));
        svg
    }

    pub fn add(&mut self, element: fmt::Arguments<'_>) {
        writeln!(self.0, "{element}").expect("a string accepts any text");
    }

    pub fn text(&mut self, (x, y): (f64, f64), attributes: &str, text: &str) {
        self.add(format_args!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{}</text>"#, escape(text)));
    }

    pub fn finish(self) -> String {
        self.0 + "</svg>\n"
    }
}

/// Makes any text safe between XML tags.
pub(super) fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Puts a space for each character that XML forbids even when escaped, and for line breaks.
pub(super) fn printable(text: &str) -> String {
    text.replace(
        |character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}

pub(super) fn shorten(name: &str) -> String {
    match name.char_indices().nth(MAX_NAME_CHARACTERS) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.into(),
    }
}
