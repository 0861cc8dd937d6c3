//! Faces on their way into a gallery, gathered so that each commit is short.

use std::time::Instant;

use super::{Event, Job};
use crate::gallery::cache;
use crate::gallery::limits::{COMMIT_AGE, COMMIT_BYTES, COMMIT_FACES};
use crate::gallery::store::{Kept, Result};

/// A face, and its template if the gallery has a model.
pub type Arrival = (Kept, Option<Vec<f32>>);

#[derive(Default)]
pub struct Batch {
    /// No two have the same id.
    arrivals: Vec<Arrival>,
    /// Ids of faces to erase.
    departures: Vec<String>,
    bytes: usize,
    begun: Option<Instant>,
}

impl Batch {
    pub fn add(&mut self, arrival: Arrival) {
        self.begun.get_or_insert_with(Instant::now);
        self.bytes += arrival.0.picture.bytes();
        self.arrivals.push(arrival);
    }

    pub fn drop_faces(&mut self, ids: Vec<String>) {
        self.departures.extend(ids);
    }

    pub fn is_due(&self) -> bool {
        self.arrivals.len() >= COMMIT_FACES
            || self.bytes >= COMMIT_BYTES
            || self.begun.is_some_and(|begun| begun.elapsed() >= COMMIT_AGE)
    }
}

impl Job<'_> {
    /// Commits and empties `batch`. A face takes the place of any with its id.
    pub(super) fn commit(&mut self, batch: &mut Batch) -> Result<()> {
        let Batch { arrivals, departures, .. } = std::mem::take(batch);
        if arrivals.is_empty() && departures.is_empty() {
            return Ok(());
        }
        let store = self.store;
        let (mut replaced, mut dropped) = (Vec::new(), Vec::new());
        store.commit(|| {
            let (mut header, pedigree) = (store.header()?, store.pedigree()?);
            let (mut erased, mut was_trained_on) = (Vec::new(), false);
            let mut erase = |id: &str, successor| -> Result<bool> {
                let Some((key, old)) = store.find(id)? else { return Ok(false) };
                let in_sample = pedigree.as_ref().is_some_and(|p| p.was_trained_on(old.content));
                was_trained_on |= in_sample && successor != Some(old.content);
                erased.push(key);
                store.delete(key).map(|()| true)
            };
            for id in &departures {
                dropped.extend(erase(id, None)?.then_some(id));
            }
            for (face, template) in &arrivals {
                let id = &face.facts.identity.id;
                replaced.extend(erase(id, Some(face.facts.content))?.then_some(id));
                let key = store.insert(face)?;
                if let Some(template) = template {
                    store.insert_template("templates", key, template)?;
                }
            }
            header.faces = header.faces + arrivals.len() - erased.len();
            if let Some(left) = &mut header.allowance {
                // The model must forget an erased photograph by the end of the job.
                *left = if was_trained_on { -1 } else { *left - arrivals.len() as i64 };
            }
            store.set_header(&header)?;
            if !erased.is_empty() {
                cache::erase(store, &erased)?;
            }
            store.add_state(None)
        })?;
        self.tally.added += arrivals.len() - replaced.len();
        self.tally.replaced += replaced.len();
        self.tally.removed += dropped.len();
        replaced.into_iter().for_each(|id| (self.observe)(Event::Replaced(id)));
        dropped.into_iter().for_each(|id| (self.observe)(Event::Dropped(id)));
        Ok(())
    }
}
