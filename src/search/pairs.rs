//! All pairs of rows within a small radius, for finding duplicates.

use std::collections::{BTreeMap, BinaryHeap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::OnceLock;

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::Metric;
use super::rows::Rows;
use super::tree::Tree;

/// Two rows that lie close together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    /// The later row, which reports the pair.
    pub row: usize,
    /// The earlier row.
    pub earlier: usize,
    /// Their Euclidean distance.
    pub distance: f32,
}

/// The pairs of rows at Euclidean distance `radius` or less, ordered by `row` and then `earlier`.
///
/// Only rows that `reports` accepts report pairs, so shards that divide the rows between them
/// find the same pairs as one run. A row with more than `most` earlier neighbours reports the first
/// `most`, and those few others that keep every connected group connected.
///
/// It runs on rayon's threads, and is fast where `radius` is less than the spread of the eight
/// widest axes, as it is for duplicates after PCA.
pub fn pairs_within(
    vectors: ArrayView2<f32>,
    radius: f32,
    most: usize,
    reports: impl Fn(usize) -> bool + Sync,
) -> Vec<Pair> {
    let vectors = vectors.as_standard_layout();
    let rows = Rows::new(vectors.view());
    let most = most.max(1);
    let surplus = surplus_copies(rows, most);
    let tree = Tree::new(rows, Metric::L2, |row| !surplus[row]);
    let order: Vec<usize> =
        tree.rows().chain((0..rows.count).filter(|&row| surplus[row])).collect();
    let graph = Graph { rows, tree, radius, roots: vec![OnceLock::new(); rows.count] };
    let reporting = order.into_par_iter().filter(|&row| reports(row));
    let mut pairs: Vec<Pair> = reporting.flat_map_iter(|row| graph.pairs(row, most)).collect();
    pairs.par_sort_unstable_by_key(|pair| (pair.row, pair.earlier));
    pairs
}

/// Marks the rows that have `most` identical rows before them. No row would report one of these as
/// its neighbour, so the tree can do without them.
fn surplus_copies(rows: Rows, most: usize) -> Vec<bool> {
    let bytes = |row| bytemuck::cast_slice::<_, u8>(rows.get(row));
    let hash = |row| (BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes(row)), row);
    let mut hashed: Vec<_> = (0..rows.count).into_par_iter().map(hash).collect();
    hashed.par_sort_unstable();
    let mut surplus = vec![false; rows.count];
    for copies in hashed.chunk_by(|a, b| a.0 == b.0 && bytes(a.1) == bytes(b.1)) {
        for &(_, row) in copies.iter().skip(most) {
            surplus[row] = true;
        }
    }
    surplus
}

/// The rows, joined where they are within the radius.
///
/// Every row reports its first neighbour, and following first neighbours ends at a *root*. So rows
/// with one root are connected, and one pair with each other root keeps a whole group connected.
struct Graph<'a> {
    rows: Rows<'a>,
    tree: Tree,
    radius: f32,
    /// Found on demand: only crowds need them.
    roots: Vec<OnceLock<u32>>,
}

impl Graph<'_> {
    fn distance(&self, a: usize, b: usize) -> f32 {
        Metric::L2.distance(self.rows.get(a), self.rows.get(b))
    }

    /// The earlier rows that the tree cannot rule out, in no order.
    fn candidates(&self, row: usize) -> Vec<usize> {
        let mut candidates = Vec::new();
        self.tree.candidates(self.rows.get(row), self.radius, |other, _| {
            if other < row {
                candidates.push(other);
            }
        });
        candidates
    }

    /// The first `most` neighbours of `row` among `candidates`, in order.
    fn first_neighbours(&self, row: usize, candidates: &[usize], most: usize) -> Vec<usize> {
        let mut first = BinaryHeap::new();
        for &other in candidates {
            let wanted = first.len() < most || first.peek() > Some(&other);
            if wanted && self.distance(row, other) <= self.radius {
                first.push(other);
                if first.len() > most {
                    first.pop();
                }
            }
        }
        first.into_sorted_vec()
    }

    fn root(&self, mut row: usize) -> u32 {
        let mut path = Vec::new();
        let root = loop {
            if let Some(&root) = self.roots[row].get() {
                break root;
            }
            path.push(row);
            match self.first_neighbours(row, &self.candidates(row), 1).first() {
                Some(&first) => row = first,
                None => break row as u32,
            }
        };
        for row in path {
            self.roots[row].get_or_init(|| root);
        }
        root
    }

    fn pairs(&self, row: usize, most: usize) -> impl Iterator<Item = Pair> {
        let candidates = self.candidates(row);
        let mut reported = self.first_neighbours(row, &candidates, most);
        if reported.len() == most {
            let joined: Vec<u32> = reported.iter().map(|&other| self.root(other)).collect();
            self.roots[row].get_or_init(|| joined[0]);
            let mut apart = BTreeMap::<u32, Vec<usize>>::new();
            for &other in &candidates {
                let root = self.root(other);
                if !joined.contains(&root) {
                    apart.entry(root).or_default().push(other);
                }
            }
            reported
                .extend(apart.values().flat_map(|others| self.first_neighbours(row, others, 1)));
        }
        reported.into_iter().map(move |earlier| Pair {
            row,
            earlier,
            distance: self.distance(row, earlier),
        })
    }
}
