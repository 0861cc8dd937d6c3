//! The face image data block of ISO/IEC 39794-5, which second-generation passports hold.
//!
//! Tags are context-specific, so each constant is a path from a named parent.

use super::Contents;
use super::landmarks::{Landmarks, Point};
use super::tlv::{self, Element};
use crate::codec::DecodeError;

/// The CBEFF wrapper, which a block saved on its own may keep.
const WRAPPER: usize = 0xA1;
const BLOCK: usize = 0x65;
const SEQUENCE: usize = 0x30;
// From the block.
const VERSION: usize = 0xA0;
const REPRESENTATIONS: usize = 0xA1;
// From a representation.
const IMAGE: &[usize] = &[0xA1, 0xA0, 0xA0, 0x80];
const LANDMARKS: usize = 0xA9;
// From a landmark.
const MPEG4_POINT: &[usize] = &[0xA0, 0xA0, 0xA0, 0xA1, 0x80];
const ANTHROPOMETRIC_NAME: &[usize] = &[0xA0, 0xA0, 0xA1, 0xA0, 0xA0, 0xA1, 0x80];
const ANTHROPOMETRIC_ID: &[usize] = &[0xA0, 0xA0, 0xA1, 0xA0, 0xA2, 0xA1, 0x80];
const X: &[usize] = &[0xA1, 0xA0, 0xA0, 0x80];
const Y: &[usize] = &[0xA1, 0xA0, 0xA0, 0x81];

pub(super) fn is_block(bytes: &[u8]) -> bool {
    tlv::opens_with(bytes, &[BLOCK, VERSION, 0x80])
        || tlv::opens_with(bytes, &[WRAPPER, BLOCK, VERSION])
}

/// Reads the block that `outer` is, or wraps.
pub(super) fn read(outer: Element, contents: &mut Contents) -> Result<(), DecodeError> {
    let inner = if outer.tag == BLOCK { outer } else { outer.find(&[WRAPPER])?.unwrap_or(outer) };
    let block = if inner.tag == BLOCK { Some(inner) } else { inner.find(&[BLOCK])? };
    let block = block.ok_or_else(|| {
        DecodeError::damaged(outer.range().start, "no ISO/IEC 39794-5 face image data block")
    })?;
    let Some(representations) = block.find(&[REPRESENTATIONS])? else { return Ok(()) };
    for representation in representations.children(SEQUENCE) {
        let representation = representation?;
        let Some(image) = representation.find(IMAGE)? else {
            contents.warn("a representation has no two-dimensional image".into());
            continue;
        };
        // A face can be matched without its landmarks.
        let landmarks = read_landmarks(representation).unwrap_or_else(|error| {
            contents.warn(format!("the landmarks are not used: {error}"));
            Landmarks::default()
        });
        contents.add(image.range(), landmarks.eyes())?;
    }
    Ok(())
}

fn read_landmarks(representation: Element) -> Result<Landmarks, DecodeError> {
    let mut landmarks = Landmarks::default();
    let Some(list) = representation.find(&[LANDMARKS])? else { return Ok(landmarks) };
    for landmark in list.children(SEQUENCE) {
        let landmark = landmark?;
        let named = landmark.integer(ANTHROPOMETRIC_NAME)?.or(landmark.integer(ANTHROPOMETRIC_ID)?);
        // These are positions in the standard's enumerations, not MPEG-4 numbers.
        let point = match (landmark.integer(MPEG4_POINT)?, named) {
            (Some(84), _) => Point::LeftCentre,
            (Some(85), _) => Point::RightCentre,
            (Some(18), _) | (_, Some(21)) => Point::LeftPupil,
            (Some(19), _) | (_, Some(22)) => Point::RightPupil,
            _ => continue,
        };
        if let (Some(x), Some(y)) = (landmark.integer(X)?, landmark.integer(Y)?) {
            landmarks.set(point, x, y);
        }
    }
    Ok(landmarks)
}
