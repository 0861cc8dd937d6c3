//! Scans compiled into state machines, and kept for the next file with the same tables.
//!
//! A state is a block of the MCU and a place in that block. It names the table to look in and
//! where the value goes, so a step needs no branch for DC or AC, luma or chroma, keep or skip.

use super::LANES;
use super::lookup::{self, Alphabet, END_OF_BLOCK, Entry, SKIP_REACH, Skips, TABLE_LEN};
use crate::codec::jpeg::entropy::huffman::Code;
use crate::codec::jpeg::syntax::{AC, DC, MAX_COMPONENTS, MAX_MCU_BLOCKS, Scan};

/// States for each block of the MCU. State `k` has passed `k` coefficients; 64 and those from
/// [`END_OF_BLOCK`] stand for the start of the next block; those between, for an overlong run.
const BLOCK_STATES: usize = END_OF_BLOCK + 64;
/// Tables for each machine: DC, AC values and AC skips for each component.
const MACHINE_TABLES: usize = 3 * MAX_COMPONENTS;
/// Tables are addressed in units of this many entries.
const TABLE_UNIT: usize = 2;
/// A table that leaves every step to the slow path. No machine writes to it.
const SLOW_TABLE: usize = LANES * MACHINE_TABLES;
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
    /// The values for each stored block. Those that are not kept need somewhere to go: a spare
    /// place after the block, or with DC alone the place of the next block, not yet decoded.
    pub fn stride(self) -> usize {
        if self.kept == 1 { 1 } else { self.kept + 1 }
    }
}

/// One state of a machine.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct State {
    table: u16,
    /// The state to which a step's advance is added.
    pub base: u16,
    /// How far the output moves on leaving this state: a block, if it starts a stored one.
    pub stride: u8,
    /// Where in the block the value of the step that led here goes.
    pub place: u8,
    /// The index of the code for the slow path.
    code: u16,
}

impl State {
    /// Follows an overlong run.
    const INVALID: Self = Self::new(SLOW_TABLE, 0, 0, 0, u16::MAX as usize);

    #[inline(always)]
    const fn new(table: usize, base: usize, stride: usize, place: usize, code: usize) -> Self {
        let table = (table * TABLE_LEN / TABLE_UNIT) as u16;
        Self {
            table,
            base: base as u16,
            stride: stride as u8,
            place: place as u8,
            code: code as u16,
        }
    }

    /// The index of the first entry of the table to look in.
    #[inline(always)]
    pub fn table(&self) -> usize {
        usize::from(self.table) * TABLE_UNIT
    }
}

/// Room for one machine in each lane. The arrays are as long as any 16-bit index can reach, so
/// that the hot loop needs no bounds checks.
pub struct Machines {
    pub entries: Box<[u32; (TABLE_UNIT << 16) + TABLE_LEN]>,
    pub states: Box<[State; (1 << 16) + 256]>,
    /// For each machine, what it was made from.
    sources: [Vec<u8>; LANES],
    /// For each machine, the DC and AC code of each member.
    codes: [Vec<(Code, Alphabet)>; LANES],
    source: Vec<u8>,
    skips: Skips,
    /// The machine that was made last.
    newest: usize,
}

impl Default for Machines {
    fn default() -> Self {
        Self {
            entries: filled(Entry::SLOW.0),
            states: filled(State::INVALID),
            sources: Default::default(),
            codes: Default::default(),
            source: Vec::new(),
            skips: Skips::default(),
            newest: 0,
        }
    }
}

fn filled<T: Clone, const N: usize>(value: T) -> Box<[T; N]> {
    vec![value; N].try_into().ok().expect("the vector has N elements")
}

impl Machines {
    /// The state in which a machine begins.
    pub fn start(machine: usize) -> usize {
        machine * MAX_MCU_BLOCKS * BLOCK_STATES
    }

    /// The code to read in `state`, unless it follows an overlong run.
    #[inline(always)]
    pub fn code(&self, machine: usize, state: &State) -> Option<&(Code, Alphabet)> {
        self.codes[machine].get(usize::from(state.code))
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
        self.codes[machine].clear();
        let mut blocks = [Block::default(); MAX_MCU_BLOCKS];
        let (mut count, mut previous) = (0, None);
        for (index, member) in scan.members().iter().enumerate() {
            let codes = member.huffman.map(|table| table.bytes(file));
            let kept = if index < output.members { output.kept } else { 0 };
            // The two chroma components nearly always share their tables.
            blocks[count] = if previous.replace((codes, kept)) == Some((codes, kept)) {
                blocks[count - 1]
            } else {
                let tables = machine * MACHINE_TABLES + 3 * index;
                let block = Block { kept, tables, codes: self.codes[machine].len() };
                self.codes[machine].push((Code::new(codes[DC]), dc_alphabet));
                self.codes[machine].push((Code::new(codes[AC]), Alphabet::Ac));
                self.fill_tables(block, codes, dc_alphabet);
                block
            };
            let block = blocks[count];
            blocks[count..][..member.blocks()].fill(block);
            count += member.blocks();
        }
        self.link_states(Self::start(machine), &blocks[..count], output);
    }

    #[inline(always)]
    fn fill_tables(&mut self, block: Block, codes: [&[u8]; 2], dc_alphabet: Alphabet) {
        let (dc, rest) = self.entries[block.tables * TABLE_LEN..].split_at_mut(TABLE_LEN);
        let (values, rest) = rest.split_at_mut(TABLE_LEN);
        if dc_alphabet == Alphabet::Dc {
            lookup::fill_values(values, codes[AC], Alphabet::Ac);
            if block.kept <= MOST_KEPT_WITH_SKIPS {
                self.skips.build(codes[AC]);
                lookup::fill_skipping_ac(&mut rest[..TABLE_LEN], codes[AC], &self.skips);
            }
        }
        if block.kept <= 1 {
            lookup::fill_skipping_dc(dc, codes[DC], dc_alphabet, &self.skips);
        } else {
            lookup::fill_values(dc, codes[DC], dc_alphabet);
        }
    }

    #[inline(always)]
    fn link_states(&mut self, first: usize, blocks: &[Block], output: Output) {
        let spare = output.kept;
        let start = |index: usize, place| {
            let block = blocks[index];
            let stride = if block.kept > 0 { output.stride() } else { 0 };
            State::new(block.tables, first + index * BLOCK_STATES, stride, place, block.codes)
        };
        for (index, block) in blocks.iter().enumerate() {
            let (base, next) = (first + index * BLOCK_STATES, (index + 1) % blocks.len());
            let place = |passed: usize| if passed <= block.kept { passed - 1 } else { spare };
            // A block that fills up has no end-of-block code, so near its end symbols are taken
            // one at a time.
            let skipping =
                if block.kept <= MOST_KEPT_WITH_SKIPS { block.kept..64 - SKIP_REACH } else { 0..0 };
            let states = &mut self.states[base..][..BLOCK_STATES];
            states[0] = start(index, spare);
            for (passed, state) in states.iter_mut().enumerate().take(64).skip(1) {
                let table = block.tables + 1 + usize::from(skipping.contains(&passed));
                *state = State::new(table, base + passed, 0, place(passed), block.codes + 1);
            }
            states[64] = start(next, place(64));
            states[END_OF_BLOCK..].fill(start(next, spare));
        }
    }
}

/// How one block of the MCU is decoded.
#[derive(Clone, Copy, Default)]
struct Block {
    /// Coefficients stored.
    kept: usize,
    /// The first of its three tables.
    tables: usize,
    /// The first of its two codes.
    codes: usize,
}
