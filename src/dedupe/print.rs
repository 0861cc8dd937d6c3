//! Tells whether two pictures of one face are one photograph.
//!
//! Copies differ by what a codec, a scanner and the locator do: a little blur, another tone curve and
//! a slight misalignment. Each of those changes the picture along a known direction, so what is left
//! once they are fitted is a true difference, such as another expression.

use ndarray::{Array1, Array2, ArrayView2, s};

use crate::face::{Face, Window};

/// From the brows to the chin, which any framing keeps, and a rim to move within.
const WINDOW: Window = Window { columns: 34, rows: 38, eye_distance: 14.0, eye_line: 12.0 };
const RIM: usize = 3;
const COLUMNS: usize = WINDOW.columns - 2 * RIM;
const ROWS: usize = WINDOW.rows - 2 * RIM;
/// Directions that span smooth shading, which any picture may gain.
const SHADINGS: usize = 6;
/// The most that may be left of a copy, as a share of its detail. Two photographs of one sitting
/// seldom come so near.
const COPY: f32 = 0.09;
/// The fit is exact only for a small misalignment, so it is repeated from where it led. That does not
/// save a picture of which more than [`HOPELESS`] is left.
const FITS: usize = 3;
const HOPELESS: f32 = 0.3;

/// An affine displacement, in samples: across and then down, each as a shift, a multiple of the
/// column and a multiple of the row.
type Move = [f32; 6];

/// The aligned face of a photograph, at a byte a sample.
pub(crate) struct Print(Array2<u8>);

/// A change to a picture, and the displacement that is part of it.
struct Change {
    samples: Array1<f32>,
    moves: Array1<f32>,
}

/// A print, as the changes that copying may make to it.
pub(crate) struct Original {
    /// Orthogonal, and of unit length.
    changes: Vec<Change>,
    /// The length of what shading leaves of the print.
    detail: f32,
}

/// The column and the row of each sample that is compared, counted from the middle.
fn places() -> impl Iterator<Item = [f32; 2]> {
    let from_middle = |at: usize, count: usize| at as f32 - (count - 1) as f32 / 2.0;
    (0..ROWS * COLUMNS)
        .map(move |at| [from_middle(at % COLUMNS, COLUMNS), from_middle(at / COLUMNS, ROWS)])
}

/// The samples of `print` within its rim, each interpolated from where `by` moves it to.
fn moved(print: ArrayView2<u8>, by: Move) -> Array1<f32> {
    let split = |from_middle: f32, count: usize| {
        let at = (from_middle + (count - 1) as f32 / 2.0).clamp(0.0, count as f32 - 1.001);
        (at as usize, at.fract())
    };
    let sample = |[x, y]: [f32; 2]| {
        let (column, across) = split(x + by[0] + by[1] * x + by[2] * y, WINDOW.columns);
        let (row, down) = split(y + by[3] + by[4] * x + by[5] * y, WINDOW.rows);
        let level = |row, column| f32::from(print[[row, column]]) / 255.0;
        let line = |row| level(row, column) * (1.0 - across) + level(row, column + 1) * across;
        line(row) * (1.0 - down) + line(row + 1) * down
    };
    places().map(sample).collect()
}

impl Change {
    fn of(samples: Array1<f32>) -> Self {
        Self { samples, moves: Array1::zeros(6) }
    }

    /// Takes out its part along each of `axes`, and gives the length of what is left.
    fn remove(&mut self, axes: &[Self]) -> f32 {
        for axis in axes {
            let part = self.samples.dot(&axis.samples);
            self.samples.scaled_add(-part, &axis.samples);
            self.moves.scaled_add(-part, &axis.moves);
        }
        self.samples.dot(&self.samples).sqrt().max(1e-3)
    }

    /// Its length once it is smoothed: the finest detail is mostly that of the codecs.
    fn smooth_length(&self) -> f32 {
        let plane = self.samples.view().into_shape_with_order((ROWS, COLUMNS)).expect("whole rows");
        let down = &plane.slice(s![..-2, ..]) + &plane.slice(s![2.., ..]);
        let down = down + &plane.slice(s![1..ROWS - 1, ..]) * 2.0;
        let both = &down.slice(s![.., ..-2]) + &down.slice(s![.., 2..]);
        (both + &down.slice(s![.., 1..COLUMNS - 1]) * 2.0).pow2().sum().sqrt() / 16.0
    }
}

impl Print {
    pub fn of(face: &Face) -> Self {
        Self(face.cut(WINDOW).mapv(crate::plane::grey_level))
    }

    pub fn as_original(&self) -> Original {
        let at = |across, down| moved(self.0.view(), [across, 0.0, 0.0, down, 0.0, 0.0]);
        let [x, y] = [0, 1].map(|axis| Array1::from_iter(places().map(|place| place[axis])));
        let (one, grey) = (Array1::ones(x.len()), at(0.0, 0.0));
        let [left, right, above, below] =
            [at(-1.0, 0.0), at(1.0, 0.0), at(0.0, -1.0), at(0.0, 1.0)];
        let shadings: [_; SHADINGS] =
            [one.clone(), x.clone(), y.clone(), &x * &x, &y * &y, &x * &y];
        let tones = [grey.clone(), &grey * &grey, &grey * &grey * &grey];
        let slanted = at(-1.0, -1.0) + at(1.0, 1.0) - at(1.0, -1.0) - at(-1.0, 1.0);
        let blurs = [&left + &right, &above + &below, slanted];
        let slopes = [(right - left) / 2.0, (below - above) / 2.0];
        let moves = (0..6).map(|part| Change {
            samples: &slopes[part / 3] * [&one, &x, &y][part % 3],
            moves: Array1::from_shape_fn(6, |at| f32::from(at == part)),
        });
        let mut changes = Vec::new();
        for mut change in
            shadings.into_iter().chain(tones).chain(blurs).map(Change::of).chain(moves)
        {
            let length = change.remove(&changes);
            changes.push(Change { samples: change.samples / length, moves: change.moves / length });
        }
        Original { detail: Change::of(grey).remove(&changes[..SHADINGS]), changes }
    }
}

impl Original {
    /// Whether `other` is this photograph, perhaps re-encoded, re-framed or mirrored.
    pub fn explains(&self, other: &Print) -> bool {
        self.explains_unmirrored(other.0.view())
            || self.explains_unmirrored(other.0.slice(s![.., ..;-1]))
    }

    fn explains_unmirrored(&self, other: ArrayView2<u8>) -> bool {
        let mut by = Move::default();
        for _ in 0..FITS {
            let mut left = Change::of(moved(other, by));
            let detail = left.remove(&self.changes[..SHADINGS]);
            left.remove(&self.changes[SHADINGS..]);
            match left.smooth_length() / detail {
                ..=COPY => return true,
                HOPELESS.. => return false,
                // What was taken out is the displacement, times the gain in contrast.
                _ => by
                    .iter_mut()
                    .zip(left.moves)
                    .for_each(|(by, it)| *by += it * self.detail / detail),
            }
        }
        false
    }
}
