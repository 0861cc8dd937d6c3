//! Every face is read or named.

use std::io::Cursor;
use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use image::ImageFormat;

use crate::support::{read, run_on, write};

const PHOTOGRAPH: &str = "corpora/demo/jpeg/gallery/s1/1.jpg";

fn cbeff(blocks: &[&[u8]]) -> String {
    let record = |block| {
        format!(
            "<BIR><BDBInfo><Type>Face</Type></BDBInfo><BDB>{}</BDB></BIR>",
            STANDARD.encode(block)
        )
    };
    format!("<BIR>{}</BIR>", blocks.iter().map(record).collect::<String>())
}

#[test]
fn every_form_of_a_face_finds_its_owner_and_the_rest_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let (path, jpeg) = (|name| folder.path().join(name), read(PHOTOGRAPH));
    let grey = jpeg_decoder::Decoder::new(&jpeg[..]).decode().unwrap();
    let [mut bmp, mut tiff, mut webp] = [(); 3].map(|()| Cursor::new(Vec::new()));
    image::GrayImage::from_raw(92, 112, grey.clone())
        .unwrap()
        .write_to(&mut bmp, ImageFormat::Bmp)
        .unwrap();
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut tiff).unwrap();
    encoder.write_image::<tiff::encoder::colortype::Gray8>(92, 112, &grey).unwrap();
    image_webp::WebPEncoder::new(&mut webp)
        .encode(&grey, 92, 112, image_webp::ColorType::L8)
        .unwrap();
    write(path("a"), bmp.get_ref());
    write(path("b.jpg"), webp.get_ref());
    write(path("c.xml"), cbeff(&[b"FAC\x00040\x00\0\0\0\0\0\0", tiff.get_ref()]));
    write(path("d.json"), format!(r#"{{"photo": "{}"}}"#, STANDARD.encode(&jpeg)));
    write(path("notes.txt"), "Scanned in 2009");
    write(path("@eaDir/a/SYNOPHOTO_THUMB_M.jpg"), &jpeg);

    let command = "match corpora/demo/gallery --top 1 --format jsonl --list-passed-over";
    let run = run_on(command, &[&folder.path()]).exits(1);
    assert_eq!(run.rows().iter().map(|row| &row["label"]).collect::<Vec<_>>(), ["s1"; 3]);
    let listed = |name, why| format!("passed over: {}: {why}\n", path(name).display());
    let list = listed("@eaDir/a/SYNOPHOTO_THUMB_M.jpg", "previews") + &listed("notes.txt", "text");
    run.says("c.xml: unsupported: ISO/IEC 19794-5 version 040")
        .says("which may be a portrait")
        .says(&list)
        .says("2 skipped; 2 other files passed over");

    let run = run_on("inspect --format jsonl", &[&folder.path()]).exits(1);
    assert_eq!(
        run.rows().iter().map(|row| &row["codec"]).collect::<Vec<_>>(),
        ["bmp", "webp", "tiff"]
    );
    assert!(!run.stderr.contains("notes.txt"));
}

#[test]
fn our_own_files_beside_the_photographs_are_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path().join("1.jpg"), read(PHOTOGRAPH));
    let [page, gallery] = ["review.html", "faces.db"].map(|name| folder.path().join(name));
    run_on("enroll", &[&gallery, &"corpora/demo/gallery"]).exits(0);
    run_on("match", &[&gallery, &folder.path(), &"--review", &page]).exits(0);
    run_on("inspect --list-passed-over", &[&folder.path()])
        .exits(0)
        .says("faces.db: a stored gallery")
        .says("review.html: a report");
}

#[test]
#[ignore = "needs GNU tar, xz, bzip2 and zstd"]
fn archives_are_read_as_tar_unpacks_them() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path().join("old/ann/1.jpg"), read(PHOTOGRAPH));
    write(folder.path().join("new/ann/1.jpg"), read("corpora/demo/jpeg/gallery/s2/1.jpg"));
    let script = "ln old/ann/1.jpg old/ann/2.jpg && mkdir out &&
        tar -cf a.tar -V 'Tape 1' -g listing -C old ann && tar -rf a.tar -C new ann/1.jpg &&
        tar -xf a.tar -C out && gzip -k a.tar && bzip2 -k a.tar && xz -k -T2 a.tar && zstd -q a.tar";
    assert!(
        Command::new("sh").args(["-c", script]).current_dir(&folder).status().unwrap().success()
    );
    let faces = |source: &str| {
        let rows = run_on("inspect --format jsonl", &[&folder.path().join(source)]).exits(0).rows();
        let name = |id: &str| id.rsplit('/').next().unwrap().to_owned();
        let faces =
            rows.iter().map(|row| (name(row["id"].as_str().unwrap()), row["bytes"].as_u64()));
        let mut faces: Vec<_> = faces.collect();
        faces.sort();
        faces
    };
    let unpacked = faces("out");
    assert!(unpacked.len() == 2 && unpacked[0].1 != unpacked[1].1);
    for archive in ["a.tar", "a.tar.gz", "a.tar.bz2", "a.tar.xz", "a.tar.zst"] {
        assert_eq!(faces(archive), unpacked, "{archive}");
    }
}
