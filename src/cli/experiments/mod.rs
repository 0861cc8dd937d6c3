//! The commands that measure accuracy.

mod dataset;
mod evaluate;
mod notices;
mod reproduce;
mod sweep;

use std::process::ExitCode;

use crate::report::Page;
use coeface::{Labels, Settings};

use super::output::Format;

/// Each repeat trains a model, and its results stay in memory.
const MOST_REPEATS: i64 = 1000;

#[derive(clap::Subcommand)]
pub enum Command {
    Evaluate(evaluate::Arguments),
    Sweep(sweep::Arguments),
    Reproduce(reproduce::Arguments),
}

pub fn run(command: Command, format: Format) -> anyhow::Result<ExitCode> {
    match command {
        Command::Evaluate(arguments) => evaluate::run(arguments, format),
        Command::Sweep(arguments) => sweep::run(arguments, format),
        Command::Reproduce(arguments) => reproduce::run(arguments, format),
    }
}

/// Starts a report that shows the command that is running.
pub fn page(title: &str) -> Page {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    Page::new(title, std::iter::once("coeface".to_owned()).chain(words))
}

/// Experiments take folders for people, and make no decisions.
fn defaults() -> Settings {
    Settings { labels: Labels::Folder, uncalibrated: true, ..Settings::default() }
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
