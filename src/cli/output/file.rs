//! Output files and folders: readable by their owner alone, and whole or absent.

use std::fs::{self, DirBuilder, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::claim::is_dash;
use crate::cli::interrupt::Unfinished;

/// Where an output's bytes go.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Place {
    /// A regular file, by its path with all links resolved.
    File(PathBuf),
    StandardOutput,
    /// A device or a pipe, which renaming would replace with a file.
    Stream,
}

type LastStep = Box<dyn FnOnce() -> io::Result<()>>;

/// An output that is being written. A file grows beside its path, and takes its place at the end.
pub struct Draft {
    out: BufWriter<Box<dyn Write>>,
    path: PathBuf,
    last_step: LastStep,
}

/// The error, with the file named.
pub fn cannot_write(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}

fn temporary_beside(path: &Path) -> io::Result<(File, PathBuf)> {
    let folder = path.parent().expect("a resolved file lies in a folder");
    // The error's own text would name the temporary file.
    Ok(NamedTempFile::new_in(folder).map_err(|error| error.kind())?.keep()?)
}

impl Draft {
    /// `may_replace` is asked about the file at the last moment.
    pub(super) fn new(
        path: &Path,
        place: &Place,
        may_replace: impl FnOnce(&Path) -> io::Result<()> + 'static,
    ) -> io::Result<Self> {
        let named = |error| cannot_write(path, error);
        let (out, last_step): (Box<dyn Write>, LastStep) = match place.clone() {
            Place::StandardOutput => (Box::new(io::stdout()), Box::new(|| Ok(()))),
            Place::Stream => (Box::new(File::create(path).map_err(named)?), Box::new(|| Ok(()))),
            Place::File(real) => {
                let (file, temporary) =
                    Unfinished::new(|| temporary_beside(&real)).map_err(named)?;
                let rename = move || {
                    may_replace(&real)?;
                    temporary.finish(|from| fs::rename(from, &real))
                };
                (Box::new(file), Box::new(rename))
            }
        };
        Ok(Self { out: BufWriter::new(out), path: path.to_owned(), last_step })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        (self.last_step)().map_err(|error| cannot_write(&self.path, error))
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

/// Makes folders for their owner alone.
pub fn private_folders() -> DirBuilder {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

/// Makes a folder and any above it. One that exists is an error, so that deleting the unfinished
/// folder cannot take another's files with it.
pub fn new_folder(path: &Path) -> io::Result<Unfinished> {
    let make = || {
        if is_dash(path) {
            return Err(io::Error::other("a folder cannot go to standard output"));
        }
        private_folders().recursive(true).create(path.parent().unwrap_or(path))?;
        private_folders().create(path).map(|()| ((), path.to_owned()))
    };
    Ok(Unfinished::new(make).map_err(|error| cannot_write(path, error))?.1)
}
