//! A photograph in colour at a modest size, and the aligned crop that is cut from it.

use image::RgbImage;

use crate::face::Face;
use crate::plane::{Eyes, Plane, SampledPlane, grey_level};
use crate::simd::dispatch;
use crate::transform::resample::resample;

/// How far around the eyes any network's crop reaches, in eye distances.
const REACH: f32 = 3.5;

/// The face at the size of a network's input.
pub type Crop = RgbImage;

/// The part of a photograph around its face, in colour. It depends on no network.
pub struct Portrait {
    rgb: [SampledPlane; 3],
    eyes: Option<Eyes>,
}

/// `size` times `scale`, with no side empty.
fn scaled(size: [usize; 2], scale: f32) -> [usize; 2] {
    size.map(|side| ((side as f32 * scale).round() as usize).max(1))
}

impl Portrait {
    /// Keeps what lies around `face` of the photograph's red, green and blue, or all if it has none.
    pub fn new(rgb: [SampledPlane; 3], face: &Face) -> Self {
        // No method takes a portrait without a face, but an export cuts it where it was told to.
        let eyes = face.eyes().or_else(|| face.absence().and(face.given_eyes()));
        let Some(eyes @ Eyes { right, left }) = eyes else {
            return Self { rgb, eyes: None };
        };
        let rgb = rgb.map(|plane| plane.stretched(face.stretch()));
        let reach = REACH * eyes.distance();
        let middle = |axis: usize| (right[axis] + left[axis]) / 2.0;
        let corner = [0, 1].map(|axis| (middle(axis) - reach).max(0.0).floor());
        let size = [0, 1].map(|axis| {
            let end = (middle(axis) + reach).min(rgb[0].image_size[axis] as f32);
            (end - corner[axis]).max(1.0) as usize
        });
        let eyes = Some(eyes.moved(corner.map(|at| -at)));
        Self { rgb: rgb.map(|plane| plane.part(corner, size)), eyes }
    }

    /// Whether eyes were given or found.
    pub fn is_aligned(&self) -> bool {
        self.eyes.is_some()
    }

    /// A crop of `size` (width, height) with the eyes at `target`. Without eyes it is the largest
    /// central part of the frame that has the crop's shape. Beyond the frame, its edges repeat.
    pub fn crop(&self, size: [usize; 2], target: Eyes) -> Crop {
        let image_size = self.rgb[0].image_size;
        let map = match self.eyes {
            Some(eyes) => Similarity::between([target.right, target.left], [eyes.right, eyes.left]),
            None => Similarity::central(size, image_size),
        };
        // The resampler brings the frame to the crop's scale, with the filter that this needs. Only
        // the rotation and the shift are then left to bilinear interpolation.
        let longest = 8 * size[0].max(size[1]);
        let frame = scaled(image_size, map.scale().recip()).map(|side| side.min(longest));
        let planes = self.rgb.each_ref().map(|plane| resample(plane, frame));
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
