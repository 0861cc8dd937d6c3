//! The small grey picture that is all that recognition sees of a photograph.

use ndarray::{ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::plane::{Eyes, SampledPlane, grey_level};
use crate::simd::dispatch;
use crate::transform::resample::resample;

const LEN: usize = Thumbnail::WIDTH * Thumbnail::HEIGHT;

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

    /// Adds a close-up of the part of `luma` that has this top left `corner` and `size`, in pixels.
    pub(super) fn with_close_up(
        self,
        luma: &SampledPlane,
        corner: [f32; 2],
        size: [usize; 2],
    ) -> Self {
        // The plane is cut first, since the resampler chooses its filter by the plane's size.
        let [across, down] = [0, 1].map(|axis| {
            let count = luma.samples.len_of(Axis(1 - axis));
            let sample = |pixel: f32| (pixel - luma.origin[axis]) / luma.step[axis];
            let margin = size[axis] as f32 / 16.0;
            let first = (sample(corner[axis] - margin) as usize).min(count - 1);
            let last = sample(corner[axis] + size[axis] as f32 + margin) as usize + 2;
            first..last.clamp(first + 1, count)
        });
        let origin = |axis: usize, first: usize| {
            luma.origin[axis] + first as f32 * luma.step[axis] - corner[axis]
        };
        let part = SampledPlane {
            origin: [origin(0, across.start), origin(1, down.start)],
            samples: luma.samples.slice(s![down, across]).to_owned(),
            image_size: size,
            ..*luma
        };
        let eyes = self.eyes.map(|eyes| eyes.moved(corner.map(|at| -at)));
        let thumbnail = Self::new(&part, eyes);
        Self { close_up: Some(CloseUp { corner, thumbnail }.into()), ..self }
    }

    /// The picture in which to look for the face, and its top left pixel in the photograph.
    pub(super) fn nearest_view(&self) -> (&Self, [f32; 2]) {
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
