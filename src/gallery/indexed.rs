//! The search of a large stored gallery, which reads no more of it than the candidates' names.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use ndarray::ArrayView2;

use super::cache::{self, Cache};
use super::store::{Fault, Hash, Result, Store};
use super::{Candidate, Roster};
use crate::Error;
use crate::model::Model;
use crate::search::{Hit, Searcher, Stamp, Strategy};

/// The faces of one state of a gallery.
pub struct View {
    stamp: Stamp,
    cached: Option<Searcher>,
    /// The faces that the cache lacks.
    recent: Roster,
}

/// What the two parts of a view hold for each probe.
type Found = (Vec<Vec<Hit>>, Vec<Vec<Candidate>>);

/// The candidates of each probe.
type Ranked = Vec<Vec<Candidate>>;

impl View {
    pub fn read(store: &Store, model: &Model, strategy: Strategy) -> Result<Self> {
        match Self::with(cache::refreshed(store, model.dims())?, store, model, strategy) {
            Err(Fault::Io(damage)) => Self::after(&damage, store, model, strategy),
            view => view,
        }
    }

    /// A view that does without the index which showed `damage`.
    fn after(damage: &io::Error, store: &Store, model: &Model, strategy: Strategy) -> Result<Self> {
        Self::with(cache::replaced(store, model.dims(), damage)?, store, model, strategy)
    }

    fn with(
        cache: Option<Cache>,
        store: &Store,
        model: &Model,
        strategy: Strategy,
    ) -> Result<Self> {
        let after = cache.as_ref().map_or(0, |cache| cache.last_key);
        let cached = cache.map(|cache| cache.index.into_searcher(strategy)).transpose()?;
        let recent = Roster::read(store, after, model, strategy)?;
        Ok(Self { stamp: store.stamp()?, cached, recent })
    }

    /// All the faces, if they are all in memory.
    pub fn into_roster(self) -> Result<Roster, Box<Self>> {
        if self.cached.is_none() { Ok(self.recent) } else { Err(self.into()) }
    }

    fn search(&self, templates: ArrayView2<f32>, depth: usize) -> io::Result<Found> {
        let cached =
            self.cached.as_ref().map(|index| index.nearest(templates, depth)).transpose()?;
        Ok((cached.unwrap_or_default(), self.recent.nearest(templates, depth)))
    }

    /// The `top` candidates of each probe. A fault of the index gives [`Fault::Io`].
    fn answer(&self, store: &Store, templates: ArrayView2<f32>, top: usize) -> Result<Ranked> {
        let mut depth = top;
        loop {
            match self.rank(store, self.search(templates, depth)?, depth, top)? {
                Some(ranked) => return Ok(ranked),
                None => depth = depth.saturating_mul(2),
            }
        }
    }

    /// Names the cached faces that a search to some `depth` has found, and ranks them among the others.
    /// If so many have been removed since that a face beyond the depth may belong to the `top`, there is
    /// no result.
    fn rank(
        &self,
        store: &Store,
        found: Found,
        depth: usize,
        top: usize,
    ) -> Result<Option<Ranked>> {
        let (cached, mut ranked) = found;
        for (candidates, hits) in ranked.iter_mut().zip(cached) {
            let (may_be_more, recent) = (hits.len() == depth, candidates.len());
            for (key, distance) in hits {
                let name = store.name_of(key.cast_signed())?;
                // The gallery lists the view's stamp only while nothing has been removed.
                if name.is_none() && store.last_key_at(&self.stamp)?.is_some() {
                    return Err(Fault::Damaged("a face of its index is missing".into()));
                }
                candidates.extend(name.map(|(id, label)| Candidate { id, label, distance }));
            }
            if may_be_more && candidates.len() - recent < top {
                return Ok(None);
            }
            candidates.sort_by(|a, b| a.distance.total_cmp(&b.distance).then(a.id.cmp(&b.id)));
            candidates.truncate(top);
        }
        if top > 0 && ranked.iter().any(Vec::is_empty) {
            return Err(Fault::Refused("all its faces were removed meanwhile".into()));
        }
        Ok(Some(ranked))
    }
}

/// A stored gallery that is searched through its index. It holds no lock between searches.
pub struct Indexed {
    shared: Mutex<(Store, Arc<View>)>,
    /// The hash of the model which makes the probes' templates.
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

    /// Whether a newer view should be read: faces were erased since this one, and a replaced face has
    /// a successor that it lacks. A retrained gallery has no templates that this model could use.
    fn is_outdated(&self, store: &Store, view: &View) -> Result<bool> {
        Ok(store.last_key_at(&view.stamp)?.is_none() && self.has_same_model(store)?)
    }

    pub fn nearest(
        &self,
        model: &Model,
        templates: ArrayView2<f32>,
        top: usize,
    ) -> Result<Ranked, Error> {
        // The search holds no lock, so that other threads and writers can go on. If the gallery or
        // its index then proves to have changed, it is done again within one snapshot.
        let view = self.lock().1.clone();
        let found = view.search(templates, top);
        let (store, latest) = &mut *self.lock();
        store.read(|| {
            if let Ok(found) = found
                && !self.is_outdated(store, &view)?
                && let Some(ranked) = view.rank(store, found, top, top)?
            {
                return Ok(ranked);
            }
            if self.is_outdated(store, latest)? {
                *latest = View::read(store, model, self.strategy)?.into();
            }
            let damage = match latest.answer(store, templates, top) {
                Err(Fault::Io(damage)) => damage,
                ranked => return ranked,
            };
            *latest = Arc::new(if self.has_same_model(store)? {
                View::after(&damage, store, model, self.strategy)?
            } else {
                let recent = Roster::project(store, model, self.strategy)?;
                View { stamp: store.stamp()?, cached: None, recent }
            });
            latest.answer(store, templates, top).map_err(|fault| match fault {
                Fault::Io(damage) => {
                    Fault::Refused(format!("its new index is damaged too ({damage})"))
                }
                fault => fault,
            })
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
