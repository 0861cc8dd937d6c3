//! Reads as much of a file as it takes to tell whether it holds faces, is harmless, or is neither.
//!
//! Only what is known to hold no face is harmless. Anything else is named to the user.

use std::cell::RefCell;
use std::io::{self, Cursor, Read};

use memchr::memmem;

use super::compression::{Compression, check_expansion, explain, most_expanded};
use super::{limits, text};
use crate::codec::DecodeError;
use crate::container::{Kind, foreign, xml_kind};
use crate::limits::FILE_BYTES;

/// How much is read before deciding whether a file is worth reading. Most portraits fit.
const HEAD_BYTES: usize = 64 << 10;

pub(super) const EMPTY: &str = "empty";
pub(super) const GALLERY: &str = "a stored gallery";
const ARCHIVE: &str =
    "an archive, which is read only if it is named as one or is the source itself";

/// What a file turned out to be.
#[derive(Clone)]
pub(super) enum Found {
    /// An image or a face record, whole.
    Faces(Vec<u8>),
    /// Something that holds no face, and what it is.
    Harmless(&'static str),
    /// Something that may hold a face, and what it is.
    Unread(String),
}

/// The bytes of a file.
#[derive(Clone, Copy)]
pub(super) struct Size {
    /// What it is said to have, which may be wrong.
    pub stated: u64,
    /// What it takes up on disk, at most.
    pub stored: u64,
}

impl Size {
    pub(super) fn uncompressed(bytes: u64) -> Self {
        Self { stated: bytes, stored: bytes }
    }

    fn check(self, bytes: u64) -> io::Result<()> {
        check_size(bytes)?;
        check_expansion(self.stored, bytes, limits::FILE_ALLOWANCE)
    }

    /// Gives `read` the rest of a file whose head has been read, and fails if that is too long.
    fn read_rest<T>(
        self,
        rest: &mut dyn Read,
        read: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> io::Result<T> {
        self.check(self.stated)?;
        let too_many = most_expanded(self.stored, limits::FILE_ALLOWANCE).min(FILE_BYTES) + 1;
        let mut rest = rest.take(too_many - HEAD_BYTES as u64);
        let value = read(&mut rest)?;
        self.check(too_many - rest.limit()).map(|()| value)
    }
}

pub(super) fn check_size(size: u64) -> io::Result<()> {
    DecodeError::check_limit("bytes", size, FILE_BYTES).map_err(io::Error::other)
}

/// Tells what a file is, through one layer of compression.
///
/// `size` is not asked of a small image, which saves a system call on every ordinary file.
pub(super) fn sniff(
    file: &mut (dyn Read + Send),
    size: impl FnOnce() -> io::Result<Size>,
) -> io::Result<Found> {
    let head = read_head(file)?;
    if head.len() < HEAD_BYTES && Kind::of(&head).is_some() {
        return Ok(Found::Faces(head));
    }
    let size = size()?;
    let Some(compression) = Compression::of(&head) else { return classify(head, file, size) };
    let mut inner = compression.decompress(Cursor::new(head).chain(file));
    let size = Size { stated: 0, ..size };
    read_head(&mut inner).and_then(|head| classify(head, &mut inner, size)).map_err(explain)
}

fn classify(mut head: Vec<u8>, rest: &mut dyn Read, size: Size) -> io::Result<Found> {
    if Kind::of(&head).or_else(|| xml_kind(&head)).is_some() {
        size.read_rest(rest, |rest| {
            head.try_reserve_exact((size.stated as usize).saturating_sub(head.len()))?;
            rest.read_to_end(&mut head)
        })?;
        return Ok(Found::Faces(head));
    }
    if let Some(what) = own_output(&head).or(head.is_empty().then_some(EMPTY)) {
        return Ok(Found::Harmless(what));
    }
    if text::is_start_of_text(&head) {
        return Ok(match size.read_rest(rest, |rest| text::beyond_words(&head, rest))? {
            None => Found::Harmless("text"),
            Some(what) => Found::Unread(what.into()),
        });
    }
    if let Some(what) = foreign::faceless(&head) {
        return Ok(Found::Harmless(what));
    }
    if head.starts_with(b"PK\x03\x04") {
        return zipped(head, rest);
    }
    let file = foreign::format_name(&head).map(|name| match name.as_str() {
        "tar" => ARCHIVE.into(),
        _ => format!("a file in {name} format"),
    });
    let mut what = file.unwrap_or("data of no known format".into());
    if let Some((format, at)) = foreign::image_within(&head).filter(|_| what != ARCHIVE) {
        what += &format!(", which seems to hold a {} image from byte {at}", format.name());
    }
    Ok(Found::Unread(what))
}

/// What this is, if it is one of the files that coeface leaves beside photographs.
fn own_output(head: &[u8]) -> Option<&'static str> {
    let contains = |mark: &[u8]| memmem::find(&head[..head.len().min(1024)], mark).is_some();
    if head.starts_with(super::DATABASE_SIGNATURE) && head.get(68..72) == Some(b"coef") {
        Some(GALLERY)
    } else if head.starts_with(b"coeidx") {
        Some("a gallery's index")
    } else {
        contains(br#"<meta name="generator" content="coeface">"#).then_some("a report of coeface's")
    }
}

/// Office documents and workbooks are zip archives that keep their pictures in certain folders.
/// A zip archive spells out the names of its members.
fn zipped(mut bytes: Vec<u8>, rest: &mut dyn Read) -> io::Result<Found> {
    let is_whole = (rest.take(limits::DOCUMENT_BYTES).read_to_end(&mut bytes)? as u64)
        < limits::DOCUMENT_BYTES;
    let names =
        |parts: &[&str]| parts.iter().any(|part| memmem::find(&bytes, part.as_bytes()).is_some());
    Ok(if !names(&["[Content_Types].xml", "mimetypeapplication/vnd.oasis"]) {
        Found::Unread(ARCHIVE.into())
    } else if !is_whole || names(&["/media/", "/embeddings/", "Pictures/"]) {
        Found::Unread("an office document that may hold pictures".into())
    } else {
        Found::Harmless("an office document without pictures")
    })
}

fn read_head(file: &mut dyn Read) -> io::Result<Vec<u8>> {
    thread_local! {
        static HEAD: RefCell<Vec<u8>> = RefCell::new(vec![0; HEAD_BYTES]);
    }
    HEAD.with_borrow_mut(|head| fill(file, head).map(<[u8]>::to_vec))
}

/// Reads until `buffer` is full or the data ends, and returns what was read.
pub(super) fn fill<'a>(reader: &mut dyn Read, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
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
