//! Where an entry's bytes are, and how they are fetched.

use std::cell::RefCell;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::archive::{Window, ZipMember};
use crate::codec::DecodeError;
use crate::container::Kind;
use crate::files::read_unclaimed;
use crate::limits::FILE_BYTES;

/// How much is read before deciding whether a file is worth reading. Most portraits fit.
const HEAD_BYTES: usize = 64 << 10;

pub(super) const NOT_REGULAR: &str = "not a regular file";

pub(super) enum Content {
    /// A path known to be a regular file.
    File(PathBuf),
    /// A path that could be anything, even a pipe that would never finish opening.
    Path(PathBuf),
    /// A stretch of an uncompressed archive, and its length.
    Stretch(Window, u64),
    /// A member of a zip archive.
    Zipped(Box<ZipMember>),
    /// Bytes that could be read only while listing.
    Held(Vec<u8>),
    /// Something without bytes of its own, and what it is.
    NoFile(String),
    /// Something that could not be read, and why.
    Failed(String),
}

impl Content {
    /// Reads a member of a stream at once, as [`read_wanted`] does. An error of the stream itself
    /// is left to show when the member is stepped over.
    pub(super) fn hold(member: &mut impl Read, size: u64) -> Self {
        read_wanted(member, |_| Ok(size)).map_or_else(|e| Self::Failed(e.to_string()), Self::Held)
    }

    /// The file on disk, if this is one.
    pub(super) fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) | Self::Path(path) => Some(path),
            _ => None,
        }
    }

    /// All the bytes of an image or record, or the start of anything else.
    pub(super) fn read(self) -> io::Result<Vec<u8>> {
        match self {
            Self::File(path) => {
                let read =
                    read_unclaimed(&path, |file| read_wanted(file, |f| Ok(f.metadata()?.len())));
                Ok(read?.unwrap_or_else(|| super::DATABASE_SIGNATURE.into()))
            }
            Self::Path(path) => match fs::metadata(&path)? {
                metadata if metadata.is_file() => Self::File(path).read(),
                metadata if metadata.is_dir() => Err(io::Error::other("a folder, not a file")),
                _ => Err(io::Error::other(NOT_REGULAR)),
            },
            Self::Stretch(window, length) => read_wanted(&mut window.take(length), |_| Ok(length)),
            Self::Zipped(member) => member.read(),
            Self::Held(bytes) => Ok(bytes),
            Self::NoFile(cause) | Self::Failed(cause) => Err(io::Error::other(cause)),
        }
    }
}

/// Reads an image or record to its end, but only the start of anything else.
///
/// `size` is asked only of a large file, which saves a system call on every ordinary one.
pub(super) fn read_wanted<R: Read>(
    reader: &mut R,
    size: impl FnOnce(&R) -> io::Result<u64>,
) -> io::Result<Vec<u8>> {
    thread_local! {
        static HEAD: RefCell<Vec<u8>> = RefCell::new(vec![0; HEAD_BYTES]);
    }
    let mut bytes = HEAD.with_borrow_mut(|head| fill(reader, head).map(<[u8]>::to_vec))?;
    if bytes.len() == HEAD_BYTES && Kind::of(&bytes).is_some() {
        let size = size(reader)?;
        check_size(size)?;
        bytes.try_reserve_exact((size as usize).saturating_sub(HEAD_BYTES))?;
        // The size may be wrong, or the file growing.
        reader.take(FILE_BYTES + 1 - HEAD_BYTES as u64).read_to_end(&mut bytes)?;
        check_size(bytes.len() as u64)?;
    }
    Ok(bytes)
}

pub(super) fn check_size(size: u64) -> io::Result<()> {
    DecodeError::check_limit("bytes", size, FILE_BYTES).map_err(io::Error::other)
}

/// Reads until `buffer` is full or the data ends, and returns what was read.
pub(super) fn fill<'a>(reader: &mut impl Read, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
    let mut filled = 0;
    while filled < buffer.len() {
        match reader.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(&buffer[..filled])
}
