//! `coeface inspect`.

use std::path::PathBuf;
use std::process::ExitCode;

use coeface::Outcome;
use coeface::examine::{self, Inspection};
use coeface::source::Source;

use super::output::{Cell, Format, Progress, Rows, counted};

const FIELDS: [&str; 12] = [
    "id",
    "codec",
    "width",
    "height",
    "components",
    "bytes",
    "bpp",
    "container",
    "offset",
    "parameters",
    "warnings",
    "error",
];

/// Show each face's container and codec parameters, and why it fails or is odd
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coeface inspect corpora/orl/s1/1.jp2
  coeface inspect archive.zip --format csv > survey.csv")]
pub struct Arguments {
    /// Files, or any other sources
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(arguments: Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let mut progress = Progress::default();
    let mut rows = Rows::stdout(format, &FIELDS);
    examine::inspect(Source::open_all(arguments.files)?, |outcome| {
        progress.see(&outcome);
        let Outcome::Done { identity, warnings, value: face } = outcome else { return Ok(()) };
        let Inspection { description: image, fault, .. } = &face;
        if let Some(fault) = fault {
            progress.skip(format_args!("{}: {fault}", identity.id));
        }
        let parameters: Vec<_> =
            image.parameters.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let warnings = [warnings, image.warnings.clone()].concat().join("; ");
        rows.push(&[
            Cell::Text(&identity.id),
            Cell::Text(face.format.name()),
            Cell::Integer(image.width),
            Cell::Integer(image.height),
            Cell::Integer(image.components),
            Cell::Integer(face.bytes),
            Cell::Real(face.bits_per_pixel(), 3),
            Cell::Text(face.container),
            Cell::Integer(face.offset),
            Cell::Text(&parameters.join(" ")),
            if warnings.is_empty() { Cell::Empty } else { Cell::Text(&warnings) },
            fault.as_deref().map_or(Cell::Empty, Cell::Text),
        ])
    })?;
    anyhow::ensure!(progress.faces() > 0, "no face could be inspected");
    rows.finish()?;
    let faces = counted(progress.faces(), "face");
    Ok(progress.finish(format_args!("Inspected {faces}")))
}
