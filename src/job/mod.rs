//! What every command does with a source: read it in batches on all cores, decode, and time it.

mod intake;
mod outcome;
mod stopwatch;
mod stream;

pub use intake::{Decoded, Domain, Face, Form, Intake, Reader, describe};
pub use outcome::Outcome;
pub use stopwatch::{Stage, Stopwatch};
pub use stream::{BATCH_INPUTS, Input, gather, stream, try_stream};
