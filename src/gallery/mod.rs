//! A gallery: known faces as templates, and the search for a probe among them.

use std::path::Path;

use ndarray::Array2;

use crate::Error;
use crate::job::{Input, Intake, Outcome, Stage, stream};
use crate::model::{Model, Refusal, Settings, Workspace};
use crate::search::{Index, Neighbour, Strategy};
use crate::source::{Identity, Record, Source};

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
    /// In order of id, so that the index, which breaks ties by row, breaks them by id.
    members: Vec<Identity>,
    index: Index,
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

    /// Enrols `inputs` under a model that is already trained.
    pub fn enrol(
        model: Model,
        inputs: impl Iterator<Item: Input> + Send,
        strategy: Strategy,
        observe: impl FnMut(&Outcome<()>),
    ) -> Result<Self, Error> {
        Self::enrol_by(&model.settings().intake(), model, inputs, strategy, observe)
    }

    /// The same, for a model that was trained on what `intake` reads.
    pub(crate) fn enrol_by(
        intake: &Intake,
        model: Model,
        inputs: impl Iterator<Item: Input> + Send,
        strategy: Strategy,
        mut observe: impl FnMut(&Outcome<()>),
    ) -> Result<Self, Error> {
        let embed = |workspace: &mut Workspace, records: &[Record]| {
            let templates = model.templates_by(intake, records, workspace);
            let rows = templates.rows();
            let rows = templates.by_record(rows.rows().into_iter().map(|row| row.to_vec()));
            let settle = |row| match row {
                Ok(template) => Ok(Ok(template)),
                Err(Refusal::Incomparable(cause)) => Ok(Err(cause)),
                Err(Refusal::Unreadable(cause)) => Err(cause),
            };
            rows.map(settle).collect()
        };
        let mut faces = Vec::new();
        stream(inputs, embed, |outcome| {
            let (notice, face) = outcome.split();
            match face {
                Some((identity, Ok(template))) => faces.push((identity, template)),
                Some((identity, Err(cause))) => {
                    return Err(Error::Incomparable { id: identity.id, cause });
                }
                None => {}
            }
            observe(&notice);
            Ok(())
        })?;
        if faces.is_empty() {
            return Err(Error::NoFaces);
        }

        faces.sort_by(|a, b| a.0.id.cmp(&b.0.id));
        let (members, templates): (Vec<_>, Vec<_>) = faces.into_iter().unzip();
        let templates = templates.into_iter().flatten().collect();
        let templates = Array2::from_shape_vec((members.len(), model.dims()), templates)
            .expect("templates have one length");
        let index = Index::new(templates, model.settings().metric, strategy);
        Ok(Self { model, members, index })
    }

    /// The model that made the templates.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The number of faces.
    pub fn faces(&self) -> usize {
        self.members.len()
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
        stream(probes, search, deliver)
    }

    /// The candidates of each record, or why it has none.
    pub(crate) fn identify_batch(
        &self,
        intake: &Intake,
        records: &[Record],
        top: usize,
        workspace: &mut Workspace,
    ) -> Vec<Result<Vec<Candidate>, String>> {
        let templates = self.model.templates_by(intake, records, workspace);
        let candidate = |Neighbour { row, distance }| {
            let Identity { id, label, .. } = &self.members[row];
            Candidate { id: id.clone(), label: label.clone(), distance }
        };
        let nearest = self.index.nearest(templates.rows(), top);
        let candidates =
            nearest.into_iter().map(|found| found.into_iter().map(candidate).collect());
        let results = templates.by_record(candidates).map(|row| row.map_err(Refusal::into_cause));
        let results = results.collect();
        workspace.reader.stopwatch.lap(Stage::Search);
        results
    }
}
