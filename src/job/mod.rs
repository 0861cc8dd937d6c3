//! What every command does with a source: read it in batches on all cores, decode, and time it.

mod intake;
mod outcome;
mod reader;
mod stopwatch;
mod stream;

pub use intake::{Domain, Face, Form, Intake};
pub use outcome::Outcome;
pub use reader::{Decoded, Reader, describe};
pub use stopwatch::{Stage, Stopwatch};
pub use stream::{BATCH_INPUTS, Input, gather, stream, try_stream};
