//! Lists the members of zip, tar and tar.gz archives. Nothing is unpacked to disk.

mod tar;
mod window;
mod zip;

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::{io, iter};

pub(super) use self::window::Window;
pub(super) use self::zip::ZipMember;
use super::content::{self, Content};
use super::entry::Entry;
use super::record::{Identity, LabelOrigin};
use super::{id, limits, name};
use crate::container::Kind;

const LINK: &str = "a link inside an archive is not followed";

/// A file within an archive.
struct Member {
    name: String,
    content: Content,
}

/// An error is one of the archive itself, after which no member can be reached.
type Members = Box<dyn Iterator<Item = io::Result<Member>> + Send>;

/// The members of an archive that have not been listed yet.
pub(super) struct Archive {
    identity: Identity,
    /// Whether it was come across in a folder, and not asked for by name.
    in_folder: bool,
    members: Members,
    /// Hashes of the names so far, which take far less memory than the names.
    seen: HashSet<u64>,
    hasher: RandomState,
}

impl Archive {
    /// Returns `None` if the file is no archive, or cannot be opened to tell.
    pub(super) fn open(file: &Entry) -> Option<Self> {
        let path = file.content.path()?;
        let window = Window::open(path).ok()?;
        let mut head = [0; 512];
        let head = content::fill(&mut window.clone(), &mut head).ok()?;
        let members = match head {
            _ if head.get(257..262) == Some(b"ustar") => tar::plain(window),
            _ if Kind::of(head).is_some() => return None,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => zip::members(window),
            [0x1F, 0x8B, ..] => tar::gzipped(window),
            // The oldest tar format has no signature, and a zip may follow a program.
            _ if name::ends_with(path, &[".tar"]) => tar::plain(window),
            _ if name::is_archive(path) => zip::members(window),
            _ => return None,
        };
        let (seen, hasher) = Default::default();
        let in_folder = matches!(file.content, Content::File(_));
        Some(Self { identity: file.identity.clone(), in_folder, members, seen, hasher })
    }

    fn entry(&mut self, member: Member) -> Entry {
        let name = id::member_name(&member.name);
        let repeated = !self.seen.insert(self.hasher.hash_one(&name));
        let content = if name::is_archive(name.as_ref()) {
            Content::NoFile("an archive inside an archive is not read; unpack the outer one".into())
        } else if repeated {
            Content::NoFile("an earlier member of the archive has the same name".into())
        } else {
            member.content
        };
        let mut entry =
            Entry::found(id::member_id(&self.identity.id, &name), name.as_ref(), content);
        // What a manifest says of an archive holds for its members.
        let (member, archive) = (&mut entry.identity, &self.identity);
        (member.set, member.group) = (archive.set.clone(), archive.group.clone());
        let inherits_label = match archive.label_origin {
            LabelOrigin::Manifest => true,
            // As if the archive had been unpacked where it lies.
            LabelOrigin::Folder => self.in_folder && member.label_origin == LabelOrigin::Stem,
            LabelOrigin::Stem => false,
        };
        if inherits_label {
            (member.label, member.label_origin) = (archive.label.clone(), archive.label_origin);
        }
        entry
    }
}

impl Iterator for Archive {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        Some(match self.members.next()? {
            Ok(member) => self.entry(member),
            Err(error) => {
                self.members = Box::new(iter::empty());
                let cause = format!("the archive cannot be read to its end: {error}");
                Entry::failed(self.identity.clone(), cause)
            }
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.members.size_hint()
    }
}

/// Refuses a decompression bomb.
fn check_expansion(compressed: u64, expanded: u64, allowance: u64) -> io::Result<()> {
    let limit = limits::EXPANSION;
    if expanded.saturating_sub(allowance) / limit > compressed {
        let cause = format!("{compressed} bytes expand to {expanded}; the limit is {limit} times");
        return Err(io::Error::other(format!("too large: {cause}")));
    }
    Ok(())
}

/// Names damage as the decoders do, and leaves the system's errors and our limits as they are.
fn explain(error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => io::Error::other("truncated: the archive ends too early"),
        io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => {
            io::Error::other(format!("damaged: {error}"))
        }
        _ => error,
    }
}
