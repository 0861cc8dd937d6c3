use std::collections::BTreeSet;
use std::path::Path;

use ndarray::s;
use serde_json::Value;

use crate::support::{jpeg, orl, page, read, run, run_on, write};

/// The person and the image number in an id of the corpora.
fn photograph(id: &Value) -> (String, String) {
    let path = Path::new(id.as_str().unwrap());
    let name = |part: Option<&std::ffi::OsStr>| part.unwrap().to_str().unwrap().to_owned();
    (name(path.parent().unwrap().file_name()), name(path.file_stem()))
}

#[test]
fn every_photograph_is_found_in_each_of_its_encodings() {
    // The corpora hold 400 photographs, four times each.
    let rows = run("dedupe corpora --same photo --format jsonl").exits(0).rows();
    let (copies, weaker): (Vec<_>, Vec<_>) =
        rows.iter().partition(|row| row["likeness"] == "re-encoded");
    assert_eq!(
        copies.iter().filter(|row| photograph(&row["a"]) == photograph(&row["b"])).count(),
        400 * 6
    );
    assert!(copies.len() <= 400 * 6 + 16, "{}", copies.len());
    assert!(weaker.len() < 100, "{}", weaker.len());
    assert!(rows.iter().all(|row| photograph(&row["a"]).0 == photograph(&row["b"]).0));
}

#[test]
fn people_are_grouped() {
    let rows =
        run("dedupe corpora/demo/gallery --same person --groups --format jsonl").exits(0).rows();
    let groups: Vec<_> = rows.chunk_by(|a, b| a["group"] == b["group"]).collect();
    let is_pure = |group: &&&[Value]| group.iter().all(|row| row["label"] == group[0]["label"]);
    assert!(rows.len() >= 160 && groups.iter().filter(is_pure).count() + 2 >= groups.len());
    run("dedupe corpora/demo/gallery/s1 --same person --method local")
        .exits(2)
        .says("fewer than 25 people");
}

#[test]
fn a_crowd_of_placeholders_is_one_group_of_few_pairs() {
    let folder = tempfile::tempdir().unwrap();
    for person in 1..=40 {
        write(
            folder.path().join(format!("s{person}.jp2")),
            read(&format!("corpora/orl/s{person}/1.jp2")),
        );
    }
    for copy in 0..500 {
        write(folder.path().join(format!("blank/{copy}.pgm")), b"P5 2 2 255 \x80\x80\x80\x80");
    }
    let job = "dedupe --format jsonl --same photo";
    assert!(run_on(job, &[&folder.path()]).exits(0).rows().len() < 5100);
    let rows = run_on(job, &[&"--groups", &folder.path()]).rows();
    let blanks: Vec<_> = rows.iter().filter(|row| row["label"] == "blank").collect();
    assert!(blanks.len() == 500 && blanks.iter().all(|row| row["group"] == 1));
    let people = run_on("dedupe --format jsonl --same person", &[&folder.path()]);
    assert_eq!(people.exits(1).says("500 skipped").rows(), [(); 0].map(|()| Value::Null));
}

#[test]
fn mirrored_copies_are_found_and_rows_carry_both_labels() {
    let folder = tempfile::tempdir().unwrap();
    for person in 1..=40 {
        let pixels = orl(&format!("s{person}/3"));
        write(folder.path().join(format!("a{person}/0.jpg")), jpeg(pixels.view(), 80));
        write(
            folder.path().join(format!("b{person}/0.jpg")),
            jpeg(pixels.slice(s![.., ..;-1]), 60),
        );
    }
    let rows = run_on("dedupe --same photo --format jsonl", &[&folder.path()]).exits(0).rows();
    assert_eq!(rows.len(), 40);
    for row in rows {
        assert_eq!(row["a_label"].as_str().unwrap().replace('a', "b"), row["b_label"]);
    }
}

#[test]
fn scans_of_one_form_are_paired_only_if_their_portraits_are() {
    let folder = tempfile::tempdir().unwrap();
    let scan = |person: usize| page((700, 1000), &[(&format!("s{person}/1"), [200, 60])]);
    for person in 1..=12 {
        write(folder.path().join(format!("{person}.jpg")), jpeg(scan(person).view(), 80));
    }
    write(folder.path().join("again.jpg"), jpeg(scan(5).view(), 50));
    let rows = run_on("dedupe --same photo --format jsonl", &[&folder.path()]).exits(0).rows();
    let [row] = &rows[..] else { panic!("{rows:?}") };
    assert_eq!([&row["a_label"], &row["b_label"], &row["likeness"]], ["5", "again", "re-encoded"]);
}

#[test]
fn shards_add_up_to_the_whole() {
    for job in
        ["dedupe corpora/demo/jpeg --same photo", "dedupe corpora/demo/gallery --same person"]
    {
        let rows = |shard: &str| run(&format!("{job} --format jsonl {shard}")).exits(0).stdout;
        let (whole, parts) = (rows(""), rows("--shard 1/2") + &rows("--shard 2/2"));
        assert_eq!(whole, rows("--search kdtree"), "{job}");
        assert!(!whole.is_empty() && whole.len() == parts.len(), "{job}");
        assert_eq!(BTreeSet::from_iter(whole.lines()), BTreeSet::from_iter(parts.lines()));
    }
}
