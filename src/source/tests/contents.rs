//! Which files are read, which are named, and which are passed over.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use image::RgbImage;
use tiff::tags::Tag;

use super::archives::{gzip, noisy_image, tar, zip};
use super::*;
use crate::codec::{Format, Resolution};
use crate::container::samples::{dg2, dg2_of_blocks, face_block, face_record, nest, tlv};
use crate::pixel::raster::{
    self,
    tests::{picture, tiff_of, turned},
};

/// The line for a file that is come across in a folder under `name`.
fn verdict(name: &str, bytes: impl AsRef<[u8]>) -> String {
    let scratch = Scratch::new();
    scratch.write(format!("g/{name}"), bytes);
    scratch.listing("g").join("\n")
}

#[test]
fn other_formats_are_named_for_what_they_are_under_any_name() {
    let files: [(&[u8], &str); 9] = [
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC"),
        (b"\0\0\0\x18ftypavif\0\0\0\0mif1avif", "AVIF"),
        (b"\0\0\0\x18ftypisom\0\0\0\0isommp41", "MP4"),
        (b"%PDF-1.4\n1 0 obj", "PDF"),
        (b"GIF89a\x01\0\x01\0", "GIF"),
        (b"\xFF\x0A\xFA\x01", "JPEG XL"),
        (b"7z\xBC\xAF\x27\x1C\0\x04", "7z"),
        (b"Rar!\x1A\x07\x01\0", "RAR"),
        (b"SQLite format 3\0\x10\0", "SQLite"),
    ];
    for (bytes, format) in files {
        for name in ["a", "a.jpg", "a.txt", "a.zip"] {
            let line = verdict(name, bytes);
            assert!(line.ends_with(&format!("but a file in {format} format")), "{line}");
        }
    }
    for archive in [zip(&[("1.jpg", jpeg(1))]), gzip(&tar(&[("1.jpg", jpeg(1))]))] {
        assert!(verdict("backup.old", archive).contains("but an archive"));
    }
    assert!(verdict("a.bin", [3; 99]).ends_with("data of no known format"));
}

#[test]
fn a_portrait_inside_another_file_is_named() {
    let image = noisy_image(1, 900);
    let digits = STANDARD.encode(&image);
    let wrapped = |end| {
        digits
            .as_bytes()
            .chunks(64)
            .map(|line| str::from_utf8(line).unwrap())
            .collect::<Vec<_>>()
            .join(end)
    };
    let hexadecimal: String = image.iter().map(|byte| format!("{byte:02x}")).collect();
    for text in [
        format!(r#"{{"portrait":"{digits}"}}"#),
        format!(r#"{{"portrait":"{}"}}"#, digits.replace('/', r"\/")),
        format!(r#"{{"portrait":"{}"}}"#, wrapped(r"\r\n")),
        format!(r#"{{"type":"Buffer","data":{image:#?}}}"#),
        format!("<photo>{}</photo>", wrapped("&#13;\n  ")),
        format!("BEGIN:VCARD\nPHOTO;ENCODING=b:{}\n", wrapped("\r\n ")),
        format!("<img src='data:image/jpeg;base64,{digits}'>"),
        format!("{}7,{}\n", "id,name\n".repeat(20_000), URL_SAFE.encode(&image[1..])),
        format!("INSERT INTO people VALUES (x'{hexadecimal}');"),
        format!(
            "dump: {}",
            format!("{:02X?}", [&[0xFF, 0xD8, 0xFF, 0xE0, 0][..], &image[9..]].concat())
                .replace(',', "")
        ),
        format!("photo = b'{}'", image.escape_ascii()),
    ] {
        let utf16: Vec<_> =
            format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [gzip(text.as_bytes()), utf16, text.into_bytes()] {
            let line = verdict("export.txt", &bytes);
            assert!(line.ends_with("may be a portrait"), "{line}: {}", bytes[..40].escape_ascii());
        }
    }
    let cbor = b"\xA1\x68portrait\x59\x04\x26";
    let serialised = b"\0\x01\0\0\0\xFF\xFF\xFF\xFF\x01\0\0\0";
    for header in [cbor, serialised] {
        let line = verdict("blob", [&header[..], &image].concat());
        assert!(line.ends_with("seems to hold a jpeg image from byte 13"), "{line}");
    }
    let workbook = zip(&[("[Content_Types].xml", vec![]), ("xl/media/image1.jpeg", image.clone())]);
    assert!(verdict("people.xlsx", workbook).ends_with("may hold pictures"));
    assert!(verdict("EF.DG12", nest(&[0x6C, 0x5F1D], &image)).contains("seems to hold"));
}

#[test]
fn files_that_are_known_to_be_harmless_are_passed_over() {
    let hash = |number: u32| blake3::hash(&number.to_le_bytes()).to_hex();
    let lines = |line: &dyn Fn(u32) -> String| (0..500).map(line).collect::<String>().into_bytes();
    let key = STANDARD.encode(&noisy_image(1, 2000)[200..]);
    let files = [
        ("README", b"Scanned in Z\xFCrich.\r\n".to_vec()),
        (
            "ids.csv",
            lines(&|number| format!("{number};batch_{number}/person-{number};2019-01-01\n")),
        ),
        ("SHA256SUMS", lines(&|number| format!("{}  {number}\n", hash(number)))),
        ("log.gz", gzip(&lines(&|number| format!("{{\"read\": {number}}}\n")))),
        ("csca.pem", format!("-----BEGIN CERTIFICATE-----\n{key}\n").into_bytes()),
        ("people.xlsx", zip(&[("[Content_Types].xml", vec![]), ("xl/workbook.xml", vec![])])),
        ("EF.DG1", [nest(&[0x61, 0x5F1F], b"P<UTO"), vec![0x90, 0]].concat()),
        ("EF.DG3", nest(&[0x63, 0x7F61, 0x7F60, 0x5F2E], &jpeg(1))),
        ("EF.DG7", tlv(0x67, &[tlv(0x02, &[1]), tlv(0x5F43, &jpeg(1))].concat())),
        ("faces.db", [&b"SQLite format 3\0"[..], &[0; 52], b"coef"].concat()),
        ("@eaDir/1.jpg/SYNOPHOTO_THUMB_XL.jpg", jpeg(1)),
        ("ann/.@__thumb/default1.jpg", jpeg(1)),
        (".thumbnails/normal/1.png", jpeg(1)),
        ("$RECYCLE.BIN/S-1-5/$R1.jpg", jpeg(1)),
        (".Trash-1000/files/old.zip", zip(&[("1.jpg", jpeg(1))])),
    ];
    for (name, bytes) in files {
        assert_eq!(verdict(name, bytes), format!("g/{name} passed over"));
    }
    // A folder that is asked for is read, whatever its name.
    let scratch = Scratch::new();
    scratch.write("@eaDir/1.jpg", jpeg(1));
    assert_eq!(scratch.listing("@eaDir"), ["@eaDir/1.jpg is 1"]);
}

#[test]
fn a_bad_face_of_a_file_keeps_its_number_and_says_why() {
    let scratch = Scratch::new();
    let good = tlv(0x5F2E, &face_record(&[face_block(&jpeg(1), &[])]));
    scratch.write("x", dg2(&[tlv(0x5F2E, b"FAC\x00040\x00\0\0\0\0\0\0"), good]));
    let [bad, good] = &records(scratch.open("x"))[..] else { panic!() };
    assert!(bad.format().unwrap_err().detail.contains("version 040"));
    assert!(good.identity.id.ends_with("x#2") && good.format() == Ok(Format::Jpeg));
}

#[test]
fn each_page_of_a_tiff_is_a_face_and_a_preview_is_none() {
    let scratch = Scratch::new();
    let directory = |seed, kind| (picture(seed), Tag::NewSubfileType, kind);
    scratch.write(
        "scan",
        tiff_of(&[directory(1, 1), directory(2, 0), directory(3, 1), directory(4, 2)]),
    );
    let blue = |face: &Record| {
        raster::rgb(face.image(), Resolution::Reduced(0)).unwrap()[2].samples[[0, 0]]
    };
    assert_eq!(records(scratch.open("scan")).iter().map(blue).collect::<Vec<_>>(), [2.0, 4.0]);
    assert_lines(scratch.listing("scan"), &["scan is", "scan#2 is"]);
    scratch.write("raw.nef", tiff_of(&[directory(1, 1)]));
    assert!(records(scratch.open("raw.nef"))[0].format().unwrap_err().detail.contains("preview"));
}

#[test]
fn given_eyes_turn_with_the_image() {
    let scratch = Scratch::new();
    for tag in 1..=8 {
        // Two white pixels, which are level once the image is upright.
        let eyes = if tag < 5 { [(4, 3), (15, 3)] } else { [(4, 3), (4, 10)] };
        let image = RgbImage::from_fn(21, 13, |x, y| {
            [255 * u8::from(eyes.contains(&(x as u16, y as u16))); 3].into()
        });
        let [png, webp, tiff] = turned(&image, tag);
        let exif = &webp[webp.len() - 26..];
        let grey =
            ndarray::Array2::from_shape_fn((13, 21), |(y, x)| image[(x as u32, y as u32)][0]);
        let mut jpeg = crate::pixel::jpeg::encode(grey.view(), 100).unwrap();
        jpeg.splice(2..2, [b"\xFF\xE1\0\x22Exif\0\0", exif].concat());
        let upright = raster::luma(&png, Resolution::Reduced(0)).unwrap().samples;
        let white = upright.indexed_iter().filter(|pixel| *pixel.1 > 250.0);
        let white: Vec<_> = white.map(|((y, x), _)| [x as f32, y as f32]).collect();

        let [(x1, y1), (x2, y2)] = eyes;
        let header = "path,right_eye_x,right_eye_y,left_eye_x,left_eye_y";
        let mut manifest = format!("{header}\nrecord\nimage,{x1},{y1},{x2},{y2}\n");
        if tag >= 5 {
            let [[x1, y1], [x2, y2]] = [white[0], white[1]];
            manifest += &format!("image,{x1},{y1},{x2},{y2}\n");
        }
        scratch.write("m.csv", &manifest);
        for file in [&png, &webp, &tiff, &jpeg] {
            scratch.write("image", file);
            scratch.write(
                "record",
                dg2_of_blocks(&[face_block(file, &[(0xC1, x1, y1), (0xC2, x2, y2)])]),
            );
            let faces = records(scratch.open("m.csv"));
            assert_eq!(faces.len(), manifest.lines().count() - 1);
            for eyes in faces.iter().map(|face| face.eyes.unwrap()) {
                assert_eq!([eyes.right, eyes.left], white[..], "{tag} {:?}", Format::of(file));
            }
        }
    }
}
