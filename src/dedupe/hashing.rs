//! Pairs of signatures within a radius, in near-linear time even where thousands are alike.
//!
//! Two close vectors mostly fall on the same side of a random plane (Charikar, 2002). Vectors that
//! agree on all the planes of any one of many sets are measured exactly. So no pair is wrong, and a
//! few near a wide radius are missed.

use ndarray::{Array1, Array2, aview1};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::ROWS_PER_TASK;
use super::signature::{LEN, Signature};
use crate::subspace::projection::Projection;

/// Sets of planes.
const SETS: usize = 32;
/// Planes in a set beyond the number that would give every row a cell of its own, were the rows
/// spread evenly.
const SPARE_PLANES: u32 = 4;
/// Earlier rows of its cell that a row is measured against, which bounds the work in a crowd.
const MOST_PER_CELL: usize = 16;

/// Two rows that lie close together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Close {
    /// The later row, which reports the pair.
    pub row: usize,
    pub earlier: usize,
    pub distance: f32,
}

/// For each of `rows`, the cell of each set that it falls in.
fn cells(signatures: &[Signature], rows: &[usize]) -> Vec<[u32; SETS]> {
    let planes = (rows.len().ilog2() + SPARE_PLANES).min(u32::BITS) as usize;
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let normals =
        Array2::from_shape_simple_fn((LEN, SETS * planes), || random.random_range(-1.0..1.0));
    let folded = |&row: &usize| signatures[row].folded();
    let centre = rows.iter().map(folded).fold(Array1::zeros(LEN), |sum, row| sum + aview1(&row));
    let projection = Projection::new(centre / rows.len() as f32, normals.view());
    let cells_of = |rows: &[usize]| -> Vec<[u32; SETS]> {
        let sides = projection.dense(Array2::from(Vec::from_iter(rows.iter().map(folded))).view());
        let cell =
            |sides: &[f32]| sides.iter().fold(0, |cell, side| cell << 1 | side.to_bits() >> 31);
        let of_row =
            |sides: &[f32]| std::array::from_fn(|set| cell(&sides[set * planes..][..planes]));
        sides.as_slice().expect("standard layout").chunks(SETS * planes).map(of_row).collect()
    };
    rows.par_chunks(ROWS_PER_TASK).flat_map_iter(cells_of).collect()
}

/// Pairs among `rows` of `signatures` at `radius` or less, of which `reports` accepts the later row.
/// A row reports its `most` first.
pub fn pairs_within(
    signatures: &[Signature],
    rows: &[usize],
    radius: f32,
    most: usize,
    reports: impl Fn(usize) -> bool + Sync,
) -> Vec<Close> {
    if rows.is_empty() {
        return Vec::new();
    }
    let cells = cells(signatures, rows);
    let pairs_of_set = |set: usize| {
        let mut sorted: Vec<_> =
            cells.iter().zip(rows).map(|(cells, &row)| (cells[set], row)).collect();
        sorted.sort_unstable();
        let mut pairs = Vec::new();
        for cell in sorted.chunk_by(|a, b| a.0 == b.0) {
            for (place, &(_, row)) in
                cell.iter().enumerate().skip(1).filter(|(_, one)| reports(one.1))
            {
                // Every row also meets the first of its cell, which keeps a crowd in one group.
                let recent = &cell[place.saturating_sub(MOST_PER_CELL).max(1)..place];
                let measured = cell[..1].iter().chain(recent).map(|&(_, earlier)| Close {
                    row,
                    earlier,
                    distance: signatures[row].distance(&signatures[earlier]),
                });
                pairs.extend(measured.filter(|pair| pair.distance <= radius));
            }
        }
        pairs
    };
    let merge = |mut pairs: Vec<Close>, more: Vec<Close>| {
        pairs.extend(more);
        pairs.sort_by_key(|pair| (pair.row, pair.earlier));
        pairs.dedup();
        pairs
            .chunk_by(|a, b| a.row == b.row)
            .flat_map(|own| own.iter().take(most))
            .copied()
            .collect()
    };
    (0..SETS).into_par_iter().map(pairs_of_set).reduce(Vec::new, merge)
}
