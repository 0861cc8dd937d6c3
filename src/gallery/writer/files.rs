//! The making of a gallery's file, and the lock that keeps a second writer out.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::files::delete_if_present;
use crate::gallery::cache;
use crate::gallery::store::{Result, Store, with_suffix};
use crate::search::StoredIndex;

/// How the files beside a gallery start: an index, and SQLite's database, journal, log, and the
/// log's shared memory, which holds its version in the machine's byte order.
const SIGNATURES: [&[u8]; 5] =
    [b"coeidx", b"SQLite f", b"\xD9\xD5\x05\xF9", b"\x37\x7F\x06", &3_007_000u32.to_ne_bytes()];

/// Held by a writer for its whole job, which takes many transactions. The system releases it if the
/// writer is killed.
pub struct Lock {
    path: PathBuf,
    _file: File,
}

impl Lock {
    /// Locks the gallery at the resolved path `gallery`. It calls `waiting` if it has to wait.
    pub fn take(gallery: &Path, waiting: impl FnOnce()) -> io::Result<Self> {
        let (path, mut waiting) = (with_suffix(gallery, "-lock"), Some(waiting));
        loop {
            let file = private_file(&path)?;
            // A lock file is always empty, and this one will be deleted.
            if file.metadata()?.len() > 0 {
                return Err(in_the_way(&path));
            }
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    waiting.take().into_iter().for_each(|waiting| waiting());
                    file.lock()?;
                }
                outcome => outcome?,
            }
            // The writer before may have deleted this very file, and another may have made it anew.
            #[cfg(unix)]
            {
                use std::os::unix::fs::MetadataExt;
                if path.metadata().ok().map(|named| named.ino()) != Some(file.metadata()?.ino()) {
                    continue;
                }
            }
            return Ok(Self { path, _file: file });
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if cfg!(unix) {
            _ = fs::remove_file(&self.path);
        }
    }
}

fn in_the_way(path: &Path) -> io::Error {
    io::Error::other(format!("a gallery of this name would replace {}", path.display()))
}

/// Fails if `path` holds a file that starts with none of [`SIGNATURES`].
fn check_leftover(path: &Path) -> io::Result<()> {
    let mut head = Vec::new();
    if !is_vacant(path) {
        File::open(path)?.take(8).read_to_end(&mut head)?;
    }
    // Each kind of file gets its signature last, and has zeros there until then.
    let is_own = head.iter().all(|&byte| byte == 0)
        || SIGNATURES.iter().any(|signature| head.starts_with(signature));
    if is_own { Ok(()) } else { Err(in_the_way(path)) }
}

/// Opens a file, or makes one that only its owner can read.
fn private_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}

/// Whether there is nothing to lose at `path`: no file, or an empty one such as `mktemp` makes.
pub fn is_vacant(path: &Path) -> bool {
    match path.metadata() {
        Ok(metadata) => metadata.is_file() && metadata.len() == 0,
        Err(error) => error.kind() == ErrorKind::NotFound,
    }
}

/// `path` with its links resolved, even if the file is yet to be made.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
        Ok(folder.canonicalize()?.join(name))
    })
}

/// Puts a gallery with no faces at the resolved, vacant and locked `path`, whole or not at all.
pub fn create(path: &Path) -> Result<()> {
    // SQLite would play a deleted gallery's journal or log back into the new one.
    let leftovers = ["-journal", "-wal", "-shm", "-unfinished-journal", "-unfinished"];
    for suffix in leftovers.into_iter().chain([cache::SUFFIX]) {
        check_leftover(&with_suffix(path, suffix))?;
    }
    for suffix in leftovers {
        delete_if_present(&with_suffix(path, suffix))?;
    }
    let draft = with_suffix(path, "-unfinished");
    StoredIndex::delete(&with_suffix(path, cache::SUFFIX))?;
    private_file(&draft)?;
    Store::format(&draft).inspect_err(|_| _ = fs::remove_file(&draft))?;
    Ok(fs::rename(draft, path)?)
}
