//! The orthonormal DCT-II of a whole image, for its lowest frequencies only.

use std::f64::consts::PI;

use ndarray::Array2;

use crate::linalg::product_on_one_thread as product;
use crate::plane::Plane;

/// A DCT planned for one image size.
#[derive(Clone, Debug)]
pub struct Dct {
    vertical: Array2<f32>,
    horizontal: Array2<f32>,
}

impl Dct {
    /// Plans the first `columns` horizontal and `rows` vertical frequencies.
    pub fn new([width, height]: [usize; 2], [columns, rows]: [usize; 2]) -> Self {
        Self { vertical: basis(height, rows), horizontal: basis(width, columns) }
    }

    /// The coefficients, indexed `[vertical frequency, horizontal frequency]`.
    pub fn forward(&self, image: &Plane) -> Plane {
        product(product(self.vertical.view(), image.view()).view(), self.horizontal.t())
    }
}

/// The first `count` basis vectors of length `len`, as rows.
fn basis(len: usize, count: usize) -> Array2<f32> {
    Array2::from_shape_fn((count, len), |(frequency, at)| {
        let gain = if frequency == 0 { 1.0 } else { 2.0 } / len as f64;
        (gain.sqrt() * (PI * frequency as f64 * (at as f64 + 0.5) / len as f64).cos()) as f32
    })
}

/// Every `[row, column]` of a grid in zigzag order (T.81 figure 5, extended to any rectangle).
pub fn zigzag([width, height]: [usize; 2]) -> impl Iterator<Item = [usize; 2]> {
    (0..(width + height).saturating_sub(1)).flat_map(move |diagonal| {
        let (top, end) = ((diagonal + 1).saturating_sub(width), height.min(diagonal + 1));
        (top..end).map(move |step| {
            let row = if diagonal % 2 == 1 { step } else { top + end - 1 - step };
            [row, diagonal - row]
        })
    })
}
