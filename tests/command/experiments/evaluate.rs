use std::fs::read_to_string;

use super::{assert_near, manifest, number, orl, read_csv};
use crate::support::{command, finish, read, run, run_on, write};

/// A distance, whether it is mated, and the candidate's person.
type Pair<'a> = (f32, bool, &'a str);

const QUICK: &str = "evaluate --format jsonl --method dct";

#[test]
fn pca_on_uncompressed_orl_gives_the_known_rate() {
    let job =
        "evaluate corpora/orl --split 1-5 --method coefficients --domain pixel --format jsonl";
    let rows = run(job).exits(0).says("80 dimensions").rows();
    assert_eq!((rows.len(), number(&rows[0], "probes")), (1, 200.0));
    assert_near(number(&rows[0], "rank1"), 0.895, 0.005);
}

#[test]
fn the_figures_follow_from_the_exported_scores() {
    let folder = tempfile::tempdir().unwrap();
    let [scores, cmc] = ["scores.csv", "cmc.csv"].map(|name| folder.path().join(name));
    let job =
        format!("{QUICK} corpora/demo/gallery corpora/demo/probes --knn 3 --fpir 0.1 --scores");
    let row = &run_on(&job, &[&scores, &"--cmc", &cmc]).exits(0).rows()[0];

    let scores = read_csv(&scores);
    let pairs = scores.iter().map(|row| {
        let person = row["candidate"].rsplit(['/', '\\']).nth(1).unwrap();
        (row["distance"].parse::<f32>().unwrap(), row["mated"] == "1", person)
    });
    let mut pairs: Vec<_> = pairs.collect();
    assert_eq!(pairs.len(), 200 * 200);
    pairs.chunks_mut(200).for_each(|list| list.sort_by(|a, b| a.0.total_cmp(&b.0)));
    let share = |test: &dyn Fn(&[Pair]) -> bool| {
        pairs.chunks(200).filter(|list| test(list)).count() as f64 / 200.0
    };
    let within = |rank: usize| share(&|list| list[..rank].iter().any(|pair| pair.1));
    assert_eq!([number(row, "rank1"), number(row, "rank5")], [within(1), within(5)]);
    assert_eq!(read_csv(&cmc)[19]["rate"].parse(), Ok(within(20)));
    let vote = share(&|list| if list[1].2 == list[2].2 { list[1].1 } else { list[0].1 });
    assert_eq!(number(row, "knn"), vote);

    let others = pairs.chunks(200).map(|list| list.iter().find(|pair| !pair.1).unwrap().0);
    let mut others: Vec<_> = others.collect();
    others.sort_by(f32::total_cmp);
    assert_eq!(number(row, "fnir"), share(&|list| !list[0].1 || list[0].0 >= others[20]));

    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut false_matches, mut false_non_matches) = (0.0, 1.0);
    for pair in pairs {
        match pair.1 {
            _ if false_matches >= false_non_matches => break,
            true => false_non_matches -= 1.0 / 1000.0,
            false => false_matches += 1.0 / 39_000.0,
        }
    }
    assert_near(number(row, "eer"), false_matches, 0.001);
}

#[test]
fn a_manifest_names_the_training_set_the_gallery_the_probe_sets_and_groups() {
    let folder = tempfile::tempdir().unwrap();
    let sets = manifest(folder.path().join("sets.csv"), 8, "set,group", |person, image| {
        let set = match (person, image) {
            (5.., _) => "Train",
            (_, 1..=2) => ["GALLERY", "gallery"][person % 2],
            (_, 3..=6) => ["fb", "FB"][person % 2],
            _ => "dup1",
        };
        Some(format!("{set},{}", ["<b>even", "odd"][person % 2]))
    });
    // One probe is in two sets, and is offered for training too.
    let extra = format!("\"{0}\",s1,dup2,odd\n\"{0}\",s1,train,odd\n", orl(1, 10));
    write(sets.clone(), read_to_string(&sets).unwrap() + &extra);
    let report = folder.path().join("report.html");
    let job = "evaluate --format jsonl --method eigenfaces --report";
    // 40% of the axes of the 40 faces that train; the gallery's 8 would give 3.
    let rows = run_on(job, &[&report, &sets]).exits(0).says("(16 dimensions)");
    let rows = rows.says("10.jp2: it is also a probe, so it does not train").rows();
    let scopes = rows.iter().map(|row| {
        (
            row["set"].as_str().or(row["group"].as_str()).unwrap_or(""),
            number(row, "probes") as usize,
        )
    });
    let expected = [("", 32), ("dup1", 16), ("dup2", 1), ("FB", 16), ("<b>even", 16), ("odd", 16)];
    assert_eq!(scopes.collect::<Vec<_>>(), expected);
    let rank1 = |row: usize| number(&rows[row], "rank1");
    assert_eq!([rank1(1) + rank1(3), rank1(4) + rank1(5)], [2.0 * rank1(0); 2]);

    let report = read_to_string(report).unwrap();
    assert!(
        ["CMC", "DET", "Axis 8", "40 in the training set"].iter().all(|it| report.contains(it))
    );
    assert!(!report.contains("<b>"));
}

#[test]
fn a_skipped_probe_is_a_miss_and_keeps_its_place_in_the_split() {
    let folder = tempfile::tempdir().unwrap();
    for (person, image) in (1..=3).flat_map(|person| (1..=4).map(move |image| (person, image))) {
        let damaged = [(1, 1), (2, 4)].contains(&(person, image));
        let bytes = if damaged { Vec::new() } else { read(&orl(person, image)) };
        write(folder.path().join(format!("s{person}/{image}.jp2")), bytes);
    }
    let run = run_on(&format!("{QUICK} --split 1-3"), &[&folder.path()]).exits(1).says("2 skipped");
    let row = &run.rows()[0];
    assert_eq!(
        ["probes", "skipped", "rank1"].map(|field| number(row, field)),
        [3.0, 1.0, 2.0 / 3.0]
    );
}

#[test]
fn strangers_have_no_rank_and_set_the_threshold() {
    let folder = tempfile::tempdir().unwrap();
    let [closed, open] = [4, 8].map(|people| {
        let path = manifest(folder.path().join("sets.csv"), people, "set", |person, image| {
            (image > 5 || person <= 4).then(|| if image > 5 { "probe" } else { "gallery" }.into())
        });
        run_on(&format!("{QUICK} --fpir 0.05"), &[&path]).exits(0).rows().remove(0)
    });
    assert_eq!((number(&open, "strangers"), &open["rank1"]), (20.0, &closed["rank1"]));
    assert!(number(&open, "fnir") >= 1.0 - number(&open, "rank1"));
}

#[test]
fn a_person_who_could_not_be_enrolled_is_missed_and_is_no_stranger() {
    let folder = tempfile::tempdir().unwrap();
    for (person, role, image) in (1..=4).flat_map(|it| [(it, "all", 1), (it, "probes", 2)]) {
        let is_blank = (person, image) == (4, 1);
        let bytes = if is_blank { b"P5 1 1 255 \0".into() } else { read(&orl(person, image)) };
        write(folder.path().join(format!("{role}/s{person}/{image}.jp2")), &bytes);
        write(folder.path().join(format!("both/s{person}/{image}.jp2")), &bytes);
    }
    let [all, probes, both] = ["all", "probes", "both"].map(|it| folder.path().join(it));
    let job = "evaluate --format jsonl";
    for run in [run_on(job, &[&all, &probes]), run_on(job, &[&both, &"--split", &"1"])] {
        let row = &run.exits(1).rows()[0];
        assert_eq!(["strangers", "rank1"].map(|field| number(row, field)), [0.0, 0.75]);
    }
}

#[test]
fn a_probe_that_is_in_the_gallery_is_named_and_not_counted_as_found() {
    let folder = tempfile::tempdir().unwrap();
    let list = |name: &str, images: [usize; 2]| {
        manifest(folder.path().join(name), 3, "", |_, image| {
            images.contains(&image).then(String::new)
        })
    };
    let (gallery, probes) = (list("gallery.csv", [1, 2]), list("probes.csv", [2, 3]));
    write(probes.clone(), read_to_string(&probes).unwrap().replace("/orl/", "/demo/../orl/"));
    let run = run_on(QUICK, &[&gallery, &probes]).exits(1).says("s3/2.jp2: this probe is also in");
    assert!(number(&run.rows()[0], "rank1") <= 0.5);
    run_on(QUICK, &[&gallery, &gallery]).exits(2);

    write(folder.path().join("copies/s1/copy.jp2"), read(&orl(1, 1)));
    run_on(QUICK, &[&gallery, &folder.path().join("copies")]).exits(0).says("may be a copy of");
}

#[test]
fn a_stored_gallery_gives_what_its_source_does() {
    let folder = tempfile::tempdir().unwrap();
    let stored = folder.path().join("known.gallery");
    run_on("enroll --method dct", &[&stored, &"corpora/demo/gallery"]).exits(0);
    let [first, second] = [stored, "corpora/demo/gallery".into()]
        .map(|gallery| run_on(QUICK, &[&gallery, &"corpora/demo/probes"]).exits(0).stdout);
    assert_eq!(first, second);
}

#[test]
fn random_splits_follow_the_seed_alone() {
    let folder = tempfile::tempdir().unwrap();
    let faces = manifest(folder.path().join("faces.csv"), 8, "", |_, _| Some(String::new()));
    let job = |options| format!("{QUICK} --random 1 --repeats 3 {options}");
    let [first, second, other] =
        ["--threads 1", "--threads 3", "--seed 9"].map(|it| run_on(&job(it), &[&faces]).exits(0));
    assert!(first.stdout == second.stdout && first.stdout != other.stdout);
    assert!(number(&first.rows()[0], "rank1_sd") > 0.0);
    assert_eq!(number(&first.rows()[0], "probes"), 3.0 * 72.0);

    let paths: String = (0..80).rev().map(|at| orl(at / 10 + 1, at % 10 + 1) + "\n").collect();
    assert_eq!(finish(command(&job("-")).write_stdin(paths)).exits(0).stdout, first.stdout);
}

#[test]
fn preprocessing_goes_by_the_manifests_eyes() {
    let folder = tempfile::tempdir().unwrap();
    let columns = "right_eye_x,right_eye_y,left_eye_x,left_eye_y";
    let faces = manifest(folder.path().join("eyes.csv"), 4, columns, |person, image| {
        Some(if (person, image) == (2, 9) { ",,," } else { "28,51,63,51" }.into())
    });
    let job = "evaluate --format jsonl --method coefficients --split 1-5 --preprocess";
    let run = run_on(job, &[&faces]).exits(1).says("9.jp2: preprocessing needs its eyes");
    assert!(number(&run.rows()[0], "rank1") >= 0.7);
}

#[test]
fn what_cannot_be_evaluated_says_what_to_change() {
    for (job, advice) in [
        ("corpora/orl", "give --split"),
        ("corpora/orl --split 1-10", "enrol fewer"),
        ("corpora/orl --split 1-12", "try 1-5"),
        ("corpora/orl --split 0-4", "count from 1"),
        ("corpora/orl --split 1-5 --preprocess", "right_eye_x"),
        ("corpora/orl --split 1 --method eigenfaces --dims 99", "ask for 39"),
        ("corpora/orl/s1 --split 1-5", "a folder of their own"),
        ("corpora/demo/gallery/s1 corpora/demo/probes/s1", "a folder named alike"),
        ("corpora/orl --split 1-5 --fpir 5", "between 0 and 1"),
    ] {
        run(&format!("evaluate {job}")).exits(2).says(advice);
    }
}
