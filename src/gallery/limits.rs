//! Sizes and times at which a stored gallery changes its ways.

use std::time::Duration;

/// Faces in one commit: enough to hide the waits for the disk, and few enough that a reader is
/// hardly held up.
pub const COMMIT_FACES: usize = 4096;
/// Bytes of pictures at which a commit is cut short.
pub const COMMIT_BYTES: usize = 32 << 20;
/// The age at which a commit is cut short, and so about the most work that a kill undoes.
pub const COMMIT_AGE: Duration = Duration::from_secs(1);

/// How long to wait for another process's commit or pass over the file.
pub const PATIENCE: Duration = Duration::from_secs(3600);
/// A wait that is longer than this, and so than most commits, is announced.
pub const QUIET_WAIT: Duration = Duration::from_secs(1);

/// A file up to this size is checked all through before each write.
pub const CHECKED_BYTES: u64 = 64 << 20;

/// A large gallery is retrained once one face in this many has been added or replaced.
pub const RETRAINING_SHARE: usize = 4;

/// Faces that a reader takes from the gallery itself before a new index is worth writing.
pub fn unindexed_faces(faces: usize) -> usize {
    (faces / 100).max(1024)
}

/// Stored copies of one image among which a face that has moved is looked for.
pub const MOVED_COPIES: usize = 256;

/// The most faces near a probe that are looked through for other people than its first candidate.
pub const DEEPEST_SEARCH: usize = 320;
/// How many times deeper each search is than the one that did not reach them.
pub const DEEPENING: usize = 8;
