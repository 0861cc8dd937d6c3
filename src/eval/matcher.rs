//! A gallery laid open for measurement: who each face is, and every distance to it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use ndarray::{ArrayView1, Axis};

use super::ranks::{Rank, rank_of, vote};
use super::thinned::Thinned;
use super::{Dataset, Observer, Plan};
use crate::Error;
use crate::gallery::{Gallery, Member, Roster};
use crate::job::{Input, Outcome};
use crate::model::{Model, Refusal, Settings, Workspace, digest};
use crate::search::{Index, Neighbour, Strategy};
use crate::source::{Identity, Record, canonical_id};

/// One comparison of a probe with a gallery face.
#[derive(Clone, Copy, Debug)]
pub struct Score<'a> {
    /// The gallery face.
    pub candidate: &'a Member,
    /// Its distance from the probe.
    pub distance: f32,
}

/// How much of a search to keep.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// Ranks past this are misses.
    pub depth: usize,
    pub voters: usize,
    /// The strides of the mated and the non-mated distances.
    pub strides: [usize; 2],
}

/// What one search came to.
#[derive(Clone, Debug)]
pub(super) struct Search {
    /// Whether the probe's person is in the gallery, or was meant to be.
    pub is_mated: bool,
    pub rank: Rank,
    pub wins_vote: bool,
    /// The distance to the nearest face.
    pub nearest: f32,
    /// The distance to the nearest face of anybody else, if there is one.
    pub nearest_other: Option<f32>,
    /// The mated and the non-mated distances.
    pub distances: [Thinned; 2],
}

/// A search, and what is needed of it only until it has been delivered.
pub(super) struct Searched {
    pub search: Search,
    pub template: Vec<f32>,
    pub warning: Option<String>,
}

/// A trained model and a gallery of labelled faces.
pub struct Matcher {
    gallery: Gallery,
    roster: Arc<Roster>,
    /// The ascending rows of each person's faces.
    rows_of: HashMap<String, Vec<usize>>,
    /// The labels of the gallery's faces that were skipped.
    unenrolled: HashSet<String>,
}

impl Matcher {
    /// Trains and enrols as `plan` says.
    pub fn train(
        dataset: &Dataset,
        plan: &Plan,
        settings: &Settings,
        strategy: Strategy,
        observe: Observer,
    ) -> Result<Self, Error> {
        let model = Model::train(dataset.select(&plan.training)?, settings, &mut *observe)?;
        Self::enrol(model, dataset.select(&plan.gallery)?, strategy, observe)
    }

    pub(super) fn enrol(
        model: Model,
        faces: impl Iterator<Item: Input> + Send,
        strategy: Strategy,
        observe: Observer,
    ) -> Result<Self, Error> {
        let mut labels = Vec::new();
        let gallery = Gallery::enrol(model, faces, strategy, |outcome| {
            if let Outcome::Skipped(skip) = outcome {
                labels.push(skip.identity.label.clone());
            }
            observe(outcome);
        })?;
        Ok(Self::new(gallery)?.with_unenrolled(labels))
    }

    /// Takes a gallery that is ready. A stored one is read into memory.
    pub fn new(gallery: Gallery) -> Result<Self, Error> {
        let (roster, mut rows_of) = (gallery.roster()?, HashMap::<_, Vec<_>>::new());
        for (row, member) in roster.members().iter().enumerate() {
            rows_of.entry(member.label.clone()).or_default().push(row);
        }
        Ok(Self { gallery, roster, rows_of, unenrolled: HashSet::new() })
    }

    /// Takes the labels of faces that were meant for the gallery and were skipped. Probes of such
    /// people are misses and not strangers, or a method would gain by refusing hard faces.
    pub fn with_unenrolled(self, labels: Vec<String>) -> Self {
        Self { unenrolled: labels.into_iter().collect(), ..self }
    }

    /// The model that makes the templates.
    pub fn model(&self) -> &Model {
        self.gallery.model()
    }

    /// The gallery's faces, in order of id.
    pub fn members(&self) -> &[Member] {
        self.roster.members()
    }

    pub(super) fn index(&self) -> &Index {
        self.roster.index()
    }

    /// The number of people in the gallery.
    pub fn people(&self) -> usize {
        self.rows_of.len()
    }

    /// Compares a probe's template with every gallery face, in order of id.
    pub fn scores<'a>(&'a self, template: &'a [f32]) -> impl Iterator<Item = Score<'a>> {
        let members = self.members().iter().enumerate();
        members.map(|(row, candidate)| Score { candidate, distance: self.distance(template, row) })
    }

    fn distance(&self, template: &[f32], row: usize) -> f32 {
        self.model().settings().metric.distance(template, self.index().vector(row))
    }

    /// Searches for each record, or says why it cannot be a probe.
    pub(super) fn search(
        &self,
        records: &[Record],
        extent: Extent,
        workspace: &mut Workspace,
    ) -> Vec<Result<Searched, String>> {
        let templates = self.model().templates(records, workspace);
        let rows = templates.rows();
        let nearest = self.index().nearest(rows, extent.depth.max(extent.voters));
        let judge = |(found, record): (Result<(ArrayView1<f32>, Vec<_>), Refusal>, &Record)| {
            let (template, nearest) = found.map_err(Refusal::into_cause)?;
            let warning = self.check_apart(&record.identity, &nearest)?;
            let template = template.to_vec();
            let search = self.judge(&record.identity.label, &template, &nearest, extent);
            Ok(Searched { search, template, warning })
        };
        templates.by_record(rows.outer_iter().zip(nearest)).zip(records).map(judge).collect()
    }

    /// Refuses a probe that is itself in the gallery, and warns of one that seems to be a copy.
    fn check_apart(
        &self,
        probe: &Identity,
        nearest: &[Neighbour],
    ) -> Result<Option<String>, String> {
        let least = nearest[0].distance;
        let closest = nearest.iter().take_while(|found| found.distance == least);
        // Resolving a path takes system calls, so it is done only on suspicion.
        let is_probe = |id: &&String| {
            (least == 0.0 || id.rsplit('/').next() == probe.id.rsplit('/').next())
                && canonical_id(id) == canonical_id(&probe.id)
        };
        if let Some(id) = closest.map(|found| &self.members()[found.row].id).find(is_probe) {
            return Err(format!(
                "this probe is also in the gallery, as {id}, and finding it there would prove \
                 nothing; take it out of one of the two"
            ));
        }
        let twin = &self.members()[nearest[0].row].id;
        Ok((least == 0.0)
            .then(|| format!("it may be a copy of {twin}, being at distance 0 from it")))
    }

    fn judge(
        &self,
        person: &str,
        template: &[f32],
        nearest: &[Neighbour],
        extent: Extent,
    ) -> Search {
        let label = |found: &Neighbour| self.members()[found.row].label.as_str();
        let own = self.rows_of.get(person).map_or(&[][..], Vec::as_slice);
        let other = |list: &[Neighbour]| list.iter().find(|found| label(found) != person).copied();
        let nearest_other = other(nearest).or_else(|| {
            let query = ArrayView1::from(template).insert_axis(Axis(0));
            other(&self.index().nearest(query, own.len() + 1)[0])
        });
        let voters: Vec<_> = nearest.iter().take(extent.voters).map(label).collect();

        // For each of the person's own rows, how many of other people's come before it.
        let others_before: Vec<_> = own.iter().enumerate().map(|(at, row)| row - at).collect();
        let other_row = |at: usize| at + others_before.partition_point(|&before| before <= at);
        let salt = digest(bytemuck::cast_slice(template)) as usize;
        let ([mated, non_mated], others) = (extent.strides, self.members().len() - own.len());
        Search {
            is_mated: !own.is_empty() || self.unenrolled.contains(person),
            rank: rank_of(person, nearest.iter().take(extent.depth).map(label)),
            wins_vote: vote(&voters) == Some(&person),
            nearest: nearest[0].distance,
            nearest_other: nearest_other.map(|found| found.distance),
            distances: [
                Thinned::new(own.len(), mated, salt, |at| self.distance(template, own[at])),
                Thinned::new(others, non_mated, salt, |at| self.distance(template, other_row(at))),
            ],
        }
    }
}
