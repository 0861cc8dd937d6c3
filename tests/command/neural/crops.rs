use std::collections::HashMap;
use std::path::Path;

use coeface::stages::jpeg2000;
use image::{Rgb, RgbImage};
use ndarray::Array2;
use tempfile::tempdir;

use crate::support::{Run, read, run_on, write};

fn export(source: &Path, output: &Path, options: &str) -> Run {
    run_on(&format!("export faces {options} -o"), &[&output, &source])
}

fn manifest(output: &Path) -> Vec<HashMap<String, String>> {
    let reader = csv::Reader::from_path(output.join("manifest.csv")).unwrap();
    reader.into_deserialize().map(Result::unwrap).collect()
}

/// The centre of what is bright in one channel of one half of `crop`.
fn centroid(crop: &RgbImage, channel: usize, is_right: bool) -> [f32; 2] {
    let half = crop.enumerate_pixels().filter(|&(x, ..)| (x >= crop.width() / 2) == is_right);
    let [x, y, total] = half.fold([0.0; 3], |[xs, ys, total], (x, y, pixel)| {
        let weight = f32::from(pixel[channel].saturating_sub(100));
        [xs + weight * x as f32, ys + weight * y as f32, total + weight]
    });
    [x / total, y / total]
}

#[test]
fn given_eyes_land_on_the_presets_places_from_every_codec() {
    let folder = tempdir().unwrap();
    let eyes = [[150.3, 260.8], [268.6, 231.1]];
    // A red spot on one eye and a blue one on the other.
    let image = RgbImage::from_fn(413, 531, |x, y| {
        let distances = eyes.map(|[at_x, at_y]| (x as f32 - at_x).hypot(y as f32 - at_y));
        let [red, blue] = distances.map(|far| (50.0 + 200.0 * (-far * far / 500.0).exp()) as u8);
        Rgb([red, 50, blue])
    });
    let grey = Array2::from_shape_fn((531, 413), |(y, x)| {
        image[(x as u32, y as u32)].0.into_iter().max().unwrap()
    });
    image.save(folder.path().join("a.png")).unwrap();
    let jpeg = jpeg_encoder::Encoder::new_file(folder.path().join("b.jpg"), 95).unwrap();
    jpeg.encode(&image, 413, 531, jpeg_encoder::ColorType::Rgb).unwrap();
    write(folder.path().join("c.j2k"), jpeg2000::encode(grey.view(), Some(0.5)).unwrap());
    write(folder.path().join("d.j2k"), jpeg2000::encode(grey.view(), None).unwrap());
    let rows =
        ["a.png", "b.jpg", "c.j2k", "d.j2k"].map(|it| format!("{it},150.3,260.8,268.6,231.1"));
    let rows = format!("path,right_eye_x,right_eye_y,left_eye_x,left_eye_y\n{}", rows.join("\n"));
    let source = write(folder.path().join("eyes.csv"), rows);

    let (arcface, dlib) = ([[38.29, 51.70], [73.53, 51.50]], [[47.73, 47.14], [100.28, 47.12]]);
    let intel = [[40.39, 59.08], [87.38, 59.08]];
    for (options, side, places) in [
        ("", 112, arcface),
        ("--domain pixel", 112, arcface),
        ("--preset dlib", 150, dlib),
        ("--preset intel", 128, intel),
    ] {
        let output = tempdir().unwrap();
        export(&source, output.path(), options).exits(0);
        assert_eq!(manifest(output.path()).len(), 4);
        for row in manifest(output.path()) {
            let crop = image::open(output.path().join(&row["path"])).unwrap().into_rgb8();
            assert_eq!(crop.dimensions(), (side, side));
            let found = [centroid(&crop, 0, false), centroid(&crop, 2, true)];
            let stated = ["right_eye_x", "right_eye_y", "left_eye_x", "left_eye_y"];
            let stated = stated.map(|column| row[column].parse::<f32>().unwrap());
            for claim in [found.as_flattened(), &stated] {
                let mut errors = claim.iter().zip(places.as_flattened()).map(|(a, b)| a - b);
                assert!(errors.all(|error| error.abs() < 0.2), "{options} {claim:?} {row:?}");
            }
        }
    }
}

#[test]
fn exported_faces_are_a_source_that_matches_its_originals() {
    let output = tempdir().unwrap();
    export("corpora/demo/gallery".as_ref(), output.path(), "").exits(0).says("Wrote 200 faces");
    // Folders may be batches, so their names must not become labels that training trusts.
    assert!(manifest(output.path()).iter().all(|row| row["label"].is_empty()));
    let paths: [&dyn AsRef<_>; 2] = [&output.path().join("manifest.csv"), &"corpora/demo/probes"];
    let rows = run_on("evaluate --format jsonl", &paths).exits(0).rows();
    assert!(rows[0]["rank1"].as_f64().unwrap() > 0.9, "{}", rows[0]);
}

#[test]
fn labels_stay_text_in_a_spreadsheet_and_survive_the_round_trip() {
    let folder = tempdir().unwrap();
    let [input, first, second] = ["in", "first", "second"].map(|name| folder.path().join(name));
    let labels = ["'@ann", "'t Hooft", "+1", "-", "=A1", "@ann"];
    let mut list = String::from("path,label\n");
    for (number, label) in (1..).zip(labels) {
        let photograph = read(&format!("corpora/orl/s{number}/1.jp2"));
        write(input.join(format!("{number}.jp2")), photograph);
        list += &format!("{number}.jp2,{}\n", label.replace("'@", "''@"));
    }
    export(&write(input.join("list.csv"), list), &first, "").exits(0);
    export(&first.join("manifest.csv"), &second, "").exits(0);
    let is_formula = |cell: &String| cell.starts_with(['=', '+', '-', '@']);
    assert!(!manifest(&second).iter().flat_map(HashMap::values).any(is_formula));
    let faces = second.join("manifest.csv");
    let rows = run_on("match --top 1 --format jsonl", &[&faces, &faces]).exits(0).rows();
    assert!(rows.iter().map(|row| &row["label"]).eq(labels), "{rows:?}");
}

#[test]
fn any_labels_give_safe_private_files_and_nothing_is_overwritten() {
    let folder = tempdir().unwrap();
    let (input, output) = (folder.path().join("in"), folder.path().join("new/out"));
    write(input.join("a.jp2"), read("corpora/orl/s1/1.jp2"));
    write(input.join("broken.jp2"), "not an image");
    write(input.join("line.pgm"), [b"P5 900 1 255\n".to_vec(), vec![9; 900]].concat());
    let long = "é".repeat(200);
    let labels = ["../../escape", "..", "/root", "manifest.csv", "Zoë", "Zoë", &long];
    let rows = labels.map(|label| format!("a.jp2,{label},probe\n")).concat();
    let source =
        write(input.join("list.csv"), format!("path,label,set\n{rows}broken.jp2\nline.pgm"));

    export(&source, &output, "").exits(1).says("broken.jp2").says("line.pgm: no eyes found");
    let rows = manifest(&output);
    assert!(rows.iter().map(|row| &*row["label"]).eq(labels.into_iter().chain([""])));
    assert!(rows[0]["set"] == "probe" && rows[0]["source"].ends_with("a.jp2"));
    assert!(rows[7]["left_eye_x"].is_empty());
    let found = run_on("inspect --format jsonl", &[&output.join("faces")]).exits(0).rows();
    assert_eq!(found.len(), rows.len());
    #[cfg(unix)]
    for path in ["", "faces", "faces/Zoë", "manifest.csv", &rows[0]["path"]] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(output.join(path).metadata().unwrap().permissions().mode() & 0o077, 0, "{path}");
    }

    export(&source, &output, "--preset dlib").exits(2).says("is in use");
    assert_eq!(manifest(&output), rows);
    export(&input, &input.join("crops"), "").exits(2).says("inside the source");
    export(&input.join("broken.jp2"), &folder.path().join("none"), "").exits(2);
    assert!(!folder.path().join("none").exists());
}
