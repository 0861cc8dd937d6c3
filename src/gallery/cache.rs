//! The search index beside a stored gallery.
//!
//! It holds the faces of one state of the gallery, in order of id, and bears that state's stamp. It
//! is trusted while the gallery lists the stamp, which is for as long as faces are only added.
//! It is written within a snapshot and erased within a commit, so the two never overlap.

use std::path::PathBuf;

use super::limits::unindexed_faces;
use super::store::{Fault, Key, Result, Store};
use crate::search::{Stamp, StoredIndex, StoredWriter};

/// Follows the gallery's name in the index's.
pub const SUFFIX: &str = "-index";

/// An index that can be trusted.
pub struct Cache {
    pub index: StoredIndex,
    /// Faces with later keys are not in it.
    pub last_key: Key,
}

fn path(store: &Store) -> PathBuf {
    store.beside(SUFFIX)
}

fn open(store: &Store) -> Result<Option<Cache>> {
    let Ok(index) = StoredIndex::open(&path(store)) else { return Ok(None) };
    Ok(store.last_key_at(&index.stamp())?.map(|last_key| Cache { index, last_key }))
}

fn write(store: &Store, dims: usize) -> Result<()> {
    let header = store.header()?;
    let mut writer =
        StoredWriter::create(&path(store), header.faces, dims, header.settings.metric)?;
    store.each_name(0, |key, _, _| Ok(writer.push(key.cast_unsigned(), &store.template(key)?)?))?;
    Ok(writer.finish(&store.stamp()?)?)
}

/// The index, written anew if it lacks too many faces. A small gallery has none.
pub fn refreshed(store: &Store, dims: usize) -> Result<Option<Cache>> {
    let (faces, cache) = (store.header()?.faces, open(store)?);
    let lacking = cache.as_ref().map_or(Ok(faces), |cache| store.faces_after(cache.last_key))?;
    if lacking <= unindexed_faces(faces) {
        return Ok(cache);
    }
    match write(store, dims) {
        Ok(()) => open(store),
        // A read-only folder or a full disk only costs time: the gallery itself is read instead.
        Err(Fault::Io(_)) => Ok(cache),
        Err(fault) => Err(fault),
    }
}

/// Erases faces from the index, or deletes an index that cannot be trusted. If the commit then
/// fails, the index is left with a stamp that the gallery does not list.
pub fn erase(store: &Store, keys: &[Key]) -> Result<()> {
    let Some(Cache { last_key, .. }) = open(store)? else { return delete(store) };
    store.forget_states()?;
    store.add_state(Some(last_key))?;
    let (keys, stamp): (_, Stamp) = (bytemuck::cast_slice(keys), store.stamp()?);
    StoredIndex::erase(&path(store), keys, &stamp).map(drop).or_else(|_| delete(store))
}

/// Deletes the index, and ends the trust in any copy of it.
pub fn delete(store: &Store) -> Result<()> {
    store.forget_states()?;
    let path = path(store);
    let refuse = |error| Fault::Refused(format!("cannot delete {}: {error}", path.display()));
    StoredIndex::delete(&path).map_err(refuse)
}
