//! Keeps users' text, such as file names and labels, from being taken for commands.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Write;

use crate::report::is_steering;

/// Spells out the characters that would move a terminal's cursor or turn its text around.
pub fn for_terminal(text: &str) -> Cow<'_, str> {
    if !text.contains(is_steering) {
        return text.into();
    }
    let spell =
        |c: char| if is_steering(c) { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(spell).collect::<String>().into()
}

/// Writes one line to standard error. If that is closed there is nobody left to tell.
pub fn note(message: impl Display) {
    let line = format!("{}\n", for_terminal(&message.to_string()));
    _ = std::io::stderr().write_all(line.as_bytes());
}

/// "1 face", "2 faces".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
