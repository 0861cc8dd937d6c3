//! What the gallery and its index both ask of the file system.

use std::io::{self, ErrorKind};
use std::path::Path;

/// Deletes a file that may already be gone.
pub fn delete_if_present(path: &Path) -> io::Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}
