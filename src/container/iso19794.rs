//! The face record of ISO/IEC 19794-5:2005, which first-generation passports and PIV cards hold.

use std::ops::Range;

use super::landmarks::{Landmarks, Point};
use super::{Contents, big_endian, span};
use crate::codec::{DecodeError, Fault, Format};

const RECORD_HEADER_BYTES: usize = 14;
const FACE_HEADER_BYTES: usize = 20;
const POINT_BYTES: usize = 8;
const IMAGE_HEADER_BYTES: usize = 12;
/// JPEG's EOI and JPEG 2000's EOC are the same two bytes.
const END_MARKER: [u8; 2] = [0xFF, 0xD9];

pub(super) fn is_record(bytes: &[u8]) -> bool {
    bytes.starts_with(b"FAC\0")
}

/// Reads the record in `enclosure`. That bounds it, since issued documents misstate its length.
pub(super) fn read(
    bytes: &[u8],
    enclosure: Range<usize>,
    contents: &mut Contents,
) -> Result<(), DecodeError> {
    let (start, bytes) = (enclosure.start, &bytes[..enclosure.end]);
    let header = &bytes[span(bytes, start, RECORD_HEADER_BYTES, "the face record's header")?];
    if !is_record(header) {
        return Err(DecodeError::damaged(start, "the face record does not start with FAC"));
    }
    if &header[4..7] != b"010" {
        let version = header[4..7].escape_ascii();
        let detail = format!("ISO/IEC 19794-5 version {version}; only 010 (2005) is read");
        return Err(DecodeError::new(Fault::Unsupported, detail).at(start + 4));
    }
    let mut next = start + RECORD_HEADER_BYTES;
    for faces_after in (0..big_endian(&header[12..14])).rev() {
        next = read_face(bytes, next, faces_after == 0, contents)?;
    }
    let (stated, actual) = (big_endian(&header[8..12]), next - start);
    if stated != actual {
        contents.warn(format!("the face record states {stated} bytes and has {actual}"));
    }
    Ok(())
}

/// Reads the face block at `start` and returns its end.
fn read_face(
    bytes: &[u8],
    start: usize,
    last: bool,
    contents: &mut Contents,
) -> Result<usize, DecodeError> {
    let header = span(bytes, start, FACE_HEADER_BYTES, "a face block's header")?;
    let length = big_endian(&bytes[start..start + 4]);
    let point_count = big_endian(&bytes[start + 4..start + 6]);
    let points = span(bytes, header.end, point_count * POINT_BYTES, "the feature point list")?;
    let information = span(bytes, points.end, IMAGE_HEADER_BYTES, "the image information")?;
    if length < information.end - start {
        let detail = format!("a face block of {length} bytes is shorter than its headers");
        return Err(DecodeError::damaged(start, detail));
    }

    // The image has no length of its own, and the block's can be a few bytes out. The last image
    // therefore runs to the end of the enclosure, unless it is visibly complete before that.
    let complete = |end: usize| bytes[..end].ends_with(&END_MARKER);
    let end = match span(bytes, start, length, "a face block") {
        Ok(block) if !last || complete(block.end) || block.end == information.end => block.end,
        Err(error) if !last || !complete(bytes.len()) => return Err(error),
        _ => bytes.len(),
    };
    if end - start != length {
        contents.warn(format!("a face block states {length} bytes and has {}", end - start));
    }

    let image = information.end..end;
    let stated = if bytes[information.start + 1] == 0 { Format::Jpeg } else { Format::Jpeg2000 };
    if let Some(actual) = Format::of(&bytes[image.clone()]).filter(|&actual| actual != stated) {
        let (stated, actual) = (stated.name(), actual.name());
        contents.warn(format!("the face record names {stated} and holds {actual}"));
    }

    let mut landmarks = Landmarks::default();
    for point in bytes[points].chunks_exact(POINT_BYTES) {
        let (is_mpeg4, code) = (point[0] == 1, usize::from(point[1]));
        if let Some(eye) = Point::mpeg4(code >> 4, code & 15).filter(|_| is_mpeg4) {
            landmarks.set(eye, big_endian(&point[2..4]), big_endian(&point[4..6]));
        }
    }
    contents.add(image, landmarks.eyes())?;
    Ok(end)
}
