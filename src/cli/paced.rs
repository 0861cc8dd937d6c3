//! Paths that come down an open pipe, taken in batches of as many as are waiting.

use std::sync::mpsc::{self, Receiver};

use coeface::Input;
use coeface::source::{Entry, Loaded};

/// Files that are listed ahead of the work: enough for a few full batches.
const AHEAD: usize = 512;

/// A file, and whether another was waiting behind it.
pub struct Paced {
    entry: Entry,
    is_last: bool,
}

impl Input for Paced {
    fn held_bytes(&self) -> usize {
        self.entry.held_bytes()
    }

    fn load(self) -> Loaded {
        self.entry.read()
    }

    fn precedes_a_pause(&self) -> bool {
        self.is_last
    }
}

/// Lists `entries` on a thread of its own, which alone waits for the pipe.
pub fn paced(
    mut entries: impl Iterator<Item = Entry> + Send + 'static,
) -> impl Iterator<Item = Paced> + Send {
    let (sender, receiver): (_, Receiver<Entry>) = mpsc::sync_channel(AHEAD);
    std::thread::spawn(move || entries.try_for_each(|entry| sender.send(entry).ok()));
    let mut waiting = None;
    std::iter::from_fn(move || {
        let entry = waiting.take().or_else(|| receiver.recv().ok())?;
        waiting = receiver.try_recv().ok();
        Some(Paced { entry, is_last: waiting.is_none() })
    })
}
