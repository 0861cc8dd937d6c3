//! Output files: readable by their owner alone, and whole or absent.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use coeface::gallery::Store;
use tempfile::NamedTempFile;

use crate::cli::interrupt::Unfinished;

/// A file that is written beside its path, and takes its place when it is finished.
pub struct Draft {
    out: BufWriter<File>,
    path: PathBuf,
    /// None for a device or a pipe such as /dev/stdout, which renaming would replace with a file.
    temporary: Option<Unfinished>,
}

/// The error, with the file named.
pub fn cannot_write(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}

fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|existing| !existing.is_file() && !existing.is_dir())
}

fn temporary_beside(path: &Path) -> io::Result<(File, PathBuf)> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    if Store::is_gallery(path) {
        return Err(io::Error::other("it is a stored gallery"));
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    // The error's own text would name the temporary file.
    let file = NamedTempFile::new_in(folder.unwrap_or(Path::new("."))).map_err(|it| it.kind())?;
    Ok(file.keep()?)
}

impl Draft {
    pub fn new(path: &Path) -> io::Result<Self> {
        let opened = if is_device(path) {
            File::create(path).map(|file| (file, None))
        } else {
            Unfinished::new(|| temporary_beside(path)).map(|(file, draft)| (file, Some(draft)))
        };
        let (file, temporary) = opened.map_err(|error| cannot_write(path, error))?;
        Ok(Self { out: BufWriter::new(file), path: path.to_owned(), temporary })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        let rename = |draft: Unfinished| draft.finish(|from| fs::rename(from, &self.path));
        self.temporary.map_or(Ok(()), rename).map_err(|error| cannot_write(&self.path, error))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).map_err(|error| cannot_write(&self.path, error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush().map_err(|error| cannot_write(&self.path, error))
    }
}

/// Fails if [`write_file`] would, as far as can be told beforehand.
pub fn check_writable(path: &Path) -> io::Result<()> {
    // Opening a pipe would wait for its reader, and closing it would send that reader away.
    if is_device(path) { Ok(()) } else { Draft::new(path).map(drop) }
}

pub fn write_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut draft = Draft::new(path)?;
    draft.write_all(contents)?;
    draft.finish()
}
