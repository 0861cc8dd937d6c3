//! The rule for every output: it replaces neither an input nor a file of another kind.
//!
//! A command claims each output before it starts to work, and can write only what it has claimed.

use std::fs::{self, Metadata};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use coeface::gallery::Store;
use coeface::source::{Source, canonical_id};
use same_file::{Handle, is_same_file};

use super::file::{Draft, Place, cannot_write};
use super::kind::{Kind, Occupant};
use super::rows;
use crate::cli::options::Role;

/// Whether `path` is `-`, which stands for standard output or input and never names a file.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The inputs of a command, and the outputs that it has claimed so far.
pub struct Claims {
    inputs: Vec<PathBuf>,
    places: Vec<Place>,
}

/// A place that may be written to.
pub struct Output {
    /// As the user gave it.
    path: PathBuf,
    place: Place,
    kind: Kind,
}

impl Claims {
    /// For a command that reads these sources or galleries.
    pub fn beside(inputs: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let inputs = inputs.into_iter().map(|path| path.as_ref().to_owned());
        // Standard input and pipes can be read only once.
        let is_stored = |path: &PathBuf| !is_dash(path) && (path.is_file() || path.is_dir());
        Self { inputs: inputs.filter(is_stored).collect(), places: Vec::new() }
    }

    /// Checks now, and not after a long job, that a file of `kind` can and may go to `path`.
    pub fn file(&mut self, path: &Path, kind: Kind) -> io::Result<Output> {
        let place = self.place(path, kind).map_err(|error| cannot_write(path, error))?;
        let output = Output { path: path.to_owned(), place, kind };
        // Opening a pipe would wait for its reader, and closing it would send that reader away.
        if let Place::File(_) = output.place {
            output.draft()?;
        }
        Ok(output)
    }

    /// Claims the file of an option, if that was given.
    pub fn option(&mut self, path: &Option<PathBuf>, kind: Kind) -> io::Result<Option<Output>> {
        path.as_deref().map(|path| self.file(path, kind)).transpose()
    }

    fn place(&mut self, path: &Path, kind: Kind) -> io::Result<Place> {
        let place = match path.metadata() {
            _ if is_dash(path) => {
                rows::give_up_standard_output();
                Place::StandardOutput
            }
            Ok(existing) if existing.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Ok(existing) if is_disk(&existing) => return Err(io::Error::other("it is a disk")),
            Ok(existing) if !existing.is_file() => return Ok(Place::Stream),
            // As /dev/stdout is, when the shell has sent it to a file.
            Ok(_) if Handle::from_path(path).ok() == Some(Handle::stdout()?) => {
                Place::StandardOutput
            }
            _ => {
                self.check_replaceable(path, kind)?;
                Place::File(resolved(path)?)
            }
        };
        if place == Place::StandardOutput && !kind.is_text() && io::stdout().is_terminal() {
            return Err(io::Error::other("standard output is a terminal; redirect it"));
        }
        if self.places.contains(&place) {
            return Err(io::Error::other("two outputs would go there"));
        }
        self.places.push(place.clone());
        Ok(place)
    }

    fn check_replaceable(&self, path: &Path, kind: Kind) -> io::Result<()> {
        if Store::is_gallery(path) {
            return Err(io::Error::other("it is a stored gallery"));
        }
        let is_named = |input: &PathBuf| is_same_file(input, path).unwrap_or(false);
        let is_input = self.inputs.iter().any(is_named)
            // An earlier report is no input for lying in a source's folder, so a job can be repeated.
            || check_kind(path, kind)? == Occupant::SameKind && self.is_in_a_source(path)?;
        if is_input {
            return Err(io::Error::other("it is an input of this command; name another file"));
        }
        Ok(())
    }

    /// Whether a source holds the file, links to it or lists it.
    fn is_in_a_source(&self, path: &Path) -> io::Result<bool> {
        let (real, id) = (path.canonicalize()?, canonical_id(&path.to_string_lossy()));
        Ok(self.inputs.iter().any(|input| {
            let mut entries =
                std::iter::once_with(|| Source::open_canonical([Role::Probes.origin(input)]))
                    .flatten();
            input.canonicalize().is_ok_and(|folder| real.starts_with(folder))
                || entries.any(|mut source| source.any(|entry| entry.id() == id))
        }))
    }
}

/// What lies at `path`, unless that is of another kind.
fn check_kind(path: &Path, kind: Kind) -> io::Result<Occupant> {
    match kind.occupant(path)? {
        Occupant::OtherKind => Err(io::Error::other(format!(
            "it exists and is not {}; name another file, or delete this one first",
            kind.name()
        ))),
        occupant => Ok(occupant),
    }
}

/// The file that a write to `path` would reach, even if it is yet to be made.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    match path.canonicalize() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let path = std::path::absolute(path)?;
            let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
            match fs::read_link(&path) {
                Ok(target) => resolved(&folder.join(target)),
                Err(_) => Ok(folder.canonicalize()?.join(name)),
            }
        }
        real => real,
    }
}

#[cfg(unix)]
fn is_disk(file: &Metadata) -> bool {
    std::os::unix::fs::FileTypeExt::is_block_device(&file.file_type())
}

#[cfg(not(unix))]
fn is_disk(_: &Metadata) -> bool {
    false
}

impl Output {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Starts to write.
    pub fn draft(&self) -> io::Result<Draft> {
        let kind = self.kind;
        // Another file may have come there during a long job.
        Draft::new(&self.path, &self.place, move |path| check_kind(path, kind).map(drop))
    }

    pub fn write(&self, contents: &[u8]) -> io::Result<()> {
        let mut draft = self.draft()?;
        draft.write_all(contents)?;
        draft.finish()
    }
}
