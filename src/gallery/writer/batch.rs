//! Faces on their way into a gallery, gathered so that each commit is short.

use std::time::Instant;

use super::{Event, Job};
use crate::gallery::cache;
use crate::gallery::limits::{COMMIT_AGE, COMMIT_BYTES, COMMIT_FACES};
use crate::gallery::store::{Facts, Kept, Result, weight};

/// A face, and its template if the gallery has a model.
pub type Arrival = (Kept, Option<Vec<f32>>);

#[derive(Default)]
pub struct Batch {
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
        let (mut replaced, mut dropped, mut moved) = (Vec::new(), Vec::new(), 0);
        store.commit(|| {
            let (mut header, pedigree) = (store.header()?, store.pedigree()?);
            let (mut erased, mut was_trained_on) = (Vec::new(), false);
            let mut erase = |id: &str, successor| -> Result<Option<Facts>> {
                let Some((key, old)) = store.find(id)? else { return Ok(None) };
                let in_sample = pedigree.as_ref().is_some_and(|p| p.was_trained_on(old.content));
                was_trained_on |= in_sample && successor != Some(old.content);
                erased.push(key);
                store.delete(key).map(|()| Some(old))
            };
            for id in &departures {
                dropped.extend(erase(id, None)?.map(|_| id));
            }
            let mut names = Vec::new();
            for (face, template) in &arrivals {
                let new = &face.facts.identity;
                let old = erase(&new.id, Some(face.facts.content))?;
                if let (None, Some(moves)) = (&old, &mut self.moves)
                    && let Some(id) = moves.earlier_id(store, &face.facts)?
                {
                    moved += usize::from(erase(&id, Some(face.facts.content))?.is_some());
                }
                new.columns.add_names_to(&mut names);
                replaced.extend(old.map(|old| (old.identity, new)));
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
            store.add_column_names(&names)?;
            if !erased.is_empty() {
                cache::erase(store, &erased)?;
            }
            store.add_state(None)
        })?;
        self.tally.added += arrivals.len() - replaced.len() - moved;
        self.tally.moved += moved;
        self.tally.replaced += replaced.len();
        self.tally.removed += dropped.len();
        for (old, new) in replaced {
            (self.observe)(Event::Replaced(&new.id));
            if old.label != new.label && weight(&old) >= weight(new) {
                (self.observe)(Event::Relabelled { id: &new.id, old: &old.label, new: &new.label });
            }
        }
        dropped.into_iter().for_each(|id| (self.observe)(Event::Dropped(id)));
        Ok(())
    }
}
