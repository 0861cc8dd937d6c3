//! Output files: readable by their owner alone, and whole or absent.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;
use coeface::gallery::Store;
use tempfile::NamedTempFile;

/// A temporary neighbour of `path`, unless that is a device or a pipe such as /dev/stdout, which
/// renaming would replace with a file.
fn draft(path: &Path) -> io::Result<Option<NamedTempFile>> {
    match path.metadata() {
        Ok(existing) if existing.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(existing) if !existing.is_file() => return Ok(None),
        _ if Store::is_gallery(path) => return Err(io::Error::other("it is a stored gallery")),
        _ => {}
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    // The error's own text would name the temporary file.
    NamedTempFile::new_in(folder.unwrap_or(Path::new(".")))
        .map(Some)
        .map_err(|error| error.kind().into())
}

fn failure(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Fails if [`write_file`] would, as far as can be told beforehand.
pub fn check_writable(path: &Path) -> anyhow::Result<()> {
    draft(path).map(drop).with_context(|| failure(path))
}

/// Writes `contents` beside `path` and then renames it, so that no half-written file is left.
pub fn write_file(path: &Path, contents: &[u8]) -> anyhow::Result<()> {
    let write = || {
        let Some(mut file) = draft(path)? else { return std::fs::write(path, contents) };
        file.write_all(contents)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| failure(path))
}
