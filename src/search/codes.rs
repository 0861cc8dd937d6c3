//! The quantized rows, laid out for the scan.
//!
//! A *block* holds sixteen rows in *lines* of sixteen 32-bit words, a word for each row. First comes
//! a line for each quad, with [`BIAS`] added; then lines of steps, errors and constants in `f32`.

use fearless_simd::prelude::*;
use memmap2::MmapMut;

use super::Metric;
use super::quantize::{QUAD, Quantizer, Role, Summary};
use super::rows::Rows;
use crate::products::BIAS;
use crate::simd::dispatch;

pub(super) const BLOCK_ROWS: usize = 16;
pub(super) type Line = [i32; BLOCK_ROWS];

/// The most rows that the scan takes at once. Codes are padded to a multiple of this.
pub(super) const TILE_ROWS: usize = 2 * BLOCK_ROWS;

/// Rows whose median is the centre.
const SAMPLE: usize = 63;

pub(super) struct Codes {
    /// Subtracted from every point, so that the bytes are not spent on a shared offset.
    pub centre: Vec<f32>,
    /// The blocks. A mapping aligns lines with the cache's.
    map: MmapMut,
}

impl Codes {
    pub fn new(rows: Rows, metric: Metric) -> Self {
        let centre = median(rows, metric);
        let bytes = line_count(rows.count, rows.dimensions) * size_of::<Line>();
        let mut map = MmapMut::map_anon(bytes).expect("memory for the codes");
        // Large pages are only a help, and the system may decline.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        encode(rows, metric, &centre, bytemuck::cast_slice_mut(&mut map));
        Self { centre, map }
    }

    pub fn lines(&self) -> &[Line] {
        bytemuck::cast_slice(&self.map)
    }
}

pub(super) fn lines_per_block(dimensions: usize) -> usize {
    dimensions.div_ceil(QUAD) + 3
}

pub(super) fn line_count(rows: usize, dimensions: usize) -> usize {
    rows.next_multiple_of(TILE_ROWS) / BLOCK_ROWS * lines_per_block(dimensions)
}

/// Writes the blocks of `rows` to `lines`.
pub(super) fn encode(rows: Rows, metric: Metric, centre: &[f32], lines: &mut [Line]) {
    let quantizer = Quantizer::new(metric, centre);
    dispatch!(crate::simd::level(), simd => encode_with(simd, rows, quantizer, lines));
}

#[inline(always)]
fn encode_with<S: Simd>(simd: S, rows: Rows, mut quantizer: Quantizer, lines: &mut [Line]) {
    let height = lines_per_block(rows.dimensions);
    for row in 0..rows.count {
        let (quads, Summary { step, error, square }) =
            quantizer.quantize(simd, rows.get(row), Role::Row);
        let block = &mut lines[row / BLOCK_ROWS * height..][..height];
        for (line, &quad) in block.iter_mut().zip(quads) {
            line[row % BLOCK_ROWS] = i32::from_le_bytes(quad) ^ BIAS;
        }
        for (line, value) in
            block[quads.len()..].iter_mut().zip([step, error, square - error * error])
        {
            line[row % BLOCK_ROWS] = value.to_bits().cast_signed();
        }
    }
}

/// The median along each axis of a sample of points, which outliers cannot drag away.
fn median(rows: Rows, metric: Metric) -> Vec<f32> {
    let sample: Vec<_> = rows.sample(SAMPLE).map(|row| (row, metric.point_scale(row))).collect();
    let mut values = Vec::new();
    let along = |axis: usize| {
        values.clear();
        values.extend(sample.iter().map(|(row, scale)| (f64::from(row[axis]) * scale) as f32));
        *values.select_nth_unstable_by(sample.len() / 2, f32::total_cmp).1
    };
    (0..rows.dimensions).map(along).collect()
}
