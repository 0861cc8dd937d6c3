//! One file under two labels, one photograph under two ids, and one name for several faces.

use super::*;

const IMAGES: [&str; 3] = ["corpora/orl/s1/1.jp2", "corpora/orl/s2/1.jp2", "corpora/orl/s3/1.jp2"];

#[test]
fn one_file_under_two_labels_is_named() {
    let desk = Desk::new();
    desk.people("a", 1..4, 1..2);
    let rows = "a/s1/1.jp2,ann\na/s2/1.jp2,cy\na/s2/1.jp2,cy\na/s3/1.jp2,dee\na/s1/1.jp2,bob";
    write(desk.path("list.csv"), format!("path,label\n{rows}\n"));
    let clash = "two labels, \"ann\" and \"bob\"";
    let pairs = desk.ok("dedupe list.csv --same photo --format jsonl").says(clash).rows();
    assert_eq!(
        (pairs.len(), &pairs[0]["a"], &pairs[0]["b"]),
        (1, &"a/s1/1.jp2".into(), &"a/s1/1.jp2".into())
    );
    let group = desk.ok("dedupe list.csv --same photo --groups --format jsonl").rows();
    assert!(group.iter().map(|row| &row["label"]).eq(["ann", "bob"]));

    // A manifest outweighs a folder, whichever comes first, and that is no clash.
    for job in ["enroll g.db a list.csv", "enroll g.db list.csv a"] {
        desk.run(job).exits(1).says(clash).says("making 3").says("1 skipped");
        assert_eq!(desk.matches("g.db", "a/s1/1.jp2")[0]["label"], "ann");
    }
    write(desk.path("later.csv"), "path,label\na/s1/1.jp2,bob\n");
    desk.ok("enroll part.db later.csv --model g.db");
    desk.run("merge both.db g.db part.db").exits(1).says(clash);
    desk.ok("enroll g.db later.csv").says("the label \"ann\", and now stands under \"bob\"");
}

#[cfg(unix)]
#[test]
fn a_link_in_another_persons_folder_is_named() {
    let desk = Desk::new();
    desk.people("a", 1..3, 1..2);
    std::os::unix::fs::symlink("../s1/1.jp2", desk.path("a/s2/2.jp2")).unwrap();
    desk.run("enroll g.db a").exits(1).says("two labels, \"s1\" and \"s2\"");
}

#[test]
fn copies_are_named_when_they_are_added_and_when_they_are_left() {
    let desk = Desk::new();
    desk.people("old", 1..4, 1..2);
    assert!(!desk.ok("enroll g.db old").stderr.contains("same image"));
    desk.people("new", 1..4, 1..2);
    let [old, new] = ["old/s2/1.jp2", "new/s2/1.jp2"].map(|name| desk.id(name));
    let copy = format!("copy: {new} has the same image as {old}");
    desk.ok("merge merged.db g.db");
    assert_eq!(desk.ok("enroll g.db new").says(&copy).stderr.matches("copy: ").count(), 3);
    assert!(!desk.ok("enroll g.db new").stderr.contains("same image"));
    desk.ok("merge merged.db g.db").says(&copy);

    let twin = format!("{old} is still in the gallery, and has the same image as {new}");
    assert_eq!(
        desk.ok("remove g.db new/s2/1.jp2").says(&twin).stderr.matches("still in").count(),
        1
    );
    assert!(!desk.ok("remove g.db old/s1/1.jp2 new/s1/1.jp2").stderr.contains("still in"));
}

#[test]
fn the_name_of_a_file_stands_for_all_its_faces() {
    let desk = Desk::new();
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in [("x.fac", record(&IMAGES)), ("y.jp2", read(IMAGES[0]))] {
        archive.append_path_with_name(write(desk.path(name), bytes), name).unwrap();
    }
    write(desk.path("a/all.tar"), archive.into_inner().unwrap());
    write(desk.path("a/chip.fac"), record(&IMAGES));
    // Other files, whose names only look like those of its faces.
    write(desk.path("a/chip.fac#7"), noise(1));
    write(desk.path("a/chip.fac!.pgm"), noise(2));
    desk.ok(&format!("enroll whole.db a {QUICK}")).says("making 9");
    fs::remove_file(desk.path("a/all.tar")).unwrap();
    let cases: [&[(&str, usize)]; 4] = [
        &[("chip.fac", 6), ("all.tar", 2)],
        &[("chip.fac#2", 8), ("chip.fac", 6)],
        &[("chip.fac#1", 8), ("chip.fac", 6)],
        &[("all.tar!x.fac", 6), ("all.tar!y.jp2", 5)],
    ];
    for steps in cases {
        fs::copy(desk.path("whole.db"), desk.path("g.db")).unwrap();
        for (name, left) in steps {
            desk.ok(&format!("remove g.db a/{name}")).says(&format!("leaving {left},"));
        }
    }
    desk.ok("remove g.db a/chip.fac#2");
    write(desk.path("a/chip.fac"), record(&IMAGES[..1]));
    desk.ok("enroll g.db a/chip.fac").says("chip.fac#3: no longer in its file").says("making 3");
}
