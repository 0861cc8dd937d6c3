//! What every command does with a source: read it in batches on all cores, decode, and time it.

mod forms;
mod outcome;
mod reader;
mod sieve;
mod stopwatch;
mod stream;
mod view;

pub use forms::{Numbers, Photos};
pub use outcome::Outcome;
pub use reader::{Decoded, Reader, describe};
pub use sieve::Sieve;
pub use stopwatch::{Stage, Stopwatch};
pub use stream::{BATCH_INPUTS, Input, gather, stream, try_stream};
pub use view::{Domain, Intake, View};
