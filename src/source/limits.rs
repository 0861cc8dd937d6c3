//! Bounds on sources. `docs/inputs.md` states them for users.

/// How many times its compressed size an archive's data may be, beyond an allowance. Photographs
/// hardly shrink; deflate reaches about 1000 on zeros.
pub(super) const EXPANSION: u64 = 100;
/// The allowance for an image in a zip archive, which is held in memory.
pub(super) const ZIP_MEMBER_ALLOWANCE: u64 = 64 << 20;
/// The allowance for a whole tar.gz archive, whose unrelated members only cost time.
pub(super) const GZIP_ALLOWANCE: u64 = 4 << 30;
/// Bytes of headers before one tar member, long names and extended attributes included.
pub(super) const TAR_HEADER_BYTES: u64 = 1 << 20;
/// Bytes in one path of a list.
pub(super) const PATH_BYTES: u64 = 64 << 10;
/// Rows of a manifest among which its header is looked for.
pub(super) const TITLE_ROWS: usize = 100;
/// Bytes in those rows.
pub(super) const TITLE_BYTES: usize = 1 << 20;
/// Links followed in resolving one path, as in Linux.
pub(super) const LINKS: usize = 40;
