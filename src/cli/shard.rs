//! `--shard`: taking one part of a job, and saying what the whole was seen to be.

use std::sync::{Arc, Mutex};

use anyhow::ensure;
use coeface::source::Entry;
use coeface::{Listing, Shard};

use super::output::note;

/// The files that fall to a shard, if there is one. Its clones count together.
#[derive(Clone)]
pub struct Share {
    shard: Option<Shard>,
    listing: Arc<Mutex<Listing>>,
}

impl Share {
    pub fn new(shard: Option<Shard>) -> Self {
        Self { shard, listing: Arc::default() }
    }

    /// Counts a file of the whole job, and says whether it is this shard's.
    pub fn takes(&self, file: &Entry) -> bool {
        self.shard.is_none_or(|shard| {
            self.listing.lock().expect("listing does not panic").add([file.id()]);
            shard.holds(file.id())
        })
    }

    /// Fails, saying that `nothing` was done, unless the job read some `faces`. A shard may rightly get
    /// no file or only damaged ones, so it fails only if the whole job has no file.
    pub fn finish(self, faces: usize, nothing: &str) -> anyhow::Result<()> {
        let listing = self.listing.lock().expect("listing does not panic");
        if self.shard.is_some() {
            report("files", &listing);
        }
        ensure!(faces > 0 || listing.count() > 0, "{nothing}");
        Ok(())
    }
}

/// Writes the line that a driver compares between shards. `docs/scale.md` fixes its form.
pub fn report(what: &str, listing: &Listing) {
    note(format_args!("listed {what}: {listing}"));
}
