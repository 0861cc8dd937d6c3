use crate::support::{command, finish, read, run, run_on, write};

const DEMO: &str = "match corpora/demo/gallery corpora/demo/probes";

#[test]
fn rows_come_in_probe_order_by_rank_in_every_format() {
    let rows =
        run(&format!("{DEMO} --top 3 --format jsonl")).exits(0).says("Matched 200 probes").rows();
    assert_eq!(rows.len(), 600);
    assert!(rows[0]["probe"].as_str().unwrap().starts_with("corpora/demo/probes/s1/6."));
    for probe in rows.chunks(3) {
        assert!(probe.iter().map(|row| row["rank"].as_u64().unwrap()).eq(1..=3));
        assert!(probe.is_sorted_by_key(|row| row["distance"].as_f64()));
    }
    let csv = run(&format!("{DEMO} --top 3 --format csv")).stdout;
    let table = run(&format!("{DEMO} --top 3")).stdout;
    assert!(csv.starts_with("probe,rank,candidate,label,distance"));
    for ((row, csv), table) in rows.iter().zip(csv.lines().skip(1)).zip(table.lines().skip(1)) {
        assert_eq!(csv.split(',').nth(2), row["candidate"].as_str());
        assert_eq!(table.split_whitespace().nth(2), row["candidate"].as_str());
    }
}

#[test]
fn threads_and_search_strategies_change_nothing() {
    let paper =
        "match corpora/demo/jpeg2000/gallery corpora/demo/jpeg2000/probes --method coefficients";
    for job in [DEMO.to_owned(), paper.to_owned(), format!("{paper} --metric l1")] {
        let one = run(&format!("{job} --format csv --threads 1 --search scan")).exits(0);
        let three = run(&format!("{job} --format csv --threads 3 --search kdtree"));
        assert_eq!(one.stdout, three.stdout, "{job}");
    }
}

#[test]
fn bad_files_are_named_and_the_rest_are_matched() {
    let folder = tempfile::tempdir().unwrap();
    let whole = read("corpora/orl/s1/6.jp2");
    write(folder.path().join("a-cut.jp2"), &whole[..whole.len() / 2]);
    write(folder.path().join("b-empty.jpg"), "");
    write(folder.path().join("c-good.jp2"), &whole);
    write(folder.path().join("d-text.dg2"), "hello");
    write(folder.path().join("Thumbs.db"), "hello");
    let run = run_on(
        "match corpora/demo/gallery --top 1 --format jsonl",
        &[&folder.path(), &"no-such-file"],
    );
    let run = run.exits(1).says("a-cut.jp2: truncated").says("b-empty.jpg: the file is empty");
    let rows =
        run.says("d-text.dg2: not a").says("no-such-file").says("4 skipped; 1 other file").rows();
    assert_eq!((rows.len(), &rows[0]["label"]), (1, &"s1".into()));
}

#[test]
fn a_job_with_nothing_to_do_fails() {
    let folder = tempfile::tempdir().unwrap();
    let empty = write(folder.path().join("empty.jp2"), "");
    run_on("match corpora/demo/gallery", &[&empty]).exits(2).says("no probe");
    run_on("match", &[&empty, &"corpora/demo/probes"])
        .exits(2)
        .says("empty.jp2: the file is empty");
    run("match no-such-folder corpora/demo/probes").exits(2).says("no-such-folder");
    run(&format!("{DEMO} --top 0")).exits(2);
    run(&format!("{DEMO} --method eigenfaces --dims 200")).exits(2).says("ask for 199");
    run(&format!("{DEMO} --levels 3")).exits(2).says("--method compact has no --levels");
    finish(command(DEMO).env("COEFACE_SIMD", "mmx")).exits(2).says("scalar, avx2 or avx512");
}

#[test]
fn coefficients_of_differing_layouts_are_refused() {
    let mixed = run(&format!("{DEMO} --method coefficients")).exits(2).says("--method local");
    assert_eq!(mixed.stdout, "");
    let across =
        "match corpora/demo/jpeg/gallery corpora/demo/jpeg2000/probes --method coefficients";
    assert_eq!(run(across).exits(2).says("but the gallery is 92x112 JPEG,").stdout, "");
}

#[test]
fn a_gallery_of_one_face_tells_a_copy_from_a_stranger() {
    for method in ["compact", "local", "coefficients", "eigenfaces"] {
        let job = "match corpora/orl/s1/1.jp2 corpora/orl/s1/1.jp2 corpora/orl/s2/1.jp2";
        let rows = run(&format!("{job} --format jsonl --method {method}")).exits(0).rows();
        let distances: Vec<_> = rows.iter().map(|row| row["distance"].as_f64().unwrap()).collect();
        assert!(distances[0] == 0.0 && distances[1] > 0.1, "{method}: {distances:?}");
    }
}

#[test]
fn ties_go_by_id() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["b", "a10", "a9", "c"] {
        write(folder.path().join(format!("{name}.jp2")), read("corpora/orl/s1/1.jp2"));
    }
    for search in ["scan", "kdtree"] {
        let job = format!("match --format jsonl --search {search}");
        let rows = run_on(&job, &[&folder.path(), &"corpora/orl/s1/2.jp2"]).exits(0).rows();
        assert!(rows.iter().map(|row| &row["label"]).eq(["a10", "a9", "b", "c"]));
    }
}

#[test]
fn a_gallery_can_be_listed_on_standard_input() {
    let mut job = command("match - corpora/orl/s2/2.jp2 --format jsonl");
    let rows =
        finish(job.write_stdin("corpora/orl/s1/1.jp2\ncorpora/orl/s2/1.jp2\n")).exits(0).rows();
    assert!(rows.iter().map(|row| &row["label"]).eq(["s2", "s1"]));
}

#[cfg(unix)]
#[test]
fn file_names_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path().join("=1+1/\x1b[2J.jp2"), read("corpora/orl/s1/1.jp2"));
    write(folder.path().join("\x1b[2J.jpg"), "");
    let table = run_on("match", &[&folder.path(), &folder.path()]).exits(1);
    assert!(!(table.stdout + &table.stderr).contains('\x1b'));
    assert!(
        run_on("match --format csv", &[&folder.path(), &folder.path()]).stdout.contains(",'=1+1,")
    );
}
