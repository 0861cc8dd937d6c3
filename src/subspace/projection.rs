//! Applies a trained linear map, `(features - mean) * weights`, to batches of dense or sparse rows.
//!
//! Every sum runs in the order of the features, whatever else is in the batch, so a face gets the
//! same template in any batch and on any thread. A general matrix product does not promise that.

use fearless_simd::{Level, f32x16, prelude::*};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::simd::{self, dispatch};

/// Axes in a panel: one cache line of each feature's weights.
const PANEL_AXES: usize = 16;
/// Features in a block. A panel then fits the first-level cache.
const BLOCK_FEATURES: usize = 256;
/// Rows whose sums stay in registers with the widest vectors.
const MOST_ROWS: usize = 12;
/// Panels whose sums for one sparse row stay in registers.
const MOST_PANELS: usize = 6;

type Sums = [f32; PANEL_AXES];

/// The weights of one block of features on a few neighbouring axes.
#[derive(Clone)]
#[repr(align(64))]
struct Panel([[f32; PANEL_AXES]; BLOCK_FEATURES]);

/// Rows of features that are mostly zero.
#[derive(Clone, Debug, Default)]
pub struct SparseRows {
    /// Column and value of each non-zero, by row and then by increasing column.
    entries: Vec<(u32, f32)>,
    /// Where each row ends in `entries`.
    ends: Vec<usize>,
}

impl SparseRows {
    /// Removes every row and keeps the memory.
    pub fn clear(&mut self) {
        self.entries.clear();
        self.ends.clear();
    }

    /// Adds a row, whose non-zeros `fill` appends by increasing column.
    pub fn push(&mut self, fill: impl FnOnce(&mut Vec<(u32, f32)>)) {
        fill(&mut self.entries);
        self.ends.push(self.entries.len());
    }

    fn rows(&self) -> impl Iterator<Item = &[(u32, f32)]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.entries[start..end])
    }

    /// The same rows with their zeros written out.
    pub fn to_dense(&self, columns: usize) -> Array2<f32> {
        let mut dense = Array2::zeros((self.ends.len(), columns));
        for (mut target, row) in dense.rows_mut().into_iter().zip(self.rows()) {
            for &(column, value) in row {
                target[column as usize] = value;
            }
        }
        dense
    }
}

/// A trained linear map, laid out for the processor's caches.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Matrices", into = "Matrices")]
pub struct Projection {
    mean: Vec<f32>,
    axes: usize,
    /// By block of features, then by axis.
    panels: Vec<Panel>,
    /// `-mean * weights`: sparse rows cannot be centred without losing their zeros.
    offsets: Vec<Sums>,
}

/// The stored form, which does not depend on the layout in memory.
#[derive(Serialize, Deserialize)]
struct Matrices {
    mean: Array1<f32>,
    /// A row for each feature, as little-endian floats. A list of numbers loads ten times slower.
    weights: ByteBuf,
}

impl TryFrom<Matrices> for Projection {
    type Error = &'static str;

    fn try_from(Matrices { mean, weights }: Matrices) -> Result<Self, Self::Error> {
        let weights: Vec<_> =
            weights.as_chunks().0.iter().map(|&it| f32::from_le_bytes(it)).collect();
        let shape = (mean.len(), weights.len() / mean.len().max(1));
        match Array2::from_shape_vec(shape, weights) {
            Ok(weights) if !weights.is_empty() => Ok(Self::new(mean, weights.view())),
            _ => Err("the mean and the weights of a projection do not fit"),
        }
    }
}

impl From<Projection> for Matrices {
    fn from(projection: Projection) -> Self {
        let weights: Vec<_> = projection.weights().into_iter().map(f32::to_le_bytes).collect();
        Self { weights: weights.into_flattened().into(), mean: projection.mean.into() }
    }
}

impl Projection {
    /// Takes `weights` with a row for each feature and a column for each of at least one axis.
    pub fn new(mean: Array1<f32>, weights: ArrayView2<f32>) -> Self {
        let (features, axes) = weights.dim();
        let across = axes.div_ceil(PANEL_AXES);
        let empty = Panel([[0.0; PANEL_AXES]; BLOCK_FEATURES]);
        let mut panels = vec![empty; features.div_ceil(BLOCK_FEATURES) * across];
        let mut offsets = vec![0.0; across * PANEL_AXES];
        let mut row = Array1::zeros(across * PANEL_AXES);
        for (feature, weights) in weights.rows().into_iter().enumerate() {
            row.slice_mut(s![..axes]).assign(&weights);
            let row = row.as_slice().expect("a new array has no gaps");
            let block = &mut panels[feature / BLOCK_FEATURES * across..];
            for (panel, weights) in block.iter_mut().zip(row.as_chunks().0) {
                panel.0[feature % BLOCK_FEATURES] = *weights;
            }
            for (offset, &weight) in offsets.iter_mut().zip(row) {
                *offset -= f64::from(weight) * f64::from(mean[feature]);
            }
        }
        let offsets = offsets.as_chunks().0.iter().map(|sums| sums.map(|sum| sum as f32)).collect();
        Self { mean: mean.to_vec(), axes, panels, offsets }
    }

    /// The length of a result.
    pub fn axes(&self) -> usize {
        self.axes
    }

    /// The weights, with a row for each feature and a column for each axis.
    pub fn weights(&self) -> Array2<f32> {
        Array2::from_shape_fn((self.mean.len(), self.axes), |(feature, axis)| {
            let panel = feature / BLOCK_FEATURES * self.offsets.len() + axis / PANEL_AXES;
            self.panels[panel].0[feature % BLOCK_FEATURES][axis % PANEL_AXES]
        })
    }

    /// Projects each row of `features`.
    pub fn dense(&self, features: ArrayView2<f32>) -> Array2<f32> {
        self.dense_at(simd::level(), features)
    }

    /// Projects each row of `features`, touching only the weights of its non-zeros.
    pub fn sparse(&self, features: &SparseRows) -> Array2<f32> {
        self.sparse_at(simd::level(), features)
    }

    fn dense_at(&self, level: Level, features: ArrayView2<f32>) -> Array2<f32> {
        assert_eq!(features.ncols(), self.mean.len());
        let rows = features.nrows();
        let mut sums = vec![[0.0; PANEL_AXES]; (rows + MOST_ROWS) * self.offsets.len()];
        dispatch!(level, simd => self.add_dense(simd, features, &mut sums));
        self.trimmed(&sums, rows)
    }

    fn sparse_at(&self, level: Level, features: &SparseRows) -> Array2<f32> {
        let mut rows: Vec<_> = features.rows().collect();
        let mut sums = self.offsets.repeat(rows.len());
        dispatch!(level, simd => self.add_sparse(simd, &mut rows, &mut sums));
        self.trimmed(&sums, rows.len())
    }

    /// Drops the padding that fills the last panel and the last group of rows.
    fn trimmed(&self, sums: &[Sums], rows: usize) -> Array2<f32> {
        let padded = sums.chunks(self.offsets.len()).take(rows);
        let values = padded.flat_map(|row| &row.as_flattened()[..self.axes]).copied().collect();
        Array2::from_shape_vec((rows, self.axes), values).expect("a sum for each row and axis")
    }

    #[inline(always)]
    fn add_dense<S: Simd>(&self, simd: S, features: ArrayView2<f32>, sums: &mut [Sums]) {
        // Twelve registers of sums at every vector width.
        let group = MOST_ROWS * S::f32s::LEN / PANEL_AXES;
        let across = self.offsets.len();
        let mut centred = [[0.0; BLOCK_FEATURES]; MOST_ROWS];
        let blocks = self.panels.chunks(across).zip(self.mean.chunks(BLOCK_FEATURES));
        for ((panels, mean), block) in
            blocks.zip(features.axis_chunks_iter(Axis(1), BLOCK_FEATURES))
        {
            for (rows, sums) in
                block.axis_chunks_iter(Axis(0), group).zip(sums.chunks_mut(group * across))
            {
                for (target, row) in centred.iter_mut().zip(rows.rows()) {
                    let row = row.to_slice().expect("features lie in rows");
                    for ((target, value), mean) in target.iter_mut().zip(row).zip(mean) {
                        *target = value - mean;
                    }
                }
                for (column, panel) in panels.iter().enumerate() {
                    let mut totals = [f32x16::splat(simd, 0.0); MOST_ROWS];
                    for (feature, weights) in panel.0.iter().enumerate().take(mean.len()) {
                        let weights = f32x16::from_slice(simd, weights);
                        for (total, row) in totals[..group].iter_mut().zip(&centred) {
                            *total = weights.mul_add(row[feature], *total);
                        }
                    }
                    for (row, &total) in totals[..group].iter().enumerate() {
                        let sum = &mut sums[row * across + column];
                        (f32x16::from_slice(simd, sum) + total).store_slice(sum);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn add_sparse<S: Simd>(&self, simd: S, rows: &mut [&[(u32, f32)]], sums: &mut [Sums]) {
        let across = self.offsets.len();
        let mut in_block = vec![&[][..]; rows.len()];
        for (block, panels) in self.panels.chunks(across).enumerate() {
            let end = ((block + 1) * BLOCK_FEATURES) as u32;
            for (row, entries) in rows.iter_mut().zip(&mut in_block) {
                let near = &row[..row.len().min(BLOCK_FEATURES)];
                (*entries, *row) = row.split_at(near.partition_point(|entry| entry.0 < end));
            }
            // The whole batch passes over a few panels, so they stay in the cache at any width.
            for (first, panels) in (0..).step_by(MOST_PANELS).zip(panels.chunks(MOST_PANELS)) {
                let rows = in_block.iter().zip(sums.chunks_mut(across));
                for (entries, sums) in rows.filter(|(entries, _)| !entries.is_empty()) {
                    let sums = &mut sums[first..];
                    match panels.len() {
                        1 => add_entries::<S, 1>(simd, entries, panels, sums),
                        2 => add_entries::<S, 2>(simd, entries, panels, sums),
                        3 => add_entries::<S, 3>(simd, entries, panels, sums),
                        4 => add_entries::<S, 4>(simd, entries, panels, sums),
                        5 => add_entries::<S, 5>(simd, entries, panels, sums),
                        _ => add_entries::<S, MOST_PANELS>(simd, entries, panels, sums),
                    }
                }
            }
        }
    }
}

/// Adds the share of one block's `entries` to the sums of `PANELS` panels.
#[inline(always)]
fn add_entries<S: Simd, const PANELS: usize>(
    simd: S,
    entries: &[(u32, f32)],
    panels: &[Panel],
    sums: &mut [Sums],
) {
    let (panels, sums) = (&panels[..PANELS], &mut sums[..PANELS]);
    let mut totals = [f32x16::splat(simd, 0.0); PANELS];
    for &(column, value) in entries {
        for (total, panel) in totals.iter_mut().zip(panels) {
            let weights = f32x16::from_slice(simd, &panel.0[column as usize % BLOCK_FEATURES]);
            *total = weights.mul_add(value, *total);
        }
    }
    for (sum, total) in sums.iter_mut().zip(totals) {
        (f32x16::from_slice(simd, sum) + total).store_slice(sum);
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn every_route_gives_the_plain_product_whatever_the_batch() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..20 {
            let [rows, features, axes] = [30, 700, 120].map(|most| random.random_range(1..most));
            let mut value = || random.random_range(-1.0..1.0f32);
            let mean = Array1::from_shape_simple_fn(features, &mut value);
            let weights = Array2::from_shape_simple_fn((features, axes), &mut value);
            let dense = Array2::from_shape_simple_fn((rows, features), || (value() - 0.5).max(0.0));
            let mut sparse = SparseRows::default();
            for row in dense.rows() {
                let entries = (0..).zip(row.iter().copied()).filter(|entry| entry.1 != 0.0);
                sparse.push(|row| row.extend(entries));
            }
            assert_eq!(sparse.to_dense(features), dense);

            let expected = (&dense - &mean).dot(&weights);
            let projection = Projection::new(mean, weights.view());
            assert_eq!(projection.weights(), weights);
            for (name, level) in simd::levels() {
                let batch = projection.dense_at(level, dense.view());
                for result in [&batch, &projection.sparse_at(level, &sparse)] {
                    assert!((result - &expected).iter().all(|error| error.abs() < 1e-3), "{name}");
                }
                let alone = projection.dense_at(level, dense.slice(s![rows - 1.., ..]));
                assert_eq!(alone.row(0), batch.row(rows - 1), "{name}");
            }
        }
    }
}
