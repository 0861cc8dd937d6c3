//! Tier-2 (T.800 B.9 to B.12): walks the packets of a tile and finds the bytes of each code-block.

mod header_bits;
mod precinct;
mod source;

use header_bits::{HeaderBits, Node, TagTree};
use precinct::Precinct;
use source::Source;

use super::codestream::Codestream;
use super::file::File;
use super::geometry::Rect;
use super::limits::{self, Budget};
use super::markers::{BlockStyle, Progression};
use super::subband::{Layout, Subband, TileComponent, first_order, subband_area};
use super::tier1::{Block, Queue};
use crate::codec::{DecodeError, Fault};
use crate::transform::lifting::Orientation;

/// More passes, and more missing bit-planes, than any code-block can have.
const PASS_BOUND: u32 = 250;
const MISSING_PLANES_BOUND: u16 = 300;

/// What a walk is for. It stops as soon as it may.
pub(super) enum Wanted<'a> {
    /// Only that the tile be within the limits and not cut short.
    Nothing,
    /// Every packet header, to see that it is sound.
    Headers,
    /// The code-blocks of some subbands.
    Blocks(Selection<'a>),
}

/// The subbands whose code-blocks are to be queued for tier-1.
pub(super) struct Selection<'a> {
    pub layout: &'a Layout,
    /// The tile's own entries in the layout.
    pub tile_components: &'a [TileComponent],
    /// For each subband of the layout, the number of fine bit-planes to leave out.
    pub dropped_planes: &'a [u8],
    /// The image's number in the batch.
    pub image: u32,
    pub queue: &'a mut Queue,
}

impl<'a> Selection<'a> {
    /// The index in the layout of a precinct's first subband, if the precinct is wanted.
    fn first_subband(&self, precinct: &Precinct) -> Option<usize> {
        let component = usize::from(precinct.component);
        let index =
            self.tile_components.binary_search_by_key(&component, |own| own.component).ok()?;
        self.tile_components[index].subbands.clone().nth(first_order(precinct.resolution).into())
    }
}

/// The code-blocks that one subband has in one precinct.
#[derive(Clone, Copy)]
struct BlockGrid {
    /// Their columns and rows in the partition of the subband.
    cells: Rect,
    exponents: [u8; 2],
    first_block: usize,
    /// The start of its two tag trees: for inclusion, then for missing bit-planes.
    first_node: usize,
    tree_nodes: usize,
}

/// What the packets so far have said of a code-block.
#[derive(Clone, Copy, Default)]
struct BlockState {
    passes: u8,
    /// By how much Lblock has grown from 3 (B.10.7.1).
    extra_length_bits: u8,
    /// Its index in the queue, if it is to be decoded.
    queued: Option<u32>,
}

/// The state of a walk, kept between tiles for the sake of its memory.
#[derive(Default)]
pub(super) struct Packets {
    precincts: Vec<Precinct>,
    sequence: Vec<([u32; 4], u32)>,
    blocks: Blocks,
}

#[derive(Default)]
struct Blocks {
    grids: Vec<BlockGrid>,
    states: Vec<BlockState>,
    nodes: Vec<Node>,
}

impl Packets {
    /// Walks one tile. Returns false if its data stopped, in good order, before its last packets.
    pub fn read_tile(
        &mut self,
        file: &mut File,
        tile: usize,
        wanted: Wanted,
    ) -> Result<bool, DecodeError> {
        let (stream, budget) = (&file.stream, &mut file.budget);
        let Self { precincts, sequence, blocks } = self;
        Precinct::list(stream, tile, budget, precincts)?;
        let own = &stream.tiles[tile];
        let has_data =
            own.packed_headers.is_some() || own.parts.iter().any(|part| !part.is_empty());
        // Where the lengths do not vouch for the tile, every packet must be seen to be there.
        let vouched = stream.closed && has_data && own.parts.len() >= own.announced_parts.into();
        let lost = |offset| DecodeError::truncated(offset, format!("tile {tile} lacks packets"));
        if !has_data && !precincts.is_empty() {
            return Err(lost(stream.bytes.len()));
        }
        if file.high_throughput {
            return Ok(true);
        }

        let style = stream.style(tile);
        let (every_header, mut selection) = match wanted {
            Wanted::Nothing => (!vouched, None),
            Wanted::Headers => (true, None),
            Wanted::Blocks(selection) => (!vouched, Some(selection)),
        };
        let is_needed = |selection: &Option<Selection>, precinct: &Precinct| {
            every_header
                || selection
                    .as_ref()
                    .is_some_and(|selection| selection.first_subband(precinct).is_some())
        };
        let mut unfinished =
            precincts.iter().filter(|precinct| is_needed(&selection, precinct)).count();
        let mut source = Source::new(stream, tile);
        blocks.grids.clear();
        blocks.states.clear();
        blocks.nodes.clear();

        let whole = [Progression {
            order: style.order,
            resolutions: 0..u8::MAX,
            components: 0..u16::MAX,
            layers: style.layers,
        }];
        let changes = stream.progressions(tile);
        for progression in if changes.is_empty() { &whole } else { changes } {
            if unfinished == 0 {
                break;
            }
            budget.spend(precincts.len() as u64 * 4 + 1)?;
            sequence.clear();
            sequence.extend(precincts.iter().zip(0..).filter_map(|(precinct, index)| {
                let inside = progression.resolutions.contains(&precinct.resolution)
                    && progression.components.contains(&precinct.component);
                inside.then(|| (precinct.key(progression.order), index))
            }));
            sequence.sort_unstable();
            let mut rest = &sequence[..];
            while let Some(&(_, first)) = rest.first() {
                let first = precincts[first as usize];
                let joins = |&&(_, next): &&(_, u32)| {
                    first.shares_layer_loop(&precincts[next as usize], progression.order)
                };
                let run;
                (run, rest) = rest.split_at(1 + rest[1..].iter().take_while(joins).count());
                for layer in 0..progression.layers.min(style.layers) {
                    budget.spend(run.len() as u64)?;
                    for &(_, index) in run {
                        let precinct = &mut precincts[index as usize];
                        // An earlier progression may have sent this packet (B.12.2).
                        if precinct.layer != layer {
                            continue;
                        }
                        let Some(header) = source.next_header() else {
                            return if vouched { Ok(false) } else { Err(lost(source.position())) };
                        };
                        let packet = Packet { stream, tile, precinct, source: &mut source, budget };
                        packet.read(header, blocks, selection.as_mut())?;
                        precinct.layer += 1;
                        if precinct.layer == style.layers && is_needed(&selection, precinct) {
                            unfinished -= 1;
                            if unfinished == 0 {
                                return Ok(true);
                            }
                        }
                    }
                }
            }
        }
        Ok(true)
    }
}

/// The next packet of one precinct.
struct Packet<'a, 'b> {
    stream: &'a Codestream<'b>,
    tile: usize,
    precinct: &'a mut Precinct,
    source: &'a mut Source<'b>,
    budget: &'a mut Budget,
}

impl Packet<'_, '_> {
    /// B.10.8.
    fn read(
        mut self,
        header: &[u8],
        blocks: &mut Blocks,
        mut selection: Option<&mut Selection>,
    ) -> Result<(), DecodeError> {
        let mut bits = HeaderBits::new(header);
        if !bits.bit() {
            return self.source.end_header(bits.finish());
        }
        let offset = self.source.position();
        let damaged = |detail: &'static str| DecodeError::damaged(offset, detail);
        let component = self.precinct.component.into();
        let style = self.stream.coding(self.tile, component).style;
        let first_grid = match self.precinct.state {
            Some(first) => first as usize,
            None => self.add_grids(blocks)?,
        };
        let first_subband =
            selection.as_ref().and_then(|selection| selection.first_subband(self.precinct));
        let first_chunk = selection.as_ref().map_or(0, |selection| selection.queue.lengths().1);
        let mut body = 0;
        for band in 0..Orientation::of_resolution(self.precinct.resolution).len() {
            let grid = blocks.grids[first_grid + band];
            let ([across, down], count) = (grid.cells.size(), grid.cells.area() as usize);
            if count == 0 {
                continue;
            }
            self.budget.spend(count as u64)?;
            let tree = TagTree::new([across, down]);
            let (inclusion, missing) =
                blocks.nodes[grid.first_node..].split_at_mut(grid.tree_nodes);
            let states = &mut blocks.states[grid.first_block..][..count];
            for (state, cell) in states.iter_mut().zip(grid.cells.points()) {
                let leaf = [0, 1].map(|axis| (cell[axis] - grid.cells.start[axis]) as usize);
                if state.passes > 0 {
                    if !bits.bit() {
                        continue;
                    }
                } else {
                    if tree.read(inclusion, leaf, self.precinct.layer + 1, &mut bits).is_none() {
                        continue;
                    }
                    let Some(missing) = tree.read(missing, leaf, MISSING_PLANES_BOUND, &mut bits)
                    else {
                        self.source.end_header(bits.finish())?;
                        return Err(damaged("a code-block lacks more bit-planes than exist"));
                    };
                    if let (Some(selection), Some(first)) = (&mut selection, first_subband) {
                        let (subband, area) = (
                            &selection.layout.subbands[first + band],
                            Rect::cell(cell, grid.exponents),
                        );
                        let roi_shift = self.stream.roi_shift(self.tile, component);
                        let block = new_block(subband, area, missing, style, roi_shift)
                            .map_err(|error| error.at(offset))?;
                        let dropped_planes = selection.dropped_planes[first + band];
                        state.queued = Some(selection.queue.add_block(Block {
                            image: selection.image,
                            dropped_planes,
                            ..block
                        }));
                    }
                }
                let end = u32::from(state.passes) + bits.pass_count();
                while bits.bit() {
                    state.extra_length_bits = state.extra_length_bits.saturating_add(1);
                }
                if end > PASS_BOUND || state.extra_length_bits > 22 {
                    return Err(damaged(
                        "a packet header gives an impossible pass count or length",
                    ));
                }
                // B.10.7.2: one length for each codeword segment.
                while state.passes < end as u8 {
                    let passes = state.passes..style.segment_end(state.passes).min(end as u8);
                    let length =
                        bits.number(3 + u32::from(state.extra_length_bits) + passes.len().ilog2());
                    state.passes = passes.end;
                    if let (Some(selection), Some(block)) = (&mut selection, state.queued)
                        && !selection.queue.add_chunk(block, passes, body as u32, length)
                    {
                        return Err(damaged(
                            "a code-block has more coding passes than bit-planes allow",
                        ));
                    }
                    body += u64::from(length);
                }
            }
        }
        self.source.end_header(bits.finish())?;
        let start = self.source.take_body(body)?;
        if let Some(selection) = selection {
            selection.queue.place_chunks(first_chunk, start as u32);
        }
        Ok(())
    }

    /// Sets up the precinct's code-blocks (B.7), and returns the index of its first grid.
    fn add_grids(&mut self, blocks: &mut Blocks) -> Result<usize, DecodeError> {
        let (size, resolution) = (&self.stream.size, self.precinct.resolution);
        let component = usize::from(self.precinct.component);
        let coding = self.stream.coding(self.tile, component);
        let area = size.tile(self.tile).subsampled(size.components[component].spacing);
        let area = area.reduced(coding.levels - resolution);
        let span = coding.precinct(resolution).map(|exponent| exponent - u8::from(resolution > 0));
        let exponents = [0, 1].map(|axis| coding.block[axis].min(span[axis]));
        let own = Rect::cell(self.precinct.index.map(u64::from), span);
        let first_grid = blocks.grids.len();
        for &orientation in Orientation::of_resolution(resolution) {
            let cells = subband_area(area, orientation).intersection(own).cells(exponents);
            let (first_block, first_node) = (blocks.states.len(), blocks.nodes.len());
            let total = first_block as u64 + cells.area();
            DecodeError::check_limit("code-blocks in a tile", total, limits::CODE_BLOCKS)?;
            self.budget.spend((cells.area() + 1) * Budget::RECORD)?;
            let tree_nodes =
                if cells.area() == 0 { 0 } else { TagTree::new(cells.size()).node_count() };
            blocks.states.resize(total as usize, BlockState::default());
            blocks.nodes.resize(first_node + 2 * tree_nodes, Node::default());
            blocks.grids.push(BlockGrid { cells, exponents, first_block, first_node, tree_nodes });
        }
        self.precinct.state = Some(first_grid as u32);
        Ok(first_grid)
    }
}

/// The code-block in `cell` of a subband, as yet without coding passes.
fn new_block(
    subband: &Subband,
    cell: Rect,
    missing_planes: u16,
    style: BlockStyle,
    roi_shift: u8,
) -> Result<Block, DecodeError> {
    let planes = subband.planes.saturating_sub(missing_planes);
    if u32::from(planes) > limits::BIT_PLANES {
        let detail =
            format!("a code-block of {planes} bit-planes; up to {} are read", limits::BIT_PLANES);
        return Err(DecodeError::new(Fault::Unsupported, detail));
    }
    let area = cell.intersection(subband.area);
    let ([x, y], stride) = (area.offset_in(subband.area), subband.area.size()[0]);
    Ok(Block {
        offset: (subband.offset + y * stride + x) as u32,
        stride: stride as u32,
        size: area.size().map(|side| side as u16),
        orientation: subband.orientation(),
        style,
        planes: planes as u8,
        roi_shift,
        ..Block::default()
    })
}
