//! Which faces of a dataset train, which are enrolled, and which are looked for.

use std::collections::HashSet;
use std::fmt;

use super::Dataset;
use super::split::{Partition, Split};
use crate::Error;

/// A rule that divides a dataset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// The manifest's `set` column, in any case: `train` (or `training`), `gallery`, and any other
    /// name for a set of probes. Without a training set, the gallery trains.
    Sets,
    /// These of each person's images train and enrol.
    Split(Split),
    /// Some of each person's images, drawn at random, train and enrol.
    Random {
        /// How many of each person's.
        enrolled: usize,
        /// How many times to draw.
        repeats: usize,
        /// The seed of the first draw; each later one has the next.
        seed: u64,
    },
}

/// One division of a dataset, as ascending numbers of its faces.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// The faces that train the model.
    pub training: Vec<usize>,
    /// The faces that are enrolled.
    pub gallery: Vec<usize>,
    /// The faces that are looked for.
    pub probes: Vec<usize>,
    /// Faces of the manifest's training set that do not train, because their image is a probe's.
    pub withheld: Vec<usize>,
}

impl Protocol {
    /// A plan for each repeat, or what to change about the protocol or the dataset.
    pub fn plans(&self, dataset: &Dataset) -> Result<Vec<Plan>, Error> {
        let faces = dataset.of_known_people();
        let people = || dataset.people(&faces);
        let plan = |partition: Partition| {
            let [gallery, probes] = [partition.gallery, partition.probes]
                .map(|side| side.into_iter().map(|at| faces[at]).collect::<Vec<_>>());
            Plan { training: gallery.clone(), gallery, probes, withheld: Vec::new() }
        };
        match *self {
            Self::Sets => by_sets(dataset).map(|plan| vec![plan]),
            Self::Split(ref split) => people().and_then(|all| Ok(vec![plan(all.split(split)?)])),
            Self::Random { enrolled, repeats, seed } => people().and_then(|all| {
                let draw = |repeat| all.random_split(enrolled, seed.wrapping_add(repeat)).map(plan);
                (0..repeats as u64).map(draw).collect()
            }),
        }
        .map_err(Error::Settings)
    }
}

fn by_sets(dataset: &Dataset) -> Result<Plan, String> {
    if !dataset.has_sets() {
        return Err(
            "nothing says which faces are probes; give --split, such as --split 1-5, or a \
                    manifest whose set column names a gallery and probes"
                .into(),
        );
    }
    let names = "name each face's set: train, gallery, or any other word for a set of probes";
    let mut plan = Plan::default();
    for (number, face) in dataset.faces.iter().enumerate() {
        match face.identity.set.as_deref().map(str::to_lowercase).as_deref() {
            Some("train" | "training") => plan.training.push(number),
            Some("gallery") => plan.gallery.push(number),
            Some(_) => plan.probes.push(number),
            None if face.content.is_none() => {}
            None => return Err(format!("{} is in no set; {names}", face.identity.id)),
        }
    }
    for (faces, role) in [(&plan.gallery, "in the gallery"), (&plan.probes, "a probe")] {
        if faces.is_empty() {
            return Err(format!("by the set column no face is {role}; {names}"));
        }
    }
    if plan.training.is_empty() {
        return Ok(Plan { training: plan.gallery.clone(), ..plan });
    }
    let content = |&face: &usize| dataset.faces[face].content;
    let probed: HashSet<_> = plan.probes.iter().filter_map(content).collect();
    let is_probed = |face: &usize| content(face).is_some_and(|image| probed.contains(&image));
    (plan.withheld, plan.training) = plan.training.iter().copied().partition(is_probed);
    if plan.training.is_empty() {
        return Err("every training face is also a probe; train on other faces".into());
    }
    Ok(plan)
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Sets => write!(f, "the manifest's sets"),
            Self::Split(split) => write!(f, "images {split} of each person enrolled"),
            Self::Random { enrolled, repeats, seed } => write!(
                f,
                "{enrolled} of each person's images enrolled at random (draws: {repeats}; first \
                 seed: {seed})"
            ),
        }
    }
}
