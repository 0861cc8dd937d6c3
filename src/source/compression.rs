//! gzip, bzip2, xz and Zstandard, around a tar archive or a single file.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use lzma_rust2::XzReader;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

use super::limits;

const BUFFER_BYTES: usize = 64 << 10;
/// What the xz decoder needs beside its window.
const XZ_OVERHEAD_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub(super) enum Compression {
    Gzip,
    Bzip2,
    Xz,
    Zstandard,
}

impl Compression {
    pub(super) fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1F, 0x8B, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Some(Self::Bzip2),
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            // Parallel compressors start with a skippable frame (RFC 8878 section 3.1.2).
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => {
                Some(Self::Zstandard)
            }
            _ => None,
        }
    }

    pub(super) fn decompress<'a>(self, data: impl Read + Send + 'a) -> Decompressor<'a> {
        let input: Input = BufReader::with_capacity(BUFFER_BYTES, Box::new(data));
        Decompressor { compression: self, frame: Some(Frame::Between(input)) }
    }
}

/// Boxed, so that each decoder is compiled once.
type Input<'a> = BufReader<Box<dyn Read + Send + 'a>>;

/// A run of compressed data with a header and a checksum of its own. Joined files and parallel
/// compressors have several.
enum Frame<'a> {
    Between(Input<'a>),
    Gzip(Box<GzDecoder<Input<'a>>>),
    Bzip2(BzDecoder<Input<'a>>),
    Xz(Box<XzReader<Input<'a>>>),
    Zstandard(Box<StreamingDecoder<Input<'a>, FrameDecoder>>),
}

/// Reads frame after frame, and steps over the zeros that tapes and `dd` pad a file with.
pub(super) struct Decompressor<'a> {
    compression: Compression,
    /// `None` after a fault between frames.
    frame: Option<Frame<'a>>,
}

impl<'a> Frame<'a> {
    fn start(compression: Compression, mut input: Input<'a>) -> io::Result<Self> {
        Ok(match compression {
            Compression::Gzip => Self::Gzip(GzDecoder::new(input).into()),
            Compression::Bzip2 => Self::Bzip2(BzDecoder::new(input)),
            Compression::Xz => {
                let kibibytes = (limits::WINDOW_BYTES + XZ_OVERHEAD_BYTES) >> 10;
                Self::Xz(XzReader::new_mem_limit(input, false, kibibytes as u32).into())
            }
            Compression::Zstandard => {
                // The crate keeps the input of a frame that it refuses, so a skippable one is met here.
                let mut header = [0; 8];
                if let [0x50..=0x5F, ..] = input.fill_buf()? {
                    input.read_exact(&mut header)?;
                    let [.., a, b, c, d] = header;
                    let mut skipped = input.by_ref().take(u32::from_le_bytes([a, b, c, d]).into());
                    io::copy(&mut skipped, &mut io::sink())?;
                    if header[1..4] != [0x2A, 0x4D, 0x18] || skipped.limit() > 0 {
                        return Err(damage("a skippable Zstandard frame is not whole"));
                    }
                    return Ok(Self::Between(input));
                }
                let frame = StreamingDecoder::new_with_max_window_size(input, limits::WINDOW_BYTES);
                Self::Zstandard(frame.map_err(zstandard_fault)?.into())
            }
        })
    }

    /// The input after a frame that has been read to its end.
    fn finish(self) -> io::Result<Input<'a>> {
        Ok(match self {
            Self::Between(input) => input,
            Self::Gzip(frame) => frame.into_inner(),
            Self::Bzip2(frame) => frame.into_inner(),
            Self::Xz(frame) => frame.into_inner(),
            Self::Zstandard(frame) => {
                let (input, decoder) = frame.into_parts();
                let stated = decoder.get_checksum_from_data();
                if stated.is_some() && stated != decoder.get_calculated_checksum() {
                    return Err(damage("the Zstandard checksum is wrong"));
                }
                input
            }
        })
    }
}

impl Read for Decompressor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            let count = match self.frame.as_mut().ok_or_else(|| damage("a frame is not valid"))? {
                Frame::Between(input) => match skip_zeros(input)? {
                    true => 0,
                    false => break,
                },
                Frame::Gzip(frame) => frame.read(buffer)?,
                Frame::Bzip2(frame) => frame.read(buffer)?,
                Frame::Xz(frame) => frame.read(buffer).map_err(xz_fault)?,
                Frame::Zstandard(frame) => frame.read(buffer).map_err(|error| {
                    let is_spent = frame.get_mut().fill_buf().is_ok_and(<[u8]>::is_empty);
                    if is_spent { ErrorKind::UnexpectedEof.into() } else { damage(error) }
                })?,
            };
            if count > 0 {
                return Ok(count);
            }
            self.frame = match self.frame.take() {
                Some(Frame::Between(input)) => Some(Frame::start(self.compression, input)?),
                frame => frame.map(Frame::finish).transpose()?.map(Frame::Between),
            };
        }
        Ok(0)
    }
}

/// Returns whether anything follows the zeros.
fn skip_zeros(input: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let buffer = input.fill_buf()?;
        let (zeros, length) = (buffer.iter().take_while(|&&byte| byte == 0).count(), buffer.len());
        input.consume(zeros);
        if zeros < length || length == 0 {
            return Ok(length > 0);
        }
    }
}

fn damage(cause: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.to_string())
}

fn window_too_large() -> io::Error {
    let mebibytes = limits::WINDOW_BYTES >> 20;
    io::Error::other(format!(
        "too large: it was compressed with a window of more than {mebibytes} MiB"
    ))
}

fn xz_fault(error: io::Error) -> io::Error {
    match error.kind() {
        ErrorKind::OutOfMemory => window_too_large(),
        ErrorKind::Other => damage(error),
        _ => error,
    }
}

fn zstandard_fault(error: FrameDecoderError) -> io::Error {
    use ReadFrameHeaderError::{BadMagicNumber, InvalidFrameDescriptor};
    match error {
        FrameDecoderError::WindowSizeTooBig { .. } => window_too_large(),
        FrameDecoderError::ReadFrameHeaderError(ref fault)
            if !matches!(fault, BadMagicNumber(_) | InvalidFrameDescriptor(_)) =>
        {
            ErrorKind::UnexpectedEof.into()
        }
        _ => damage(error),
    }
}

/// Names damage as the decoders do, and leaves the system's errors and our limits as they are.
pub(super) fn explain(error: io::Error) -> io::Error {
    match error.kind() {
        ErrorKind::UnexpectedEof => io::Error::other("truncated: the data ends too early"),
        ErrorKind::InvalidData | ErrorKind::InvalidInput => {
            io::Error::other(format!("damaged: {error}"))
        }
        _ => error,
    }
}

/// Refuses a decompression bomb.
pub(super) fn check_expansion(compressed: u64, expanded: u64, allowance: u64) -> io::Result<()> {
    if expanded > most_expanded(compressed, allowance) {
        let limit = limits::EXPANSION;
        let cause =
            format!("{compressed} bytes expand to {expanded} or more; the limit is {limit} times");
        return Err(io::Error::other(format!("too large: {cause}")));
    }
    Ok(())
}

pub(super) fn most_expanded(compressed: u64, allowance: u64) -> u64 {
    compressed.saturating_mul(limits::EXPANSION).saturating_add(allowance)
}
