//! The leading eigenvectors of a large symmetric matrix, by block Lanczos iteration with full
//! reorthogonalisation (Golub and Van Loan, "Matrix Computations", chapter 10).

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::linalg::{product, symmetric_eigen};

/// Vectors that each pass over the matrix multiplies.
const BLOCK: usize = 16;

/// An eigenvector has settled when its residual is this share of its eigenvalue,
const TOLERANCE: f64 = 1e-6;
/// or this share of the largest one, below which rounding decides.
const ROUNDING: f64 = 1e-13;

/// The `count` largest eigenvalues and their eigenvectors, as [`symmetric_eigen`] gives them.
pub fn leading_eigen(matrix: ArrayView2<f64>, count: usize) -> (Array1<f64>, Array2<f64>) {
    iterate(matrix, count).unwrap_or_else(|| {
        let (values, vectors) = symmetric_eigen(matrix);
        (values.slice(s![..count]).to_owned(), vectors.slice(s![.., ..count]).to_owned())
    })
}

/// Gives up when the basis would be so large that a full decomposition is as quick.
fn iterate(matrix: ArrayView2<f64>, count: usize) -> Option<(Array1<f64>, Array2<f64>)> {
    let size = matrix.nrows();
    let mut random = ChaCha8Rng::seed_from_u64(0);
    // Orthonormal rows, and each times the matrix.
    let (mut basis, mut images) = (Array2::zeros((0, size)), Array2::zeros((0, size)));
    let mut block = Array2::zeros((BLOCK, size));
    let mut goal = 3 * count + 6 * BLOCK;
    while goal <= size / 2 {
        while basis.nrows() < goal {
            // The second pass removes what rounding left of the first.
            for _ in 0..2 {
                orthonormalize(&mut block, basis.view(), &mut random);
            }
            basis.append(Axis(0), block.view()).expect("rows of one length");
            block = product(block.view(), matrix);
            images.append(Axis(0), block.view()).expect("rows of one length");
        }
        let (values, mixtures) = symmetric_eigen(product(basis.view(), images.t()).view());
        let rounding = ROUNDING * values[0].abs();
        let (values, mixtures) = (values.slice(s![..count]), mixtures.slice(s![.., ..count]));
        let mut vectors = product(basis.t(), mixtures);
        let residuals = product(images.t(), mixtures) - &vectors * &values;
        let mut pairs = residuals.columns().into_iter().zip(values);
        if pairs
            .all(|(error, value)| error.dot(&error).sqrt() <= TOLERANCE * value.abs() + rounding)
        {
            for mut vector in vectors.columns_mut() {
                let (least, most) = vector.fold((0.0, 0.0), |(a, b), &x| (x.min(a), x.max(b)));
                vector *= (least + most).signum();
            }
            return Some((values.to_owned(), vectors));
        }
        goal = basis.nrows() * 5 / 4;
    }
    None
}

/// Makes the rows of `block` orthonormal to `basis` and each other. A row with nothing left, as at
/// the start or when the matrix's rank is spent, is drawn afresh.
fn orthonormalize(block: &mut Array2<f64>, basis: ArrayView2<f64>, random: &mut ChaCha8Rng) {
    if !basis.is_empty() {
        *block -= &product(product(block.view(), basis.t()).view(), basis);
    }
    for index in 0..BLOCK {
        let (done, mut rest) = block.view_mut().split_at(Axis(0), index);
        let mut row = rest.row_mut(0);
        for earlier in done.rows() {
            let along = row.dot(&earlier);
            row.scaled_add(-along, &earlier);
        }
        if !row.dot(&row).is_normal() {
            row.map_inplace(|value| *value = random.random_range(-1.0..1.0));
        }
        row /= row.dot(&row).sqrt();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_iteration_agrees_with_a_full_decomposition_at_any_rank() {
        let mut random = ChaCha8Rng::seed_from_u64(2);
        for rank in [0, 3, 40, 400] {
            let factor = Array2::from_shape_fn((400, rank), |(_, column)| {
                random.random_range(-1.0..1.0) / (1 + column) as f64
            });
            let matrix = product(factor.view(), factor.t());
            let (values, vectors) = iterate(matrix.view(), 12).expect("it settles");
            let (all_values, all_vectors) = symmetric_eigen(matrix.view());
            for axis in 0..12 {
                assert!((values[axis] - all_values[axis]).abs() < 1e-9, "rank {rank}");
                let cosine = vectors.column(axis).dot(&all_vectors.column(axis));
                assert!(axis >= rank || cosine > 1.0 - 1e-8, "rank {rank}, axis {axis}");
            }
        }
    }
}
