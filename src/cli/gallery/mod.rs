//! The commands that keep a stored gallery, and the opening of any gallery.

mod enroll;
mod list;
mod merge;
mod open;
mod remove;
mod report;
mod retrain;

use std::process::ExitCode;

pub use self::open::{open, open_as};
use super::output::Format;

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(alias = "enrol")]
    Enroll(enroll::Arguments),
    List(list::Arguments),
    Remove(remove::Arguments),
    Retrain(retrain::Arguments),
    Merge(merge::Arguments),
}

pub fn run(command: Command, format: Format) -> anyhow::Result<ExitCode> {
    match command {
        Command::Enroll(arguments) => enroll::run(arguments),
        Command::List(arguments) => list::run(arguments, format),
        Command::Remove(arguments) => remove::run(arguments),
        Command::Retrain(arguments) => retrain::run(arguments),
        Command::Merge(arguments) => merge::run(arguments),
    }
}
