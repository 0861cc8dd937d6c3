mod archives;
mod compression;
mod contents;
mod folders;
#[cfg(unix)]
mod links;
mod manifests;

use std::fs;
use std::path::{Path, PathBuf};

use super::*;
use crate::container::samples::jpeg;

/// A temporary folder.
struct Scratch {
    /// Canonical, so that ids of both kinds start with it.
    root: PathBuf,
    _guard: tempfile::TempDir,
}

impl Scratch {
    fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        Self { root: guard.path().canonicalize().unwrap(), _guard: guard }
    }

    fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    fn open(&self, name: &str) -> Source {
        Source::open(self.root.join(name)).unwrap()
    }

    /// A line for each face, skip and file passed over, with paths relative to the folder.
    fn describe(&self, entries: impl Iterator<Item = Entry>) -> Vec<String> {
        let lines = entries.flat_map(|entry| {
            let id = entry.id().to_owned();
            match entry.read() {
                Loaded::Faces(faces) => faces
                    .iter()
                    .map(|face| format!("{} is {}", face.identity.id, face.identity.label))
                    .collect(),
                Loaded::PassedOver => vec![format!("{id} passed over")],
                Loaded::Skipped(skip) => vec![skip.to_string()],
            }
        });
        let prefix = id::text(self.root.join(""));
        lines
            .map(|line| line.replace(&prefix, "").replace(std::path::MAIN_SEPARATOR, "/"))
            .collect()
    }

    fn listing(&self, name: &str) -> Vec<String> {
        self.describe(self.open(name))
    }
}

fn records(source: Source) -> Vec<Record> {
    let faces = source.map(|entry| match entry.read() {
        Loaded::Faces(faces) => faces,
        _ => Vec::new(),
    });
    faces.flatten().collect()
}

/// Checks that each line starts as expected.
#[track_caller]
fn assert_lines(lines: Vec<String>, starts: &[&str]) {
    let agree = lines.iter().zip(starts).all(|(line, start)| line.starts_with(start));
    assert!(agree && lines.len() == starts.len(), "{lines:#?}\nshould start with {starts:#?}");
}
