//! What sources, galleries and indexes all ask of the file system.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::{PoisonError, RwLock};

/// Deletes a file that may already be gone.
pub fn delete_if_present(path: &Path) -> io::Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// Tells a file from all others, under any of its names.
#[cfg(unix)]
type FileId = (u64, u64);
#[cfg(not(unix))]
type FileId = std::path::PathBuf;

fn file_id(path: &Path) -> io::Result<FileId> {
    cfg_select! {
        unix => {
            use std::os::unix::fs::MetadataExt;
            path.metadata().map(|file| (file.dev(), file.ino()))
        }
        _ => path.canonicalize(),
    }
}

/// A file for each [`Claim`] that is held.
static CLAIMED: RwLock<Vec<FileId>> = RwLock::new(Vec::new());

/// Marks a file that SQLite has open. Closing any descriptor of a file ends all the POSIX locks that
/// the process has on it, so nothing else may open it meanwhile ("How To Corrupt An SQLite Database
/// File", section 2.2).
pub struct Claim(FileId);

impl Claim {
    /// Waits until no call of [`read_unclaimed`] is under way.
    pub fn new(path: &Path) -> io::Result<Self> {
        let id = file_id(path)?;
        CLAIMED.write().unwrap_or_else(PoisonError::into_inner).push(id.to_owned());
        Ok(Self(id))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut claimed = CLAIMED.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(place) = claimed.iter().position(|id| *id == self.0) {
            claimed.swap_remove(place);
        }
    }
}

/// What `read` makes of the file at `path`, or `None` if that is a gallery which this process has
/// open. Any file that may turn out to be a gallery must be read this way; see [`Claim`].
pub fn read_unclaimed<T>(
    path: &Path,
    read: impl FnOnce(&mut File) -> io::Result<T>,
) -> io::Result<Option<T>> {
    let claimed = CLAIMED.read().unwrap_or_else(PoisonError::into_inner);
    if !claimed.is_empty() && claimed.contains(&file_id(path)?) {
        return Ok(None);
    }
    let mut file = File::open(path)?;
    read(&mut file).map(Some)
}
