//! A photograph in colour at a modest size, and the aligned crop that is cut from it.

use image::RgbImage;
use ndarray::Array2;

use crate::face::{Align, Locator, Thumbnail};
use crate::plane::{Eyes, LowPass, Plane, SampledPlane, grey_level};
use crate::simd::dispatch;
use crate::transform::resample::resample;

/// Planes with more samples than a square of this side are shrunk to about that many.
const LARGEST_SIDE: f32 = 400.0;

/// The face at the size of a network's input.
pub type Crop = RgbImage;

/// A whole photograph in colour, with the places of its eyes. It depends on no network.
#[derive(Clone)]
pub struct Portrait {
    /// Red, green and blue, placed as in a [`SampledPlane`].
    channels: [Array2<u8>; 3],
    image_size: [usize; 2],
    origin: [f32; 2],
    step: [f32; 2],
    low_pass: LowPass,
    eyes: Option<Eyes>,
}

/// `size` times `scale`, with no side empty.
fn scaled(size: [usize; 2], scale: f32) -> [usize; 2] {
    size.map(|side| ((side as f32 * scale).round() as usize).max(1))
}

/// The planes, with few enough samples that a training set of them fits in memory.
fn bounded(rgb: [SampledPlane; 3]) -> [SampledPlane; 3] {
    let (rows, columns) = rgb[0].samples.dim();
    let scale = LARGEST_SIDE / ((rows * columns) as f32).sqrt();
    if scale >= 1.0 {
        return rgb;
    }
    let size = scaled([columns, rows], scale);
    rgb.map(|plane| {
        let step = [0, 1].map(|axis| plane.image_size[axis] as f32 / size[axis] as f32);
        let origin = step.map(|step| (step - 1.0) / 2.0);
        let samples = resample(&plane, size);
        SampledPlane { samples, origin, step, low_pass: LowPass::None, ..plane }
    })
}

impl Portrait {
    /// Keeps planes of red, green and blue, and looks for the eyes unless plausible ones are `given`.
    pub fn new(
        rgb: [SampledPlane; 3],
        given: Option<Eyes>,
        align: Align,
        locator: &mut Locator,
    ) -> Self {
        let rgb = bounded(rgb);
        let luma = SampledPlane::luma_of(&rgb);
        let mut locate = |thumbnail| locator.locate(vec![thumbnail], align).remove(0);
        let mut face = locate(Thumbnail::new(&luma, given));
        if face.close_up_side().is_some() {
            face.improve(locate(face.closer(&luma)));
        }
        let eyes = face.eyes();
        let SampledPlane { image_size, origin, step, low_pass, .. } = rgb[0];
        let channels = rgb.map(|plane| plane.samples.mapv(grey_level));
        Self { channels, image_size, origin, step, low_pass, eyes }
    }

    /// The eyes in the photograph's pixels, if they were given or found.
    pub fn eyes(&self) -> Option<Eyes> {
        self.eyes
    }

    /// A crop of `size` (width, height) with the eyes at `target`. Without eyes it is the largest
    /// central part of the frame that has the crop's shape. Beyond the frame, its edges repeat.
    pub fn crop(&self, size: [usize; 2], target: Eyes) -> Crop {
        let map = match self.eyes {
            Some(eyes) => Similarity::between([target.right, target.left], [eyes.right, eyes.left]),
            None => Similarity::central(size, self.image_size),
        };
        // The resampler brings the frame to the crop's scale, with the filter that this needs. Only
        // the rotation and the shift are then left to bilinear interpolation.
        let longest = 8 * size[0].max(size[1]);
        let frame = scaled(self.image_size, map.scale().recip()).map(|side| side.min(longest));
        let Self { image_size, origin, step, low_pass, .. } = *self;
        let planes = self.channels.each_ref().map(|channel| {
            let samples = channel.mapv(f32::from);
            resample(&SampledPlane { samples, image_size, origin, step, low_pass }, frame)
        });
        let density = [0, 1].map(|axis| frame[axis] as f32 / image_size[axis] as f32);
        let place = |point| {
            let [x, y] = map.apply(point);
            [(x + 0.5) * density[0] - 0.5, (y + 0.5) * density[1] - 0.5]
        };
        let mut crop = Crop::new(size[0] as u32, size[1] as u32);
        dispatch!(crate::simd::level(), _ => warp(&planes, place, &mut crop));
        crop
    }
}

/// Fills `crop` by bilinear interpolation of `planes`, at the `place` of each pixel.
#[inline(always)]
fn warp(planes: &[Plane; 3], place: impl Fn([f32; 2]) -> [f32; 2], crop: &mut Crop) {
    let (rows, columns) = planes[0].dim();
    let [red, green, blue] = planes.each_ref().map(|it| it.as_slice().expect("standard layout"));
    let neighbours = |at: f32, count: usize| {
        let at = at.clamp(0.0, (count - 1) as f32);
        let before = at as u32 as usize;
        (before, (count - 1).min(before + 1), at - at.floor())
    };
    let width = crop.width() as usize;
    for (y, row) in (0u16..).zip(crop.as_chunks_mut::<3>().0.chunks_mut(width)) {
        for (x, pixel) in (0u16..).zip(row) {
            let [x, y] = place([x.into(), y.into()]);
            let (left, right, across) = neighbours(x, columns);
            let (top, bottom, down) = neighbours(y, rows);
            for (out, plane) in pixel.iter_mut().zip([red, green, blue]) {
                let between = |a: f32, b: f32, share: f32| a + (b - a) * share;
                let row =
                    |y| between(plane[y * columns + left], plane[y * columns + right], across);
                *out = grey_level(between(row(top), row(bottom), down));
            }
        }
    }
}

/// A rotation, scaling and shift from the crop's pixels to the photograph's.
struct Similarity {
    /// Where a step to the right leads.
    axis: [f32; 2],
    /// A point of the crop, and its place in the photograph.
    anchor: [[f32; 2]; 2],
}

impl Similarity {
    /// The one that takes two points `from` the crop `to` two of the photograph.
    fn between(from: [[f32; 2]; 2], to: [[f32; 2]; 2]) -> Self {
        let [[a, b], [c, d]] = [from, to].map(|[p, q]| [q[0] - p[0], q[1] - p[1]]);
        let axis = [a * c + b * d, a * d - b * c].map(|part| part / (a * a + b * b));
        Self { axis, anchor: [from[0], to[0]] }
    }

    /// The one that makes `crop` as large as fits in the middle of `image`.
    fn central(crop: [usize; 2], image: [usize; 2]) -> Self {
        let [across, down] = [0, 1].map(|axis| image[axis] as f32 / crop[axis] as f32);
        let anchor = [crop, image].map(|size| size.map(|side| (side as f32 - 1.0) / 2.0));
        Self { axis: [across.min(down), 0.0], anchor }
    }

    fn scale(&self) -> f32 {
        self.axis[0].hypot(self.axis[1])
    }

    #[inline(always)]
    fn apply(&self, point: [f32; 2]) -> [f32; 2] {
        let ([from, to], [cos, sin]) = (self.anchor, self.axis);
        let (x, y) = (point[0] - from[0], point[1] - from[1]);
        [to[0] + cos * x - sin * y, to[1] + sin * x + cos * y]
    }
}
