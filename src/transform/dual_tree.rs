//! The dual-tree complex wavelet transform (Kingsbury, "Complex wavelets for shift invariant
//! analysis and filtering of signals", 2001).
//!
//! The two trees of each axis stay interleaved: one holds the even samples and one the odd.

use std::f32::consts::FRAC_1_SQRT_2;

use ndarray::Array2;

use super::filter_bank::{Band, Filter, FilterBank, convolution, quadrature_mirror, reflect};
use crate::plane::Plane;

/// Level 1's near-symmetric pair of 5 and 7 taps.
const FIRST_LOW: [f64; 5] = [-0.05, 0.25, 0.6, 0.25, -0.05];
const FIRST_HIGH: [f64; 7] =
    [3. / 280., -15. / 280., -73. / 280., 170. / 280., -73. / 280., -15. / 280., 3. / 280.];

/// The deeper levels' quarter-shift low-pass filter for the even tree. The odd tree reverses it.
#[rustfmt::skip]
const QUARTER_SHIFT: [f64; 10] = [
    -0.006181881892, -0.001689681273, -0.100231219507, 0.000873622695, 0.563655710127,
    0.766628467793, 0.263839561059, -0.109836051666, -0.013975370247, 0.051130405284,
];

/// Complex coefficients, each `[real, imaginary]`.
pub type ComplexPlane = Array2<[f32; 2]>;

/// The result of the transform.
#[derive(Clone, Debug)]
pub struct Pyramid {
    /// The last level's low-pass band. Each 2x2 cell holds one sample from each of the four trees.
    pub low_pass: Plane,
    /// For each level, finest first, the bands at about 15, 45, 75, 105, 135 and 165 degrees.
    pub oriented: Vec<[ComplexPlane; 6]>,
}

/// A transform planned for one image size.
#[derive(Clone, Debug)]
pub struct DualTree {
    levels: Vec<FilterBank>,
}

impl DualTree {
    /// Plans `levels` levels, at least one, for an image of `[width, height]` that is not empty.
    pub fn new(size: [usize; 2], levels: usize) -> Self {
        let first = FilterBank(size.map(first_level));
        let next = |above: &FilterBank| {
            Some(FilterBank(above.0.each_ref().map(|[low, _]| deeper_level(low.outputs()))))
        };
        Self { levels: std::iter::successors(Some(first), next).take(levels).collect() }
    }

    /// Transforms an image.
    pub fn forward(&self, image: &Plane) -> Pyramid {
        let mut pyramid = Pyramid { low_pass: image.clone(), oriented: Vec::new() };
        for level in &self.levels {
            let [low_pass, details @ ..] = level.split(&pyramid.low_pass);
            let [[at_75, at_105], [at_15, at_165], [at_45, at_135]] = details.map(orient);
            pyramid.oriented.push([at_15, at_45, at_75, at_105, at_135, at_165]);
            pyramid.low_pass = low_pass;
        }
        pyramid
    }

    /// The number of complex coefficients in all the oriented bands.
    pub fn oriented_len(&self) -> usize {
        let band = |level: &FilterBank| -> usize {
            level.0.iter().map(|[_, high]| high.outputs() / 2).product()
        };
        6 * self.levels.iter().map(band).sum::<usize>()
    }

    /// The mean of the four trees' last low-pass bands, as one pass over the image.
    pub fn mean_low_pass(&self) -> Band {
        Band([0, 1].map(|axis| {
            let lows = self.levels.iter().map(|level| level.0[axis][0].clone());
            let low = lows.reduce(|above, below| above.then(&below)).expect("at least one level");
            let len = low.outputs();
            low.then(&Filter::new(len, len / 2, |pair| [(2 * pair, 0.5), (2 * pair + 1, 0.5)]))
        }))
    }
}

/// Level 1 does not decimate: the trees are the same filters one sample apart. An odd length
/// repeats its last sample.
fn first_level(len: usize) -> [Filter; 2] {
    let even = len.next_multiple_of(2);
    [&FIRST_LOW[..], &FIRST_HIGH].map(|taps| {
        Filter::new(len, even, |output| {
            convolution(taps, output + taps.len() / 2, 1)
                .map(|(at, tap)| (reflect(at, even).min(len - 1), tap))
        })
    })
}

/// A deeper level halves each tree. Unless four divides the length, both end samples repeat.
fn deeper_level(len: usize) -> [Filter; 2] {
    let padded = len.next_multiple_of(4);
    let margin = (padded - len) / 2;
    // In the high-pass band the trees trade places, which keeps its spectrum on one side.
    [(QUARTER_SHIFT.to_vec(), 0), (quadrature_mirror(&QUARTER_SHIFT), 1)].map(|(even, swap)| {
        let odd = even.iter().rev().copied().collect();
        let trees = [even, odd];
        Filter::new(len, padded / 2, |output| {
            let tree = (output + swap) % 2;
            convolution(&trees[tree], output / 2 * 4 + QUARTER_SHIFT.len() + tree, 2)
                .map(|(at, tap)| (reflect(at, padded).saturating_sub(margin).min(len - 1), tap))
        })
    })
}

/// Sums and differences of the four trees part a real band into two mirrored orientations.
fn orient(band: Plane) -> [ComplexPlane; 2] {
    let (height, width) = band.dim();
    let samples = band.as_slice().expect("planes are in standard layout");
    [1.0, -1.0].map(|sign: f32| {
        let mut values = Vec::with_capacity(samples.len() / 4);
        for rows in samples.chunks_exact(2 * width) {
            let (upper, lower) = rows.split_at(width);
            let cells = upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0);
            values.extend(cells.map(|([a, b], [c, d])| {
                [(a - sign * d) * FRAC_1_SQRT_2, (b + sign * c) * FRAC_1_SQRT_2]
            }));
        }
        ComplexPlane::from_shape_vec((height / 2, width / 2), values).expect("even sides")
    })
}
