//! `coeface list`.

use std::path::PathBuf;
use std::process::ExitCode;

use coeface::gallery::Store;

use crate::cli::output::{Cell, Format, Progress, Rows, counted, with_columns};

/// Faces that are read at a time. No writer waits while their rows wait for a slow reader.
const PAGE: usize = 4096;

/// List the faces of a stored gallery, with the columns that are kept with them
#[derive(clap::Args)]
#[command(after_help = "Example:
  coeface enroll known.db corpora/demo/gallery
  coeface list known.db --format csv")]
pub struct Arguments {
    /// The stored gallery
    file: PathBuf,
}

pub fn run(Arguments { file }: Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let (progress, store) = (Progress::default(), Store::open(file)?);
    let names = store.column_names()?;
    let mut rows = Rows::stdout(format, &with_columns(&["id", "label"], names.iter().cloned()));
    let (mut faces, mut count) = (store.list("", PAGE)?, 0);
    while let Some(last) = faces.last() {
        for face in &faces {
            let own = [Cell::Text(&face.id), Cell::Text(&face.label)];
            let columns = names.iter().map(|name| face.columns.get(name).into());
            rows.push(&Vec::from_iter(own.into_iter().chain(columns)))?;
        }
        count += faces.len();
        faces = store.list(&last.id, PAGE)?;
    }
    rows.finish()?;
    Ok(progress.finish(format_args!("Listed {}", counted(count, "face"))))
}
