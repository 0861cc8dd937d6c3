//! Erasing faces.

use std::collections::BTreeMap;

use super::{Event, Job, Tally, Writer};
use crate::Error;
use crate::gallery::cache;
use crate::gallery::store::{Fault, Header, Key, Result};
use crate::source::canonical_id;

impl Writer {
    /// Erases the faces with these ids, in any spelling, all in one commit. If the model was trained
    /// on any of them, that commit also replaces the model.
    pub fn remove(
        self,
        ids: &[impl AsRef<str>],
        observe: impl FnMut(Event),
    ) -> Result<Tally, Error> {
        self.work(observe, |job| {
            let (store, mut doomed) = (job.store, BTreeMap::new());
            for id in ids.iter().map(AsRef::as_ref) {
                match store
                    .find(id)?
                    .map_or_else(|| store.find(&canonical_id(id)), |face| Ok(Some(face)))?
                {
                    Some((key, facts)) => _ = doomed.insert(key, facts.content),
                    None => (job.observe)(Event::Unknown(id)),
                }
            }
            let keys: Vec<_> = doomed.keys().copied().collect();
            job.tally.removed = keys.len();
            let pedigree = store.pedigree()?;
            if pedigree.is_some_and(|model| doomed.values().any(|&c| model.was_trained_on(c))) {
                job.erase_with_model(&keys)
            } else if keys.is_empty() {
                Ok(())
            } else {
                job.erase(&keys)
            }
        })
    }
}

impl Job<'_> {
    fn erase(&self, keys: &[Key]) -> Result<()> {
        let store = self.store;
        store.commit(|| {
            self.discard_draft()?;
            keys.iter().try_for_each(|&key| store.delete(key))?;
            let header = store.header()?;
            store
                .set_header(&Header { faces: header.faces.saturating_sub(keys.len()), ..header })?;
            cache::erase(store, keys)?;
            store.add_state(None)
        })
    }

    fn erase_with_model(&mut self, keys: &[Key]) -> Result<()> {
        let settings = self.store.header()?.settings;
        match self.retrain(&settings, keys) {
            Ok(()) => self.refresh_cache(),
            // Too few faces may be left for the method, and that must not keep one from being erased.
            Err(Fault::Other(error)) => {
                self.install(&settings, None, Some(0), keys)?;
                if !matches!(error, Error::NoFaces) {
                    (self.observe)(Event::Untrainable(&error));
                }
                Ok(())
            }
            Err(fault) => Err(fault),
        }
    }
}
