//! A file that has been listed, and the rules that say what reading it comes to.

use std::path::Path;

use super::content::Content;
use super::id::Ids;
use super::name;
use super::record::{Identity, Record, Skip};
use crate::container;
use crate::plane::Eyes;

/// A file of a source, not yet read.
pub struct Entry {
    pub(super) identity: Identity,
    pub(super) eyes: Option<Eyes>,
    pub(super) content: Content,
    /// Whether the file was asked for or is named like an image, so that finding no face in it
    /// is an error.
    expected: bool,
}

/// What a file turned out to hold.
#[derive(Clone, Debug)]
pub enum Loaded {
    /// One face or more.
    Faces(Vec<Record>),
    /// Something that was never meant to be a face, such as `Thumbs.db`.
    PassedOver,
    /// Nothing usable, where a face was expected.
    Skipped(Skip),
}

impl Entry {
    /// A file that was come across at `inner` within a folder or an archive.
    pub(super) fn found(id: String, inner: &Path, content: Content) -> Self {
        let clutter = name::is_finder_clutter(inner);
        Self {
            identity: Identity::from_path(id, inner),
            eyes: None,
            content: if clutter { Content::NoFile("Finder metadata".into()) } else { content },
            expected: !clutter && name::promises_faces(inner),
        }
    }

    /// A file that was asked for by its `path` from `base`.
    pub(super) fn named(base: &Path, path: &Path, ids: Ids) -> Self {
        let full = base.join(path);
        let identity = Identity::from_path(ids.of(&full), path);
        Self { identity, eyes: None, content: Content::Path(full), expected: true }
    }

    /// An input that is already known to be unusable.
    pub(super) fn failed(identity: Identity, cause: impl ToString) -> Self {
        Self { identity, eyes: None, content: Content::Failed(cause.to_string()), expected: true }
    }

    /// The id of the file, which is also that of its first face.
    pub fn id(&self) -> &str {
        &self.identity.id
    }

    /// The bytes that the entry already holds in memory: members of a tar.gz archive can only be
    /// read as they are listed.
    pub fn held_bytes(&self) -> usize {
        match &self.content {
            Content::Held(bytes) => bytes.len(),
            _ => 0,
        }
    }

    /// Reads the file and finds its faces.
    pub fn read(self) -> Loaded {
        let Self { identity, eyes, content, expected } = self;
        if !expected && matches!(content, Content::NoFile(_)) {
            return Loaded::PassedOver;
        }
        let cause = match content.read().map(|bytes| (container::unwrap(&bytes), bytes)) {
            Ok((Ok(Some(contents)), _)) if contents.faces.is_empty() => {
                format!("the {} file holds no image of a face", contents.kind.name())
            }
            Ok((Ok(Some(contents)), bytes)) => {
                return Loaded::Faces(Record::all(identity, eyes, bytes, contents));
            }
            Ok((Ok(None), _)) if !expected => return Loaded::PassedOver,
            Ok((Ok(None), bytes)) if bytes.is_empty() => "the file is empty".into(),
            Ok((Ok(None), _)) => {
                "not a JPEG 2000, JPEG, PNG or PGM image, nor a face record".into()
            }
            Ok((Err(error), _)) => error.to_string(),
            Err(error) => error.to_string(),
        };
        Loaded::Skipped(Skip { identity, cause })
    }
}
