//! Text that a spreadsheet would run.

/// Keeps a name or label from running as a formula.
pub(super) fn guard(text: &str) -> String {
    if is_formula(text) { format!("'{text}") } else { text.into() }
}

pub(super) fn unguard(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(text)
}

/// A number, or a label of bare signs such as `+`, can do nothing.
fn is_formula(text: &str) -> bool {
    let text = text.trim_start();
    let is_harmless = text.parse().is_ok_and(f64::is_finite) || text.trim_matches(['+', '-']).is_empty();
    text.starts_with(['=', '+', '-', '@']) && !is_harmless
}

/// Text such as `+ve` or `-5 to 0`, which can call no function and reach no other file.
pub(super) fn is_signed_text(text: &str) -> bool {
    text.starts_with(['+', '-']) && !text.contains(['(', '|', '!', '['])
}
