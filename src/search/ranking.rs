//! The nearest rows that a query has met so far.

use std::collections::BinaryHeap;

/// A row of an index and its distance from a query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    /// The row, from 0.
    pub row: usize,
    /// Its distance in the index's metric.
    pub distance: f32,
}

/// Keeps the `most` nearest rows within a radius, in whatever order they are offered.
#[derive(Clone)]
pub(super) struct Ranking {
    /// The bits of a distance, which sort as it does since it is not negative, and the row.
    kept: BinaryHeap<(u32, usize)>,
    most: usize,
    limit: f32,
}

impl Ranking {
    pub fn new(radius: f32, most: usize) -> Self {
        Self { kept: BinaryHeap::new(), most, limit: radius }
    }

    /// No row farther than this can enter. One at exactly this distance can, if it is lower.
    pub fn limit(&self) -> f32 {
        self.limit
    }

    #[inline(always)]
    pub fn offer(&mut self, row: usize, distance: f32) {
        if distance <= self.limit {
            self.insert((distance.to_bits(), row));
        }
    }

    fn insert(&mut self, entry: (u32, usize)) {
        if self.kept.len() < self.most {
            self.kept.push(entry);
        } else if let Some(mut farthest) = self.kept.peek_mut() {
            *farthest = entry.min(*farthest);
        }
        if self.kept.len() == self.most
            && let Some(&(bits, _)) = self.kept.peek()
        {
            self.limit = f32::from_bits(bits);
        }
    }

    /// Nearest first, and the lower row first among equals.
    pub fn into_neighbours(self) -> Vec<Neighbour> {
        let mut kept = self.kept.into_vec();
        kept.sort_unstable();
        let neighbour = |(bits, row)| Neighbour { row, distance: f32::from_bits(bits) };
        kept.into_iter().map(neighbour).collect()
    }
}
