//! Passes over all rows: in `f32`, or over their codes with `f32` for the few that may be near.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::Metric;
use super::codes::{BLOCK_ROWS, Codes, Line, TILE_ROWS, lines_per_block};
use super::metric::tolerance;
use super::products::{cancel_bias, multiply_add, prefetch, total};
use super::quantize::{QUAD, Quantizer, Role, SEGMENT_QUADS, Summary};
use super::ranking::Ranking;
use super::rows::Rows;

/// Bytes of rows that all queries visit before the next are read.
const STRETCH_BYTES: usize = 16 << 10;

/// Queries that share each load of codes. Their sums fill AVX2's registers.
const GROUP: usize = 5;

/// How far ahead a lone query asks for codes; it waits on memory, not arithmetic.
const LINES_AHEAD: usize = 48;

/// Splits the rows into runs of whole tiles that stay in the cache.
fn stretches(rows: Rows, bytes_per_value: usize) -> impl Iterator<Item = Range<usize>> {
    let length = STRETCH_BYTES.div_ceil(rows.dimensions.max(1) * bytes_per_value);
    let length = length.next_multiple_of(TILE_ROWS);
    (0..rows.count).step_by(length).map(move |start| start..rows.count.min(start + length))
}

/// Offers every row to every query.
pub(super) fn plain(level: Level, rows: Rows, metric: Metric, searches: &mut [(&[f32], Ranking)]) {
    for stretch in stretches(rows, size_of::<f32>()) {
        for (query, ranking) in &mut *searches {
            dispatch!(level, simd => for row in stretch.clone() {
                if rows.contains(row) {
                    ranking.offer(row, metric.distance_with(simd, query, rows.get(row)));
                }
            });
        }
    }
}

/// Offers each query the rows that their codes cannot rule out.
pub(super) fn quantized(
    level: Level,
    rows: Rows,
    codes: &Codes,
    searches: &mut [(&[f32], Ranking)],
) {
    let mut quantizer = Quantizer::new(codes.metric, &codes.centre);
    let mut probes = Vec::with_capacity(searches.len());
    for (query, ranking) in searches {
        let mut probe = dispatch!(level, simd => Probe::new(simd, &mut quantizer, query, ranking));
        probe.tighten(codes.metric);
        probes.push(probe);
    }
    let scan = Scan { level, rows, metric: codes.metric, lines: codes.lines() };
    for stretch in stretches(rows, 1) {
        let (groups, rest) = probes.as_chunks_mut::<GROUP>();
        for group in groups {
            dispatch!(level, simd => scan.visit(simd, stretch.clone(), group));
        }
        for lone in rest.as_chunks_mut::<1>().0 {
            dispatch!(level, simd => scan.visit(simd, stretch.clone(), lone));
        }
    }
}

/// A query with its quantized form and its current test.
///
/// With q and x the quantized points, e the row's error, and T the query's error plus the reach of
/// its ranking, the triangle inequality rules a row out if |q − x| > T + e, that is, if
/// (|x|² − e²) − 2Te − 2q·x > T² − |q|². The first term is the row's *constant*.
struct Probe<'a> {
    vector: &'a [f32],
    ranking: &'a mut Ranking,
    quads: Vec<i32>,
    /// For each segment, the sums to start from so that the rows' bias cancels.
    starts: Vec<i32>,
    summary: Summary,
    /// −2T.
    error_weight: f32,
    /// T² − |q|².
    threshold: f32,
}

impl<'a> Probe<'a> {
    #[inline(always)]
    fn new<S: Simd>(
        simd: S,
        quantizer: &mut Quantizer,
        vector: &'a [f32],
        ranking: &'a mut Ranking,
    ) -> Self {
        let (quads, summary) = quantizer.quantize(simd, vector, Role::Query);
        let starts = quads.chunks(SEGMENT_QUADS).map(|quads| cancel_bias(simd, quads)).collect();
        let quads = quads.iter().copied().map(i32::from_le_bytes).collect();
        Self { vector, ranking, quads, starts, summary, error_weight: 0.0, threshold: 0.0 }
    }

    /// Brings the test up to date with the ranking.
    fn tighten(&mut self, metric: Metric) {
        let dimensions = self.vector.len();
        let reach = metric.reach(self.ranking.limit(), dimensions) + f64::from(self.summary.error);
        let reach = reach * (1.0 + tolerance(dimensions));
        self.error_weight = (-2.0 * reach) as f32;
        self.threshold = (reach * reach - f64::from(self.summary.square)) as f32;
    }
}

struct Scan<'a> {
    level: Level,
    rows: Rows<'a>,
    metric: Metric,
    lines: &'a [Line],
}

/// One vector's worth of rows: a block, and where they start in each of its lines.
#[derive(Clone, Copy)]
struct Strip<'a> {
    block: &'a [Line],
    lane: usize,
}

impl Strip<'_> {
    #[inline(always)]
    fn load<S: Simd>(self, simd: S, line: usize) -> S::i32s {
        S::i32s::from_slice(simd, &self.block[line][self.lane..][..S::i32s::LEN])
    }
}

impl Scan<'_> {
    /// Tests a stretch of rows, two vectors' worth at a time, against `N` queries.
    #[inline(always)]
    fn visit<S: Simd, const N: usize>(
        &self,
        simd: S,
        stretch: Range<usize>,
        probes: &mut [Probe; N],
    ) {
        let (width, height) = (S::i32s::LEN, lines_per_block(self.rows.dimensions));
        let quads = self.rows.dimensions.div_ceil(QUAD);
        for tile in stretch.start / (2 * width)..stretch.end.div_ceil(2 * width) {
            let first = tile * 2 * width;
            let strip = |row: usize| Strip {
                block: &self.lines[row / BLOCK_ROWS * height..][..height],
                lane: row % BLOCK_ROWS,
            };
            let strips = [strip(first), strip(first + width)];
            let dots = dot_products(simd, strips, quads, probes);
            let mut near = [0; N];
            for (half, strip) in strips.into_iter().enumerate() {
                let step: S::f32s = strip.load(simd, quads).bitcast();
                let error: S::f32s = strip.load(simd, quads + 1).bitcast();
                let constant: S::f32s = strip.load(simd, quads + 2).bitcast();
                for (index, probe) in probes.iter().enumerate() {
                    let dot = dots[index][half].to_float::<S::f32s>() * step;
                    let value = error.mul_add(probe.error_weight, constant);
                    let value = dot.mul_add(-2.0 * probe.summary.step, value);
                    // Written so that an undefined value, from infinite errors, rules nothing out.
                    let far = value.simd_gt(probe.threshold).to_bitmask();
                    near[index] |= (far ^ ((1 << width) - 1)) << (half * width);
                }
            }
            for (probe, near) in probes.iter_mut().zip(near) {
                if near != 0 {
                    self.measure(probe, first, near);
                }
            }
        }
    }

    /// Offers a query the rows whose offsets from `first` are the bits of `near`.
    #[inline(never)]
    fn measure(&self, probe: &mut Probe, first: usize, mut near: u64) {
        dispatch!(self.level, simd => while near != 0 {
            let row = first + near.trailing_zeros() as usize;
            near &= near - 1;
            if self.rows.contains(row) {
                let distance = self.metric.distance_with(simd, probe.vector, self.rows.get(row));
                probe.ranking.offer(row, distance);
            }
        });
        probe.tighten(self.metric);
    }
}

/// The exact integer products of each query with the rows of both strips.
#[inline(always)]
fn dot_products<S: Simd, const N: usize>(
    simd: S,
    strips: [Strip; 2],
    quads: usize,
    probes: &[Probe; N],
) -> [[S::i32s; 2]; N] {
    let mut totals = [[S::i32s::splat(simd, 0); 2]; N];
    for segment in 0..quads.div_ceil(SEGMENT_QUADS) {
        let start = segment * SEGMENT_QUADS;
        let length = SEGMENT_QUADS.min(quads - start);
        // Slices of one known length leave no bounds checks in the inner loop.
        let (mut strips, mut sums, mut queries) = (strips, totals, [&[][..]; N]);
        for strip in &mut strips {
            strip.block = &strip.block[start..][..length];
        }
        for (index, probe) in probes.iter().enumerate() {
            sums[index] = [S::i32s::splat(simd, probe.starts[segment]); 2];
            queries[index] = &probe.quads[start..][..length];
        }
        for quad in 0..length {
            if N == 1 {
                for strip in strips {
                    prefetch(simd, strip.block.as_ptr().wrapping_add(quad + LINES_AHEAD).cast());
                }
            }
            let rows = [strips[0].load(simd, quad), strips[1].load(simd, quad)];
            for (sums, query) in sums.iter_mut().zip(&queries) {
                let query = S::i32s::splat(simd, query[quad]);
                sums[0] = multiply_add(simd, sums[0], rows[0], query);
                sums[1] = multiply_add(simd, sums[1], rows[1], query);
            }
        }
        for (totals, sums) in totals.iter_mut().zip(&sums) {
            totals[0] += total(simd, sums[0]);
            totals[1] += total(simd, sums[1]);
        }
    }
    totals
}
