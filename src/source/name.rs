//! What the name of a file says about it, and the order of names.

use std::cmp::Ordering;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

/// Formats that are not read are here too: a face saved as TIFF must not vanish in silence.
const IMAGE_ENDINGS: &[&str] = &[
    ".jp2", ".jpg", ".jpeg", ".j2k", ".j2c", ".jpc", ".jpx", ".jpf", ".jph", ".jhc", ".jpe",
    ".jfif", ".png", ".pgm", ".ppm", ".pnm", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".heic",
    ".avif", ".jxl",
];
const RECORD_ENDINGS: &[&str] =
    &[".dg2", ".dg5", ".fac", ".bdb", ".cbeff", ".an2", ".an2k", ".eft", ".nist"];
const ARCHIVE_ENDINGS: &[&str] = &[".zip", ".tar", ".tar.gz", ".tgz"];

/// Whether `path` has one of the `endings`, in any case.
pub(super) fn ends_with(path: &Path, endings: &[&str]) -> bool {
    let path = path.as_os_str().as_encoded_bytes();
    endings.iter().any(|ending| {
        path[path.len().saturating_sub(ending.len())..].eq_ignore_ascii_case(ending.as_bytes())
    })
}

pub(super) fn is_archive(path: &Path) -> bool {
    ends_with(path, ARCHIVE_ENDINGS)
}

/// Whether a file of this name ought to hold a face.
pub(super) fn promises_faces(path: &Path) -> bool {
    ends_with(path, IMAGE_ENDINGS) || ends_with(path, RECORD_ENDINGS) || is_archive(path)
}

/// Whether this is the metadata that macOS leaves beside a file, under that file's extension.
pub(super) fn is_finder_clutter(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"))
        || path.iter().any(|part| part == "__MACOSX")
}

/// A label with its accents composed. macOS stores them apart, which must not make two people of one.
pub(super) fn composed(label: String) -> String {
    if label.is_ascii() { label } else { label.nfc().collect() }
}

/// Orders names as people do, with runs of digits compared as numbers. Only equal names tie.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    natural_byte_order(a.as_bytes(), b.as_bytes())
}

pub(super) fn natural_byte_order(a: &[u8], b: &[u8]) -> Ordering {
    let (mut rest_a, mut rest_b) = (a, b);
    while let ([first_a, tail_a @ ..], [first_b, tail_b @ ..]) = (rest_a, rest_b) {
        let order = if first_a.is_ascii_digit() && first_b.is_ascii_digit() {
            take_number(&mut rest_a).cmp(&take_number(&mut rest_b))
        } else {
            (rest_a, rest_b) = (tail_a, tail_b);
            first_a.cmp(first_b)
        };
        if order.is_ne() {
            return order;
        }
    }
    rest_a.len().cmp(&rest_b.len()).then_with(|| a.cmp(b))
}

/// Takes the leading digits off `text`, as a key that orders numbers of any length.
fn take_number<'a>(text: &mut &'a [u8]) -> (usize, &'a [u8]) {
    let zeros = text.iter().take_while(|&&byte| byte == b'0').count();
    let length = text[zeros..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (digits, rest) = text[zeros..].split_at(length);
    *text = rest;
    (length, digits)
}
