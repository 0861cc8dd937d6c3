//! One resampler for pixels and for the reduced planes of every codec.
//!
//! It takes each sample at its true position and undoes most of the gain of the filter that made
//! it, so that one photograph gives one result whichever way it was decoded.

use std::array::from_fn;

use fearless_simd::{Level, Simd, f32x8, prelude::*};
use ndarray::s;

use crate::plane::{LowPass, Plane, SampledPlane};
use crate::simd::dispatch;

/// Outputs along one axis that are computed together.
const BLOCK: usize = 8;
/// A finer plane is first averaged in boxes, down to about this many samples for each output. That
/// bounds the size of the filters whatever the shape of the image.
const OVERSAMPLING: usize = 4;

/// Resamples the whole image to `size` (width, height), with a cubic low-pass filter.
pub fn resample(plane: &SampledPlane, size: [usize; 2]) -> Plane {
    let placements = from_fn(|axis| Placement {
        pixels: plane.image_size[axis],
        origin: plane.origin[axis],
        step: plane.step[axis],
        low_pass: plane.low_pass,
    });
    resample_placed(crate::simd::level(), &plane.samples, placements, size)
}

/// `resample` for a plane of pixels.
pub fn resize(pixels: &Plane, size: [usize; 2]) -> Plane {
    let placements = [pixels.ncols(), pixels.nrows()].map(Placement::of_pixels);
    resample_placed(crate::simd::level(), pixels, placements, size)
}

/// Where the samples lie along one side of the image, as in [`SampledPlane`].
#[derive(Clone, Copy)]
struct Placement {
    pixels: usize,
    origin: f32,
    step: f32,
    low_pass: LowPass,
}

impl Placement {
    fn of_pixels(pixels: usize) -> Self {
        Self { pixels, origin: 0.0, step: 1.0, low_pass: LowPass::None }
    }
}

fn resample_placed(
    level: Level,
    samples: &Plane,
    placements: [Placement; 2],
    size: [usize; 2],
) -> Plane {
    let [width, height] = size;
    if samples.is_empty() || width == 0 || height == 0 {
        return Plane::zeros((height, width));
    }
    let counts = [samples.ncols(), samples.nrows()];
    let boxes = from_fn(|axis| (counts[axis] / (OVERSAMPLING * size[axis])).max(1));
    let averaged = (boxes != [1, 1]).then(|| box_means(samples, boxes));
    let samples = averaged.as_ref().unwrap_or(samples).as_standard_layout();
    let axes = from_fn(|axis| Axis::new(placements[axis], counts[axis], boxes[axis], size[axis]));
    let samples = samples.as_slice().expect("standard layout");
    let padded = dispatch!(level, simd => filter(simd, samples, &axes));
    if padded.dim() == (height, width) {
        padded
    } else {
        padded.slice(s![..height, ..width]).as_standard_layout().into_owned()
    }
}

/// The mean of each box of `across` by `down` samples. Boxes at the far edges may be smaller.
fn box_means(samples: &Plane, [across, down]: [usize; 2]) -> Plane {
    let (rows, columns) = samples.dim();
    let mut means = Plane::zeros((rows.div_ceil(down), columns.div_ceil(across)));
    for (band, mut means) in samples.axis_chunks_iter(ndarray::Axis(0), down).zip(means.rows_mut())
    {
        let sums = band.sum_axis(ndarray::Axis(0));
        if across == 1 {
            means.assign(&(sums / band.nrows() as f32));
            continue;
        }
        let sums = sums.as_slice().expect("a new array has no gaps");
        for (mean, sums) in means.iter_mut().zip(sums.chunks(across)) {
            let total: f64 = sums.iter().map(|&sum| f64::from(sum)).sum();
            *mean = (total / (sums.len() * band.nrows()) as f64) as f32;
        }
    }
    means
}

/// Where the outputs lie along one axis, in units of its samples.
struct Axis {
    samples: usize,
    outputs: usize,
    first: f32,
    spacing: f32,
    /// The outer taps of the three-tap filter that flattens the codec's pass band.
    equalizer: f32,
}

/// The weights of a run of samples in [`BLOCK`] neighbouring outputs.
struct Band<'a> {
    start: usize,
    weights: &'a [[f32; BLOCK]],
}

impl Axis {
    fn new(placement: Placement, count: usize, boxed: usize, outputs: usize) -> Self {
        let step = placement.step * boxed as f32;
        let origin = placement.origin + (step - placement.step) / 2.0;
        let pitch = placement.pixels as f32 / outputs as f32;
        // Least-squares fits to the same portraits resampled from pixels. A block's mean and the
        // 9/7 wavelet lose some detail, whereas the 5/3 wavelet amplifies it.
        let equalizer = match placement.low_pass {
            _ if boxed > 1 || step <= 1.0 => 0.0,
            LowPass::None => 0.0,
            LowPass::Dct | LowPass::Irreversible97 => -0.04,
            LowPass::Reversible53 => 0.075,
        };
        let first = (pitch / 2.0 - 0.5 - origin) / step;
        Self { samples: count.div_ceil(boxed), outputs, first, spacing: pitch / step, equalizer }
    }

    /// The band of the outputs from `output` on. Beyond the edges, the edge samples repeat.
    #[inline(always)]
    fn band<'a, S: Simd>(
        &self,
        simd: S,
        output: usize,
        weights: &'a mut Vec<[f32; BLOCK]>,
    ) -> Band<'a> {
        let last = self.samples as isize - 1;
        let stretch = self.spacing.clamp(1.0, 4.0 * OVERSAMPLING as f32);
        let centres: [f32; BLOCK] = from_fn(|lane| {
            (self.first + (output + lane) as f32 * self.spacing).clamp(-1.0, last as f32 + 1.0)
        });
        let reach = 2.0 * stretch + f32::from(self.equalizer != 0.0);
        let low = (centres[0] - reach).floor() as isize + 1;
        let high = (centres[BLOCK - 1] + reach).ceil() as isize - 1;
        let start = low.clamp(0, last);
        weights.clear();
        weights.resize((high.clamp(0, last) - start + 1) as usize, [0.0; BLOCK]);

        let centres = f32x8::load_array(simd, centres);
        let scale = stretch.recip();
        let mut before = cubic((centres - (low - 1) as f32) * scale);
        let mut here = cubic((centres - low as f32) * scale);
        let mut total = f32x8::splat(simd, 0.0);
        for sample in low..=high {
            let after = cubic((centres - (sample + 1) as f32) * scale);
            let weight = here + (before + after - here - here) * self.equalizer;
            let slot = &mut weights[(sample.clamp(0, last) - start) as usize];
            (f32x8::load_array_ref(simd, slot) + weight).store_array(slot);
            total += weight;
            (before, here) = (here, after);
        }
        let gain = total.recip();
        for slot in weights.iter_mut() {
            (f32x8::load_array_ref(simd, slot) * gain).store_array(slot);
        }
        Band { start: start as usize, weights }
    }
}

/// The cubic convolution kernel with a = -1/2 (Keys, 1981).
#[inline(always)]
fn cubic<S: Simd>(offset: f32x8<S>) -> f32x8<S> {
    let t = offset.abs().min(2.0);
    let inner = (t * 1.5 - 2.5) * t * t + 1.0;
    let outer = ((t * -0.5 + 2.5) * t - 4.0) * t + 2.0;
    t.simd_lt(1.0).select(inner, outer)
}

/// Filters across, then down, in tiles of [`BLOCK`] by [`BLOCK`] outputs. The result is padded to
/// whole tiles. Products are not fused with sums, so that every processor rounds alike.
#[inline(always)]
fn filter<S: Simd>(simd: S, samples: &[f32], [across, down]: &[Axis; 2]) -> Plane {
    let width = across.outputs.next_multiple_of(BLOCK);
    let height = down.outputs.next_multiple_of(BLOCK);
    let zeros = [f32x8::splat(simd, 0.0); BLOCK];
    let mut weights = Vec::with_capacity(4 * BLOCK);
    // Each strip is one tile wide and as high as the input.
    let strip_len = down.samples.next_multiple_of(BLOCK);
    let mut strips = vec![[0.0; BLOCK]; strip_len * width / BLOCK];
    for (left, strip) in (0..).step_by(BLOCK).zip(strips.chunks_exact_mut(strip_len)) {
        let Band { start, weights } = across.band(simd, left, &mut weights);
        for (top, tile) in (0..).step_by(BLOCK).zip(strip.as_chunks_mut::<BLOCK>().0) {
            let mut rows = [samples; BLOCK];
            for (offset, row) in rows.iter_mut().enumerate() {
                let start = (top + offset).min(down.samples - 1) * across.samples + start;
                *row = &samples[start..][..weights.len()];
            }
            let mut sums = zeros;
            for tap in 0..weights.len() {
                let weight = f32x8::load_array_ref(simd, &weights[tap]);
                for (sum, row) in sums.iter_mut().zip(rows) {
                    *sum += weight * row[tap];
                }
            }
            for (slot, sum) in tile.iter_mut().zip(sums) {
                sum.store_array(slot);
            }
        }
    }
    let mut result = vec![0.0; width * height];
    for (index, rows) in result.chunks_exact_mut(BLOCK * width).enumerate() {
        let band = down.band(simd, index * BLOCK, &mut weights);
        for (left, strip) in (0..).step_by(BLOCK).zip(strips.chunks_exact(strip_len)) {
            let mut sums = zeros;
            for (weights, values) in band.weights.iter().zip(&strip[band.start..]) {
                let values = f32x8::load_array_ref(simd, values);
                for (sum, &weight) in sums.iter_mut().zip(weights) {
                    *sum += values * weight;
                }
            }
            for (row, sum) in sums.iter().enumerate() {
                sum.store_slice(&mut rows[row * width + left..][..BLOCK]);
            }
        }
    }
    Plane::from_shape_vec((height, width), result).expect("the shape was just made")
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn wave(x: f32, y: f32) -> f32 {
        128.0 + 60.0 * (x / 37.0).sin() + 50.0 * (y / 45.0).cos()
    }

    fn worst(left: &Plane, right: &Plane) -> f32 {
        (left - right).fold(0.0, |worst, error| error.abs().max(worst))
    }

    #[test]
    fn samples_count_where_they_lie() {
        let at = |index: usize, pitch: f32| (index as f32 + 0.5) * pitch - 0.5;
        let expected = Plane::from_shape_fn((80, 64), |(y, x)| wave(at(x, 7.5), at(y, 8.0)));
        for (origin, step) in [(0.0, 0.5), (0.0, 1.0), (0.0, 8.0), (3.5, 8.0), (1.5, 4.0)] {
            let shape = ((640.0 / step) as usize, (480.0 / step) as usize);
            let place = |index: usize| origin + index as f32 * step;
            let plane = SampledPlane {
                samples: Plane::from_shape_fn(shape, |(y, x)| wave(place(x), place(y))),
                image_size: [480, 640],
                origin: [origin; 2],
                step: [step; 2],
                low_pass: LowPass::None,
            };
            let inner = |plane: &Plane| plane.slice(s![2..78, 2..62]).to_owned();
            let error = worst(&inner(&resample(&plane, [64, 80])), &inner(&expected));
            assert!(error < 0.1, "origin {origin}, step {step}: {error}");
        }
    }

    #[test]
    fn flat_planes_of_any_shape_stay_flat() {
        for shape in [(1, 1), (1, 300_000), (300_000, 1), (2, 3), (1000, 7)] {
            for size in [[64, 80], [1, 1], [13, 5]] {
                let result = resize(&Plane::from_elem(shape, 200.0), size);
                let expected = Plane::from_elem((size[1], size[0]), 200.0);
                assert!(worst(&result, &expected) < 0.01, "{shape:?} to {size:?}");
            }
        }
    }

    #[test]
    fn the_same_size_changes_nothing_and_every_instruction_set_agrees() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..20 {
            let [columns, rows, width, height] = from_fn(|_| random.random_range(1..90));
            let pixels = Plane::from_shape_simple_fn((rows, columns), || random.random::<f32>());
            assert!(worst(&resize(&pixels, [columns, rows]), &pixels) < 1e-5);
            let expected = resize(&pixels, [width, height]);
            for (name, level) in crate::simd::levels() {
                let placements = [columns, rows].map(Placement::of_pixels);
                let result = resample_placed(level, &pixels, placements, [width, height]);
                assert!(worst(&result, &expected) < 1e-5, "{name}");
            }
        }
    }
}
