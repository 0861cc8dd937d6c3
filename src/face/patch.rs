//! What the locator sees of a window: the direction of each edge, whatever its contrast.
//!
//! `scripts/train-locator` computes the same features.

use fearless_simd::{Simd, f32x8, f32x16, prelude::*};

use super::pose::Pose;
use super::pyramid::{Pyramid, Window};

/// Samples in a row of every window. The outermost samples serve only to take gradients.
pub(super) const COLUMNS: usize = 24;
/// Features of a sample: the gradient across and down, then the size of each.
pub(super) const CHANNELS: usize = 4;
/// The most rows in a window.
const MOST_ROWS: usize = 30;
/// A gradient counts as an edge from about this share of the brightness, plus [`NOISE`].
const CONTRAST: f32 = 0.07;
/// Grey levels that compression and rounding may account for.
const NOISE: f32 = 2.0;

/// The features of one window, without its first and last row.
#[repr(align(64))]
pub(super) struct Patch {
    channels: [[f32; COLUMNS * MOST_ROWS]; CHANNELS],
    grey: [f32; COLUMNS * MOST_ROWS],
    len: usize,
}

impl Default for Patch {
    fn default() -> Self {
        Self { channels: [[0.0; _]; _], grey: [0.0; _], len: 0 }
    }
}

impl Patch {
    /// Reads `window` at `pose`.
    #[inline(always)]
    pub fn read<S: Simd>(&mut self, simd: S, pyramid: &mut Pyramid, pose: Pose, window: Window) {
        pyramid.sample::<COLUMNS>(pose, window, &mut self.grey);
        self.len = COLUMNS * (window.rows - 2);
        for at in (0..self.len).step_by(16) {
            let grey = &self.grey[at..][..2 * COLUMNS + 16];
            let x = wide(simd, grey, COLUMNS + 1) - wide(simd, grey, COLUMNS - 1);
            let y = wide(simd, grey, 2 * COLUMNS) - wide(simd, grey, 0);
            let floor = wide(simd, grey, COLUMNS) * CONTRAST + NOISE;
            let gain = (x * x + y * y + floor * floor).sqrt().recip();
            let (x, y) = (x * gain, y * gain);
            for (channel, value) in self.channels.iter_mut().zip([x, y, x.abs(), y.abs()]) {
                value.store_slice(&mut channel[at..][..16]);
            }
        }
    }

    /// Applies one linear function: a weight for each feature, channel by channel, then a bias.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, function: &[f32]) -> f32 {
        let mut sums = [f32x16::splat(simd, 0.0); CHANNELS];
        for at in (0..self.len).step_by(16) {
            for (index, (sum, channel)) in sums.iter_mut().zip(&self.channels).enumerate() {
                let weights = wide(simd, function, index * self.len + at);
                *sum = wide(simd, channel, at).mul_add(weights, *sum);
            }
        }
        (sums[0] + sums[1] + sums[2] + sums[3]).reduce_sum() + function[CHANNELS * self.len]
    }

    /// Applies a function of a smaller window, of `HEIGHT` rows, at 8 shifts across and `SHIFTS`
    /// shifts down. Its weights come by channel, then by column, then by row.
    #[inline(always)]
    pub fn slide<S: Simd, const HEIGHT: usize, const SHIFTS: usize>(
        &self,
        simd: S,
        function: &[f32],
    ) -> [f32x8<S>; SHIFTS] {
        const { assert!(HEIGHT.is_multiple_of(3)) };
        let (bias, weights) = function.split_last().expect("a function ends with its bias");
        let columns = weights.as_chunks::<HEIGHT>().0;
        let mut sums = [f32x8::splat(simd, *bias); SHIFTS];
        for (channel, columns) in self.channels.iter().zip(columns.chunks(columns.len() / CHANNELS))
        {
            for (left, weights) in columns.iter().enumerate() {
                let features = &channel[left + 1..][..COLUMNS * (HEIGHT + SHIFTS - 2) + 8];
                // Each row of features that is loaded serves three weights.
                for (top, &[upper, middle, lower]) in (0..).step_by(3).zip(weights.as_chunks().0) {
                    let features = &features[top * COLUMNS..][..COLUMNS * (SHIFTS + 1) + 8];
                    let mut first = f32x8::from_slice(simd, &features[..8]);
                    let mut second = f32x8::from_slice(simd, &features[COLUMNS..][..8]);
                    for (shift, sum) in sums.iter_mut().enumerate() {
                        let third =
                            f32x8::from_slice(simd, &features[(shift + 2) * COLUMNS..][..8]);
                        *sum = third
                            .mul_add(lower, second.mul_add(middle, first.mul_add(upper, *sum)));
                        (first, second) = (second, third);
                    }
                }
            }
        }
        sums
    }
}

#[inline(always)]
fn wide<S: Simd>(simd: S, values: &[f32], at: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &values[at..][..16])
}
