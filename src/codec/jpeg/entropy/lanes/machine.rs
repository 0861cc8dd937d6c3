//! Scans compiled into state machines, and kept for the next file with the same tables.
//!
//! A state is a block of the MCU and a place in that block. It names the table to look in and
//! where the value goes, so a step needs no branch for DC or AC, luma or chroma, keep or skip.

use bytemuck::cast_ref;

use super::LANES;
use super::lookup::{self, Alphabet, END_OF_BLOCK, Entry, SKIP_REACH, Skips, TABLE_LEN};
use crate::codec::jpeg::entropy::huffman::Code;
use crate::codec::jpeg::syntax::{AC, DC, MAX_COMPONENTS, MAX_MCU_BLOCKS, Scan};

/// States for each block of the MCU. State `k` has passed `k` coefficients; 64 and those from
/// [`END_OF_BLOCK`] stand for the start of the next block; those between, for an overlong run.
const BLOCK_STATES: usize = END_OF_BLOCK + 64;
const MACHINE_STATES: usize = MAX_MCU_BLOCKS * BLOCK_STATES;
/// The AC skipping table is worth its making only if at most this many coefficients are kept.
const MOST_KEPT_WITH_SKIPS: usize = 5;

/// What a scan's blocks leave in the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Output {
    /// How many members, from the first, have their blocks stored.
    pub members: usize,
    /// The coefficients stored for each of those blocks.
    pub kept: usize,
}

impl Output {
    /// The values for each stored block: those kept, and a spare place for all the others.
    pub fn stride(self) -> usize {
        self.kept + 1
    }
}

/// Where a lane is: the offset in the output of the block under way, and below it 16 bits of
/// state. They share a word so that one addition moves both, and a lane takes few registers.
#[derive(Clone, Copy, Default)]
pub struct Head(u64);

impl Head {
    /// One block before the first, which the first step moves on from.
    pub fn start(machine: usize, output: Output) -> Self {
        Self((machine * MACHINE_STATES) as u64).moved(-(output.stride() as i32) << 16)
    }

    #[inline(always)]
    fn moved(self, change: i32) -> Self {
        Self(self.0.wrapping_add_signed(change.into()))
    }

    #[inline(always)]
    pub fn cursor(self) -> usize {
        (self.0 >> 16) as usize
    }

    #[inline(always)]
    fn state(self) -> usize {
        usize::from(self.0 as u16)
    }
}

/// One state of a machine. Zeros stand for the state after an overlong run.
#[derive(Clone, Copy)]
struct State {
    /// What a step from here adds to the head, beside its own advance.
    change: i32,
    /// The table to look in, as an offset in pairs of entries. Nothing writes to the first, so it
    /// leaves every step to the slow path.
    table: u16,
    /// Where in the block a value goes: that of the step which led here or, with DC alone, that of
    /// the step from here.
    place: u8,
    /// One more than the index of the code for the slow path.
    code: u8,
}

impl State {
    #[inline(always)]
    fn pack(self) -> [u32; 2] {
        let [low, high] = self.table.to_ne_bytes();
        [self.change as u32, u32::from_ne_bytes([low, high, self.place, self.code])]
    }

    /// Goes by way of bytes, so that each field is one narrow load.
    #[inline(always)]
    fn unpack([change, rest]: &[u32; 2]) -> Self {
        let (halves, bytes): (&[u16; 2], &[u8; 4]) = (cast_ref(rest), cast_ref(rest));
        Self { change: *change as i32, table: halves[0], place: bytes[2], code: bytes[3] }
    }
}

/// Where the tables begin in the words of [`Machines`]; the states come first.
const TABLES: usize = 2 << 16;
/// Both parts are as long as any 16-bit index can reach, so that a step needs one base address and
/// no bounds checks. Pages that are never used cost nothing.
const WORDS: usize = TABLES + (2 << 16) + TABLE_LEN;

/// Room for one machine in each lane.
pub struct Machines {
    words: Box<[u32; WORDS]>,
    /// For each machine, what it was made from.
    sources: [Vec<u8>; LANES],
    /// For each machine, the DC and AC code of each member.
    codes: Vec<(Code, Alphabet)>,
    /// For each machine, what its states were made from. Files with Huffman tables of their own
    /// still share this.
    shapes: [(Output, usize, [Block; MAX_MCU_BLOCKS]); LANES],
    source: Vec<u8>,
    skips: Skips,
    /// The machine that was made last.
    newest: usize,
}

impl Default for Machines {
    fn default() -> Self {
        Self {
            words: vec![0; WORDS].try_into().expect("the length is that of the array"),
            sources: Default::default(),
            codes: vec![(Code::new(&[0; 16]), Alphabet::Ac); 2 * MAX_COMPONENTS * LANES],
            shapes: Default::default(),
            source: Vec::new(),
            skips: Skips::default(),
            newest: 0,
        }
    }
}

impl Machines {
    #[inline(always)]
    fn state(&self, head: Head) -> State {
        State::unpack(&self.words.as_chunks().0[head.state()])
    }

    /// The entry for the bits `index` in the state of `head`.
    #[inline(always)]
    pub fn entry(&self, head: Head, index: usize) -> Entry {
        Entry(self.words[TABLES + 2 * usize::from(self.state(head).table) + index])
    }

    /// Where `entry` leads from `head`.
    #[inline(always)]
    pub fn next(&self, head: Head, entry: Entry) -> Head {
        head.moved(self.state(head).change).moved(entry.advance().into())
    }

    /// The place in the block that the state of `head` names.
    #[inline(always)]
    pub fn place(&self, head: Head) -> usize {
        self.state(head).place.into()
    }

    /// The code to read at `head`, unless it follows an overlong run.
    #[inline(always)]
    pub fn code(&self, head: Head) -> Option<&(Code, Alphabet)> {
        self.codes.get(usize::from(self.state(head).code).wrapping_sub(1))
    }

    /// Finds or makes the machine for a scan. At least one machine must not be `in_use`.
    #[inline(always)]
    pub fn prepare(
        &mut self,
        file: &[u8],
        scan: &Scan,
        output: Output,
        in_use: impl Fn(usize) -> bool,
    ) -> usize {
        self.source.clear();
        self.source.extend([output.members, output.kept, scan.band.end].map(|value| value as u8));
        for member in scan.members() {
            self.source.push(member.blocks() as u8);
            for table in member.huffman {
                self.source.extend_from_slice(table.bytes(file));
            }
        }
        if let Some(machine) = self.sources.iter().position(|source| *source == self.source) {
            return machine;
        }
        let machine = (1..=LANES)
            .map(|age| (self.newest + age) % LANES)
            .find(|&machine| !in_use(machine))
            .expect("a lane is free, and so is a machine");
        self.newest = machine;
        std::mem::swap(&mut self.sources[machine], &mut self.source);
        self.compile(machine, file, scan, output);
        machine
    }

    #[inline(always)]
    fn compile(&mut self, machine: usize, file: &[u8], scan: &Scan, output: Output) {
        let dc_alphabet = if scan.uses(AC) { Alphabet::Dc } else { Alphabet::DcAlone };
        let mut blocks = [Block::default(); MAX_MCU_BLOCKS];
        let (mut count, mut block, mut previous) = (0, Block::default(), None);
        for (index, member) in scan.members().iter().enumerate() {
            let codes = member.huffman.map(|table| table.bytes(file));
            let kept = if index < output.members { output.kept } else { 0 };
            // The two chroma components nearly always share their tables.
            if previous.replace((codes, kept)) != Some((codes, kept)) {
                block = Block { kept, owner: machine * MAX_COMPONENTS + index };
                self.codes[2 * block.owner + DC] = (Code::new(codes[DC]), dc_alphabet);
                self.codes[2 * block.owner + AC] = (Code::new(codes[AC]), Alphabet::Ac);
                self.fill_tables(block, codes, dc_alphabet);
            }
            blocks[count..][..member.blocks()].fill(block);
            count += member.blocks();
        }
        let shape = (output, count, blocks);
        if std::mem::replace(&mut self.shapes[machine], shape) != shape {
            self.link_states(machine * MACHINE_STATES, &blocks[..count], output);
        }
    }

    #[inline(always)]
    fn fill_tables(&mut self, block: Block, codes: [&[u8]; 2], dc_alphabet: Alphabet) {
        let entries = &mut self.words[TABLES..];
        if dc_alphabet == Alphabet::Dc {
            let table = &mut entries[block.table(Table::AcValues)..][..TABLE_LEN];
            lookup::fill_values(table, codes[AC], Alphabet::Ac);
            if block.kept <= MOST_KEPT_WITH_SKIPS {
                self.skips.build(codes[AC]);
                let table = &mut entries[block.table(Table::AcSkips)..][..TABLE_LEN];
                lookup::fill_skipping_ac(table, codes[AC], &self.skips);
            }
        }
        let table = &mut entries[block.table(Table::Dc)..][..TABLE_LEN];
        if block.kept <= 1 {
            lookup::fill_skipping_dc(table, codes[DC], dc_alphabet, &self.skips);
        } else {
            lookup::fill_values(table, codes[DC], dc_alphabet);
        }
    }

    #[inline(always)]
    fn link_states(&mut self, first: usize, blocks: &[Block], output: Output) {
        let states = self.words.as_chunks_mut().0[first..].as_chunks_mut::<BLOCK_STATES>().0;
        for (index, (block, states)) in blocks.iter().zip(states).enumerate() {
            // State `at` of this block, standing for the start of block `other`.
            let start = |at: usize, other: usize| {
                let is_stored = blocks[other].kept > 0;
                let stride = if is_stored { output.stride() } else { 0 };
                let distance = (other * BLOCK_STATES) as i32 - (index * BLOCK_STATES + at) as i32;
                let place = match output.kept {
                    1 if is_stored => 0,
                    64 if at == 64 && block.kept == 64 => 63,
                    spare => spare,
                };
                blocks[other].state(Table::Dc, ((stride as i32) << 16) + distance, place)
            };
            states[0] = start(0, index).pack();
            for (passed, state) in states.iter_mut().enumerate().take(64).skip(1) {
                // A block that fills up has no end-of-block code, so near its end symbols are
                // taken one at a time.
                let skips = block.kept <= MOST_KEPT_WITH_SKIPS
                    && (block.kept..64 - SKIP_REACH).contains(&passed);
                let is_kept = output.kept > 1 && passed <= block.kept;
                let table = if skips { Table::AcSkips } else { Table::AcValues };
                *state =
                    block.state(table, 0, if is_kept { passed - 1 } else { output.kept }).pack();
            }
            let next = (index + 1) % blocks.len();
            states[64] = start(64, next).pack();
            let ended = start(END_OF_BLOCK, next);
            for (passed, state) in (0..).zip(&mut states[END_OF_BLOCK..]) {
                *state = State { change: ended.change - passed, ..ended }.pack();
            }
        }
    }
}

/// The tables of a component.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Table {
    Dc = 1,
    AcValues,
    AcSkips,
}

/// How one block of the MCU is decoded.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Block {
    /// Coefficients stored.
    kept: usize,
    /// The component, counted through all machines, whose tables and codes it uses.
    owner: usize,
}

impl Block {
    /// The offset of one of its tables.
    #[inline(always)]
    fn table(self, table: Table) -> usize {
        (3 * self.owner + table as usize) * TABLE_LEN
    }

    #[inline(always)]
    fn state(self, table: Table, change: i32, place: usize) -> State {
        let code = 1 + 2 * self.owner + if table == Table::Dc { DC } else { AC };
        State {
            change,
            table: (self.table(table) / 2) as u16,
            place: place as u8,
            code: code as u8,
        }
    }
}
