//! The data groups of a passport chip that hold a portrait (ICAO Doc 9303 part 10).

use super::tlv::{self, Element};
use super::{Contents, iso19794, iso39794};
use crate::codec::DecodeError;

const DG2: usize = 0x75;
const DG5: usize = 0x65;
const COUNT: usize = 0x02;
const TEMPLATE_GROUP: usize = 0x7F61;
const TEMPLATE: usize = 0x7F60;
const ISO_19794_DATA: usize = 0x5F2E;
const ISO_39794_DATA: usize = 0x7F2E;
const PORTRAIT: usize = 0x5F40;

pub(super) fn is_dg2(bytes: &[u8]) -> bool {
    tlv::opens_with(bytes, &[DG2, TEMPLATE_GROUP])
}

pub(super) fn is_dg5(bytes: &[u8]) -> bool {
    tlv::opens_with(bytes, &[DG5, COUNT]) || tlv::opens_with(bytes, &[DG5, PORTRAIT])
}

pub(super) fn read_dg2(bytes: &[u8], contents: &mut Contents) -> Result<(), DecodeError> {
    for group in Element::at(bytes, 0)?.children(TEMPLATE_GROUP) {
        read_counted(group?, TEMPLATE, contents, read_template)?;
    }
    Ok(())
}

pub(super) fn read_dg5(bytes: &[u8], contents: &mut Contents) -> Result<(), DecodeError> {
    read_counted(Element::at(bytes, 0)?, PORTRAIT, contents, |portrait, contents| {
        contents.add(portrait.range(), None)
    })
}

/// Reads each child that has `tag`, however many the group says there are.
fn read_counted(
    group: Element,
    tag: usize,
    contents: &mut Contents,
    read: fn(Element, &mut Contents) -> Result<(), DecodeError>,
) -> Result<(), DecodeError> {
    let mut found = 0;
    for child in group.children(tag) {
        read(child?, contents)?;
        found += 1;
    }
    if let Some(count) = group.integer(&[COUNT])?.filter(|&count| count != found) {
        contents.warn(format!("the data group announces {count} entries and holds {found}"));
    }
    Ok(())
}

/// The data's tag tells the generation; the template's header has no field that is always there
/// and right.
fn read_template(template: Element, contents: &mut Contents) -> Result<(), DecodeError> {
    if let Some(record) = template.find(&[ISO_19794_DATA])? {
        iso19794::read(record.bytes, record.range(), contents)
    } else if let Some(data) = template.find(&[ISO_39794_DATA])? {
        iso39794::read(data, contents)
    } else {
        Err(DecodeError::damaged(template.range().start, "a template holds no image data"))
    }
}
