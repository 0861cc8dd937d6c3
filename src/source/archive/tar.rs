//! Tar archives, plain or gzipped, read front to back.

use std::io::{self, BufReader, Read};
use std::iter;

use flate2::bufread::MultiGzDecoder;
use tar::EntryType;

use super::{Member, Members, Window, check_expansion, explain};
use crate::source::content::{Content, NOT_REGULAR};
use crate::source::{id, limits};

const BLOCK_BYTES: u64 = 512;
const GZIP_BUFFER_BYTES: usize = 128 << 10;

pub(super) fn plain(window: Window) -> Members {
    members(window)
}

pub(super) fn gzipped(window: Window) -> Members {
    let decoder = MultiGzDecoder::new(BufReader::with_capacity(GZIP_BUFFER_BYTES, window));
    members(Gzip { decoder, expanded: 0 })
}

fn members(mut stream: impl Stream + Send + 'static) -> Members {
    Box::new(iter::from_fn(move || next_member(&mut stream).map_err(explain).transpose()))
}

/// The bytes of a tar archive.
trait Stream: Read {
    /// Takes the next `size` bytes as a member's content, then steps over `padding`.
    fn content(&mut self, size: u64, padding: u64) -> io::Result<Content>;
}

/// Only headers are read while listing; the members are left to the worker threads.
impl Stream for Window {
    fn content(&mut self, size: u64, padding: u64) -> io::Result<Content> {
        if size > self.length.saturating_sub(self.position) {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let content = Content::Stretch(self.clone(), size);
        self.position += size + padding;
        Ok(content)
    }
}

struct Gzip {
    decoder: MultiGzDecoder<BufReader<Window>>,
    expanded: u64,
}

impl Read for Gzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let compressed = self.decoder.get_ref().get_ref().position;
        check_expansion(compressed, self.expanded, limits::GZIP_ALLOWANCE)?;
        let count = self.decoder.read(buffer)?;
        self.expanded += count as u64;
        Ok(count)
    }
}

impl Stream for Gzip {
    fn content(&mut self, size: u64, padding: u64) -> io::Result<Content> {
        let mut member = self.take(size);
        let content = Content::hold(&mut member, size);
        io::copy(&mut member, &mut io::sink())?;
        if member.limit() > 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        io::copy(&mut self.take(padding), &mut io::sink())?;
        Ok(content)
    }
}

enum Header {
    Member { name: String, kind: EntryType, size: u64 },
    Zeros,
    EndOfFile,
}

/// The `tar` crate's iterator borrows its archive and cannot move between threads, so each header
/// gets an archive of its own. That also bounds the memory for long names.
fn read_header(stream: &mut impl Read) -> io::Result<Header> {
    let mut archive = tar::Archive::new(stream.take(limits::TAR_HEADER_BYTES));
    let header = archive.entries()?.next().map(|entry| {
        let entry = entry?;
        let kind = entry.header().entry_type();
        let size = if kind.is_gnu_sparse() { entry.header().entry_size()? } else { entry.size() };
        io::Result::Ok(Header::Member { name: id::escape(&entry.path_bytes()), kind, size })
    });
    let mut rest = archive.into_inner();
    match header {
        Some(Ok(header)) => Ok(header),
        // The crate's own errors quote the bad bytes, and do not tell damage from a lost tail.
        Some(Err(error)) if error.kind() == io::ErrorKind::Other => {
            Err(match rest.get_mut().read(&mut [0])? {
                0 => io::ErrorKind::UnexpectedEof.into(),
                _ => io::Error::other("damaged: a tar header is not valid"),
            })
        }
        Some(Err(error)) => Err(error),
        None if rest.limit() == limits::TAR_HEADER_BYTES => Ok(Header::EndOfFile),
        None => Ok(Header::Zeros),
    }
}

/// Reads on past blocks of zeros, which checks gzip's checksum and finds archives that were joined.
fn next_member(stream: &mut impl Stream) -> io::Result<Option<Member>> {
    let mut closed = false;
    loop {
        match read_header(stream)? {
            Header::Zeros => closed = true,
            Header::EndOfFile if closed => return Ok(None),
            Header::EndOfFile => return Err(io::ErrorKind::UnexpectedEof.into()),
            Header::Member { name, kind, size } => {
                closed = false;
                let content = stream.content(size, size.wrapping_neg() % BLOCK_BYTES)?;
                let content = match kind {
                    EntryType::Directory | EntryType::XGlobalHeader => continue,
                    EntryType::Regular | EntryType::Continuous => content,
                    EntryType::Link | EntryType::Symlink => Content::NoFile(super::LINK.into()),
                    _ => Content::NoFile(NOT_REGULAR.into()),
                };
                return Ok(Some(Member { name, content }));
            }
        }
    }
}
