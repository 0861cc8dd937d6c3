//! From interleaved pixels to upright planes.

use std::array::from_fn;

use crate::codec::Resolution;
use crate::codec::jpeg::Orientation;
use crate::plane::{LowPass, Plane, SampledPlane};

/// Pixels above which an image is averaged in boxes, since a plane takes four bytes a sample.
const LARGE_PIXELS: usize = 4_000_000;
/// Samples that are kept for each one asked for, so that the boxes' blur does not show.
const OVERSAMPLING: usize = 4;

/// The shape of an image's pixels.
#[derive(Clone, Copy)]
pub(super) struct Header {
    /// Width and height, as stored.
    pub size: [usize; 2],
    /// One or two for grey, three or four for colour. A second or fourth is not used.
    pub channels: usize,
    /// Bits in a sample: 8 or 16.
    pub bits: u8,
    pub orientation: Orientation,
}

impl Header {
    pub fn pixels(&self) -> usize {
        self.size[0] * self.size[1]
    }

    pub fn bytes(&self) -> usize {
        self.pixels() * self.channels * usize::from(self.bits / 8)
    }

    /// The side of the box of pixels that makes one sample.
    pub fn step(&self, resolution: Resolution) -> usize {
        match resolution {
            Resolution::AtLeast(samples) if self.pixels() > LARGE_PIXELS => {
                (self.size[0].min(self.size[1]) / OVERSAMPLING / samples.max(1)).max(1)
            }
            _ => 1,
        }
    }

    /// Red, green and blue summed by `weights`, from 0 to 255, in boxes of `step` pixels a side.
    pub fn plane(&self, words: &[u16], weights: [f32; 3], step: usize) -> SampledPlane {
        let weights = if self.channels < 3 { [1.0, 0.0, 0.0] } else { weights };
        let samples = match self.bits {
            8 => self.mix::<u8>(&bytemuck::cast_slice(words)[..self.bytes()], weights, step),
            _ => self.mix(words, weights.map(|weight| weight / 257.0), step),
        };
        self.orientation.apply(SampledPlane {
            samples,
            image_size: self.size,
            origin: [(step - 1) as f32 / 2.0; 2],
            step: [step as f32; 2],
            low_pass: LowPass::None,
        })
    }

    fn mix<T: Copy + Into<f32>>(&self, pixels: &[T], weights: [f32; 3], step: usize) -> Plane {
        let sums = [sums::<T, 1>, sums::<T, 2>, sums::<T, 3>, sums::<T, 4>][self.channels - 1];
        let width = self.size[0];
        let samples = if step == 1 {
            sums(pixels, weights)
        } else {
            let bands = pixels.chunks(step * width * self.channels);
            bands.flat_map(|band| box_means(&sums(band, weights), width, step)).collect()
        };
        let [columns, rows] = self.size.map(|side| side.div_ceil(step));
        Plane::from_shape_vec((rows, columns), samples).expect("a sample for each box")
    }
}

/// With the number of channels known, the loop is vectorised.
fn sums<T: Copy + Into<f32>, const N: usize>(pixels: &[T], weights: [f32; 3]) -> Vec<f32> {
    let weights: [f32; N] = from_fn(|at| weights.get(at).copied().unwrap_or(0.0));
    let sum = |pixel: &[T; N]| pixel.iter().zip(weights).map(|(&v, w)| v.into() * w).sum();
    pixels.as_chunks().0.iter().map(sum).collect()
}

/// The mean of each `step` columns of some rows.
fn box_means(rows: &[f32], width: usize, step: usize) -> Vec<f32> {
    let mut totals = vec![0.0; width];
    for row in rows.chunks(width) {
        totals.iter_mut().zip(row).for_each(|(total, sample)| *total += sample);
    }
    let height = rows.len() / width;
    let mean = |totals: &[f32]| totals.iter().sum::<f32>() / (totals.len() * height) as f32;
    totals.chunks(step).map(mean).collect()
}
