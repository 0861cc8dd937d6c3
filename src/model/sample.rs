//! The bounded sample of a gallery that a model is trained on.

use std::collections::BTreeMap;

/// Faces in a full sample. Training time grows with the cube of this, and accuracy hardly at all.
pub const SAMPLE_FACES: usize = 2000;
/// Faces of one person in a sample, so that it holds many people.
const FACES_PER_PERSON: usize = 64;
/// Bytes that a sample may hold.
const SAMPLE_BYTES: usize = 1 << 30;

/// A hash that stands for an image or a label, and orders it at random.
pub type Digest = u128;

/// The digest of `bytes`.
pub fn digest(bytes: &[u8]) -> Digest {
    let hash = blake3::hash(bytes);
    Digest::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash has 32 bytes"))
}

/// Keeps the faces whose hashes come first, so that the sample, and so the model, depends on the
/// photographs and not on their names or their order. Copies of one file count once.
pub struct Sample<T> {
    /// Size and item by person, then by content.
    kept: BTreeMap<(Digest, Digest), (usize, T)>,
    bytes: usize,
    /// The first key that did not fit. None after it may enter, however small its item.
    ceiling: Option<(Digest, Digest)>,
}

impl<T> Default for Sample<T> {
    fn default() -> Self {
        Self { kept: BTreeMap::new(), bytes: 0, ceiling: None }
    }
}

impl<T> Sample<T> {
    /// Offers an item of `bytes` bytes. Faces with a trusted `label` are drawn person by person,
    /// since training learns from pairs of one person.
    pub fn offer(&mut self, content: Digest, label: Option<&str>, bytes: usize, item: T) {
        let person = label.map_or(content, |label| digest(label.as_bytes()));
        let key = (person, content);
        if self.ceiling.is_some_and(|ceiling| key >= ceiling) || self.kept.contains_key(&key) {
            return;
        }
        self.kept.insert(key, (bytes, item));
        self.bytes += bytes;
        let surplus = self.kept.range((person, 0)..=(person, Digest::MAX)).nth(FACES_PER_PERSON);
        if let Some((&surplus, &(bytes, _))) = surplus {
            self.kept.remove(&surplus);
            self.bytes -= bytes;
        }
        while self.kept.len() > SAMPLE_FACES || self.bytes > SAMPLE_BYTES {
            let (last, (bytes, _)) = self.kept.pop_last().expect("only items take up room");
            self.bytes -= bytes;
            self.ceiling = Some(last);
        }
    }

    /// The items, in the order of their hashes.
    pub fn into_items(self) -> impl Iterator<Item = T> {
        self.kept.into_values().map(|(_, item)| item)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(
        numbers: impl Iterator<Item = usize>,
        people: Option<usize>,
        bytes: usize,
    ) -> Vec<usize> {
        let mut sample = Sample::default();
        for number in numbers {
            let label = people.map(|people| (number % people).to_string());
            sample.offer(
                digest(&number.to_le_bytes()),
                label.as_deref(),
                bytes * (number % 5),
                number,
            );
        }
        sample.into_items().collect()
    }

    #[test]
    fn the_sample_is_bounded_and_does_not_depend_on_order() {
        for (people, bytes) in [(None, 1), (Some(500), 1), (Some(3), 1), (None, 1 << 22)] {
            let forwards = drawn(0..5000, people, bytes);
            assert_eq!(forwards, drawn((0..5000).rev().chain(0..100), people, bytes));
            let held: usize = forwards.iter().map(|number| bytes * (number % 5)).sum();
            assert!(held <= SAMPLE_BYTES && (100..=SAMPLE_FACES).contains(&forwards.len()));
        }
        assert_eq!(drawn(0..5000, Some(3), 1).len(), 3 * FACES_PER_PERSON);
    }
}
