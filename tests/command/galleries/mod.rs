//! Stored galleries.

#[cfg(unix)]
mod dask;
mod durability;
mod erasure;
mod format;
mod index;
mod keeping;
mod live;
mod office;
mod repeats;
mod shards;
mod sharing;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use coeface::Gallery;
use coeface::gallery::Store;
use coeface::search::Strategy;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{ROOT, Run, command, finish, read, write};

/// A method that keeps only thumbnails, and has next to nothing to train.
const QUICK: &str = "--method local --align none --dims 25";
/// More faces than a reader takes without an index.
const INDEXED: usize = 1100;

/// A folder to run commands in.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    /// The id of a file in a stored gallery.
    fn id(&self, name: &str) -> String {
        self.path(name).to_str().unwrap().into()
    }

    fn run(&self, arguments: &str) -> Run {
        finish(command(arguments).current_dir(self.path("")))
    }

    #[track_caller]
    fn ok(&self, arguments: &str) -> Run {
        self.run(arguments).exits(0)
    }

    fn spawn(&self, arguments: &str) -> std::process::Child {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_coeface"));
        command.current_dir(self.path("")).args(arguments.split_whitespace());
        command
            .stdout(std::process::Stdio::null())
            .stderr(std::process::Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// Copies these images of these people of ORL into `folder`.
    fn people(&self, folder: &str, people: Range<usize>, images: Range<usize>) {
        for person in people {
            for name in images.clone().map(|image| format!("s{person}/{image}.jp2")) {
                write(self.path(folder).join(&name), read(&format!("corpora/orl/{name}")));
            }
        }
    }

    /// Writes a small image of noise for each number into `folder`.
    fn noise(&self, folder: &str, numbers: Range<usize>) {
        for number in numbers {
            write(self.path(&format!("{folder}/{}.pgm", name(number))), noise(number));
        }
    }

    #[track_caller]
    fn summary(&self, gallery: &str) -> Value {
        self.ok(&format!("inspect {gallery} --check --format jsonl")).rows().remove(0)
    }

    /// The rows of a match. A source is spelled in full, so that its ids are a stored gallery's.
    #[track_caller]
    fn matches(&self, gallery: &str, rest: &str) -> Vec<Value> {
        let mut command = command("match --format jsonl");
        command.arg(self.path(gallery)).args(rest.split_whitespace()).current_dir(self.path(""));
        finish(&mut command).exits(0).rows()
    }

    /// All that a gallery holds: its model's hash, its ids and labels, and its templates.
    #[track_caller]
    fn contents(&self, gallery: &str) -> (Value, String, blake3::Hash) {
        let ids = self.ok(&format!("export templates {gallery} -o out.npy --format csv")).stdout;
        let templates = blake3::hash(&fs::read(self.path("out.npy")).unwrap());
        (self.summary(gallery)["model"].take(), ids, templates)
    }

    /// The gallery's file and those beside it.
    fn files(&self, gallery: &str) -> Vec<PathBuf> {
        let files = fs::read_dir(self.path("")).unwrap().map(|entry| entry.unwrap());
        let own = files.filter(|file| file.file_name().to_str().unwrap().starts_with(gallery));
        own.map(|file| file.path()).collect()
    }

    fn database(&self, gallery: &str) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path(gallery)).unwrap()
    }
}

/// A name that occurs nowhere by chance, and whose order is not that of the numbers.
fn name(number: usize) -> String {
    blake3::hash(&number.to_le_bytes()).to_hex()[..16].into()
}

fn noise(seed: usize) -> Vec<u8> {
    let mut random = ChaCha8Rng::seed_from_u64(seed as u64);
    b"P5 16 20 255\n".iter().copied().chain((0..320).map(|_| random.random())).collect()
}

fn in_project(path: &str) -> PathBuf {
    Path::new(ROOT).join(path)
}

fn paths(numbers: impl Iterator<Item = usize>) -> String {
    numbers.map(|number| format!(" a/{}.pgm", name(number))).collect()
}

/// An indexed gallery `g.db` of the folder `a`, with a model that was trained on other faces.
fn indexed() -> Desk {
    let desk = Desk::new();
    desk.noise("a", 0..INDEXED);
    desk.noise("others", 9000..9010);
    desk.ok(&format!("enroll g.db a --model others {QUICK}"));
    assert_eq!(desk.files("g.db").len(), 2);
    desk
}

/// Checks a match against that of a copy of the gallery which has never had an index.
#[track_caller]
fn assert_index_is_true(desk: &Desk, probes: &str) {
    fs::copy(desk.path("g.db"), desk.path("copy.db")).unwrap();
    fs::create_dir_all(desk.path("copy.db-index")).unwrap();
    assert_eq!(desk.matches("g.db", probes), desk.matches("copy.db", probes));
}

/// An ISO/IEC 19794-5 record of these images.
fn record(images: &[&str]) -> Vec<u8> {
    let face = |image: &&str| {
        let image = read(image);
        let length = (32 + image.len() as u32).to_be_bytes();
        [&length[..], &[0; 16], &[1, 1], &[0; 10], &image].concat()
    };
    let faces: Vec<u8> = images.iter().flat_map(face).collect();
    let (length, count) = (14 + faces.len() as u32, images.len() as u16);
    [&b"FAC\x00010\x00"[..], &length.to_be_bytes(), &count.to_be_bytes(), &faces].concat()
}

fn open(desk: &Desk, gallery: &str) -> Gallery {
    Gallery::from_store(Store::open(desk.path(gallery)).unwrap(), |own| own, Strategy::Auto)
        .unwrap()
}
