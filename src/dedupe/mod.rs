//! Finds what a gallery holds twice: one photograph in several files, or one person in several
//! photographs.
//!
//! ```
//! use coeface::dedupe::{Likeness, Photos};
//! use coeface::source::Source;
//! use coeface::{Domain, Shard};
//!
//! let files = ["corpora/orl/s1/1.jp2", "corpora/orl/s1/2.jp2", "corpora/demo/jpeg/gallery/s1/1.jpg"];
//! let source = Source::open_all(files)?;
//! let copies = Photos::read(source, Domain::Compressed, |_| {}).copies(Shard::default());
//! let [pair] = copies.pairs[..] else { panic!("one photograph is there twice") };
//! assert_eq!(pair.faces.map(|face| copies.members[face].id.as_str()), [files[2], files[0]]);
//! assert_eq!(pair.likeness, Likeness::Reencoded);
//! # Ok::<(), coeface::source::SourceError>(())
//! ```

mod hashing;
mod person;
mod photo;
mod print;
mod signature;

pub use self::person::same_person;
pub use self::photo::Photos;
pub(crate) use self::print::Print;
use crate::gallery::Member;
use crate::groups::leaders;

/// Earlier faces that one face is paired with. Thousands of copies of a placeholder then give
/// thousands of pairs and not millions, and still form one group.
pub const MOST_PAIRS_PER_FACE: usize = 10;
/// Rows that one thread takes at a time.
const ROWS_PER_TASK: usize = 240;

/// What two faces have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// One photograph, perhaps in another codec, size or bitrate.
    Reencoded,
    /// A badly degraded copy, or two photographs that were taken moments apart.
    Similar,
    /// One photograph in another framing or mirrored, or two that were taken moments apart.
    Reframed,
    /// One person.
    Person,
}

impl Likeness {
    /// The name used in output.
    pub fn name(self) -> &'static str {
        ["re-encoded", "similar", "re-framed", "person"][self as usize]
    }
}

/// Two faces that are alike.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    /// Their places in [`Duplicates::members`], the lower first.
    pub faces: [usize; 2],
    /// Their distance, on a scale that depends on the likeness.
    pub distance: f32,
    /// The greatest distance that would have made them a pair.
    pub threshold: f32,
    /// What they have in common.
    pub likeness: Likeness,
}

/// The faces of a gallery, and the pairs among them.
#[derive(Clone, Debug)]
pub struct Duplicates {
    /// Every face, in order of id.
    pub members: Vec<Member>,
    /// The pairs, in order of their faces.
    pub pairs: Vec<Pair>,
}

impl Duplicates {
    fn new(members: Vec<Member>, mut pairs: Vec<Pair>) -> Self {
        pairs.sort_unstable_by_key(|pair| pair.faces);
        pairs.dedup_by_key(|pair| pair.faces);
        Self { members, pairs }
    }

    /// The groups of two or more faces that the pairs link, as places in [`Self::members`].
    pub fn groups(&self) -> Vec<Vec<usize>> {
        let leaders = leaders(self.members.len(), self.pairs.iter().map(|pair| pair.faces));
        let mut linked: Vec<usize> = self.pairs.iter().flat_map(|pair| pair.faces).collect();
        linked.sort_unstable_by_key(|&face| (leaders[face], face));
        linked.dedup();
        linked.chunk_by(|&a, &b| leaders[a] == leaders[b]).map(<[usize]>::to_vec).collect()
    }
}
