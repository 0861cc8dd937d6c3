//! The commands that keep a stored gallery, and the opening of any gallery.

mod open;

use std::process::ExitCode;

pub use self::open::open;
use super::output::Format;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command, _: Format) -> anyhow::Result<ExitCode> {
    match command {}
}
