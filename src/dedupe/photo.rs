//! Finds one photograph in several files.

use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::signature::{LEN, Signatures, Signer};
use super::{Duplicates, Likeness, MOST_PAIRS_PER_FACE, ROWS_PER_TASK, reframed};
use crate::face::{Align, Locator, Thumbnail};
use crate::gallery::{Member, Store};
use crate::groups::leaders;
use crate::job::{self, Domain, Input, Outcome, Reader, View, gather};
use crate::linalg::{gram, symmetric_eigen};
use crate::search::{self, Metric};
use crate::source::Record;
use crate::subspace::projection::Projection;
use crate::{Error, Shard};

/// Between signatures of the frame. Copies lie within it unless JPEG has posterised them.
const REENCODED_RADIUS: f32 = 0.06;
/// Between the same. Nearly all posterised copies lie within it. Passport photographs of one sitting
/// start here if they are framed alike, and uncropped ones sooner. Other people start at 0.26.
const SIMILAR_RADIUS: f32 = 0.09;
/// Between signatures of the face. Most re-framed copies lie within it; other people start at 0.4.
const REFRAMED_RADIUS: f32 = 0.25;
/// Rows from which the principal axes are taken.
const AXES_SAMPLE: usize = 4096;

/// Stored thumbnails that are read before they are signed, on all cores.
const THUMBNAILS_HELD: usize = 4096;

/// The photographs among which to look for copies.
#[derive(Default)]
pub struct Photos {
    members: Vec<Member>,
    frames: Vec<[f32; LEN]>,
    faces: Vec<[f32; LEN]>,
}

impl Photos {
    /// Reads `inputs`. `observe` hears of each, and is where to learn of those that were skipped.
    pub fn read(
        inputs: impl Iterator<Item: Input> + Send,
        domain: Domain,
        observe: impl FnMut(&Outcome<()>),
    ) -> Self {
        let (intake, signer) = (View::Thumbnail(Align::Auto).intake(domain), Signer::default());
        let sign = |reader: &mut Reader, records: &[Record]| {
            let faces = reader.faces(job::Photos::Records(records), &intake);
            faces.into_iter().map(|face| Ok(signer.sign(&face?))).collect()
        };
        let mut photos = Self::default();
        gather(inputs, sign, observe, |identity, signatures| {
            photos.push(identity.into(), signatures);
        });
        photos
    }

    /// Reads the thumbnails of a stored gallery.
    pub fn from_store(store: &Store) -> Result<Self, Error> {
        let (mut photos, mut batch) = (Self::default(), store.thumbnails("", THUMBNAILS_HELD)?);
        while let Some((last, _)) = batch.last() {
            let last = last.id.clone();
            // This thread reads the next batch while the pool signs this one.
            batch = rayon::in_place_scope(|scope| {
                scope.spawn(|_| photos.sign_all(batch));
                store.thumbnails(&last, THUMBNAILS_HELD)
            })?;
        }
        Ok(photos)
    }

    fn sign_all(&mut self, batch: Vec<(Member, Thumbnail)>) {
        let (members, thumbnails): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let signer = Signer::default();
        let sign = |locator: &mut Locator, thumbnails| {
            Vec::from_iter(locator.locate(thumbnails, Align::Auto).iter().map(|it| signer.sign(it)))
        };
        let batches = thumbnails.into_par_iter().chunks(job::BATCH_INPUTS);
        let signed: Vec<_> = batches.map_init(Locator::default, sign).flatten_iter().collect();
        for (member, signatures) in members.into_iter().zip(signed) {
            self.push(member, signatures);
        }
    }

    fn push(&mut self, member: Member, signatures: Signatures) {
        self.members.push(member);
        self.frames.push(signatures.frame);
        self.faces.push(signatures.face);
    }

    /// The pairs that are one photograph, and whose later id falls to `shard`.
    pub fn copies(mut self, shard: Shard) -> Duplicates {
        self.sort_by_id();
        let Self { members, frames, faces } = self;
        let [mut frames, faces] = [frames, faces].map(Array2::from);
        turn_to_principal_axes(&mut frames);
        // Every shard needs all these, to know which rows the second search can do without.
        let close =
            search::pairs_within(frames.view(), SIMILAR_RADIUS, MOST_PAIRS_PER_FACE, |_| true);
        let leaders = leaders(members.len(), close.iter().map(|pair| [pair.earlier, pair.row]));
        let originals: Vec<_> = (0..members.len()).filter(|&row| leaders[row] == row).collect();
        let reports = |row: usize| shard.holds(&members[row].id);
        let mut reframed = reframed::pairs_within(
            faces.view(),
            &originals,
            REFRAMED_RADIUS,
            MOST_PAIRS_PER_FACE,
            reports,
        );
        // Alignment brings a re-framed copy closer, but makes a change of expression stand out.
        reframed.retain(|pair| {
            let [a, b] = [pair.earlier, pair.row].map(|row| frames.row(row).to_vec());
            pair.distance < Metric::L2.distance(&a, &b)
        });

        let likeness = |pair: &search::Pair| match pair.distance {
            ..=REENCODED_RADIUS => Likeness::Reencoded,
            _ => Likeness::Similar,
        };
        let close =
            close.into_iter().filter(|pair| reports(pair.row)).map(|pair| (pair, likeness(&pair)));
        let pairs =
            close.chain(reframed.into_iter().map(|pair| (pair, Likeness::Reframed))).collect();
        Duplicates::new(members, pairs)
    }

    /// Makes the result independent of the order of the inputs. An id counts once for each of its
    /// labels, since one file under two names is the plainest of copies.
    fn sort_by_id(&mut self) {
        if self.members.is_sorted_by(|a, b| a.names() < b.names()) {
            return;
        }
        let mut order: Vec<usize> = (0..self.members.len()).collect();
        order.par_sort_by_key(|&row| self.members[row].names());
        order.dedup_by_key(|row| self.members[*row].names());
        for signatures in [&mut self.frames, &mut self.faces] {
            *signatures = order.iter().map(|&row| signatures[row]).collect();
        }
        self.members = order.iter().map(|&row| self.members[row].clone()).collect();
    }
}

/// Rotates the rows, which keeps their distances, so that the few axes that a kd-tree can use hold
/// most of the variance.
fn turn_to_principal_axes(vectors: &mut Array2<f32>) {
    let stride = vectors.nrows().div_ceil(AXES_SAMPLE).max(1);
    let sample: ArrayView2<f32> = vectors.slice(s![..;stride, ..]);
    let Some(mean) = sample.mean_axis(Axis(0)) else { return };
    let centred = (&sample - &mean).mapv(f64::from);
    let (_, axes) = symmetric_eigen(gram(centred.t()).view());
    let rotation = Projection::new(mean, axes.mapv(|value| value as f32).view());
    let tasks: Vec<_> = vectors.axis_chunks_iter_mut(Axis(0), ROWS_PER_TASK).collect();
    tasks.into_par_iter().for_each(|mut rows| {
        let turned = rotation.dense(rows.view());
        rows.assign(&turned);
    });
}
