//! The activations of a batch, laid out as the convolution reads them.

/// Samples that are convolved together. With two vectors of outputs for each, the sums fill twelve
/// of AVX2's sixteen registers.
pub const SAMPLES: usize = 6;
/// Channels whose products are summed in 16 bits before they are widened.
pub const GROUP: usize = 32;
/// The greatest activation. With 7 bits, `vpmaddubsw` cannot saturate.
pub const TOP: u8 = 127;

/// One group of channels at one place, for each sample.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Tile(pub [[u8; GROUP]; SAMPLES]);

/// Tiles by bundle of [`SAMPLES`], then by row, column and group.
#[derive(Default)]
pub struct Maps {
    tiles: Vec<Tile>,
    pub bundles: usize,
    pub rows: usize,
    pub columns: usize,
    pub groups: usize,
}

impl Maps {
    /// Takes a new shape, and gives its tiles to be filled. What they hold is left over.
    pub fn reshape(&mut self, [bundles, rows, columns, groups]: [usize; 4]) -> &mut [Tile] {
        (self.bundles, self.rows, self.columns, self.groups) = (bundles, rows, columns, groups);
        let len = bundles * rows * columns * groups;
        self.tiles.resize(len.max(self.tiles.len()), Tile::default());
        &mut self.tiles[..len]
    }

    #[inline(always)]
    pub fn tiles(&self) -> &[Tile] {
        &self.tiles[..self.bundles * self.rows * self.columns * self.groups]
    }

    /// Becomes the mean of each pair of bundles of `halves`.
    #[inline(always)]
    pub fn fold(&mut self, halves: &Self) {
        let len = halves.rows * halves.columns * halves.groups;
        let tiles = self.reshape([halves.bundles / 2, halves.rows, halves.columns, halves.groups]);
        for (bundle, pair) in tiles.chunks_mut(len).zip(halves.tiles().chunks(2 * len)) {
            for (tile, (left, right)) in bundle.iter_mut().zip(pair.iter().zip(&pair[len..])) {
                let sides = left.0.as_flattened().iter().zip(right.0.as_flattened());
                for (mean, (left, right)) in tile.0.as_flattened_mut().iter_mut().zip(sides) {
                    *mean = (left + right + 1) >> 1;
                }
            }
        }
    }
}
