//! Tells plain text from text that carries data, such as JSON or XML with a portrait in base64.

use std::io::{self, Read};

use memchr::memmem;

use super::sniff::fill;

const CHUNK_BYTES: usize = 64 << 10;
/// Digits of base64 or hexadecimal that could hold a face: some 500 bytes, as a QR code has room for.
const RUN_DIGITS: usize = 700;
/// Different digits in such a run. A ruled line or a row of zeros has fewer.
const RUN_VARIETY: u32 = 12;
/// Encoders wrap their lines at this length or later, so white space after a shorter word ends a run.
const WRAPPED_DIGITS: usize = 60;
/// How JPEG, JP2, a JPEG 2000 codestream and PNG start when their bytes are written as text, in
/// lower case and without spaces. They find an image that is not in one run of digits.
const SPELLED_SIGNATURES: [&[&str]; 4] = [
    // Lists of unsigned and of signed bytes.
    &["255,216,255,", "12,106,80,32,32,", "255,79,255,81,", "137,80,78,71,", "0xff,0xd8,"],
    &["-1,-40,-1,", "-1,79,-1,81,", "-119,80,78,71,"],
    // Quoted strings.
    &[
        r"\xff\xd8\xff",
        r"\x0cjp\r\n\x87",
        r"\xffo\xffq",
        r"\x89png",
        r"\u00ff\u00d8",
        r"\377\330\377",
    ],
    // Hexadecimal in pairs, and base64 in short lines.
    &[
        "ffd8ffe000",
        "ffd8ffdb00",
        "000c6a502020",
        "ff4fff5100",
        "89504e470d",
        "/9j/4aaq",
        "aaaadgpq",
        "ivborw0k",
    ],
];
/// No signature is longer.
const SIGNATURE_BYTES: usize = 16;

fn is_utf16(head: &[u8]) -> bool {
    matches!(head, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
}

/// Whether a byte is none that text has: tabs, line and page ends, and the escapes of a log pass.
fn is_binary(byte: u8) -> bool {
    byte < b' ' && !matches!(byte, b'\t'..=b'\r' | 0x1A | 0x1B)
}

/// PDF and PostScript start as text does, and hold pictures in many encodings.
pub(super) fn is_start_of_text(head: &[u8]) -> bool {
    let is_document = head.starts_with(b"%PDF") || head.starts_with(b"%!PS");
    is_utf16(head) || !(is_document || head.iter().copied().any(is_binary))
}

/// Reads a text to its end, and says what it is if it holds more than words.
pub(super) fn beyond_words(head: &[u8], rest: &mut dyn Read) -> io::Result<Option<&'static str>> {
    // Certificates and signatures are in base64 too, and often lie beside a passport's files.
    let is_armoured = ["CERTIFICATE", "PGP SIGNATURE", "PGP PUBLIC", "X509 CRL"]
        .iter()
        .any(|what| head.starts_with(format!("-----BEGIN {what}").as_bytes()));
    let (mut run, mut squeezed) = (Run::default(), Vec::new());
    let (mut file, mut buffer) = (head.chain(rest), vec![0; CHUNK_BYTES]);
    loop {
        let chunk = fill(&mut file, &mut buffer)?;
        if chunk.is_empty() {
            return Ok(None);
        }
        if !is_utf16(head) && chunk.iter().copied().any(is_binary) {
            return Ok(Some("text with binary data in it"));
        }
        // Without its zeros, ASCII in UTF-16 is ASCII.
        let mut bytes = chunk.iter().copied().filter(|&byte| byte != 0);
        squeezed.drain(..squeezed.len().saturating_sub(SIGNATURE_BYTES));
        squeezed.extend(
            bytes.clone().filter(|&byte| byte > b' ').map(|byte| byte.to_ascii_lowercase()),
        );
        let is_spelled = |signature: &&str| memmem::find(&squeezed, signature.as_bytes()).is_some();
        if SPELLED_SIGNATURES.iter().copied().flatten().any(is_spelled)
            || (!is_armoured && bytes.any(|byte| run.push(byte)))
        {
            return Ok(Some("text with encoded data in it, which may be a portrait"));
        }
    }
}

/// The digits of base64 or hexadecimal that have followed one another so far.
#[derive(Default)]
struct Run {
    digits: usize,
    /// Digits since the last white space.
    word: usize,
    /// A bit for each different digit.
    variety: u128,
    /// Whether this is inside a reference such as `&#13;`, which is how XML may end a line.
    in_reference: bool,
}

impl Run {
    /// Returns whether the run has become long enough to hold a face.
    fn push(&mut self, byte: u8) -> bool {
        match byte {
            // The last two escape digits and line ends in JSON and in URLs.
            b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'+' | b'/' | b'-' | b'_' | b'\\' | b'%' => {
                (self.digits, self.word) = (self.digits + 1, self.word + 1);
                self.variety |= 1 << byte;
            }
            b'&' => self.in_reference = true,
            b'#' | b';' if self.in_reference => self.in_reference = byte == b'#',
            _ if byte.is_ascii_whitespace() && !(1..WRAPPED_DIGITS).contains(&self.word) => {
                self.word = 0
            }
            _ => *self = Self::default(),
        }
        self.digits >= RUN_DIGITS && self.variety.count_ones() >= RUN_VARIETY
    }
}
