//! What all the reports of the command have in common.

use coeface::Settings;

use crate::report::Page;

/// The words of the command that is running.
pub fn command_line() -> Vec<String> {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    std::iter::once("coeface".to_owned()).chain(words).collect()
}

/// Starts a report that shows the command that is running.
pub fn page(title: &str) -> Page {
    Page::new(title, command_line())
}

/// What must be said of a method that [needs every pixel](Settings::synthesises_pixels).
pub fn no_skipping(settings: &Settings) -> Option<String> {
    settings.synthesises_pixels().then(|| {
        format!(
            "{} needs every pixel, so the inverse transform runs in both domains and no decoding \
             is skipped.",
            settings.method
        )
    })
}
