//! What the name of a file says about it, and the order of names.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ffi::OsStr;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

/// Formats that are not read are here too: an empty `1.heic` is a lost face.
const IMAGE_ENDINGS: &[&str] = &[
    ".jp2", ".jpg", ".jpeg", ".j2k", ".j2c", ".jpc", ".jpx", ".jpf", ".jph", ".jhc", ".jpe",
    ".jfif", ".png", ".pgm", ".ppm", ".pnm", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".heic",
    ".avif", ".jxl",
];
const RECORD_ENDINGS: &[&str] =
    &[".dg2", ".dg5", ".fac", ".bdb", ".cbeff", ".an2", ".an2k", ".eft", ".nist"];
const ARCHIVE_ENDINGS: &[&str] = &[
    ".zip",
    ".tar",
    ".tar.gz",
    ".tgz",
    ".tar.bz2",
    ".tbz2",
    ".tbz",
    ".tar.xz",
    ".txz",
    ".tar.zst",
    ".tar.zstd",
    ".tzst",
];
const COMPRESSION_ENDINGS: &[&str] = &[".gz", ".bz2", ".xz", ".zst", ".zstd"];

/// The names, in lower case, of files and folders that systems leave among their users' files.
/// Many hold small or old copies of the photographs beside them. `*` stands for any ending.
const CLUTTER: [(&str, &[&str]); 4] = [
    (
        "a file system's own data",
        &[
            "._*",
            "__macosx",
            ".ds_store",
            ".appledouble",
            ".appledb",
            ".spotlight-v100",
            ".fseventsd",
            "desktop.ini",
            "system volume information",
            "_vti_cnf",
        ],
    ),
    (
        "previews",
        &[
            "thumbs.db*",
            "ehthumbs*",
            "@eadir",
            ".@__*",
            "@__thumb",
            ".wdmc",
            ".thumbnails",
            ".thumbs",
            ".sh_thumbnails",
            ".xvpics",
            ".thumbdata*",
            ".bridgecache*",
            "zbthumbnail.info",
        ],
    ),
    (
        "deleted files",
        &[
            "$recycle.bin",
            "#recycle",
            "@recycle",
            ".recycle",
            ".trash",
            ".trashes",
            ".trash-*",
            ".dtrash",
        ],
    ),
    (
        "earlier versions",
        &[
            ".git",
            ".hg",
            ".svn",
            ".snapshot",
            ".snapshots",
            "#snapshot",
            "@recently-snapshot",
            ".stversions",
            ".ipynb_checkpoints",
        ],
    ),
];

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

/// `1.jpg` for `1.jpg.gz`.
pub(super) fn uncompressed(path: &Path) -> Cow<'_, Path> {
    if ends_with(path, COMPRESSION_ENDINGS) { path.with_extension("").into() } else { path.into() }
}

/// Whether a file of this name ought to hold a face.
pub(super) fn promises_faces(path: &Path) -> bool {
    let inner = uncompressed(path);
    ends_with(&inner, IMAGE_ENDINGS) || ends_with(&inner, RECORD_ENDINGS) || is_archive(path)
}

/// What this is, if it is or lies within something that a system left and no user put there.
pub(super) fn clutter(path: &Path) -> Option<&'static str> {
    let fits = |name: &[u8], pattern: &str| match pattern.strip_suffix('*') {
        Some(start) => {
            name.get(..start.len()).is_some_and(|name| name.eq_ignore_ascii_case(start.as_bytes()))
        }
        None => name.eq_ignore_ascii_case(pattern.as_bytes()),
    };
    path.iter().map(OsStr::as_encoded_bytes).find_map(|name| {
        let mut kinds = CLUTTER.iter();
        kinds.find(|kind| kind.1.iter().any(|pattern| fits(name, pattern))).map(|kind| kind.0)
    })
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
