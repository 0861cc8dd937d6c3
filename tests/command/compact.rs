//! What `--method compact` promises of its templates.

use std::path::Path;

use ndarray::{Array2, s};
use ndarray_npy::read_npy;

use crate::support::{command, finish, jpeg, page, read, run, run_on, write};

/// The templates of `source`, by the instruction set `simd`.
fn templates(source: impl AsRef<Path>, options: &str, simd: &str) -> Array2<f32> {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("templates.npy");
    let mut job = command(&format!("export templates {options} -o"));
    finish(job.arg(&output).arg(source.as_ref()).env("COEFACE_SIMD", simd)).exits(0);
    read_npy(output).unwrap()
}

/// An ORL photograph in a corner of a page, as a JPEG file.
fn small_face(name: &str) -> Vec<u8> {
    jpeg(page((400, 300), &[(name, [30, 190])]).view(), 90)
}

#[test]
fn a_template_depends_on_its_photograph_alone() {
    let all = templates("corpora/demo/gallery", "", "");
    assert_eq!(all.dim(), (200, 128));
    assert_eq!(all.slice(s![..5, ..]), templates("corpora/demo/gallery/s1", "--threads 1", ""));
    for simd in ["scalar", "avx2"] {
        assert_eq!(all, templates("corpora/demo/gallery", "", simd), "{simd}");
    }
}

#[test]
fn fewer_dimensions_are_the_first_at_unit_length() {
    let [whole, short] = ["", "--dims 32"].map(|dims| templates("corpora/orl/s1", dims, ""));
    for (whole, short) in whole.slice(s![.., ..32]).rows().into_iter().zip(short.rows()) {
        assert!((whole.dot(&short) / whole.dot(&whole).sqrt() - 1.0).abs() < 1e-5);
    }
    run("match corpora/orl/s1 corpora/orl/s2 --dims 129").exits(2).says("--method local");
}

#[test]
fn a_stored_gallery_keeps_its_method_and_moves_over_without_its_sources() {
    let folder = tempfile::tempdir().unwrap();
    let (source, gallery) = (folder.path().join("known"), folder.path().join("known.db"));
    for person in 1..=6 {
        write(source.join(format!("s{person}/1.jpg")), small_face(&format!("s{person}/1")));
        write(
            source.join(format!("s{person}/2.jp2")),
            read(&format!("corpora/orl/s{person}/2.jp2")),
        );
    }
    let direct = templates(&source, "", "");
    run_on("enroll --method local", &[&gallery, &source]).exits(0);
    std::fs::remove_dir_all(source).unwrap();
    assert_eq!(templates(&gallery, "", "").ncols(), 256);
    run_on("retrain --method compact", &[&gallery]).exits(0);
    // The small faces come from their stored close-ups.
    assert_eq!(templates(&gallery, "", ""), direct);
    let nearest = |row: usize| {
        (0..6).max_by(|&a, &b| {
            let likeness = |person: usize| direct.row(row).dot(&direct.row(2 * person + 1));
            likeness(a).total_cmp(&likeness(b))
        })
    };
    assert!((0..6).all(|person| nearest(2 * person) == Some(person)));
}
