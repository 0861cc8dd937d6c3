//! The paper's worked example (its figures 1 and 6), computed beside what it prints.

use ndarray::arr2;

use super::pairs::{Direction, Matrix};

/// An 8x8 image, or a matrix for its 8 levels.
pub type Grid = [[u8; 8]; 8];

/// The example's image, whose levels count from 1.
pub const IMAGE: Grid = [
    [3, 5, 4, 3, 2, 5, 8, 4],
    [1, 5, 6, 6, 7, 3, 2, 1],
    [1, 4, 6, 7, 1, 3, 4, 5],
    [5, 5, 3, 3, 2, 1, 4, 6],
    [6, 7, 7, 3, 2, 1, 2, 2],
    [3, 3, 5, 2, 1, 2, 1, 4],
    [1, 2, 2, 4, 6, 3, 2, 3],
    [3, 3, 4, 1, 3, 5, 6, 3],
];

/// The paper's matrices. It departs from its own definitions twice:
///
/// - The GLCM at 90 degrees prints 0 in cell (6, 6), which is 1: it sums to 55 of the 56 pairs.
/// - The GLTDMs at 90 and 135 degrees stand under each other's captions, and are exchanged here.
#[rustfmt::skip]
const PRINTED: [(Matrix, u16, Grid); 8] = [
    (Matrix::Glcm, 0, [
        [0, 3, 2, 3, 1, 0, 0, 0], [5, 2, 1, 1, 1, 0, 0, 0],
        [0, 5, 3, 2, 3, 0, 0, 0], [1, 0, 1, 0, 1, 3, 0, 0],
        [0, 1, 1, 1, 1, 2, 0, 1], [0, 0, 2, 0, 0, 1, 3, 0],
        [1, 0, 2, 0, 0, 0, 1, 0], [0, 0, 0, 1, 0, 0, 0, 0],
    ]),
    (Matrix::Glcm, 45, [
        [1, 1, 2, 2, 2, 1, 0, 0], [1, 3, 1, 2, 1, 1, 0, 0],
        [2, 4, 1, 0, 0, 0, 3, 1], [2, 0, 0, 1, 1, 1, 0, 0],
        [0, 1, 1, 2, 0, 1, 0, 0], [0, 2, 2, 0, 1, 1, 0, 0],
        [0, 0, 2, 0, 1, 0, 1, 0], [0, 0, 0, 0, 0, 0, 0, 0],
    ]),
    (Matrix::Glcm, 90, [
        [2, 2, 3, 2, 0, 0, 1, 0], [3, 1, 2, 1, 1, 1, 0, 1],
        [1, 2, 3, 1, 1, 3, 2, 0], [0, 4, 0, 1, 1, 0, 0, 0],
        [2, 0, 1, 1, 1, 0, 1, 0], [1, 1, 1, 1, 2, 0, 0, 0],
        [0, 1, 1, 0, 1, 1, 0, 0], [0, 0, 0, 0, 0, 0, 0, 0],
    ]),
    (Matrix::Glcm, 135, [
        [2, 2, 1, 0, 0, 1, 0, 1], [1, 2, 3, 1, 1, 0, 2, 0],
        [3, 2, 1, 2, 0, 2, 1, 0], [1, 2, 2, 0, 1, 0, 0, 0],
        [1, 1, 1, 0, 0, 1, 1, 0], [0, 1, 1, 2, 2, 0, 0, 0],
        [0, 0, 1, 0, 2, 1, 0, 0], [0, 0, 0, 0, 0, 0, 0, 0],
    ]),
    (Matrix::Gltdm, 0, [
        [0, 13, 11, 10, 2, 0, 0, 0], [15, 14, 10, 8, 5, 0, 0, 0],
        [0, 13, 10, 13, 10, 0, 0, 0], [9, 0, 3, 0, 8, 13, 0, 0],
        [0, 7, 4, 2, 4, 10, 0, 6], [0, 0, 11, 0, 0, 4, 9, 0],
        [5, 0, 9, 0, 0, 0, 5, 0], [0, 0, 0, 7, 0, 0, 0, 0],
    ]),
    (Matrix::Gltdm, 45, [
        [8, 9, 11, 8, 3, 9, 0, 0], [7, 12, 6, 12, 7, 9, 0, 0],
        [9, 15, 9, 0, 0, 0, 9, 6], [13, 0, 0, 9, 8, 4, 0, 0],
        [0, 10, 7, 5, 0, 4, 0, 0], [0, 10, 11, 0, 5, 4, 0, 0],
        [0, 0, 6, 0, 5, 0, 5, 0], [0, 0, 0, 0, 0, 0, 0, 0],
    ]),
    (Matrix::Gltdm, 90, [
        [9, 10, 13, 15, 0, 0, 6, 0], [10, 7, 9, 9, 8, 9, 0, 7],
        [8, 13, 15, 11, 6, 12, 8, 0], [0, 16, 0, 8, 4, 0, 0, 0],
        [16, 0, 10, 4, 3, 0, 7, 0], [9, 11, 4, 4, 16, 4, 0, 0],
        [0, 5, 6, 0, 5, 5, 0, 0], [0, 0, 0, 0, 0, 0, 0, 0],
    ]),
    (Matrix::Gltdm, 135, [
        [9, 11, 8, 0, 0, 6, 0, 8], [9, 10, 12, 9, 7, 0, 9, 0],
        [17, 13, 6, 9, 0, 8, 7, 0], [4, 15, 9, 0, 8, 0, 0, 0],
        [4, 9, 3, 0, 0, 10, 7, 0], [0, 9, 11, 9, 5, 0, 0, 0],
        [0, 0, 5, 0, 6, 5, 0, 0], [0, 0, 0, 0, 0, 0, 0, 0],
    ]),
];

/// One matrix of the example.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    /// Its kind.
    pub matrix: Matrix,
    /// The paper's figures.
    pub printed: Grid,
    /// The figures from the code that describes faces.
    pub computed: Grid,
}

/// Computes the GLCM and then the GLTDM, each at 0, 45, 90 and 135 degrees.
pub fn comparisons() -> [Comparison; 8] {
    let grey = arr2(&IMAGE) - 1;
    PRINTED.map(|(matrix, angle, printed)| {
        let direction = Direction::new(angle).expect("one of the four angles");
        let mut computed = Grid::default();
        for cell in matrix.tally(&grey, computed.len(), direction) {
            computed[cell.row][cell.column] = cell.value as u8;
        }
        Comparison { matrix, printed, computed }
    })
}
