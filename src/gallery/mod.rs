//! A gallery: known faces as templates, and the search for a probe among them.
//!
//! A [`Gallery`] is made from a source, or from a [`Store`]: a file that a [`Writer`] keeps.
//!
//! What a stored gallery overcomes by itself, it reports as a warning of the `log` crate: a long
//! wait for another process, a damaged index, and a model that has to be trained anew.

mod cache;
mod domain;
mod indexed;
mod limits;
mod roster;
mod store;
mod training;
mod writer;

use std::path::Path;
use std::sync::Arc;

use ndarray::ArrayView2;

use self::indexed::{Indexed, View};
pub use self::roster::{Member, Roster};
pub use self::store::{FORMAT, MODEL_REVISION, ModelSummary, SharedModel, Store, Summary};
pub use self::writer::{Event, Tally, Writer};
use crate::job::{Input, Intake, Outcome, Photos, Stage, stream, try_stream};
use crate::model::{Model, Refusal, Settings, Workspace};
use crate::search::{Stamp, Strategy};
use crate::source::{Record, Source};
use crate::{Error, Listing};

/// A gallery face that is near a probe.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// The gallery face's id.
    pub id: String,
    /// The gallery face's label.
    pub label: String,
    /// Its distance from the probe, in the model's metric.
    pub distance: f32,
}

/// Known faces, ready to be searched.
pub struct Gallery {
    model: Model,
    faces: usize,
    templates: Templates,
    /// The state in which a stored gallery was opened.
    stamp: Option<Stamp>,
}

/// Where a gallery's templates are.
enum Templates {
    Held(Arc<Roster>),
    Indexed(Box<Indexed>),
}

impl Gallery {
    /// Trains a model on the source at `path` and enrols all of it. `observe` hears once of each
    /// input, and is where to learn of those that were skipped.
    pub fn from_source(
        path: impl AsRef<Path>,
        settings: &Settings,
        strategy: Strategy,
        mut observe: impl FnMut(&Outcome<()>),
    ) -> Result<Self, Error> {
        let mut skipped = Vec::new();
        let hold_skips = |outcome: &Outcome<()>| {
            skipped.extend(matches!(outcome, Outcome::Skipped(_)).then(|| outcome.clone()));
        };
        // The source is read twice so that no more than the training sample is ever in memory.
        let [training, enrolment] = Source::open_twice(path.as_ref())?;
        let model = Model::train(training, settings, hold_skips)
            .inspect_err(|_| skipped.iter().for_each(&mut observe))?;
        Self::enrol(model, enrolment, strategy, observe)
    }

    /// Readies a stored gallery for search. `choose` is given its settings and returns those that
    /// are wanted; a conflict is named. The domain is the default one unless `choose` changes it.
    ///
    /// If the gallery has no model that can be loaded, one is trained in memory.
    pub fn from_store(
        store: Store,
        choose: impl FnOnce(Settings) -> Settings,
        strategy: Strategy,
    ) -> Result<Self, Error> {
        let (model, faces, stamp, templates) = store.read(|| {
            let store::Header { settings, faces, .. } = store.header()?;
            if faces == 0 {
                return Err(store::Fault::Refused("the gallery holds no faces".into()));
            }
            let (wanted, stamp) = (choose(domain::unasked(settings.clone())), store.stamp()?);
            domain::expect_asked(&settings, &wanted)?;
            let Some(SharedModel { model, pedigree, .. }) = store.model()? else {
                let settings =
                    Settings { domain: wanted.domain, ..settings }.with_network_of(&wanted);
                let model = training::stand_in(&store, &settings)?.model.adopt(&wanted)?;
                let roster = Roster::project(&store, &model, strategy)?;
                return Ok((model, faces, stamp, Ok(roster)));
            };
            let model = model.adopt(&wanted)?;
            let roster = View::read(&store, &model, strategy)?.into_roster();
            Ok((model, faces, stamp, roster.map_err(|view| (view, pedigree.hash))))
        })?;
        let templates = match templates {
            Ok(roster) => Templates::Held(roster.into()),
            Err((view, hash)) => {
                Templates::Indexed(Indexed::new(store, view, hash, strategy).into())
            }
        };
        Ok(Self { model, faces, templates, stamp: Some(stamp) })
    }

    /// Enrols `inputs` under a model that is already trained.
    pub fn enrol(
        model: Model,
        inputs: impl Iterator<Item: Input> + Send,
        strategy: Strategy,
        observe: impl FnMut(&Outcome<()>),
    ) -> Result<Self, Error> {
        Self::enrol_by(&model.settings().intake(), model, inputs, strategy, observe)
    }

    /// [`Self::enrol`] for a model that was trained on what `intake` reads.
    pub(crate) fn enrol_by(
        intake: &Intake,
        model: Model,
        inputs: impl Iterator<Item: Input> + Send,
        strategy: Strategy,
        mut observe: impl FnMut(&Outcome<()>),
    ) -> Result<Self, Error> {
        let embed = |workspace: &mut Workspace, records: &[Record]| {
            let settle = |row| match row {
                Ok(template) => Ok(Ok(template)),
                Err(Refusal::Incomparable(cause)) => Ok(Err(cause)),
                Err(Refusal::Unreadable(cause)) => Err(cause),
            };
            model
                .templates_by(intake, Photos::Records(records), workspace)
                .vectors()
                .map(settle)
                .collect()
        };
        let (mut members, mut templates) = (Vec::new(), Vec::new());
        stream(inputs, embed, |outcome| {
            let (notice, face) = outcome.split();
            match face {
                Some((identity, Ok(template))) => {
                    members.push(Member::from(identity));
                    templates.extend(template);
                }
                Some((identity, Err(cause))) => {
                    return Err(Error::Incomparable { id: identity.id, cause });
                }
                None => {}
            }
            observe(&notice);
            Ok(())
        })?;
        if members.is_empty() {
            return Err(Error::NoFaces);
        }

        let faces = members.len();
        roster::sort_by_id(&mut members, &mut templates);
        let roster = Roster::new(members, templates, &model, strategy);
        let templates = Templates::Held(roster.expect("templates have one length").into());
        Ok(Self { model, faces, templates, stamp: None })
    }

    /// The model that made the templates.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The number of faces.
    pub fn faces(&self) -> usize {
        self.faces
    }

    /// What the shards of a job must agree on: the state of a stored gallery, or else the ids and
    /// labels of the faces.
    pub fn listing(&self) -> Result<Listing, Error> {
        Ok(match &self.stamp {
            Some(stamp) => Listing::of_state(self.faces, stamp),
            None => self.roster()?.members().iter().map(Member::names).collect(),
        })
    }

    /// Every face's name and template. For a large stored gallery, each call reads them all.
    pub fn roster(&self) -> Result<Arc<Roster>, Error> {
        match &self.templates {
            Templates::Held(roster) => Ok(roster.clone()),
            Templates::Indexed(indexed) => indexed.roster(&self.model).map(Arc::new),
        }
    }

    /// The `top` nearest faces for each row of `templates`, nearest first, with ties by id.
    pub fn nearest(
        &self,
        templates: ArrayView2<f32>,
        top: usize,
    ) -> Result<Vec<Vec<Candidate>>, Error> {
        match &self.templates {
            Templates::Held(roster) => Ok(roster.nearest(templates, top)),
            Templates::Indexed(indexed) => indexed.nearest(&self.model, templates, top),
        }
    }

    /// Finds the `top` nearest faces for each probe, nearest first, and hands them to `deliver` in
    /// the order of the probes. Probes stream through on all cores, and the job stops at
    /// `deliver`'s first error.
    pub fn identify<E: From<Error>>(
        &self,
        probes: impl Iterator<Item: Input> + Send,
        top: usize,
        deliver: impl FnMut(Outcome<Vec<Candidate>>) -> Result<(), E>,
    ) -> Result<(), E> {
        let intake = self.model.settings().intake();
        let search = |workspace: &mut Workspace, records: &[Record]| {
            self.identify_batch(&intake, records, top, workspace)
        };
        try_stream(probes, search, deliver, E::from)
    }

    /// The candidates of each record, or why it has none.
    pub(crate) fn identify_batch(
        &self,
        intake: &Intake,
        records: &[Record],
        top: usize,
        workspace: &mut Workspace,
    ) -> Result<Vec<Result<Vec<Candidate>, String>>, Error> {
        let templates = self.model.templates_by(intake, Photos::Records(records), workspace);
        let candidates = self.nearest(templates.rows(), top)?;
        let results = templates.by_record(candidates).map(|row| row.map_err(Refusal::into_cause));
        let results = results.collect();
        workspace.reader.stopwatch.lap(Stage::Search);
        Ok(results)
    }
}
