//! Keeps a spreadsheet from running text as a formula, in a way that reading a manifest undoes.

use std::borrow::Cow;

/// Apostrophes that the text already has are looked past, so that no two texts give one cell.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r'])
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula. A manifest's cells,
/// other than its paths, are read without it.
///
/// ```
/// assert_eq!(coeface::source::for_spreadsheet("@ann"), "'@ann");
/// ```
pub fn for_spreadsheet(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

/// The text that [`for_spreadsheet`] made `cell` from.
pub(super) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}

/// Whether `cell` is a long number as a spreadsheet shortens it, such as `1.23457E+11`. Many
/// identity numbers give one such text.
pub(super) fn is_rounded(cell: &str) -> bool {
    let is_number = |text: &str| text.replace(',', ".").parse::<f32>().is_ok();
    cell.split_once("E+").is_some_and(|(digits, power)| is_number(digits) && is_number(power))
}
