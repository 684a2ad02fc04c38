//! An outline as a tree of text.

use std::fmt;

use super::{Child, Outline, Place};

const LINE_WIDTH: usize = 100;

impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |widths: Vec<String>| if widths.is_empty() { "none".into() } else { widths.join("-") };
        let raw =
            self.raw_widths.iter().take_while(|&&width| width >= 0.05).map(|width| format!("{width:.1}"));
        write!(f, "Causes by layer: {}. ", joined(self.widths.iter().map(usize::to_string).collect()))?;
        write!(f, "Hidden units in a draw, on average: {}.", joined(raw.collect()))?;
        for root in self.roots() {
            writeln!(f)?;
            self.write_cause(f, root, "")?;
        }
        if !self.uncaused.is_empty() {
            write!(f, "\nNo cause:")?;
            write_wrapped(f, "  ", self.uncaused.iter().map(|name| name.escape_debug().to_string()))?;
        }
        Ok(())
    }
}

impl Outline {
    fn write_cause(&self, f: &mut fmt::Formatter<'_>, index: usize, indent: &str) -> fmt::Result {
        let cause = &self.causes[index];
        let behaviour = cause.behaviour.map_or_else(String::new, |behaviour| format!("{behaviour}, "));
        write!(f, "{} ({behaviour}in {:.0}% of draws)", cause.name, 100.0 * cause.support)?;
        let (mut columns, lower): (Vec<&Child>, Vec<&Child>) =
            cause.children.iter().partition(|child| matches!(child.place, Place::Column(_)));
        columns.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
        write_wrapped(
            f,
            &format!("{indent}  "),
            columns.iter().map(|child| format!("{} {}", child.name.escape_debug(), child.brief_effect())),
        )?;
        for (at, child) in lower.iter().enumerate() {
            let Place::Cause(index) = child.place else { continue };
            let (branch, stem) = if at + 1 == lower.len() { ("└─", "  ") } else { ("├─", "│ ") };
            write!(f, "\n{indent}{branch} {} ", child.brief_effect())?;
            self.write_cause(f, index, &format!("{indent}{stem} "))?;
        }
        Ok(())
    }
}

impl Child {
    /// To two places, with a tilde for the sign if it is curved.
    pub(crate) fn brief_effect(&self) -> String {
        if self.is_curved { format!("~{:.2}", self.effect.abs()) } else { format!("{:+.2}", self.effect) }
    }
}

/// Begins a line, unless there are no items.
fn write_wrapped(
    f: &mut fmt::Formatter<'_>,
    indent: &str,
    items: impl Iterator<Item = String>,
) -> fmt::Result {
    let mut used = None;
    for item in items {
        let length = item.chars().count();
        match used {
            Some(before) if before + 2 + length < LINE_WIDTH => {
                write!(f, ", {item}")?;
                used = Some(before + 2 + length);
            }
            _ => {
                write!(f, "{}\n{indent}{item}", if used.is_some() { "," } else { "" })?;
                used = Some(indent.chars().count() + length);
            }
        }
    }
    Ok(())
}
