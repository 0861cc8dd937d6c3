use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::archives::{gzip, noisy_image, tar, zip};
use super::*;

/// A tar archive that holds four bytes as `ann/1.jpg`, as each program compressed it, in base64.
const ARCHIVES: [(&str, &str); 5] = [
    (
        "a.tar.gz",
        "H4sIAAAAAAAAA0vMy9M31MsqSGegHTAAAjMTEzANBOg0EJggsUHi5sampgwKBjR0ExyUFpckFgGtpIddgxD8\
         v/H/5kC7YRSMglEwCkYB/QEAVngHsAAIAAA=",
    ),
    (
        "a.tar.bz2",
        "QlpoOTFBWSZTWZIXxUUAACzbgsmAQAHvgACAYJFeAABgCAigAFRnpMTBGmAGjQSSTQ9QNBoAGbnfqIpDMlLj\
         FxrXqEMDS3wiKLCJwRDKdkJvmtZgzir74MIiXTQAi4LuSKcKEhJC+Kig",
    ),
    (
        "a.tar.xz",
        "/Td6WFoAAATm1rRGAgAhARYAAAB0L+Wj4Af/AENdADCbrF4xGAkg43dW+J1jo3qvsN+2qxVw7+jhVQyXlENZ\
         maJWcMVqiYWmzR8tJN09yMMTqY+sWLu3IQWSGliGo9a2CgAAALouIWcYVvY2AAFfgBAAAADyiXLfscRn+wIA\
         AAAABFla",
    ),
    (
        "a.tar.zst",
        "KLUv/QRYXQIApAJhbm4vMS5qcGcAMDAwMDY0NDAwMDAwMDczNTUAIDB1c3RhcgAwMP/Y/9kLABzBD7RkQxE3\
         RwEAGOJgFTNtqAx+FgPgWLnMTQAJJyClMg==",
    ),
    (
        "a.tzst",
        "UCpNGAQAAABYAAAAKLUv/QRYXQIApAJhbm4vMS5qcGcAMDAwMDY0NDAwMDAwMDczNTUAIDB1c3RhcgAwMP/Y\
         /9kLABzBD7RkQxE3RwEAGOJgFTNtqAx+FgPgWLnMTQAJJyClMg==",
    ),
];

#[test]
fn compressed_archives_are_read_whole_padded_or_joined() {
    for (name, digits) in ARCHIVES {
        let (scratch, archive) = (Scratch::new(), STANDARD.decode(digits).unwrap());
        let face = format!("g/{name}!ann/1.jpg is ann");
        for padding in [0, 1, 10_240] {
            scratch.write(format!("g/{name}"), [&archive[..], &vec![0; padding]].concat());
            assert_eq!(scratch.listing("g"), [face.as_str()]);
        }
        scratch.write("download", archive.repeat(2));
        assert_lines(
            scratch.listing("download"),
            &["download!ann/1.jpg passed over", "download!ann/1.jpg is ann"],
        );
    }
}

#[test]
fn a_cut_or_changed_archive_is_reported_or_gives_the_right_bytes() {
    let scratch = Scratch::new();
    for (name, digits) in ARCHIVES {
        let archive = STANDARD.decode(digits).unwrap();
        for at in 0..archive.len() {
            let path = scratch.write(name, &archive[..at]);
            let last = scratch.listing(name).pop().unwrap();
            assert!(last.starts_with(&format!("{name}: ")), "cut to {at}: {last}");
            fs::remove_file(&path).unwrap();

            let mut changed = archive.clone();
            changed[at] ^= 0x10;
            scratch.write(name, changed);
            let loaded: Vec<_> = scratch.open(name).map(Entry::read).collect();
            let is_right = matches!(&loaded[..], [Loaded::Faces(faces)] if faces[0].image() == b"\xFF\xD8\xFF\xD9");
            assert!(
                is_right || loaded.iter().any(|file| matches!(file, Loaded::Skipped(_))),
                "{name} at {at}"
            );
            fs::remove_file(path).unwrap();
        }
    }
}

#[test]
fn a_single_compressed_file_is_read_wherever_it_lies() {
    let scratch = Scratch::new();
    let image = noisy_image(1, 100_000);
    scratch.write("g/ann.jpg.gz", gzip(&image));
    scratch.write("g/b.zip", zip(&[("bob.jpg.gz", gzip(&image))]));
    scratch.write("g/cut.gz", &gzip(&image)[..90_000]);
    scratch.write("g/twice.gz", gzip(&gzip(&image)));
    let expected = [
        "g/ann.jpg.gz is ann",
        "g/b.zip!bob.jpg.gz is bob",
        "g/cut.gz: truncated",
        "g/twice.gz: not a",
    ];
    assert_lines(scratch.listing("g"), &expected);
    assert!(records(scratch.open("g")).iter().all(|face| face.image() == image));
    assert_eq!(records(scratch.open("g/ann.jpg.gz"))[0].image(), image);
}

#[test]
fn bombs_and_huge_windows_are_refused() {
    let scratch = Scratch::new();
    let mut zeros = Vec::new();
    io::Read::read_to_end(
        &mut flate2::read::GzEncoder::new(&[0; 1 << 20][..], flate2::Compression::best()),
        &mut zeros,
    )
    .unwrap();
    let stating = |size: u64| {
        let mut header = tar::Header::from_byte_slice(&tar(&[("1.jpg", vec![])])[..512]).clone();
        header.set_size(size);
        header.set_cksum();
        gzip(&[&header.as_bytes()[..], &jpeg(1)].concat())
    };
    for (name, bytes) in [
        ("a.jpg.gz", [gzip(&jpeg(1)), zeros.repeat(90)].concat()),
        ("member.tgz", [stating(90 << 20), zeros.repeat(91)].concat()),
        ("whole.tgz", stating(1 << 40)),
        // By `xz --lzma2=dict=512MiB` and `zstd --long=30`.
        ("a.xz", STANDARD.decode("/Td6WFoAAATm1rRGAgAhASIAAACCQKzcAQAD/9j/2QB67sU9ftRpDgABHARvLJzBH7bzfQEAAAAABFla").unwrap()),
        ("a.zst", STANDARD.decode("KLUv/QSgIQAA/9j/2fE2wI8=").unwrap()),
    ] {
        scratch.write(name, bytes);
        let lines = scratch.listing(name);
        assert!(lines[0].contains("too large"), "{lines:?}");
    }
}
