//! Pictures without a face, and those whose face is turned, squeezed, small or one of several.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use ndarray::{Array2, Axis, concatenate, s};
use serde_json::Value;

use crate::support::{ROOT, Run, jpeg, orl, page, run_on, shared, write, write_london_gallery};

fn first_candidates(gallery: &Path, probes: &Path, options: &str) -> Run {
    run_on(&format!("match --top 1 --format jsonl {options}"), &[&gallery, &probes])
}

fn is_right(row: &&Value) -> bool {
    let probe = Path::new(row["probe"].as_str().unwrap());
    probe.parent().unwrap().ends_with(row["label"].as_str().unwrap())
}

/// How many of ten people are ranked first when `change` makes their probes.
fn recognised(change: impl Fn(&str) -> Array2<u8>, options: &str) -> usize {
    let folder = tempfile::tempdir().unwrap();
    for person in 1..=10 {
        let pixels = change(&format!("s{person}/6"));
        write(folder.path().join(format!("s{person}/6.jpg")), jpeg(pixels.view(), 90));
    }
    let run = first_candidates("corpora/demo/gallery".as_ref(), folder.path(), options);
    run.rows().iter().filter(is_right).count()
}

#[test]
fn an_image_without_a_face_is_skipped_by_every_method_that_aligns() {
    let folder = tempfile::tempdir().unwrap();
    let noise = |(y, x): (usize, usize)| blake3::hash(&[y as u8 / 4, x as u8 / 4]).as_bytes()[0];
    let head = |(y, x): (usize, usize)| {
        let within = |top: f32, radius: f32| (x as f32 - 120.0).hypot(y as f32 - top) < radius;
        if within(140.0, 65.0) || within(330.0, 120.0) { 90 } else { 220 }
    };
    let pictures = [
        ("black", Array2::zeros((320, 240))),
        ("white", Array2::from_elem((320, 240), 255)),
        ("noise", Array2::from_shape_fn((240, 180), noise)),
        ("silhouette", Array2::from_shape_fn((320, 240), head)),
        ("text", page((700, 500), &[])),
        ("strip", page((3, 900), &[])),
        ("face", orl("s1/6")),
    ];
    for (name, pixels) in &pictures {
        write(folder.path().join(format!("{name}.jpg")), jpeg(pixels.view(), 80));
    }
    for method in ["compact", "local", "eigenfaces"] {
        let run = first_candidates(folder.path(), folder.path(), &format!("--method {method}"));
        let run = run.exits(1).says("12 skipped").says("white.jpg: no face: the image is blank");
        assert_eq!(run.says("--align none").rows().len(), 1, "{method}");
    }
    assert_eq!(
        first_candidates(folder.path(), folder.path(), "--align none").exits(0).rows().len(),
        7
    );
    let [black, white] = ["black", "white"].map(|name| folder.path().join(format!("{name}.jpg")));
    run_on("verify", &[&black, &white]).exits(2).says("black.jpg: no face");
    let gallery = tempfile::tempdir().unwrap();
    run_on("enroll", &[&gallery.path().join("g.db"), &folder.path()]).exits(1).says("making 1,");
}

#[test]
fn a_burnt_out_face_is_left_to_the_method_that_can_tell_it_from_others() {
    let burnt = |name: &str| orl(name).mapv(|level| level.saturating_mul(2));
    assert!(recognised(burnt, "") >= 5);
    let folder = tempfile::tempdir().unwrap();
    write(folder.path().join("a.jpg"), jpeg(burnt("s1/6").view(), 90));
    let run = first_candidates("corpora/orl/s1".as_ref(), folder.path(), "--method local");
    run.exits(2).says("a.jpg: the face is overexposed");
}

#[test]
fn given_eyes_do_not_make_a_face() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path().join("text.jpg"), jpeg(page((320, 240), &[]).view(), 80));
    let rows = "path,right_eye_x,right_eye_y,left_eye_x,left_eye_y\ntext.jpg,85,140,155,140";
    let manifest = write(folder.path().join("m.csv"), rows);
    first_candidates("corpora/orl/s1".as_ref(), &manifest, "").exits(2).says("text.jpg: no face");
}

#[test]
fn a_turned_photograph_is_recognised() {
    for method in ["--method compact", "--method local"] {
        assert!(recognised(|name| orl(name).slice_move(s![..;-1, ..;-1]), method) >= 9, "{method}");
        assert!(
            recognised(|name| orl(name).reversed_axes().slice_move(s![..;-1, ..]), method) >= 9
        );
        assert!(
            recognised(|name| orl(name).reversed_axes().slice_move(s![.., ..;-1]), method) >= 9
        );
    }
}

#[test]
fn a_portrait_on_a_page_is_recognised() {
    assert!(recognised(|name| page((1100, 800), &[(name, [830, 610])]), "") >= 9);
    assert!(recognised(|name| page((600, 900), &[(name, [90, 40])]).reversed_axes(), "") >= 9);
}

#[test]
fn a_portrait_that_was_squeezed_square_is_recognised() {
    let squeezed = |name: &str| {
        let pixels = orl(name);
        Array2::from_shape_fn((92, 92), |(y, x)| pixels[[(y * 120 / 92).clamp(4, 115) - 4, x]])
    };
    assert!(recognised(squeezed, "") >= 9);
}

#[test]
fn of_several_faces_only_a_clear_main_one_is_taken() {
    let beside_a_small_one = |name: &str| {
        let mut pixels = Array2::from_elem((112, 170), 60);
        pixels.slice_mut(s![.., ..92]).assign(&orl(name));
        pixels.slice_mut(s![30..86, 110..156]).assign(&orl("s20/1").slice(s![..;2, ..;2]));
        pixels
    };
    assert!(recognised(beside_a_small_one, "") >= 9);

    let folder = tempfile::tempdir().unwrap();
    let two = concatenate![Axis(1), orl("s1/6"), orl("s2/6")];
    write(folder.path().join("two.jpg"), jpeg(two.view(), 90));
    let sheet = page((900, 700), &[("s1/6", [60, 50]), ("s2/6", [700, 500])]);
    write(folder.path().join("sheet.jpg"), jpeg(sheet.view(), 90));
    let run = first_candidates("corpora/orl/s1".as_ref(), folder.path(), "").exits(2);
    run.says("two.jpg: it shows 2 faces").says("sheet.jpg: it shows 2 faces");
}

#[test]
fn an_answer_depends_neither_on_blanks_in_the_gallery_nor_on_one_pixel() {
    let folder = tempfile::tempdir().unwrap();
    let [gallery, probes, wider] = ["gallery", "probes", "wider"].map(|it| folder.path().join(it));
    for person in 1..=40 {
        let (name, probe) = (format!("s{person}/0.jpg"), orl(&format!("s{person}/2")));
        write(gallery.join(&name), jpeg(orl(&format!("s{person}/1")).view(), 90));
        write(probes.join(&name), jpeg(probe.view(), 90));
        write(
            wider.join(&name),
            jpeg(concatenate![Axis(1), probe, probe.slice(s![.., 91..])].view(), 90),
        );
    }
    let labels = |probes: &Path, method: &str| {
        let rows = first_candidates(&gallery, probes, &format!("--method {method}")).rows();
        Vec::from_iter(rows.iter().map(|row| row["label"].clone()))
    };
    let before = ["compact", "local"].map(|method| labels(&probes, method));
    for level in 0..5 {
        write(
            gallery.join(format!("{level}.jpg")),
            jpeg(Array2::from_elem((112, 92), level * 60).view(), 90),
        );
    }
    for (method, before) in ["compact", "local"].into_iter().zip(before) {
        assert_eq!(labels(&probes, method), before, "{method}");
        let changed = labels(&wider, method).iter().zip(&before).filter(|(a, b)| a != b).count();
        assert!(before.len() == 40 && changed <= 1, "{method}: {changed}");
    }
}

#[test]
#[ignore = "needs the shared data and Python"]
fn odd_pictures_of_the_london_people_are_recognised_or_named() {
    let folder = tempfile::tempdir().unwrap();
    let mut maker = Command::new("python3");
    maker.arg(Path::new(ROOT).join("scripts/make-odd-pictures")).arg(shared("faces/london"));
    assert!(maker.arg(folder.path()).args(["--faceless", "200"]).status().unwrap().success());
    let gallery = folder.path().join("gallery");
    write_london_gallery(&gallery);
    let kinds = ["turned", "pages", "squeezed", "pairs", "faceless"];
    let rows = BTreeMap::from(
        kinds.map(|it| (it, first_candidates(&gallery, &folder.path().join(it), "").rows())),
    );
    for kind in &kinds[..3] {
        assert!(rows[kind].iter().filter(is_right).count() >= 97, "{kind}");
    }
    assert!(rows["pairs"].len() <= 2 && rows["faceless"].len() <= 1);
    assert!(rows["faceless"].iter().all(|row| row["decision"] != "match"));
}
