//! Faces whose files have moved, and so come again under other ids.

use std::collections::HashMap;

use crate::gallery::store::{Facts, Key, Result, Store};
use crate::model::Digest;
use crate::source::files_of;

/// The keys of the faces that a gallery had when a job first added one, by their images' digests.
#[derive(Default)]
pub struct Moves(Option<HashMap<Digest, Vec<Key>>>);

impl Moves {
    /// The id of a stored face that `new` is, byte for byte and under the same label, and whose own
    /// file is gone.
    pub fn earlier_id(&mut self, store: &Store, new: &Facts) -> Result<Option<String>> {
        if self.0.is_none() {
            let keys = self.0.insert(HashMap::new());
            store.each_content(0, |key, content| {
                keys.entry(content).or_default().push(key);
                Ok(())
            })?;
        }
        let Some(keys) = self.0.as_mut().and_then(|keys| keys.get_mut(&new.content)) else {
            return Ok(None);
        };
        // Each stored face is looked at for as many new ones as it has copies, within this bound.
        for at in (0..keys.len()).rev().take(crate::gallery::limits::MOVED_COPIES) {
            let Some(Facts { identity: old, .. }) = store.facts_of(keys[at])? else { continue };
            let is_gone = || {
                let mut files = files_of(&old.id);
                files.all(|file| file.is_absolute() && matches!(file.try_exists(), Ok(false)))
            };
            if old.label == new.identity.label && is_gone() {
                keys.swap_remove(at);
                return Ok(Some(old.id));
            }
        }
        Ok(None)
    }
}
