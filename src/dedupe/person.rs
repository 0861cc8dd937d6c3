//! Finds one person in several photographs.

use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

use super::{Duplicates, Likeness, MOST_PAIRS_PER_FACE, ROWS_PER_TASK};
use crate::gallery::Gallery;
use crate::model::{Calibration, FEWEST_PEOPLE, Sample, digest};
use crate::search::{Metric, Neighbour, Pair};
use crate::{Error, Shard};

/// The model's own threshold is for strangers. It would miss many pairs of the faces that trained
/// the model, since training pushes them apart.
fn threshold(templates: ArrayView2<f32>, metric: Metric, fpir: f64) -> Option<f32> {
    let mut sample = Sample::default();
    for (row, template) in templates.rows().into_iter().enumerate() {
        sample.offer(digest(bytemuck::cast_slice(&template.to_vec())), None, 0, row);
    }
    let sample = templates.select(Axis(0), &sample.into_items().collect::<Vec<_>>());
    Calibration::among(sample.view(), metric)?.threshold(fpir, templates.nrows())
}

/// The pairs of `gallery` that are near enough to be one person, and whose later id falls to
/// `shard`. At most a share `fpir` of the faces that have no mate should be in a pair.
///
/// Every face is compared with every other, so the time grows with the square of their number.
pub fn same_person(gallery: &Gallery, fpir: f64, shard: Shard) -> Result<Duplicates, Error> {
    let roster = gallery.roster()?;
    let (members, index) = (roster.members(), roster.index());
    let templates = index.vectors();
    let threshold =
        threshold(templates, gallery.model().settings().metric, fpir).ok_or_else(|| {
            Error::Settings(format!(
                "the faces seem to show fewer than {FEWEST_PEOPLE} people, too few to tell how near \
                 is the same person; add more faces, or rank them with `match`"
            ))
        })?;
    let pairs_of = |(&row, near): (&usize, Vec<Neighbour>)| {
        let earlier =
            near.into_iter().filter(move |other| other.row < row).take(MOST_PAIRS_PER_FACE);
        earlier.map(move |other| {
            (Pair { row, earlier: other.row, distance: other.distance }, Likeness::Person)
        })
    };
    let rows: Vec<usize> =
        (0..members.len()).filter(|&row| shard.holds(&members[row].id)).collect();
    let pairs = rows.par_chunks(ROWS_PER_TASK).with_max_len(1).flat_map_iter(|rows| {
        // The rows of a task search together, so each may also meet those up to the task's last.
        let (queries, end) = (templates.select(Axis(0), rows), rows[rows.len() - 1]);
        let most = MOST_PAIRS_PER_FACE + end - rows[0];
        let near = index.within_first(end, queries.view(), threshold, most);
        rows.iter().zip(near).flat_map(pairs_of)
    });
    Ok(Duplicates::new(members.to_vec(), pairs.collect()))
}
