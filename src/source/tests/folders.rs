use super::*;
use crate::container::Kind;
use crate::container::samples::{dg2_of_blocks, face_block};
use crate::limits::FILE_BYTES;

#[test]
fn a_folder_is_walked_in_natural_order_and_labelled_by_parent_or_stem() {
    let scratch = Scratch::new();
    for name in ["g/s10/1.jpg", "g/s2/10.jpg", "g/s2/9.wrong", "g/ann.lee.jp2", "g/x/bob/1"] {
        scratch.write(name, jpeg(1));
    }
    let expected = [
        "g/ann.lee.jp2 is ann.lee",
        "g/s2/9.wrong is s2",
        "g/s2/10.jpg is s2",
        "g/s10/1.jpg is s10",
        "g/x/bob/1 is bob",
    ];
    assert_eq!(scratch.listing("g"), expected);
    assert_eq!(scratch.listing("g/"), expected);
    assert_eq!(scratch.listing("g/s2/10.jpg"), ["g/s2/10.jpg is s2"]);
    let origins = records(scratch.open("g")).into_iter().map(|face| face.identity.label_origin);
    assert!(origins.take(2).eq([LabelOrigin::Stem, LabelOrigin::Folder]));
    assert_eq!(scratch.open("g").size_hint(), (0, None));
    assert_eq!(scratch.open("g/s2").size_hint(), (2, Some(2)));
}

#[test]
fn accents_that_are_stored_apart_give_the_same_label() {
    let scratch = Scratch::new();
    scratch.write("g/Zoe\u{308}/1.jpg", jpeg(1));
    scratch.write("m.csv", "path,label\ng/Zoe\u{308}/1.jpg,Zoe\u{308}");
    for source in ["g", "m.csv"] {
        assert_eq!(scratch.listing(source), ["g/Zoe\u{308}/1.jpg is Zo\u{EB}"]);
    }
}

#[test]
fn a_file_without_a_face_is_an_error_where_one_was_expected() {
    let scratch = Scratch::new();
    for name in ["Thumbs.db", "list.csv", "._a.jp2", "__MACOSX/b/c.jpg", "scan.TIF", "notes.txt"] {
        scratch.write(format!("g/{name}"), "words");
    }
    scratch.write("g/empty", "");
    scratch.write("g/empty.jp2", "");
    scratch.write("g/none.bin", dg2_of_blocks(&[]));
    scratch.write("g/cut.bin", &dg2_of_blocks(&[face_block(&jpeg(1), &[])])[..99]);
    let expected = [
        "g/._a.jp2 passed over",
        "g/Thumbs.db passed over",
        "g/__MACOSX/b/c.jpg passed over",
        "g/cut.bin: truncated",
        "g/empty passed over",
        "g/empty.jp2: the file is empty",
        "g/list.csv passed over",
        "g/none.bin: the EF.DG2 file holds no image",
        "g/notes.txt passed over",
        "g/scan.TIF: not a JPEG 2000",
    ];
    assert_lines(scratch.listing("g"), &expected);
    assert_lines(scratch.listing("g/notes.txt"), &["g/notes.txt: not a JPEG 2000"]);
    let error = Source::open(scratch.root.join("absent")).err().unwrap();
    assert_eq!(error.cause.kind(), io::ErrorKind::NotFound);
}

#[test]
fn later_faces_of_a_file_are_numbered() {
    let scratch = Scratch::new();
    let file = dg2_of_blocks(&[face_block(&jpeg(1), &[]), face_block(&jpeg(2), &[])]);
    scratch.write("g/x.dg2", &file);
    assert_eq!(scratch.listing("g"), ["g/x.dg2 is x", "g/x.dg2#2 is x"]);
    let second = &records(scratch.open("g"))[1];
    assert_eq!((second.image(), second.container), (&jpeg(2)[..], Kind::Dg2));
    assert_eq!(file[second.offset..], jpeg(2));
}

#[test]
fn large_files_are_read_whole_refused_or_left_unread() {
    let scratch = Scratch::new();
    for size in [65_535, 65_536, 65_537, 300_000] {
        let image: Vec<u8> = jpeg(1).into_iter().cycle().take(size).collect();
        scratch.write("scan.jpg", &image);
        assert_eq!(records(scratch.open("scan.jpg"))[0].image(), image);
    }
    for (name, start) in [("g/huge.jpg", jpeg(1)), ("g/video.mp4", vec![])] {
        let file = fs::File::options().write(true).open(scratch.write(name, start)).unwrap();
        file.set_len(FILE_BYTES + 1).unwrap();
    }
    assert_lines(scratch.listing("g"), &["g/huge.jpg: too large", "g/video.mp4: not a JPEG"]);
}

#[test]
fn a_list_names_files_by_lines_or_by_nul() {
    let scratch = Scratch::new();
    let one = scratch.write("ann/a 1.jpg", jpeg(1)).display().to_string();
    let root = scratch.root.join("").display().to_string();
    for (start, end) in [("", "\n"), ("\u{FEFF}", "\r\n\r\n"), (" ", " \n\t\n"), ("", "\0")] {
        let text = format!("{start}{one}{end}{root}ann{end}{root}absent{end}{one}");
        assert_lines(
            scratch.describe(list::entries(text.as_bytes(), Ids::AsTyped)),
            &["ann/a 1.jpg is ann", "ann: a folder", "absent: ", "ann/a 1.jpg is ann"],
        );
    }
    #[cfg(unix)]
    {
        scratch.write("ann/a 1.jpg ", jpeg(2));
        let spaced = scratch.describe(list::entries(format!("{one} \n").as_bytes(), Ids::AsTyped));
        assert_lines(spaced, &["ann/a 1.jpg  is ann"]);
    }
    let image = scratch.describe(list::entries(&jpeg(1)[..], Ids::AsTyped));
    assert_lines(image, &["-: standard input must be a list of paths"]);
    let endless = io::BufReader::new(io::repeat(b'x'));
    assert_lines(
        scratch.describe(list::entries(endless, Ids::AsTyped)),
        &["-: a line is too long"],
    );
}

#[test]
fn natural_order_is_total() {
    let huge = "a100000000000000000000000";
    let sorted = ["", "0", "00", "01", "1", "1a", "01b", "2", "10", "a", "a-1", "a9", huge, "ab"];
    for (i, a) in sorted.iter().enumerate() {
        for (j, b) in sorted.iter().enumerate() {
            assert_eq!(natural_order(a, b), i.cmp(&j), "{a} and {b}");
        }
    }
}
