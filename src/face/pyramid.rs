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
/// The most samples in one window.
const MOST_SAMPLES: usize = super::GRID_WIDTH * super::GRID_HEIGHT;

/// A lattice of samples in the face's own frame, centred across on the eyes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    /// The distance between the eyes, in samples.
    pub eye_distance: f32,
    /// The distance from the top edge down to the eyes, in samples.
    pub eye_line: f32,
    /// The number of rows.
    pub rows: usize,
}

/// A thumbnail at three sizes.
pub(super) struct Pyramid {
    grey: [u8; CAPACITY],
    /// Each sample with its right, lower and lower right neighbours, so that one load serves an
    /// interpolation.
    quads: [u32; CAPACITY],
    /// Samples of the thumbnail in a unit of the frame, across and down.
    density: [f32; 2],
    gathered: [u32; MOST_SAMPLES],
    fractions: [u32; MOST_SAMPLES],
}

impl Default for Pyramid {
    fn default() -> Self {
        Self { grey: [0; _], quads: [0; _], density: [0.0; 2], gathered: [0; _], fractions: [0; _] }
    }
}

impl Pyramid {
    #[inline(always)]
    pub fn load(&mut self, face: &Thumbnail, frame: Frame) {
        self.density = [WIDTH as f32 / frame.extent[0], HEIGHT as f32 / frame.extent[1]];
        let (whole, smaller) = self.grey.split_at_mut(STARTS[1]);
        let (half, quarter) = smaller.split_at_mut(STARTS[2] - STARTS[1]);
        whole.copy_from_slice(face.bytes());
        halve::<WIDTH, { WIDTH / 2 }>(whole, half);
        halve::<{ WIDTH / 2 }, { WIDTH / 4 }>(half, quarter);
        for (level, start) in STARTS.into_iter().enumerate() {
            let width = WIDTH >> level;
            let len = width * (HEIGHT >> level);
            let grey = &self.grey[start..];
            let [a, b] = [&grey[..len], &grey[1..][..len]];
            let [c, d] = [&grey[width..][..len], &grey[width + 1..][..len]];
            for (at, quad) in self.quads[start..][..len].iter_mut().enumerate() {
                *quad = u32::from_le_bytes([a[at], b[at], c[at], d[at]]);
            }
        }
    }

    /// Fills the start of `out` with the rows of `window`. Beyond the edges, the edges repeat.
    #[inline(always)]
    pub fn sample<const COLUMNS: usize>(&mut self, pose: Pose, window: Window, out: &mut [f32]) {
        let pitch = window.eye_distance.recip();
        let step = pose.scale() * pitch * self.density[0];
        let level = LEVEL_STEPS.iter().filter(|&&from| step >= from).count();
        let one = 1 << FRACTION_BITS;
        let gain = (one >> level) as f32;
        let fixed = |[x, y]: [f32; 2]| {
            [(x * self.density[0] * gain) as i32, (y * self.density[1] * gain) as i32]
        };
        let corner = [(0.5 - COLUMNS as f32 / 2.0) * pitch, (0.5 - window.eye_line) * pitch];
        let corner = fixed(pose.point(corner)).map(|at| at - one / 2);
        let across = fixed(pose.vector([pitch, 0.0]));
        let down = fixed(pose.vector([0.0, pitch]));
        let last = [WIDTH, HEIGHT].map(|side| ((side as i32 >> level) - 1) * one - 1);
        let row_shift = WIDTH.ilog2() - level as u32;

        let len = COLUMNS * window.rows;
        let (gathered, fractions) = (&mut self.gathered[..len], &mut self.fractions[..len]);
        let mut xs: [i32; COLUMNS] = std::array::from_fn(|at| corner[0] + at as i32 * across[0]);
        let mut ys: [i32; COLUMNS] = std::array::from_fn(|at| corner[1] + at as i32 * across[1]);
        let rows = gathered.as_chunks_mut::<COLUMNS>().0.iter_mut();
        for (places, fractions) in rows.zip(fractions.as_chunks_mut::<COLUMNS>().0) {
            for column in 0..COLUMNS {
                let x = xs[column].min(last[0]).max(0) as u32;
                let y = ys[column].min(last[1]).max(0) as u32;
                let place = (y >> FRACTION_BITS << row_shift) + (x >> FRACTION_BITS);
                places[column] = STARTS[level] as u32 + place;
                fractions[column] = (x % one as u32) | (y % one as u32) << 16;
                xs[column] += down[0];
                ys[column] += down[1];
            }
        }
        for place in gathered.iter_mut() {
            *place = self.quads[*place as usize % CAPACITY];
        }
        for ((value, &quad), &fractions) in out[..len].iter_mut().zip(&*gathered).zip(&*fractions) {
            let x = (fractions & 0xFFFF) as f32 / one as f32;
            let y = (fractions >> 16) as f32 / one as f32;
            let grey = |shift: u32| (quad >> shift & 0xFF) as f32;
            let upper = grey(0) + (grey(8) - grey(0)) * x;
            let lower = grey(16) + (grey(24) - grey(16)) * x;
            *value = upper + (lower - upper) * y;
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
