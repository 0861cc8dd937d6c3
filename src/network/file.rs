//! The weights' file. Its weights are used where they lie in the program, so loading takes no time.

use super::convolution::{Block, Convolution, GAIN_BITS, PANEL};
use super::input::Patches;
use super::maps::GROUP;
use super::{Layer, Network};

/// Words in the file's header and in each layer's: one cache line, which keeps the weights aligned.
const HEADER: usize = 16;

/// Bytes at the start of a cache line.
#[repr(C, align(64))]
pub struct Aligned<Bytes: ?Sized>(pub Bytes);

/// The network in the file at `$path`, which is built into the program.
macro_rules! embedded {
    ($path:literal) => {
        std::sync::LazyLock::new(|| {
            use $crate::network::{Aligned, Network};
            static FILE: &Aligned<[u8]> = &Aligned(*include_bytes!($path));
            Network::read(FILE)
        })
    };
}
pub(crate) use embedded;

/// Takes `count` little-endian words from the start of `bytes`.
fn words(bytes: &mut &[u8], count: usize) -> Vec<i32> {
    let taken = bytes.split_off(..4 * count).expect("a whole file");
    taken.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word)).collect()
}

fn header<const FIELDS: usize>(bytes: &mut &[u8]) -> [usize; FIELDS] {
    let fields = words(bytes, HEADER);
    std::array::from_fn(|at| fields[at] as usize)
}

impl Network {
    /// Reads a file that `training/quantize.py` wrote. It is part of the program, and trusted.
    pub fn read(file: &'static Aligned<[u8]>) -> Self {
        let bytes = &mut &file.0;
        let [columns, rows, stride, across, down, groups, layers, outputs, unit] = header(bytes);
        let mut inputs = groups;
        let mut layer = || {
            let [channels, columns, rows, stride, padding, back] = header(bytes);
            if channels == 0 {
                return Layer::Fold;
            }
            let (gains, biases) = (words(bytes, channels), words(bytes, channels));
            let residual = (back > 0)
                .then(|| (back, words(bytes, channels).iter().map(|&gain| gain as i16).collect()));
            let blocks = channels / PANEL * rows * columns * inputs;
            let weights = bytes.split_off(..blocks * size_of::<Block>()).expect("a whole file");
            inputs = channels / GROUP;
            Layer::Convolution(Convolution {
                kernel: [columns, rows],
                stride,
                padding,
                residual,
                gains,
                biases,
                weights: bytemuck::cast_slice(weights),
            })
        };
        let layers: Vec<_> = (0..layers).map(|_| layer()).collect();
        let mirrored = layers.iter().any(|layer| matches!(layer, Layer::Fold));
        let patches = Patches { stride, count: [across, down], groups, mirrored };
        let unit = f32::from_bits(unit as u32) / (1 << GAIN_BITS) as f32;
        Self { size: [columns, rows], patches, layers, outputs, unit }
    }
}
