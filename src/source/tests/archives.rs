use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use zip::write::SimpleFileOptions;

use super::*;

type Files<'a> = [(&'a str, Vec<u8>)];

pub(super) fn zip(files: &Files) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.add_directory("folder", SimpleFileOptions::default()).unwrap();
    for (name, bytes) in files {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn tar(files: &Files) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn each_format(files: &Files) -> [(&'static str, Vec<u8>); 3] {
    [("a.zip", zip(files)), ("a.tar", tar(files)), ("a.tar.gz", gzip(&tar(files)))]
}

/// An image that does not compress.
fn noisy_image(seed: u64, size: usize) -> Vec<u8> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    jpeg(1).into_iter().chain((0..size).map(|_| rng.random())).collect()
}

#[test]
fn every_format_gives_the_same_members() {
    let scratch = Scratch::new();
    let long = format!("{}/cy/1.jpg", "long".repeat(40));
    let files = [
        ("./bob/2.jpg", noisy_image(1, 200_000)),
        ("README", vec![b'x'; 100_000]),
        ("__MACOSX/bob/._2.jpg", vec![0, 5, 22, 7]),
        ("ann.jpg", jpeg(2)),
        ("empty.jp2", vec![]),
        ("inner.zip", zip(&[])),
        (&long, jpeg(3)),
        ("bob//2.jpg", jpeg(4)),
    ];
    for (name, archive) in each_format(&files) {
        scratch.write(format!("in/{name}"), &archive);
        let expected = [
            "bob/2.jpg is bob",
            "README passed over",
            "__MACOSX/bob/._2.jpg passed over",
            "ann.jpg is ann",
            "empty.jp2: the file is empty",
            "inner.zip: an archive inside an archive",
            &format!("{long} is cy"),
            "bob/2.jpg: an earlier member of the archive has the same name",
        ]
        .map(|line| format!("in/{name}!{line}"));
        let expected = expected.each_ref().map(String::as_str);
        assert_lines(scratch.listing(&format!("in/{name}")), &expected);
        assert_lines(scratch.listing("in"), &expected);
        fs::remove_dir_all(scratch.root.join("in")).unwrap();

        // Given directly, an archive is known by its content.
        scratch.write("download", archive);
        let faces = records(scratch.open("download"));
        assert!(faces.iter().map(Record::image).eq([0, 3, 6].map(|index| &files[index].1[..])));
    }
}

#[test]
fn only_gzipped_members_are_held_and_a_zip_knows_its_size() {
    let scratch = Scratch::new();
    let names: Vec<_> = (0..700).map(|index| format!("{index}.jpg")).collect();
    let files: Vec<_> = names.iter().map(|name| (name.as_str(), jpeg(1))).collect();
    for (name, archive) in each_format(&files) {
        scratch.write(name, archive);
        let held: Vec<_> = scratch.open(name).map(|entry| entry.held_bytes()).collect();
        assert_eq!(held, [if name == "a.tar.gz" { jpeg(1).len() } else { 0 }; 700]);
    }
    let mut source = scratch.open("a.zip");
    source.next();
    assert_eq!(source.size_hint(), (699, Some(699)));
}

#[test]
fn members_take_the_label_of_the_archives_folder_or_manifest_row() {
    let scratch = Scratch::new();
    scratch.write("g/ann/a.zip", zip(&[("1.jpg", jpeg(1)), (r"bob\1.jpg", jpeg(1))]));
    scratch.write("m.csv", "path,label\ng/ann/a.zip,cy");
    for (source, expected) in [("g", ["ann", "bob"]), ("g/ann", ["1", "bob"]), ("m.csv", ["cy"; 2])]
    {
        let labels = records(scratch.open(source)).into_iter().map(|face| face.identity.label);
        assert_eq!(labels.collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_lost_tail_is_reported_and_whole_members_are_kept() {
    let scratch = Scratch::new();
    let files = [("1.jpg", noisy_image(1, 3000)), ("2.jpg", noisy_image(2, 3000))];
    for (name, archive) in each_format(&files) {
        // A tar archive's last block only repeats the end marker.
        let needed = archive.len() - if name == "a.tar" { 512 } else { 0 };
        for length in (0..needed).step_by(64).chain([needed - 1]) {
            scratch.write(name, &archive[..length]);
            let last = scratch.listing(name).pop().unwrap();
            assert!(last.starts_with(&format!("{name}: ")) && last.contains("truncated"), "{last}");
            let faces = records(scratch.open(name));
            assert!(faces.iter().zip(&files).all(|(face, file)| face.image() == file.1));
            assert!(length < 4096 || !faces.is_empty(), "{name} cut to {length}");
        }
    }
}

#[test]
fn a_changed_byte_in_compressed_data_is_reported() {
    let scratch = Scratch::new();
    let files = [("1.jpg", noisy_image(1, 3000)), ("2.jpg", jpeg(2))];
    for (name, mut archive) in each_format(&files) {
        archive[1500] ^= 1;
        scratch.write(name, archive);
    }
    assert_lines(scratch.listing("a.zip"), &["a.zip!1.jpg: damaged", "a.zip!2.jpg is 2"]);
    assert!(scratch.listing("a.tar.gz").last().unwrap().contains("damaged"));
}

#[test]
fn a_zip_that_undercounts_its_members_hides_none() {
    let scratch = Scratch::new();
    let mut archive = zip(&[("1.jpg", jpeg(1)), ("2.jpg", jpeg(2))]);
    let end_record = archive.len() - 22;
    archive[end_record + 8] -= 1;
    archive[end_record + 10] -= 1;
    scratch.write("a.zip", archive);
    assert_lines(scratch.listing("a.zip"), &["a.zip!1.jpg is 1", "a.zip!2.jpg is 2", "a.zip: "]);
}

#[test]
fn joined_tar_archives_are_both_read() {
    let scratch = Scratch::new();
    let parts = ["1.jpg", "2.jpg"].map(|name| gzip(&tar(&[(name, jpeg(1))])));
    scratch.write("a.tgz", parts.concat());
    assert_eq!(scratch.listing("a.tgz"), ["a.tgz!1.jpg is 1", "a.tgz!2.jpg is 2"]);
}

#[test]
fn a_bomb_is_refused_and_its_neighbours_are_read() {
    let scratch = Scratch::new();
    let mut archive =
        zip(&[("bomb.jpg", [jpeg(1), vec![0; 1 << 20]].concat()), ("2.jpg", jpeg(2))]);
    // The size stands 22 bytes before the name in the central directory.
    let size = memchr::memmem::rfind(&archive, b"bomb.jpg").unwrap() - 22;
    archive[size..size + 4].copy_from_slice(&(400u32 << 20).to_le_bytes());
    scratch.write("a.zip", archive);
    assert_lines(scratch.listing("a.zip"), &["a.zip!bomb.jpg: too large", "a.zip!2.jpg is 2"]);

    scratch.write("a.tgz", gzip(&tar(&[(&"n".repeat(2 << 20), jpeg(1))])));
    assert_lines(scratch.listing("a.tgz"), &["a.tgz: the archive cannot be read to its end"]);
}

#[test]
fn mutated_archives_never_give_a_changed_image_in_silence() {
    let scratch = Scratch::new();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for (name, archive) in each_format(&[("a/1.jpg", jpeg(1)), ("a/2.jpg", jpeg(1))]) {
        for _ in 0..500 {
            let mut mutated = archive.clone();
            for _ in 0..rng.random_range(1..4) {
                mutated[rng.random_range(0..archive.len())] = rng.random();
            }
            let path = scratch.write(name, mutated);
            let loaded: Vec<_> = scratch.open(name).map(Entry::read).collect();
            // Some file systems flush a file that is overwritten, which is slow.
            fs::remove_file(path).unwrap();
            let reported = loaded.iter().any(|loaded| matches!(loaded, Loaded::Skipped(_)));
            let changed = loaded.iter().any(|loaded| match loaded {
                Loaded::Faces(faces) => faces[0].image() != jpeg(1),
                _ => false,
            });
            // Plain tar has no checksum of its members.
            assert!(reported || !changed || name == "a.tar");
        }
    }
}
