//! Everything that the command writes: rows, files, and progress on standard error.

mod file;
mod progress;
mod rows;
mod text;

pub use file::{Draft, cannot_write, check_writable, write_file};
pub use progress::Progress;
pub use rows::{Cell, Format, Rows};
pub use text::{counted, note};
