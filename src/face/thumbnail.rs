//! The small grey picture that is all that recognition sees of a photograph.

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::pose::{Frame, Pose};
use crate::plane::{Eyes, SampledPlane, grey_level};
use crate::simd::dispatch;
use crate::transform::resample::resample;

const LEN: usize = Thumbnail::WIDTH * Thumbnail::HEIGHT;
/// A close-up's width, and how far its middle lies below the eyes, in eye distances.
pub(super) const CLOSE_UP_WIDTH: f32 = 3.4;
const CLOSE_UP_DROP: f32 = 0.25;
/// Grey levels by which the samples of a blank image may differ.
const BLANK_LEVELS: u8 = 3;

/// A whole photograph, stretched to a fixed number of 8-bit samples.
///
/// It depends on no method, and hardly on the codec or the size of the photograph. If the face is
/// small, a second such picture of the part around it comes with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thumbnail {
    samples: Samples,
    image_size: [usize; 2],
    eyes: Option<Eyes>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    close_up: Option<Box<CloseUp>>,
}

/// The part of a photograph around a face that is too small in the thumbnail of the whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct CloseUp {
    /// The part's top left pixel, which may lie outside the photograph.
    corner: [f32; 2],
    thumbnail: Thumbnail,
}

impl Thumbnail {
    /// Samples in a row.
    pub const WIDTH: usize = 64;
    /// Rows.
    pub const HEIGHT: usize = 80;

    /// Resamples `luma`, and keeps the `eyes` that a manifest or a record gave.
    pub fn new(luma: &SampledPlane, eyes: Option<Eyes>) -> Self {
        let plane = resample(luma, [Self::WIDTH, Self::HEIGHT]);
        let values = plane.as_slice().expect("standard layout");
        let mut samples = Box::new([0; LEN]);
        dispatch!(crate::simd::level(), _ => round(values, &mut samples));
        Self { samples: Samples(samples), image_size: luma.image_size, eyes, close_up: None }
    }

    /// Adds a close-up from `luma` of the face at `pose`, framed as in a passport.
    pub(super) fn add_close_up(&mut self, luma: &SampledPlane, frame: Frame, pose: Pose) {
        let width = (CLOSE_UP_WIDTH * pose.scale() * frame.unit).round().max(1.0);
        let size = [width, (width * Self::HEIGHT as f32 / Self::WIDTH as f32).round()];
        let middle = pose.point([0.0, CLOSE_UP_DROP]);
        let corner = [0, 1].map(|axis| (middle[axis] * frame.unit - size[axis] / 2.0).round());
        let eyes = self.eyes.map(|eyes| eyes.moved(corner.map(|at| -at)));
        let thumbnail = Self::new(&luma.part(corner, size.map(|side| side as usize)), eyes);
        self.close_up = Some(CloseUp { corner, thumbnail }.into());
    }

    /// Whether all its samples are of about one grey.
    pub(super) fn is_blank(&self) -> bool {
        let first = self.bytes()[0];
        self.bytes().iter().all(|sample| sample.abs_diff(first) <= BLANK_LEVELS)
    }

    /// Whether the face is looked for in a square image, as identity QR codes hold.
    pub(super) fn is_square(&self) -> bool {
        let [width, height] = self.nearest_view().0.image_size;
        self.close_up.is_none() && width.abs_diff(height) <= width / 32
    }

    /// The picture in which to look for the face, and its top left pixel in the photograph.
    pub(crate) fn nearest_view(&self) -> (&Self, [f32; 2]) {
        self.close_up.as_ref().map_or((self, [0.0; 2]), |it| (&it.thumbnail, it.corner))
    }

    /// The samples, [`Self::HEIGHT`] rows of [`Self::WIDTH`].
    pub fn samples(&self) -> ArrayView2<'_, u8> {
        ArrayView2::from_shape((Self::HEIGHT, Self::WIDTH), self.bytes()).expect("a fixed shape")
    }

    /// The samples, row after row.
    pub fn bytes(&self) -> &[u8; LEN] {
        &self.samples.0
    }

    /// Width and height of the photograph in pixels, which give the true aspect ratio.
    pub fn image_size(&self) -> [usize; 2] {
        self.image_size
    }

    /// The eye positions that came with the photograph, plausible or not.
    pub fn given_eyes(&self) -> Option<Eyes> {
        self.eyes
    }
}

#[inline(always)]
fn round(values: &[f32], samples: &mut [u8; LEN]) {
    for (sample, &value) in samples.iter_mut().zip(values) {
        *sample = grey_level(value);
    }
}

/// Stored as one string of bytes, not as a list of numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "ByteBuf", into = "ByteBuf")]
struct Samples(Box<[u8; LEN]>);

impl From<Samples> for ByteBuf {
    fn from(samples: Samples) -> Self {
        Self::from(Vec::from(samples.0 as Box<[u8]>))
    }
}

impl TryFrom<ByteBuf> for Samples {
    type Error = &'static str;

    fn try_from(bytes: ByteBuf) -> Result<Self, Self::Error> {
        bytes.into_vec().try_into().map(Self).map_err(|_| "a thumbnail of another size")
    }
}
