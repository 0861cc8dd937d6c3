//! Splits a job among machines by a hash of each id.

use std::fmt;
use std::str::FromStr;

use crate::model::digest;

/// One of several parts of a job, written `I/N` and counted from 1. The default is the whole job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: u32,
    count: u32,
}

impl Default for Shard {
    fn default() -> Self {
        Self { number: 1, count: 1 }
    }
}

impl Shard {
    /// Whether `id` falls to this shard. It falls to exactly one, the same on every machine.
    pub fn holds(self, id: &str) -> bool {
        self.count == 1
            || digest(id.as_bytes()) % u128::from(self.count) == u128::from(self.number - 1)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/').map(|(number, count)| (number.parse(), count.parse())) {
            Some((Ok(number), Ok(count))) if (1..=count).contains(&number) => {
                Ok(Self { number, count })
            }
            _ => Err("write I/N, with I from 1 to N"),
        }
    }
}

/// A count and a digest of what a shard saw before it took its part. Shards add up to the whole job
/// only if theirs are equal, which they are not if a machine lacks a mount or has other links.
#[derive(Clone, Default)]
pub struct Listing {
    count: usize,
    hasher: blake3::Hasher,
}

impl Listing {
    /// The listing of a stored gallery with `count` faces, in the state with this `stamp`.
    pub(crate) fn of_state(count: usize, stamp: &[u8]) -> Self {
        Self { count, hasher: blake3::Hasher::new().update(stamp).clone() }
    }

    /// Adds a file or a face by its `names`, such as its id and its label.
    pub fn add<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        self.count += 1;
        for name in names {
            // UTF-8 never has this byte.
            self.hasher.update(name.as_bytes()).update(&[0xFF]);
        }
    }

    /// The digest, in hexadecimal.
    pub fn digest(&self) -> String {
        self.hasher.finalize().to_hex()[..32].to_owned()
    }

    /// The number of files or faces.
    pub fn count(&self) -> usize {
        self.count
    }
}

impl<'a, Names: IntoIterator<Item = &'a str>> FromIterator<Names> for Listing {
    fn from_iter<I: IntoIterator<Item = Names>>(items: I) -> Self {
        let mut listing = Self::default();
        items.into_iter().for_each(|names| listing.add(names));
        listing
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "count {}, digest {}", self.count, self.digest())
    }
}
