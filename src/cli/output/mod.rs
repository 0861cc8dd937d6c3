//! Everything that the command writes: rows, files, and progress on standard error.

mod file;
mod page;
mod progress;
mod rows;
mod text;

pub use file::{Draft, cannot_write, check_writable, write_file};
pub use page::{no_skipping, page};
pub use progress::Progress;
pub use rows::{Cell, Format, Rows};
pub use text::{counted, note};
