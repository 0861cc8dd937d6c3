//! Output files: readable by their owner alone, and whole or absent.

use std::io::Write;
use std::path::Path;

use anyhow::Context;

/// Writes `contents` beside `path` and then renames it, so that no half-written file is left.
pub fn write_file(path: &Path, contents: &[u8]) -> anyhow::Result<()> {
    let write = || {
        // Renaming would replace a device or a pipe, such as /dev/stdout, with a file.
        if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            return std::fs::write(path, contents);
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let mut file = tempfile::NamedTempFile::new_in(folder.unwrap_or(Path::new(".")))?;
        file.write_all(contents)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
