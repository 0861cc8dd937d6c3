//! EXIF orientation (CIPA DC-008, tag 274): how the stored image must be turned to stand upright.

use ndarray::Axis;

use crate::plane::SampledPlane;

/// The value of the tag, 1 to 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orientation(u8);

impl Default for Orientation {
    fn default() -> Self {
        Self(1)
    }
}

impl Orientation {
    /// Reads the tag from EXIF data. Viewers show the image as stored if they cannot.
    pub fn from_exif(tiff: &[u8]) -> Self {
        exif::Reader::new()
            .continue_on_error(true)
            .read_raw(tiff.to_vec())
            .or_else(|error| error.distill_partial_result(drop))
            .ok()
            .and_then(|exif| {
                exif.get_field(exif::Tag::Orientation, exif::In::PRIMARY)?.value.get_uint(0)
            })
            .filter(|value| (1..=8).contains(value))
            .map_or_else(Self::default, |value| Self(value as u8))
    }

    /// The value of the tag, unless the image is stored upright.
    pub fn turned(self) -> Option<u8> {
        (self != Self::default()).then_some(self.0)
    }

    /// Turns a plane of the stored image upright.
    pub fn apply(self, mut plane: SampledPlane) -> SampledPlane {
        if self.0 >= 5 {
            plane.samples.swap_axes(0, 1);
            plane.image_size.reverse();
            plane.origin.reverse();
            plane.step.reverse();
        }
        let mirrored = [matches!(self.0, 2 | 3 | 6 | 7), matches!(self.0, 3 | 4 | 7 | 8)];
        for axis in (0..2).filter(|&axis| mirrored[axis]) {
            let along = Axis(1 - axis);
            plane.samples.invert_axis(along);
            let span = (plane.samples.len_of(along) - 1) as f32 * plane.step[axis];
            plane.origin[axis] = (plane.image_size[axis] - 1) as f32 - (plane.origin[axis] + span);
        }
        if !plane.samples.is_standard_layout() {
            plane.samples = plane.samples.as_standard_layout().into_owned();
        }
        plane
    }
}
