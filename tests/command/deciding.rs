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
fn verify_decides_only_with_enough_faces() {
    let verdict = |rest: &str| {
        run(&format!("verify --format jsonl corpora/orl/s2/6.jp2 {rest}")).exits(0).rows().remove(0)
    };
    assert_eq!(verdict("corpora/orl/s2/7.jp2 --gallery corpora/demo/gallery")["decision"], "match");
    assert_eq!(
        verdict("corpora/orl/s9/7.jp2 --gallery corpora/demo/gallery")["decision"],
        "not found"
    );
    assert_eq!(
        verdict("corpora/orl/s2/7.jp2 --gallery corpora/demo/gallery/s1")["decision"],
        "undecided"
    );
    let [mate, stranger] =
        ["s2", "s9"].map(|person| verdict(&format!("corpora/orl/{person}/7.jp2")));
    assert_eq!(mate["decision"], "undecided");
    assert!(mate["distance"].as_f64() < stranger["distance"].as_f64());
    run("verify corpora/orl/s1/1.jp2 Cargo.toml").exits(2).says("Cargo.toml: not a");
    run("verify corpora/orl/s1/1.jp2 corpora/orl/s1/2.jp2 --fpir 1%").exits(2).says("0.01 for 1%");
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
    assert!(found > 300 && page.contains("s1: match, at"));
    assert_eq!(page.matches(": match, at").count(), found);
    run("match corpora/orl/s1 corpora/orl/s2 --hits").exits(2).says("25 people");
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
    assert!(false_matches <= 50, "{false_matches} of 2500");
}
