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

pub(super) fn tar(files: &Files) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

pub(super) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn each_format(files: &Files) -> [(&'static str, Vec<u8>); 3] {
    [("a.zip", zip(files)), ("a.tar", tar(files)), ("a.tar.gz", gzip(&tar(files)))]
}

/// An image that does not compress.
pub(super) fn noisy_image(seed: u64, size: usize) -> Vec<u8> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    jpeg(1).into_iter().chain((0..size).map(|_| rng.random())).collect()
}

#[test]
fn every_format_gives_the_same_members() {
    let scratch = Scratch::new();
    let long = format!("{}/cy/1.jpg", "long".repeat(40));
    let files = [
        ("./bob/2.jpg", jpeg(4)),
        ("README", vec![b'x'; 100_000]),
        ("__MACOSX/bob/._2.jpg", vec![0, 5, 22, 7]),
        ("ann.jpg", jpeg(2)),
        ("empty.jp2", vec![]),
        ("inner.zip", zip(&[])),
        (&long, jpeg(3)),
        ("bob//2.jpg", noisy_image(1, 200_000)),
    ];
    for (name, archive) in each_format(&files) {
        scratch.write(format!("in/{name}"), &archive);
        let expected = [
            "bob/2.jpg passed over",
            "README passed over",
            "__MACOSX/bob/._2.jpg passed over",
            "ann.jpg is ann",
            "empty.jp2: the file is empty",
            "inner.zip: an archive inside an archive",
            &format!("{long} is cy"),
            "bob/2.jpg is bob",
        ]
        .map(|line| format!("in/{name}!{line}"));
        let expected = expected.each_ref().map(String::as_str);
        assert_lines(scratch.listing(&format!("in/{name}")), &expected);
        assert_lines(scratch.listing("in"), &expected);
        fs::remove_dir_all(scratch.root.join("in")).unwrap();

        // Given directly, an archive is known by its content.
        scratch.write("download", archive);
        let faces = records(scratch.open("download"));
        assert!(faces.iter().map(Record::image).eq([3, 6, 7].map(|index| &files[index].1[..])));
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

#[test]
fn a_hard_link_gives_its_target_as_it_was_and_a_label_is_stepped_over() {
    let scratch = Scratch::new();
    let header = |kind: u8, name: &str, target: &str| {
        let mut header = tar::Header::new_old();
        let fields = header.as_old_mut();
        fields.name[..name.len()].copy_from_slice(name.as_bytes());
        fields.linkname[..target.len()].copy_from_slice(target.as_bytes());
        fields.linkflag = [kind];
        if kind != b'V' {
            header.set_size(0);
        }
        header.set_cksum();
        header.as_bytes().to_vec()
    };
    let archive = [
        header(b'V', "Tape 1", ""),
        tar(&[("ann/1.jpg", jpeg(1))]),
        header(b'1', "bob/1.jpg", "./ann/1.jpg"),
        header(b'1', "lost", "absent"),
        header(b'2', "elsewhere", "/photographs"),
        tar(&[("ann/1.jpg", jpeg(2))]),
    ]
    .concat();
    for bytes in [gzip(&archive), archive] {
        scratch.write("a", bytes);
        let expected = [
            "a!ann/1.jpg passed over",
            "a!bob/1.jpg is bob",
            "a!lost: a hard link",
            "a!elsewhere: a symbolic link",
            "a!ann/1.jpg is ann",
        ];
        assert_lines(scratch.listing("a"), &expected);
        assert!(records(scratch.open("a")).iter().map(Record::image).eq([jpeg(1), jpeg(2)]));
    }
}

#[test]
fn a_repeated_name_is_reported_where_there_is_no_looking_ahead() {
    let scratch = Scratch::new();
    let path = scratch.write("a.tgz", gzip(&tar(&[("1.jpg", jpeg(1)), ("1.jpg", jpeg(2))])));
    fs::File::options()
        .write(true)
        .open(path)
        .unwrap()
        .set_len(limits::LOOK_AHEAD_BYTES + 1)
        .unwrap();
    assert_lines(scratch.listing("a.tgz"), &["a.tgz!1.jpg is 1", "a.tgz!1.jpg: an earlier member"]);
}

fn replace_all(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    while let Some(at) = memchr::memmem::find(bytes, old) {
        bytes[at..at + old.len()].copy_from_slice(new);
    }
}

#[test]
#[cfg(unix)]
fn zip_names_in_a_code_page_are_escaped_as_a_folders_are() {
    let scratch = Scratch::new();
    // Two surnames in Shift-JIS whose second byte is a backslash, and one in CP866.
    let names: [&[u8]; 3] =
        [b"\x95\\\x93c/1.jpg", b"\x94\\\x93c\\1.jpg", b"\x88\xA2\xA0\xAD/1.jpg"];
    let stand_ins = ["AAAA/1.jpg", "BBBB/1.jpg", "CCCC/1.jpg"];
    let mut archive = zip(&stand_ins.map(|name| (name, jpeg(1))));
    for (stand_in, name) in stand_ins.iter().zip(names) {
        replace_all(&mut archive, stand_in.as_bytes(), name);
    }
    scratch.write("a.zip", archive);
    let labels = [r"\x95\\x93c", r"\x94\\x93c", r"\x88\xA2\xA0\xAD"];
    assert_eq!(
        scratch.listing("a.zip"),
        labels.map(|label| format!("a.zip!{label}/1.jpg is {label}"))
    );
}

#[test]
fn deflate64_is_read() {
    // FF D8 FF 00 with fixed codes, and then a copy of 40,000 bytes, which plain deflate cannot state.
    let data = b"\xFB\x7F\xE3\x3F\xC3\x68\x0F\x27\x00\x00";
    let image = [&[0xFF, 0xD8, 0xFF][..], &[0; 40_001]].concat();
    let mut crc = flate2::Crc::new();
    crc.update(&image);
    let mut archive = Vec::from(*b"PK\x03\x04\x15\0\0\0\x09\0\0\0\0\0");
    archive.extend(
        [crc.sum(), data.len() as u32, image.len() as u32, 1].map(u32::to_le_bytes).concat(),
    );
    let shared_fields = archive[4..].to_vec();
    archive.extend([&b"1"[..], data].concat());
    let directory = [&b"PK\x01\x02\x15\0"[..], &shared_fields, &[0; 14], b"1"].concat();
    let place = [directory.len() as u32, archive.len() as u32].map(u32::to_le_bytes).concat();
    archive.extend([&directory[..], b"PK\x05\x06\0\0\0\0\x01\0\x01\0", &place, &[0; 2]].concat());
    let scratch = Scratch::new();
    scratch.write("a.zip", archive);
    assert_eq!(scratch.listing("a.zip"), ["a.zip!1 is 1"]);
    assert_eq!(records(scratch.open("a.zip"))[0].image(), image);
}
