//! `coeface export templates`.

use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments, _: crate::cli::output::Format) -> anyhow::Result<ExitCode> {
    anyhow::bail!("not available")
}
