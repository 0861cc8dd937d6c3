//! Finds one photograph in several files.

use rayon::prelude::*;

use super::hashing::{Close, pairs_within};
use super::signature::{Signature, Signatures, Signer, Subject};
use super::{Duplicates, Likeness, MOST_PAIRS_PER_FACE, Pair};
use crate::face::{Align, Locator, Thumbnail};
use crate::gallery::{Member, Store};
use crate::groups::leaders;
use crate::job::{self, Domain, Input, Outcome, Reader, View, gather};
use crate::source::{Identity, Record};
use crate::{Error, Shard};

/// Between signatures of the frame. Copies lie within it unless JPEG has posterised them.
const REENCODED_RADIUS: f32 = 0.06;
/// Between the same. Nearly all posterised copies lie within it. Passport photographs of one sitting
/// start here if they are framed alike, and uncropped ones sooner. Other people start at 0.26.
const SIMILAR_RADIUS: f32 = 0.09;
/// Between signatures of the face. Most re-framed copies lie within it; other people start at 0.4.
const REFRAMED_RADIUS: f32 = 0.25;
/// Between signatures of frames without a face. They may be forms whose portraits were not found.
const FACELESS_RADIUS: f32 = 0.03;

/// Stored thumbnails that are read before they are signed, on all cores.
const THUMBNAILS_HELD: usize = 4096;

/// The photographs among which to look for copies.
#[derive(Default)]
pub struct Photos {
    members: Vec<Member>,
    frames: Vec<Signature>,
    faces: Vec<Signature>,
    subjects: Vec<Subject>,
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

    fn sign_all(&mut self, batch: Vec<(Identity, Thumbnail)>) {
        let (members, thumbnails): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let signer = Signer::default();
        let sign = |locator: &mut Locator, thumbnails| {
            Vec::from_iter(locator.locate(thumbnails, Align::Auto).iter().map(|it| signer.sign(it)))
        };
        let batches = thumbnails.into_par_iter().chunks(job::BATCH_INPUTS);
        let signed: Vec<_> = batches.map_init(Locator::default, sign).flatten_iter().collect();
        for (member, signatures) in members.into_iter().zip(signed) {
            self.push(member.into(), signatures);
        }
    }

    fn push(&mut self, member: Member, signatures: Signatures) {
        self.members.push(member);
        self.frames.push(signatures.frame);
        self.faces.push(signatures.face);
        self.subjects.push(signatures.subject);
    }

    /// The pairs that are one photograph, and whose later id falls to `shard`.
    pub fn copies(mut self, shard: Shard) -> Duplicates {
        self.sort_by_id();
        let Self { members, frames, faces, subjects } = self;
        let (most, rows) = (MOST_PAIRS_PER_FACE, || 0..members.len());
        let is =
            |pair: &Close, subject| [pair.earlier, pair.row].map(|row| subjects[row] == subject);
        let radius = |pair: &Close| match is(pair, Subject::None) {
            [true, true] => FACELESS_RADIUS,
            _ => SIMILAR_RADIUS,
        };
        // Every shard needs all these, to know which rows the second search can do without.
        let whole = Vec::from_iter(rows().filter(|&row| subjects[row] != Subject::Detail));
        let mut close = pairs_within(&frames, &whole, SIMILAR_RADIUS, most, |_| true);
        close.retain(|pair| pair.distance <= radius(pair));
        let leaders = leaders(members.len(), close.iter().map(|pair| [pair.earlier, pair.row]));
        let is_original = |&row: &usize| leaders[row] == row && subjects[row] != Subject::None;
        let reports = |row: usize| shard.holds(&members[row].id);
        let originals = Vec::from_iter(rows().filter(is_original));
        let mut aligned = pairs_within(&faces, &originals, REFRAMED_RADIUS, most, reports);
        // Alignment brings a re-framed copy closer, but makes a change of expression stand out.
        aligned.retain(|pair| {
            is(pair, Subject::Detail).contains(&true)
                || pair.distance < frames[pair.earlier].distance(&frames[pair.row])
        });

        let named = |Close { earlier, row, distance }, threshold| {
            let [direct, mirrored] = frames[earlier].distances(&frames[row]);
            let likeness = match direct {
                ..=REENCODED_RADIUS => Likeness::Reencoded,
                ..=SIMILAR_RADIUS if direct <= mirrored => Likeness::Similar,
                _ => Likeness::Reframed,
            };
            Pair { faces: [earlier, row], distance, threshold, likeness }
        };
        let close = close.into_iter().filter(|pair| reports(pair.row));
        let pairs = (close.map(|pair| named(pair, radius(&pair))))
            .chain(aligned.into_iter().map(|pair| named(pair, REFRAMED_RADIUS)))
            .collect();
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
        self.subjects = order.iter().map(|&row| self.subjects[row]).collect();
        self.members = order.iter().map(|&row| self.members[row].clone()).collect();
    }
}
