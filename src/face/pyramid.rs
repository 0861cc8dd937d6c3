//! Bilinear sampling of a thumbnail at any pose.

use super::Thumbnail;
use super::pose::{Frame, Pose};

const WIDTH: usize = Thumbnail::WIDTH;
const HEIGHT: usize = Thumbnail::HEIGHT;
/// Where the whole, half and quarter sizes start.
const STARTS: [usize; 3] = [0, WIDTH * HEIGHT, WIDTH * HEIGHT * 5 / 4];
/// Room for all three. As a power of two, it lets a mask stand in for a bounds check.
const CAPACITY: usize = 8192;
/// Steps, in samples of the thumbnail, from which the half and the quarter size are read.
const LEVEL_STEPS: [f32; 2] = [1.6, 3.2];
/// Bits after the point in a position.
const FRACTION_BITS: u32 = 14;
/// Samples in a vector of AVX2.
const RUN: usize = 8;
/// The most columns in a window.
const MOST_COLUMNS: usize = 56;

/// A lattice of samples in the face's own frame, centred across on the eyes.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// The number of samples in a row.
    pub columns: usize,
    /// The distance between the eyes, in samples.
    pub eye_distance: f32,
    /// The distance from the top edge down to the eyes, in samples.
    pub eye_line: f32,
    /// The number of rows.
    pub rows: usize,
}

impl Window {
    /// The number of samples.
    pub(crate) const fn len(self) -> usize {
        self.columns * self.rows
    }
}

/// A thumbnail at up to three sizes. The smaller ones are made when they are first needed.
pub(super) struct Pyramid {
    /// With room beyond the last place for its right and lower neighbours.
    grey: [u8; CAPACITY + WIDTH + 2],
    levels: usize,
    /// Samples of the thumbnail in a unit of the frame, across and down.
    density: [f32; 2],
}

impl Default for Pyramid {
    fn default() -> Self {
        Self { grey: [0; _], levels: 0, density: [0.0; 2] }
    }
}

impl Pyramid {
    pub fn load(&mut self, face: &Thumbnail, frame: Frame) {
        self.density = [WIDTH as f32 / frame.extent[0], HEIGHT as f32 / frame.extent[1]];
        self.grey[..STARTS[1]].copy_from_slice(face.bytes());
        self.levels = 1;
    }

    #[inline(always)]
    fn make_level(&mut self, level: usize) {
        let (whole, smaller) = self.grey.split_at_mut(STARTS[1]);
        let (half, quarter) = smaller.split_at_mut(STARTS[2] - STARTS[1]);
        if (self.levels..=level).contains(&1) {
            halve::<WIDTH, { WIDTH / 2 }>(whole, half);
        }
        if (self.levels..=level).contains(&2) {
            halve::<{ WIDTH / 2 }, { WIDTH / 4 }>(half, quarter);
        }
        self.levels = self.levels.max(level + 1);
    }

    /// Fills `out` with the rows of `window`. Beyond the edges, the edges repeat.
    #[inline(always)]
    pub fn sample(&mut self, pose: Pose, window: Window, out: &mut [f32]) {
        let pitch = window.eye_distance.recip();
        let step = pose.scale() * pitch * self.density[0];
        let level = LEVEL_STEPS.iter().filter(|&&from| step >= from).count();
        self.make_level(level);
        let one = 1 << FRACTION_BITS;
        let gain = (one >> level) as f32;
        let fixed = |[x, y]: [f32; 2]| {
            [(x * self.density[0] * gain) as i32, (y * self.density[1] * gain) as i32]
        };
        let corner = [(0.5 - window.columns as f32 / 2.0) * pitch, (0.5 - window.eye_line) * pitch];
        let corner = fixed(pose.point(corner)).map(|at| at - one / 2);
        let across = fixed(pose.vector([pitch, 0.0]));
        let down = fixed(pose.vector([0.0, pitch]));
        let last = [WIDTH, HEIGHT].map(|side| ((side as i32 >> level) - 1) * one - 1);
        let row_shift = WIDTH.ilog2() - level as u32;
        let width = WIDTH >> level;

        // Whole vectors of columns are worked out, of which the last few may go unused.
        let columns = window.columns.next_multiple_of(RUN).min(MOST_COLUMNS);
        let [mut xs, mut ys] = [0, 1].map(|axis| -> [i32; MOST_COLUMNS] {
            std::array::from_fn(|at| corner[axis].wrapping_add(across[axis].wrapping_mul(at as _)))
        });
        let (mut quads, mut fractions) = ([0_u32; MOST_COLUMNS], [0_u32; MOST_COLUMNS]);
        let mut values = [0.0; MOST_COLUMNS];
        for row in out[..window.len()].chunks_exact_mut(window.columns) {
            for column in 0..columns {
                let x = xs[column].min(last[0]).max(0) as u32;
                let y = ys[column].min(last[1]).max(0) as u32;
                let place = (y >> FRACTION_BITS << row_shift) + (x >> FRACTION_BITS);
                quads[column] = STARTS[level] as u32 + place;
                fractions[column] = (x % one as u32) | (y % one as u32) << 16;
                xs[column] = xs[column].wrapping_add(down[0]);
                ys[column] = ys[column].wrapping_add(down[1]);
            }
            // Each place gives way to its sample and the right, lower and lower right neighbours.
            for quad in &mut quads[..window.columns] {
                let place = *quad as usize % CAPACITY;
                let pair = |at: usize| u16::from_le_bytes([self.grey[at], self.grey[at + 1]]);
                *quad = u32::from(pair(place)) | u32::from(pair(place + width.min(WIDTH))) << 16;
            }
            for column in 0..columns {
                let x = (fractions[column] & 0xFFFF) as f32 / one as f32;
                let y = (fractions[column] >> 16) as i32 as f32 / one as f32;
                let grey = |shift: u32| (quads[column] >> shift & 0xFF) as f32;
                let upper = grey(0) + (grey(8) - grey(0)) * x;
                let lower = grey(16) + (grey(24) - grey(16)) * x;
                values[column] = upper + (lower - upper) * y;
            }
            row.copy_from_slice(&values[..window.columns]);
        }
    }
}

/// Halves both sides with the filter [1 3 3 1] / 8.
#[inline(always)]
fn halve<const FROM: usize, const TO: usize>(source: &[u8], target: &mut [u8]) {
    let source = source.as_chunks::<FROM>().0;
    let last = source.len() - 1;
    for (row, out) in target.as_chunks_mut::<TO>().0[..source.len() / 2].iter_mut().enumerate() {
        let [a, b] = [&source[(2 * row).saturating_sub(1)], &source[2 * row]];
        let [c, d] = [&source[2 * row + 1], &source[last.min(2 * row + 2)]];
        let mut sums = [0_u16; WIDTH + 2];
        for (at, sum) in sums[1..=FROM].iter_mut().enumerate() {
            let wide = |row: &[u8; FROM]| u16::from(row[at]);
            *sum = wide(a) + wide(d) + 3 * (wide(b) + wide(c));
        }
        (sums[0], sums[FROM + 1]) = (sums[1], sums[FROM]);
        for (at, out) in out.iter_mut().enumerate() {
            let taps = &sums[2 * at..];
            *out = ((taps[0] + taps[3] + 3 * (taps[1] + taps[2]) + 32) >> 6) as u8;
        }
    }
}
