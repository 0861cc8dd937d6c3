//! The search of a large stored gallery, which reads no more of it than the candidates' names.

use std::sync::{Arc, Mutex, MutexGuard};

use ndarray::ArrayView2;

use super::cache::{self, Cache};
use super::store::{Fault, Hash, Result, Store};
use super::{Candidate, Roster};
use crate::Error;
use crate::model::Model;
use crate::search::{Index, Neighbour, Stamp, Strategy};

/// The faces of one state of a gallery.
pub struct View {
    stamp: Stamp,
    cached: Option<(Cache, Index)>,
    /// The faces that the cache lacks.
    recent: Roster,
}

/// What the two parts of a view hold for each probe.
type Found = (Vec<Vec<Neighbour>>, Vec<Vec<Candidate>>);

impl View {
    pub fn read(store: &Store, model: &Model, strategy: Strategy) -> Result<Self> {
        let cache = cache::refreshed(store, model.dims())?;
        let after = cache.as_ref().map_or(0, |cache| cache.last_key);
        let cached = cache.map(|cache| {
            let index = Index::from_stored(&cache.index, model.settings().metric, strategy);
            (cache, index)
        });
        let recent = Roster::read(store, after, model, strategy)?;
        Ok(Self { stamp: store.stamp()?, cached, recent })
    }

    /// All the faces, if they are all in memory.
    pub fn into_roster(self) -> Result<Roster, Box<Self>> {
        if self.cached.is_none() { Ok(self.recent) } else { Err(self.into()) }
    }

    fn search(&self, templates: ArrayView2<f32>, top: usize) -> Found {
        let cached = self.cached.as_ref().map(|(_, index)| index.nearest(templates, top));
        (cached.unwrap_or_default(), self.recent.nearest(templates, top))
    }

    /// Names the cached faces, less any that have been removed, and ranks them among the others.
    fn rank(&self, store: &Store, found: Found, top: usize) -> Result<Vec<Vec<Candidate>>> {
        let (cached, mut ranked) = found;
        let Some((cache, _)) = &self.cached else { return Ok(ranked) };
        for (candidates, neighbours) in ranked.iter_mut().zip(cached) {
            for Neighbour { row, distance } in neighbours {
                let Some(key) = cache.index.key(row) else { continue };
                let name = store.name_of(key.cast_signed())?;
                candidates.extend(name.map(|(id, label)| Candidate { id, label, distance }));
            }
            candidates.sort_by(|a, b| a.distance.total_cmp(&b.distance).then(a.id.cmp(&b.id)));
            candidates.truncate(top);
        }
        Ok(ranked)
    }
}

/// A stored gallery that is searched through its index. It holds no lock between searches.
pub struct Indexed {
    shared: Mutex<(Store, Arc<View>)>,
    /// That of the model which makes the probes' templates.
    hash: Hash,
    strategy: Strategy,
}

impl Indexed {
    pub fn new(store: Store, view: Box<View>, hash: Hash, strategy: Strategy) -> Self {
        Self { shared: Mutex::new((store, view.into())), hash, strategy }
    }

    fn lock(&self) -> MutexGuard<'_, (Store, Arc<View>)> {
        self.shared.lock().expect("no search panics")
    }

    fn has_same_model(&self, store: &Store) -> Result<bool> {
        Ok(store.pedigree()?.is_some_and(|pedigree| pedigree.hash == self.hash))
    }

    pub fn nearest(
        &self,
        model: &Model,
        templates: ArrayView2<f32>,
        top: usize,
    ) -> Result<Vec<Vec<Candidate>>, Error> {
        let view = self.lock().1.clone();
        let found = view.search(templates, top);
        let (store, latest) = &mut *self.lock();
        store.read(|| {
            // Once retrained, the gallery has nothing newer that this model can be used with.
            if store.last_key_at(&view.stamp)?.is_some() || !self.has_same_model(store)? {
                return view.rank(store, found, top);
            }
            // Faces were erased from the index under the view, and some may have successors.
            if store.last_key_at(&latest.stamp)?.is_none() {
                *latest = View::read(store, model, self.strategy)?.into();
            }
            latest.rank(store, latest.search(templates, top), top)
        })
    }

    pub fn roster(&self, model: &Model) -> Result<Roster, Error> {
        let (store, _) = &*self.lock();
        store.read(|| {
            if !self.has_same_model(store)? {
                return Err(Fault::Refused("it was retrained meanwhile; try again".into()));
            }
            Roster::read(store, 0, model, self.strategy)
        })
    }
}
