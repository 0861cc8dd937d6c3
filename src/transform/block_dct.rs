//! JPEG's inverse DCT of 8x8 blocks (T.81 A.3.3), at full size or reduced.
//!
//! A block reduced to n x n samples is the n-point inverse DCT of its n x n lowest frequencies.
//! That equals the full transform of those frequencies, evaluated at the centres of n x n equal cells.

use std::array::from_fn;
use std::f32::consts::PI;

use fearless_simd::{Level, dispatch};

use crate::plane::Plane;

/// The reduction that leaves one sample for each block.
pub const DEEPEST_REDUCTION: u8 = 3;

/// The zig-zag index of each frequency, by vertical and then horizontal frequency (figure A.6).
pub const ZIG_ZAG: [[usize; 8]; 8] = [
    [0, 1, 5, 6, 14, 15, 27, 28],
    [2, 4, 7, 13, 16, 26, 29, 42],
    [3, 8, 12, 17, 25, 30, 41, 43],
    [9, 11, 18, 24, 31, 40, 44, 53],
    [10, 19, 23, 32, 39, 45, 52, 54],
    [20, 22, 33, 38, 46, 51, 55, 60],
    [21, 34, 37, 47, 50, 56, 59, 61],
    [35, 36, 48, 49, 57, 58, 62, 63],
];

/// How many coefficients, from the first in zig-zag order, cover those that a reduction uses.
pub const fn coefficients_needed(reduction: u8) -> usize {
    let highest = (8 >> reduction) - 1;
    ZIG_ZAG[highest][highest] + 1
}

/// Turns the quantized blocks of one component into samples.
#[derive(Clone, Debug)]
pub struct InverseDct {
    /// Quantization steps in zig-zag order.
    pub steps: [f32; 64],
    /// Added to every sample.
    pub offset: f32,
    /// Samples are clamped between zero and this.
    pub white: f32,
    /// The number of halvings, up to [`DEEPEST_REDUCTION`].
    pub reduction: u8,
}

impl InverseDct {
    /// Makes a plane of `size` (width, height). `row` gives each row of blocks, with `stride`
    /// coefficients for each block in zig-zag order: at least [`coefficients_needed`].
    pub fn plane<'a>(
        &self,
        level: Level,
        size: [usize; 2],
        stride: usize,
        row: impl Fn(usize) -> &'a [i16],
    ) -> Plane {
        let mut samples = vec![0.0; size[0] * size[1]];
        dispatch!(level, _ => match self.reduction {
            0 => self.fill::<8>(&mut samples, size[0], stride, row),
            1 => self.fill::<4>(&mut samples, size[0], stride, row),
            2 => self.fill::<2>(&mut samples, size[0], stride, row),
            _ => self.fill_means(&mut samples, size[0], stride, row),
        });
        Plane::from_shape_vec((size[1], size[0]), samples).expect("the length is that of the shape")
    }

    /// Two comparisons that are single instructions, which `f32::clamp` with its check is not.
    #[inline(always)]
    fn clamp(&self, sample: f32) -> f32 {
        let sample = if sample > 0.0 { sample } else { 0.0 };
        if sample < self.white { sample } else { self.white }
    }

    #[inline(always)]
    fn fill_means<'a>(
        &self,
        samples: &mut [f32],
        width: usize,
        stride: usize,
        row: impl Fn(usize) -> &'a [i16],
    ) {
        let mean = |dc: i16| self.clamp(f32::from(dc) * (self.steps[0] / 8.0) + self.offset);
        for (index, line) in samples.chunks_exact_mut(width).enumerate() {
            // The usual case, apart so that it is vectorised.
            if stride == 1 {
                line.iter_mut().zip(row(index)).for_each(|(sample, &dc)| *sample = mean(dc));
            } else {
                let blocks = row(index).chunks_exact(stride);
                line.iter_mut().zip(blocks).for_each(|(sample, block)| *sample = mean(block[0]));
            }
        }
    }

    /// Works on a row of blocks at a time, so that the vertical pass runs along whole lines.
    #[inline(always)]
    fn fill<'a, const N: usize>(
        &self,
        samples: &mut [f32],
        width: usize,
        stride: usize,
        row: impl Fn(usize) -> &'a [i16],
    ) {
        let basis = basis::<N>();
        let padded = width.next_multiple_of(N);
        // For each vertical frequency, a line that has been transformed horizontally.
        let mut lines = vec![0.0; N * padded];
        let weights: [[[f32; N]; N]; N] =
            from_fn(|v| from_fn(|u| basis[u].map(|weight| weight * self.steps[ZIG_ZAG[v][u]])));
        for (index, band) in samples.chunks_mut(N * width).enumerate() {
            let blocks = row(index);
            for (v, line) in lines.chunks_exact_mut(padded).enumerate() {
                for (part, block) in
                    line.as_chunks_mut::<N>().0.iter_mut().zip(blocks.chunks_exact(stride))
                {
                    let mut sums = [0.0; N];
                    for u in 0..N {
                        let value = f32::from(block[ZIG_ZAG[v][u]]);
                        for x in 0..N {
                            sums[x] += value * weights[v][u][x];
                        }
                    }
                    *part = sums;
                }
            }
            let sources: [&[f32]; N] = from_fn(|v| &lines[v * padded..][..width]);
            for (y, line) in band.chunks_exact_mut(width).enumerate() {
                let weights: [f32; N] = from_fn(|v| basis[v][y]);
                for x in 0..width {
                    let mut sum = self.offset;
                    for v in 0..N {
                        sum += weights[v] * sources[v][x];
                    }
                    line[x] = self.clamp(sum);
                }
            }
        }
    }
}

/// The weight of each frequency in each of `N` samples.
fn basis<const N: usize>() -> [[f32; N]; N] {
    from_fn(|frequency| {
        let scale = if frequency == 0 { 0.125f32.sqrt() } else { 0.5 };
        from_fn(|at| scale * ((2 * at + 1) as f32 * frequency as f32 * PI / (2 * N) as f32).cos())
    })
}
