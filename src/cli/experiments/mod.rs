//! The commands that measure accuracy.

mod evaluate;

use std::process::ExitCode;

use super::output::Format;

#[derive(clap::Subcommand)]
pub enum Command {
    Evaluate(evaluate::Arguments),
}

pub fn run(command: Command, format: Format) -> anyhow::Result<ExitCode> {
    match command {
        Command::Evaluate(arguments) => evaluate::run(arguments, format),
    }
}
