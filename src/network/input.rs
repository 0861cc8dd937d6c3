//! From grey levels to the input of the first layer.

use super::maps::{GROUP, Maps, SAMPLES, TOP};

/// Input levels in a standard deviation. `training/views.py` has the same figures.
const LEVELS_PER_DEVIATION: f64 = 20.0;
/// Grey levels added to the deviation, so that a blank picture stays blank.
const NOISE_FLOOR: f64 = 2.0;
/// The input level of the mean.
const MIDDLE: f32 = 64.0;

/// Columns of a patch. The first layer has zero weights for those beyond its kernel.
const PATCH_COLUMNS: usize = 8;
/// Rows of a patch that fill one group of channels.
const GROUP_ROWS: usize = GROUP / PATCH_COLUMNS;

/// The nearest integer to `value`, which is from 0 to 65535. Unlike `as`, this vectorises.
#[inline(always)]
fn rounded(value: f32) -> u32 {
    (value + 8_388_608.0).to_bits() & 0xFFFF
}

/// Brings `grey`, which has rows of `columns` levels, to a fixed mean and deviation
/// over its middle two thirds.
#[inline(always)]
pub fn standardise(grey: &[f32], columns: usize, picture: &mut [u8]) {
    let rows = grey.len() / columns;
    let (mut count, mut sum, mut squares) = (0, 0_u32, 0_u32);
    for row in grey.chunks_exact(columns).take(rows - rows / 6).skip(rows / 6) {
        let middle = &row[columns / 6..columns - columns / 6];
        count += middle.len();
        // In whole quarters of a level, so that the order of the sums does not matter.
        // Resampling may overshoot black and white.
        for quarters in middle.iter().map(|&level| rounded(4.0 * level.clamp(0.0, 255.0))) {
            sum += quarters;
            squares += quarters * quarters;
        }
    }
    let mean = f64::from(sum) / count as f64 / 4.0;
    let variance = f64::from(squares) / count as f64 / 16.0 - mean * mean;
    let gain = (LEVELS_PER_DEVIATION / (variance.max(0.0).sqrt() + NOISE_FLOOR)) as f32;
    let offset = MIDDLE - mean as f32 * gain;
    for (input, &level) in picture.iter_mut().zip(grey) {
        *input = rounded((level * gain + offset).clamp(0.0, TOP.into())) as u8;
    }
}

/// How a picture is cut into patches, whose samples the first layer takes for channels.
pub struct Patches {
    pub stride: usize,
    /// Patches across and down.
    pub count: [usize; 2],
    /// Groups of channels in a patch.
    pub groups: usize,
    /// Whether each picture is followed by its mirror image. The patches then cover only the left
    /// half of each, so that both halves of a face meet the same weights.
    pub mirrored: bool,
}

impl Patches {
    /// Cuts `pictures` of `size`. A bundle of mirror images follows each bundle, if they are wanted.
    pub fn cut(&self, pictures: &[u8], [columns, rows]: [usize; 2], maps: &mut Maps) {
        let (area, sides) = (columns * rows, 1 + usize::from(self.mirrored));
        let bundles = (pictures.len() / area).div_ceil(SAMPLES) * sides;
        let [across, down] = self.count;
        let tiles = maps.reshape([bundles, down, across, self.groups]);
        // The last patches reach beyond the picture, where their weights are zero.
        let mut padded = vec![0; area + GROUP_ROWS * columns + PATCH_COLUMNS];
        for (bundle, tiles) in tiles.chunks_mut(down * across * self.groups).enumerate() {
            let pictures = pictures.chunks(area).skip(bundle / sides * SAMPLES);
            for (sample, picture) in (0..SAMPLES).zip(pictures) {
                padded[..area].copy_from_slice(picture);
                if bundle % sides == 1 {
                    padded[..area].chunks_exact_mut(columns).for_each(<[u8]>::reverse);
                }
                for (row, tiles) in tiles.chunks_exact_mut(across * self.groups).enumerate() {
                    for line in 0..self.groups * GROUP_ROWS {
                        let source = &padded[(row * self.stride + line) * columns..];
                        let targets = tiles[line / GROUP_ROWS..].iter_mut().step_by(self.groups);
                        let runs = source.array_windows::<PATCH_COLUMNS>().step_by(self.stride);
                        for (tile, run) in targets.zip(runs) {
                            tile.0[sample].as_chunks_mut().0[line % GROUP_ROWS] = *run;
                        }
                    }
                }
            }
        }
    }
}
