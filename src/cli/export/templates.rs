//! `coeface export templates`.

use std::path::PathBuf;
use std::process::ExitCode;

use coeface::Settings;
use ndarray_npy::WriteNpyExt;

use crate::cli::gallery;
use crate::cli::options::ModelOptions;
use crate::cli::output::{Cell, Claims, Format, Kind, Progress, Rows, counted};

/// Write a gallery's templates as the rows of an .npy array, and list the id of each row
#[derive(clap::Args)]
#[command(after_help = "Example:
  coeface export templates corpora/demo/gallery -o templates.npy --format csv > ids.csv")]
pub struct Arguments {
    /// A source or a stored gallery
    gallery: PathBuf,
    /// The file to write, or - for standard output: 32-bit floats, a row for each face in order of id
    #[arg(short, long, value_name = "X.npy")]
    output: PathBuf,
    #[command(flatten)]
    model: ModelOptions,
}

pub fn run(arguments: Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let Arguments { gallery, output, model } = arguments;
    let name = output.display();
    let output = Claims::beside([&gallery]).file(&output, Kind::Array)?;
    let mut progress = Progress::default();
    let roster = gallery::open(&gallery, &model, Settings::default(), &mut progress)?.roster()?;
    let (templates, mut draft) = (roster.index().vectors(), output.draft()?);
    templates.write_npy(&mut draft)?;
    draft.finish()?;
    progress.hide();
    let mut rows = Rows::stdout(format, &["row", "id", "label"]);
    for (row, face) in roster.members().iter().enumerate() {
        rows.push(&[Cell::Integer(row), Cell::Text(&face.id), Cell::Text(&face.label)])?;
    }
    rows.finish()?;
    let (count, dims) = (counted(templates.nrows(), "template"), templates.ncols());
    Ok(progress.finish(format_args!("Wrote {count} of length {dims} to {name}")))
}
