//! Was this photograph used by someone else?
//!
//! A copy has nearly the template of its original, so only the leads need to be looked at. Their
//! photographs are read again, and the batch as a whole keeps no picture.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

use super::others::{Leads, one_a_person};
use super::{Application, Counterpart, Finding, Row, Screening};
use crate::Error;
use crate::decision::{Policy, Rule};
use crate::dedupe::Print;
use crate::face::Align;
use crate::gallery::Store;
use crate::job::{BATCH_INPUTS, Intake, Photos, Reader, View, gather};
use crate::source::{Origin, Record, Source};

/// Copies lie within this share of the distance at which faces are taken for one person.
const COPY_REACH: f32 = 0.8;

type Prints = HashMap<String, Print>;

fn from_sources(sources: &[Origin], ids: &BTreeSet<&str>, intake: &Intake) -> Prints {
    let print = |reader: &mut Reader, records: &[Record]| {
        let faces = reader.faces(Photos::Records(records), intake);
        faces.into_iter().map(|face| Ok(Print::of(&face?))).collect()
    };
    let mut prints = Prints::new();
    gather(
        Source::revisit(sources, ids),
        print,
        |_| {},
        |face, print| {
            prints.insert(face.id, print);
        },
    );
    prints
}

fn from_store(store: &Store, ids: &BTreeSet<&str>, intake: &Intake) -> Result<Prints, Error> {
    let (mut prints, mut reader) = (Prints::new(), Reader::default());
    for ids in Vec::from_iter(ids).chunks(BATCH_INPUTS) {
        let mut stored = (Vec::new(), Vec::new());
        for &&id in ids {
            stored.extend(store.thumbnail(id)?.map(|thumbnail| (id.to_owned(), thumbnail)));
        }
        let faces = stored.0.into_iter().zip(reader.faces(Photos::Thumbnails(&stored.1), intake));
        prints.extend(faces.filter_map(|(id, face)| Some((id, Print::of(&face.ok()?)))));
    }
    Ok(prints)
}

/// For each of `applications`, a row for each other label that its photograph stands under.
pub(super) fn find(
    job: &Screening,
    sources: &[Origin],
    applications: &[&Application],
    leads: &[Leads],
) -> Result<Vec<Vec<Row>>, Error> {
    let model = job.register.model();
    let reach = COPY_REACH * Rule::new(model, Policy::default()).map_or(0.0, |it| it.one_person());
    // No two photographs give one template, so a face at distance 0 needs no look.
    let is_in_doubt = |face: &Counterpart| face.distance > 0.0 && face.distance <= reach;
    let [mut in_register, mut in_batch] = [BTreeSet::new(), BTreeSet::new()];
    for (application, Leads(leads)) in applications.iter().zip(leads) {
        for (face, _) in leads.iter().filter(|(face, _)| is_in_doubt(face)) {
            in_batch.insert(&*application.identity.id);
            if face.is_in_batch { &mut in_batch } else { &mut in_register }
                .insert(&*face.identity.id);
        }
    }
    let intake = View::Thumbnail(Align::Auto).intake(model.settings().domain);
    let batch = from_sources(sources, &in_batch, &intake);
    let register = match Store::is_gallery(&job.origin.path) {
        true => from_store(&Store::open(&job.origin.path)?, &in_register, &intake)?,
        false => from_sources(std::slice::from_ref(&job.origin), &in_register, &intake),
    };
    let rows = |(application, Leads(leads)): (&&Application, &Leads)| {
        let own = LazyCell::new(|| batch.get(&application.identity.id).map(Print::as_original));
        let copies = leads.iter().filter(|(face, _)| {
            let other = if face.is_in_batch { &batch } else { &register }.get(&face.identity.id);
            let is_copy =
                || own.as_ref().zip(other).is_some_and(|(own, other)| own.explains(other));
            face.distance == 0.0 || (is_in_doubt(face) && is_copy())
        });
        Vec::from_iter(one_a_person(copies.map(|(face, _)| Row {
            finding: Finding::PhotoReused,
            counterpart: Some(face.clone().into()),
            threshold: None,
            reason: format!("same photograph {}", face.place()),
        })))
    };
    Ok(applications.par_iter().zip(leads).map(rows).collect())
}
