//! The 14 statistics of Haralick, Shanmugam and Dinstein, "Textural Features for Image
//! Classification" (1973), with natural logarithms and levels that count from 1.

use super::pairs::Cell;

/// The number of features.
pub(super) const COUNT: usize = 14;

/// Lanczos steps for the last feature. The largest eigenvalue is the first to settle.
const MOST_STEPS: usize = 64;

/// Describes a matrix that is not empty, after scaling it to sum to 1.
pub(super) fn features(cells: &[Cell], levels: usize) -> [f64; COUNT] {
    let scale = cells.iter().map(|cell| cell.value).sum::<f64>().recip();
    let [mut rows, mut columns, mut differences] = [(); 3].map(|()| vec![0.0; levels]);
    let mut sums = vec![0.0; 2 * levels - 1];
    let (mut second_moment, mut joint_entropy, mut mean_product) = (0.0, 0.0, 0.0);
    for &Cell { row, column, value, .. } in cells {
        let share = value * scale;
        rows[row] += share;
        columns[column] += share;
        sums[row + column] += share;
        differences[row.abs_diff(column)] += share;
        second_moment += share * share;
        joint_entropy -= share * share.ln();
        mean_product += share * (row * column) as f64;
    }
    let ((row_mean, row_variance), (column_mean, column_variance)) =
        (moments(&rows), moments(&columns));
    let (row_entropy, column_entropy) = (entropy(&rows), entropy(&columns));
    // Haralick's HXY1 and HXY2 both equal HX + HY.
    let information = (row_entropy + column_entropy - joint_entropy).max(0.0);
    let sum_entropy = entropy(&sums);
    [
        second_moment,
        expectation(&differences, |difference| difference * difference),
        ratio(mean_product - row_mean * column_mean, (row_variance * column_variance).sqrt()),
        row_variance,
        expectation(&differences, |difference| 1.0 / (1.0 + difference * difference)),
        expectation(&sums, |sum| sum + 2.0),
        // Taken about the sum entropy and not the sum average, as both papers print it.
        expectation(&sums, |sum| (sum + 2.0 - sum_entropy).powi(2)),
        sum_entropy,
        joint_entropy,
        moments(&differences).1,
        entropy(&differences),
        ratio(-information, row_entropy.max(column_entropy)),
        (1.0 - (-2.0 * information).exp()).sqrt(),
        maximal_correlation(cells, scale, &rows, &columns),
    ]
}

/// A quotient that is 0 for a flat band, whose spread and entropy are only rounding noise.
fn ratio(numerator: f64, denominator: f64) -> f64 {
    if denominator > 1e-9 { numerator / denominator } else { 0.0 }
}

fn expectation(shares: &[f64], of: impl Fn(f64) -> f64) -> f64 {
    shares.iter().enumerate().map(|(value, share)| share * of(value as f64)).sum()
}

/// The mean and the variance.
fn moments(shares: &[f64]) -> (f64, f64) {
    let mean = expectation(shares, |value| value);
    (mean, expectation(shares, |value| (value - mean).powi(2)))
}

fn entropy(shares: &[f64]) -> f64 {
    shares.iter().filter(|&&share| share > 0.0).map(|share| -share * share.ln()).sum()
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// The root of the second eigenvalue of Haralick's Q, which is the second singular value of
/// `B = p(i, j) / sqrt(px(i) py(j))`. The first is 1, with the vector `sqrt(py)`. Lanczos'
/// iteration on `B'B` without that vector touches only the cells that are not zero.
fn maximal_correlation(cells: &[Cell], scale: f64, rows: &[f64], columns: &[f64]) -> f64 {
    let levels = rows.len();
    let weighted =
        |cell: &Cell| cell.value * scale / (rows[cell.row] * columns[cell.column]).sqrt();
    let weights: Vec<_> = cells.iter().map(weighted).collect();
    let first: Vec<_> = columns.iter().map(|share| share.sqrt()).collect();
    // Any start will do that has no symmetry to hide an eigenvector behind.
    let mut next: Vec<_> = (1..=levels).map(|level| (level as f64).sqrt().fract() + 0.1).collect();
    let [mut current, mut previous, mut halfway] = [(); 3].map(|()| vec![0.0; levels]);
    let mut tridiagonal = Vec::with_capacity(MOST_STEPS);
    for _ in 0..levels.min(MOST_STEPS) {
        let along_first = dot(&next, &first);
        next.iter_mut().zip(&first).for_each(|(value, first)| *value -= along_first * first);
        let norm = dot(&next, &next).sqrt();
        if norm < 1e-9 {
            break;
        }
        std::mem::swap(&mut previous, &mut current);
        for ((current, next), previous) in current.iter_mut().zip(&mut next).zip(&previous) {
            *current = *next / norm;
            *next = -norm * previous;
        }
        halfway.fill(0.0);
        for (cell, weight) in cells.iter().zip(&weights) {
            halfway[cell.row] += weight * current[cell.column];
        }
        for (cell, weight) in cells.iter().zip(&weights) {
            next[cell.column] += weight * halfway[cell.row];
        }
        let diagonal = dot(&next, &current);
        next.iter_mut().zip(&current).for_each(|(value, current)| *value -= diagonal * current);
        tridiagonal.push((diagonal, norm * norm));
    }
    root_of_largest_eigenvalue(&tridiagonal)
}

/// Bisects between 0 and 1 for a symmetric tridiagonal matrix, each row given as its diagonal entry
/// and the square of the entry to its left. A bound is above every eigenvalue when all the leading
/// minors of `bound - matrix` are positive.
fn root_of_largest_eigenvalue(tridiagonal: &[(f64, f64)]) -> f64 {
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..f32::MANTISSA_DIGITS {
        let middle: f64 = (low + high) / 2.0;
        let mut minors = [0.0, 1.0];
        let is_above = tridiagonal.iter().all(|(diagonal, beside)| {
            minors = [minors[1], (middle * middle - diagonal) * minors[1] - beside * minors[0]];
            minors[1] > 0.0
        });
        *(if is_above { &mut high } else { &mut low }) = middle;
    }
    low
}
