//! The leading eigenvectors of a large symmetric matrix, by block Lanczos iteration with full
//! reorthogonalisation (Golub and Van Loan, "Matrix Computations", chapter 10).

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::linalg::{orient, product, symmetric_eigen};

/// An eigenvector has settled when its residual is this share of its eigenvalue. The eigenvalue's
/// own error is about the square of that.
pub const SETTLED: f64 = 1e-3;

/// The `count` largest eigenvalues of a matrix of `size` rows and their eigenvectors, as
/// [`symmetric_eigen`] gives them. `None` if that would be as quick.
///
/// `multiply` multiplies rows by the matrix, with errors below `noise` times its norm. The
/// iteration ends when each residual is within `tolerance` of its eigenvalue.
pub fn leading_eigen(
    size: usize,
    count: usize,
    noise: f64,
    tolerance: f64,
    multiply: impl Fn(ArrayView2<f64>) -> Array2<f64>,
) -> Option<(Array1<f64>, Array2<f64>)> {
    // Wider blocks multiply faster but need a larger basis.
    let width = if count < 128 { 16 } else { 32 };
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut basis = Array2::zeros((0, size));
    let mut next = Array2::from_shape_simple_fn((width, size), || random.random_range(-1.0..1.0));
    orthonormalize(&mut next, basis.view(), &mut random);
    // On the basis the matrix is block tridiagonal: each diagonal block, with the one below it.
    let mut blocks = Vec::new();
    let mut goal = count.saturating_mul(2).saturating_add(80);
    while goal <= size / 2 {
        while basis.nrows() < goal {
            basis.append(Axis(0), next.view()).expect("rows of one length");
            let image = multiply(next.view());
            let diagonal = product(next.view(), image.t());
            next.assign(&image);
            // But for rounding, only the last two blocks have a share in the image.
            let recent = basis.slice(s![basis.nrows().saturating_sub(2 * width).., ..]);
            orthonormalize(&mut next, recent, &mut random);
            if orthonormalize(&mut next, basis.view(), &mut random) < 0.5 {
                orthonormalize(&mut next, basis.view(), &mut random);
            }
            blocks.push([diagonal, product(next.view(), image.t())]);
        }
        let len = basis.nrows();
        let mut lower = Array2::zeros((len + width, len));
        for (at, [diagonal, below]) in (0..).step_by(width).zip(&blocks) {
            lower.slice_mut(s![at..at + width, at..at + width]).assign(diagonal);
            lower.slice_mut(s![at + width..at + 2 * width, at..at + width]).assign(below);
        }
        let (values, mixtures) = symmetric_eigen(lower.slice(s![..len, ..]));
        let floor = noise * values[0].abs();
        let (values, mixtures) = (values.slice(s![..count]), mixtures.slice(s![.., ..count]));
        let residuals =
            product(lower.slice(s![len.., ..]), mixtures).pow2().sum_axis(Axis(0)).sqrt();
        if residuals.iter().zip(values).all(|(&error, value)| error <= tolerance * value + floor) {
            let mut vectors = product(basis.t(), mixtures);
            orient(&mut vectors);
            return Some((values.to_owned(), vectors));
        }
        goal = len * 5 / 4;
    }
    None
}

/// Makes the rows of `block` orthonormal to `basis` and each other, and returns the shortest length
/// that one fell to. A row with nothing left, as when the matrix's rank is spent, is drawn afresh
/// and needs another pass.
fn orthonormalize(block: &mut Array2<f64>, basis: ArrayView2<f64>, random: &mut ChaCha8Rng) -> f64 {
    if !basis.is_empty() {
        *block -= &product(product(block.view(), basis.t()).view(), basis);
    }
    let mut shortest = f64::INFINITY;
    for index in 0..block.nrows() {
        let (done, mut rest) = block.view_mut().split_at(Axis(0), index);
        let mut row = rest.row_mut(0);
        for earlier in done.rows() {
            let along = row.dot(&earlier);
            row.scaled_add(-along, &earlier);
        }
        let square = row.dot(&row);
        shortest = shortest.min(square.sqrt());
        if !square.is_normal() {
            row.map_inplace(|value| *value = random.random_range(-1.0..1.0));
        }
        row /= row.dot(&row).sqrt();
    }
    shortest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_iteration_agrees_with_a_full_decomposition_at_any_rank() {
        let mut random = ChaCha8Rng::seed_from_u64(2);
        for (rank, distinct) in [(0, 400), (3, 400), (40, 400), (400, 400), (400, 5), (400, 50)] {
            let rows = Array2::from_shape_fn((distinct, rank), |(_, column)| {
                random.random_range(-1.0..1.0) / (1 + column) as f64
            });
            let factor = Array2::from_shape_fn((400, rank), |(row, at)| rows[[row % distinct, at]]);
            let matrix = product(factor.view(), factor.t());
            let found = leading_eigen(400, 12, 1e-13, SETTLED, |rows| product(rows, matrix.view()));
            let (values, vectors) = found.expect("it settles");
            let (all_values, all_vectors) = symmetric_eigen(matrix.view());
            for axis in 0..12 {
                let case = format!("rank {rank}, {distinct} distinct rows, axis {axis}");
                assert!((values[axis] - all_values[axis]).abs() < 1e-6, "{case}");
                let cosine = vectors.column(axis).dot(&all_vectors.column(axis));
                assert!(axis >= rank.min(distinct) || cosine > 1.0 - 1e-6, "{case}");
            }
        }
    }
}
