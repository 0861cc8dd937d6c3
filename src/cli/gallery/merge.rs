//! `coeface merge`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::open::writer;
use super::report::{finish_adding, follow};
use crate::cli::output::Progress;

/// Add the faces of other stored galleries to one, making it if need be
///
/// A new gallery takes the parts' model if they all share it, and otherwise trains its own.
#[derive(clap::Args)]
#[command(after_help = "Example:
  coeface enroll half1.db corpora/demo/gallery --shard 1/2
  coeface enroll half2.db corpora/demo/gallery --shard 2/2
  coeface merge whole.db half1.db half2.db")]
pub struct Arguments {
    /// The stored gallery to add to
    file: PathBuf,
    /// The stored galleries to add, which are only read
    #[arg(required = true)]
    parts: Vec<PathBuf>,
}

pub fn run(Arguments { file, parts }: Arguments) -> anyhow::Result<ExitCode> {
    let mut progress = Progress::default();
    let (writer, _whole) = writer(&file, true)?;
    progress.begin("faces", None);
    let tally = writer.merge(&parts, follow(&mut progress))?;
    Ok(finish_adding(progress, "Merged", &tally))
}
