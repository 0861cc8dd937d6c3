//! Dense linear algebra for training: ndarray holds the data and faer does the work.

use faer::linalg::matmul::matmul;
use faer::traits::ComplexField;
use faer::{Accum, MatMut, MatRef, Par, Side};
use ndarray::{Array1, Array2, ArrayView2};

/// Views a matrix, or the transpose of one, without copying it.
fn view<'a, T>(matrix: ArrayView2<'a, T>) -> Option<MatRef<'a, T>> {
    let (rows, columns) = matrix.dim();
    let by_rows = matrix.to_slice().map(|data| MatRef::from_row_major_slice(data, rows, columns));
    by_rows.or_else(|| {
        let data = matrix.reversed_axes().to_slice()?;
        Some(MatRef::from_column_major_slice(data, rows, columns))
    })
}

/// Calls `action` with a faer view of `matrix`, which is copied only if it has gaps.
fn with_view<T: Clone, R>(matrix: ArrayView2<T>, action: impl FnOnce(MatRef<T>) -> R) -> R {
    match view(matrix.view()) {
        Some(viewed) => action(viewed),
        None => action(view(matrix.as_standard_layout().view()).expect("standard layout")),
    }
}

/// The matrix product `left * right`.
pub fn product<T>(left: ArrayView2<T>, right: ArrayView2<T>) -> Array2<T>
where
    T: ComplexField + Default + Copy + From<u8>,
{
    let (rows, columns) = (left.nrows(), right.ncols());
    let mut result = vec![T::default(); rows * columns];
    let target = MatMut::from_row_major_slice_mut(&mut result, rows, columns);
    with_view(left, |left| {
        with_view(right, |right| matmul(target, Accum::Replace, left, right, T::from(1), Par::Seq));
    });
    Array2::from_shape_vec((rows, columns), result).expect("the shape was just made")
}

/// The eigenvalues of a finite symmetric matrix, largest first, and its unit eigenvectors as
/// columns. The largest entry of each is positive, so that the result is reproducible.
pub fn symmetric_eigen(matrix: ArrayView2<f64>) -> (Array1<f64>, Array2<f64>) {
    let size = matrix.nrows();
    let eigen = with_view(matrix, |matrix| matrix.self_adjoint_eigen(Side::Lower))
        .expect("the iteration converges on every finite symmetric matrix");
    let values = eigen.S().column_vector().iter().rev().copied().collect();
    let mut vectors =
        Array2::from_shape_fn((size, size), |(row, column)| eigen.U()[(row, size - 1 - column)]);
    orient(&mut vectors);
    (values, vectors)
}

/// Turns each column so that its largest entry is positive.
pub fn orient(vectors: &mut Array2<f64>) {
    for mut vector in vectors.columns_mut() {
        let largest = vector.fold(0.0, |a: f64, &b| if b.abs() > a.abs() { b } else { a });
        vector *= largest.signum();
    }
}
