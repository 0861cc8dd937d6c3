use std::path::Path;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use crate::support::{ROOT, command, finish, read, run, run_on, shared, write};

fn is_match(row: &&Value) -> bool {
    row["decision"] == "match"
}

/// A manifest of `files` with no labels.
fn listed(path: &Path, files: impl Iterator<Item = std::path::PathBuf>) -> std::path::PathBuf {
    let lines: Vec<_> = files.map(|file| file.display().to_string()).collect();
    write(path.to_owned(), format!("path\n{}\n", lines.join("\n")))
}

#[test]
fn known_people_are_called_a_match_and_strangers_are_not() {
    let folder = tempfile::tempdir().unwrap();
    let faces = |people: std::ops::RangeInclusive<usize>,
                 images: std::ops::RangeInclusive<usize>| {
        let file =
            |person, image| Path::new(ROOT).join(format!("corpora/orl/s{person}/{image}.jp2"));
        people.flat_map(move |person| images.clone().map(move |image| file(person, image)))
    };
    let gallery = listed(&folder.path().join("gallery.csv"), faces(1..=30, 1..=5));
    let known = listed(&folder.path().join("known.csv"), faces(1..=30, 6..=10));
    let strangers = listed(&folder.path().join("strangers.csv"), faces(31..=40, 1..=10));
    let matches = |probes: &Path, fpir: &str| {
        let run =
            run_on(&format!("match --top 1 --format jsonl --fpir {fpir}"), &[&gallery, &probes]);
        run.exits(0).says("does not show absence").rows().iter().filter(is_match).count()
    };
    assert!(matches(&known, "0.01") >= 110);
    assert!(matches(&strangers, "0.01") <= 3);
    assert!(matches(&strangers, "0.9") >= 10);
}

#[test]
fn decisions_do_not_depend_on_folders() {
    let folder = tempfile::tempdir().unwrap();
    for (person, image) in (1..=40).flat_map(|person| [(person, 1), (person, 2)]) {
        let bytes = read(&format!("corpora/orl/s{person}/{image}.jp2"));
        write(folder.path().join(format!("flat/{person}-{image}.jp2")), &bytes);
        write(folder.path().join(format!("batches/{}/{person}-{image}.jp2", person % 3)), &bytes);
    }
    let [flat, batches] = ["flat", "batches"].map(|layout| {
        let rows = run_on(
            "match --top 1 --format jsonl",
            &[&folder.path().join(layout), &"corpora/demo/probes"],
        );
        rows.exits(0)
            .rows()
            .iter()
            .map(|row| [row["distance"].clone(), row["decision"].clone()])
            .collect::<Vec<_>>()
    });
    assert_eq!(flat, batches);
}

#[test]
fn verify_needs_a_gallery_only_for_methods_that_learn() {
    let decision = |rest: &str| {
        let run = run(&format!("verify --format jsonl corpora/orl/s2/6.jp2 corpora/orl/{rest}"));
        run.exits(0).rows()[0]["decision"].clone()
    };
    for options in ["", "--metric cosine", "--method local --gallery corpora/demo/gallery"] {
        assert_eq!(decision(&format!("s2/7.jp2 {options}")), "match", "{options}");
        assert_eq!(decision(&format!("s9/7.jp2 {options}")), "not found", "{options}");
    }
    assert_eq!(decision("s2/7.jp2 --method local --gallery corpora/demo/gallery/s1"), "undecided");
    run("verify corpora/orl/s2/6.jp2 corpora/orl/s2/7.jp2").says("per pair");
    run("verify corpora/orl/s1/1.jp2 Cargo.toml").exits(2).says("Cargo.toml: not a");
    run("verify corpora/orl/s1/1.jp2 corpora/orl/s1/2.jp2 --fpir 1%").exits(2).says("0.01 for 1%");
}

#[test]
fn a_table_of_pairs_gives_what_each_pair_gives_alone() {
    let alone = |b: &str| run(&format!("verify --format jsonl corpora/orl/s1/1.jp2 {b}")).rows();
    let folder = tempfile::tempdir().unwrap();
    for name in ["s1/1.jp2", "s1/7.jp2", "s9/7.jp2"] {
        write(folder.path().join(name), read(&format!("corpora/orl/{name}")));
    }
    let table = "Pairs of May\r\n\r\nNo;B;A\r\n1;s1/7.jp2;s1/1.jp2\r\n2;gone.jp2;s1/1.jp2\r\n;;\r\n\
                 3;;s1/1.jp2\r\n4;s9\\7.jp2;s1/1.jp2\r\n";
    let table = write(folder.path().join("pairs.csv"), table);
    let run = run_on("verify --format jsonl --pairs", &[&table]).exits(1);
    let rows = run.says("gone.jp2: there is no such file").says("line 7: a path is missing").rows();
    assert_eq!(rows.len(), 2);
    for (row, b) in rows.iter().zip(["s1/7.jp2", "s9/7.jp2"]) {
        let alone = alone(&format!("corpora/orl/{b}")).remove(0);
        assert!(row["b"].as_str().unwrap().ends_with(b));
        assert_eq!([&row["distance"], &row["decision"]], [&alone["distance"], &alone["decision"]]);
    }
    let table = write(folder.path().join("other.csv"), "a,c\nx,y\n");
    run_on("verify --pairs", &[&table]).exits(2).says("`a` and `b`");
}

#[test]
fn a_gallery_of_a_few_people_gets_decisions() {
    let rows = run(
        "match corpora/demo/gallery/s2 corpora/orl/s2/7.jp2 corpora/orl/s9 --top 1 --format jsonl",
    );
    let rows = rows.exits(0).says("per search").rows();
    assert!(is_match(&&rows[0]) && rows[1..].iter().all(|row| row["decision"] == "not found"));
}

#[test]
fn shards_of_a_match_add_up_to_the_whole() {
    let job = "match corpora/demo/gallery corpora/demo/probes --format jsonl";
    let sorted =
        |text: String| text.lines().map(str::to_owned).collect::<std::collections::BTreeSet<_>>();
    let parts = [1, 2, 3].map(|part| run(&format!("{job} --shard {part}/3")).exits(0).stdout);
    assert!(parts.iter().all(|part| (200..500).contains(&part.lines().count())));
    assert_eq!(sorted(parts.concat()), sorted(run(job).stdout));
}

#[test]
fn hits_are_the_rows_that_match_and_all_are_reviewed() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    let job = "match corpora/demo/gallery corpora/orl --format jsonl";
    let (all, hits) = (run(job).rows(), run_on(&format!("{job} --hits --review"), &[&page]).rows());
    assert!(all.iter().filter(is_match).eq(&hits) && hits.len() < all.len());
    let found = hits.iter().filter(|row| row["rank"] == 1).count();
    let page = std::fs::read_to_string(page).unwrap();
    assert!(found > 300 && page.contains(">s1<"));
    assert_eq!(page.matches(r#"data-findings="match""#).count(), found);
    run("match corpora/orl/s1 corpora/orl/s2 --hits --method local").exits(2).says("25 people");
}

#[test]
fn a_review_page_shows_both_faces_of_each_pair() {
    let folder = tempfile::tempdir().unwrap();
    let probe = write(folder.path().join("<img src=x>#1!.jp2"), read("corpora/orl/s1/6.jp2"));
    let page = folder.path().join("page.html");
    let mut job = command("match corpora/demo/gallery - --review");
    finish(job.arg(&page).write_stdin(format!("{}\ncorpora/orl/s2/6.jp2\n", probe.display())))
        .exits(0);
    let page = std::fs::read_to_string(page).unwrap();
    assert_eq!(page.matches("data:image/jpeg").count(), 4);
    assert!(page.contains("&lt;img src=x&gt;") && !page.contains("<img src=x>"));
    run("match corpora/demo/gallery corpora/demo/probes --review no/such/page.html")
        .exits(2)
        .says("cannot write");
}

#[test]
#[ignore = "needs the shared data"]
fn most_people_are_called_a_match_years_later() {
    for (set, least) in [("renewals", 0.755), ("occasions", 0.555)] {
        let [gallery, probes] =
            ["gallery", "probes"].map(|it| shared(&format!("faces/{set}/{it}")));
        let rows = run_on("match --top 1 --format jsonl", &[&gallery, &probes]).exits(0).rows();
        let is_right = |row: &&Value| {
            let folder = Path::new(row["probe"].as_str().unwrap()).parent().unwrap();
            folder.ends_with(row["label"].as_str().unwrap())
        };
        let found = rows.iter().filter(is_match).filter(is_right).count();
        assert!(found as f64 >= least * rows.len() as f64, "{set}: {found}");
    }
}

#[test]
#[ignore = "needs the shared data"]
fn strangers_from_other_occasions_stay_under_the_rate() {
    let folder = tempfile::tempdir().unwrap();
    let mut false_matches = 0;
    for seed in 0..10 {
        let mut people: Vec<usize> = (0..500).collect();
        people.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let [gallery, probes] =
            [("gallery", &people[..250]), ("probes", &people[250..])].map(|(role, people)| {
                let file = |person| {
                    shared(&format!("faces/occasions/{role}/{person:03}")).read_dir().unwrap()
                };
                let files = people.iter().flat_map(file).map(|file| file.unwrap().path());
                listed(&folder.path().join(format!("{role}.csv")), files)
            });
        let rows = run_on("match --top 1 --format jsonl", &[&gallery, &probes]).exits(0).rows();
        assert!(rows.iter().all(|row| row["decision"] != "undecided"));
        false_matches += rows.iter().filter(is_match).count();
    }
    println!("{false_matches} of 2500 strangers were called a match");
    assert!(false_matches <= 25, "{false_matches} of 2500");
}
