//! The small grey picture that is all that recognition sees of a photograph.

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::plane::{Eyes, SampledPlane, grey_level};
use crate::simd::dispatch;
use crate::transform::resample::resample;

const LEN: usize = Thumbnail::WIDTH * Thumbnail::HEIGHT;

/// A whole photograph, stretched to a fixed number of 8-bit samples.
///
/// It depends on no model, and hardly on the codec or the size of the photograph.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thumbnail {
    samples: Samples,
    image_size: [usize; 2],
    eyes: Option<Eyes>,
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
        Self { samples: Samples(samples), image_size: luma.image_size, eyes }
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
