//! Is this face known under another label? One to many, in the register and in the batch.

use std::collections::HashSet;

use ndarray::Array2;
use rayon::prelude::*;

use super::{Application, Counterpart, Finding, Row, person};
use crate::decision::{Policy, Rule};
use crate::gallery::{Gathering, Matches};
use crate::job::BATCH_INPUTS;
use crate::search::Strategy;
use crate::source::Identity;
use crate::{Error, Gallery};

/// The most faces under other labels that are kept for one application. A photograph that thousands
/// of applications share would otherwise give millions of rows.
const MOST_LEADS: usize = 20;

/// The faces under other labels that lie near an application, nearest first, each with the threshold
/// of the search that found it.
#[derive(Default)]
pub(super) struct Leads(pub Vec<(Counterpart, f32)>);

/// Keeps a row for each person: the first, which is the nearest.
pub(super) fn one_a_person(rows: impl Iterator<Item = Row>) -> impl Iterator<Item = Row> {
    let mut seen = HashSet::new();
    rows.filter(move |row| {
        let face = row.counterpart.as_ref().map(|it| &it.identity);
        face.is_none_or(|face| seen.insert(person(&face.label).ok_or(face.id.clone())))
    })
}

impl Counterpart {
    /// Where it is, for a row's reason.
    pub(super) fn place(&self) -> &'static str {
        if self.is_in_batch { "in this batch" } else { "in the register" }
    }
}

impl Leads {
    /// A row for each person that matches.
    pub fn rows(self) -> impl Iterator<Item = Row> {
        let matching = self.0.into_iter().filter(|(face, threshold)| face.distance <= *threshold);
        one_a_person(matching.map(|(face, threshold)| Row {
            finding: Finding::OtherIdentity,
            reason: format!("same face {}", face.place()),
            counterpart: Some(face.into()),
            threshold: Some(threshold),
        }))
    }
}

/// The two galleries that an application is looked for in.
pub(super) struct Searches<'a> {
    register: &'a Gallery,
    batch: Gallery,
    rule: Rule<'a>,
}

impl<'a> Searches<'a> {
    pub fn new(register: &'a Gallery, applications: &[Application], fpir: f64) -> Self {
        let (model, mut usable) = (register.model(), Gathering::default());
        for Application { identity, template } in applications {
            template.iter().for_each(|template| usable.push(identity.clone(), template));
        }
        let rule = Rule::new(model, Policy { fpir, gallery_size: 0 });
        let batch = Gallery::of(model.clone(), usable, Strategy::Auto);
        Self { register, batch, rule: rule.expect("the model was seen to decide") }
    }

    /// The leads of each of `applications`, found on all cores.
    pub fn find(&self, applications: &[&Application]) -> Result<Vec<Leads>, Error> {
        let found = applications.par_chunks(BATCH_INPUTS).map(|some| self.find_some(some));
        Ok(found.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    fn find_some(&self, applications: &[&Application]) -> Result<Vec<Leads>, Error> {
        let mut leads: Vec<_> = applications.iter().map(|_| Leads::default()).collect();
        let (mut places, mut values) = (Vec::new(), Vec::new());
        for (at, application) in applications.iter().enumerate() {
            if let Ok(template) = &application.template {
                places.push(at);
                values.extend(template);
            }
        }
        let templates =
            Array2::from_shape_vec((places.len(), self.register.model().dims()), values);
        let templates = templates.expect("templates have one length");
        let is_own = |row: usize, face: &Identity| {
            let own = &applications[places[row]].identity;
            person(&face.label) == person(&own.label)
                && (!own.label.is_empty() || face.id == own.id)
        };
        for (gallery, is_in_batch) in [(self.register, false), (&self.batch, true)] {
            let found = gallery.matches(templates.view(), &self.rule, MOST_LEADS, is_own)?;
            for (&at, Matches { threshold, faces }) in places.iter().zip(found) {
                leads[at].0.extend(faces.into_iter().map(|(identity, distance)| {
                    (Counterpart { identity, is_in_batch, distance }, threshold)
                }));
            }
        }
        for Leads(faces) in &mut leads {
            faces.sort_by(|(a, _), (b, _)| a.distance.total_cmp(&b.distance));
            faces.truncate(MOST_LEADS);
        }
        Ok(leads)
    }
}
