//! Faces in memory: their names, and an index of their templates.

use std::collections::{HashMap, HashSet};

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::store::{Fault, Key, Result, Store};
use super::{Candidate, training};
use crate::model::Model;
use crate::search::{Index, Neighbour, Strategy};
use crate::source::Identity;

/// The name of a gallery face.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// The face's id.
    pub id: String,
    /// Its label.
    pub label: String,
}

impl Member {
    /// Its id and its label, by which faces are ordered.
    pub fn names(&self) -> [&str; 2] {
        [&self.id, &self.label]
    }
}

impl From<Identity> for Member {
    fn from(Identity { id, label, .. }: Identity) -> Self {
        Self { id, label }
    }
}

/// Sorts members, and their rows of `values` with them, without a second copy of either.
pub(super) fn sort_by_id(members: &mut [Member], values: &mut [f32]) {
    let len = values.len() / members.len().max(1);
    let mut order: Vec<usize> = (0..members.len()).collect();
    order.par_sort_by_key(|&row| members[row].names());
    // Each cycle of the permutation is followed once, and its rows are marked as in place.
    for start in 0..order.len() {
        let mut row = start;
        loop {
            let from = std::mem::replace(&mut order[row], row);
            if from == start || from == row {
                break;
            }
            members.swap(row, from);
            let rows = [row, from].map(|row| row * len..(row + 1) * len);
            let [here, there] = values.get_disjoint_mut(rows).expect("two different rows");
            here.swap_with_slice(there);
            row = from;
        }
    }
}

/// Faces in order of id, so that the index, which breaks ties by row, breaks them by id.
pub struct Roster {
    members: Vec<Member>,
    index: Index,
}

impl Roster {
    /// `templates` are those of the `members`, one after another.
    pub(super) fn new(
        members: Vec<Member>,
        templates: Vec<f32>,
        model: &Model,
        strategy: Strategy,
    ) -> Result<Self> {
        let templates = Array2::from_shape_vec((members.len(), model.dims()), templates)
            .map_err(|_| Fault::Damaged("the templates do not fit the model".into()))?;
        Ok(Self { members, index: Index::new(templates, model.settings().metric, strategy) })
    }

    /// The stored faces whose keys are above `after`, with their stored templates.
    pub(super) fn read(
        store: &Store,
        after: Key,
        model: &Model,
        strategy: Strategy,
    ) -> Result<Self> {
        Self::gather(store, after, model, strategy, |key| store.template(key))
    }

    /// All the stored faces, with templates made by another model than the stored one.
    pub(super) fn project(store: &Store, model: &Model, strategy: Strategy) -> Result<Self> {
        let mut templates = HashMap::new();
        training::project(store, model, &HashSet::new(), |some| {
            templates.extend(some);
            Ok(())
        })?;
        Self::gather(store, 0, model, strategy, |key| {
            Ok(templates.remove(&key).unwrap_or_default())
        })
    }

    fn gather(
        store: &Store,
        after: Key,
        model: &Model,
        strategy: Strategy,
        mut template: impl FnMut(Key) -> Result<Vec<f32>>,
    ) -> Result<Self> {
        let (mut members, mut templates) = (Vec::new(), Vec::new());
        store.each_name(after, |key, id, label| {
            members.push(Member { id: id.into(), label: label.into() });
            templates.extend(template(key)?);
            Ok(())
        })?;
        if after == 0 {
            store.expect_faces(members.len())?;
        }
        Self::new(members, templates, model, strategy)
    }

    /// The face of each row of the index.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The templates, ready for search.
    pub fn index(&self) -> &Index {
        &self.index
    }

    pub(super) fn nearest(&self, templates: ArrayView2<f32>, top: usize) -> Vec<Vec<Candidate>> {
        let candidate = |Neighbour { row, distance }| {
            let Member { id, label } = self.members[row].clone();
            Candidate { id, label, distance }
        };
        let nearest = self.index.nearest(templates, top);
        nearest.into_iter().map(|found| found.into_iter().map(candidate).collect()).collect()
    }
}
