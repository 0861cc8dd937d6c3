//! Splits a job among machines by a hash of each id.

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
