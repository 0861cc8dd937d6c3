//! `screen`, on the office of `corpora/`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ndarray::s;
use serde_json::Value;

use crate::support::{ROOT, Run, jpeg, orl, read, run, run_on, write};

const COLUMNS: &str = "--path-column photo --label-column person";
const REGISTER: &str = "corpora/office/register.csv";
const APPLICATIONS: &str = "corpora/office/applications.csv";

fn screen(register: impl AsRef<Path>, applications: impl AsRef<Path>, options: &str) -> Run {
    let job = format!("screen --format jsonl {COLUMNS} {options}");
    run_on(&job, &[&register.as_ref(), &applications.as_ref()])
}

/// The label, the finding and the candidate's label of each row.
fn findings(run: &Run) -> Vec<String> {
    let text = |row: &Value, field: &str| row[field].as_str().unwrap_or("-").to_owned();
    let line =
        |row: &Value| ["label", "finding", "candidate_label"].map(|it| text(row, it)).join(":");
    run.rows().iter().map(line).collect()
}

fn photograph(name: &str) -> String {
    format!("{ROOT}/corpora/orl/{name}.jp2")
}

fn manifest(folder: &Path, text: impl AsRef<[u8]>) -> PathBuf {
    write(folder.join("applications.csv"), text)
}

#[test]
fn each_planted_case_is_found_against_a_source_and_a_stored_register() {
    let folder = tempfile::tempdir().unwrap();
    let stored = folder.path().join("register.db");
    run_on(&format!("enroll {COLUMNS}"), &[&stored, &REGISTER]).exits(0);
    let bytes = std::fs::read(&stored).unwrap();
    for register in [Path::new(REGISTER), &stored] {
        let run = screen(register, APPLICATIONS, "").exits(0).says("per pair").says("per search");
        let expected = [
            "P001:confirmed:P001",
            "P002:confirmed:P002",
            "P003:mismatch:P003",
            "P031:new:-",
            "P041:new:-",
            "P041:other identity:P005",
            "P042:new:-",
            "P042:other identity:P006",
            "P042:photo reused:P006",
            "P043:new:-",
            "P043:other identity:P044",
            "P044:new:-",
            "P044:other identity:P043",
        ];
        assert_eq!(findings(&run), expected);
        let rows = run.rows();
        assert_eq!([&rows[5]["desk"], &rows[5]["candidate_issued"]], ["2", "2017-06"]);
        assert_eq!(rows[10]["candidate_desk"], "2");
        for row in rows.iter().filter(|row| !row["threshold"].is_null()) {
            let is_within = row["distance"].as_f64() <= row["threshold"].as_f64();
            assert_eq!(is_within, row["finding"] != "mismatch");
        }
    }
    assert!(std::fs::read(&stored).unwrap() == bytes);
    let header = "application,label,finding,candidate,candidate_label,distance,threshold,reason,\
                  desk,candidate_issued,candidate_desk\n";
    let csv = run(&format!("screen {REGISTER} {APPLICATIONS} {COLUMNS} --format csv"));
    assert!(csv.stdout.starts_with(header), "{}", csv.stdout);
}

#[test]
fn every_application_gets_a_row_whatever_is_wrong_with_it() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path().join("blank.pgm"), b"P5 2 2 255 \x80\x80\x80\x80");
    write(folder.path().join("cut.jp2"), &read("corpora/orl/s4/6.jp2")[..90]);
    let [own, stranger] = ["s2/6", "s35/1"].map(photograph);
    let text = format!(
        "person,photo,reason\nP001,blank.pgm,a\nP004,cut.jp2,b\nP005,gone.jpg,c\nP006,,d\n\
         1.23457E+11,{stranger},e\np002,{own},=1+1\n,{stranger},g\n"
    );
    let run = screen(REGISTER, manifest(folder.path(), text), "").exits(1).says("5 skipped");
    let unusable =
        ["P001", "P004", "P005", "P006", "1.23457E+11"].map(|it| format!("{it}:unusable:-"));
    assert_eq!(
        findings(&run),
        [&unusable[..], &["p002:confirmed:P002".into(), ":new:-".into()]].concat()
    );
    let rows = run.rows();
    assert_eq!(rows[0]["reason"], "no face: the image is blank");
    assert_eq!([&rows[3]["reason_2"], &rows[5]["reason_2"]], ["d", "=1+1"]);
}

#[test]
fn a_face_under_several_labels_gets_a_row_for_each_person() {
    let folder = tempfile::tempdir().unwrap();
    let mut register = String::from("photo,person\n");
    let others = (10..30).map(|person| (format!("s{person}/1"), format!("P{person}")));
    let known = [("s5/1", "A"), ("s5/2", "A"), ("s5/3", "B"), ("s5/4", "C"), ("s5/5", "C")];
    for (name, label) in others.chain(known.map(|(name, label)| (name.into(), label.into()))) {
        register += &format!("{},{label}\n", photograph(&name));
    }
    let register = write(folder.path().join("register.csv"), register);
    let applications = manifest(folder.path(), format!("photo,person\n{},A\n", photograph("s5/7")));
    let found = BTreeSet::from_iter(findings(&screen(register, applications, "").exits(0)));
    assert!(found.iter().eq(["A:confirmed:A", "A:other identity:B", "A:other identity:C"]));
}

#[test]
fn a_reused_photograph_is_found_when_mirrored_cropped_or_dimmed() {
    let folder = tempfile::tempdir().unwrap();
    let mut text = String::from("photo,person\n");
    for person in 1..=30 {
        let pixels = orl(&format!("s{person}/1"));
        let copy = match person % 3 {
            0 => pixels.slice_move(s![.., ..;-1]),
            1 => pixels.slice_move(s![7.., 2..87]),
            _ => pixels.mapv(|level| (f32::from(level).powf(0.9) + 10.0) as u8),
        };
        write(folder.path().join(format!("{person}.jpg")), jpeg(copy.view(), 60));
        text += &format!("{person}.jpg,X{person}\n");
    }
    let found = findings(&screen(REGISTER, manifest(folder.path(), text), "").exits(0));
    let reused = found.into_iter().filter(|row| row.contains("reused"));
    assert!(reused.eq((1..=30).map(|person| format!("X{person}:photo reused:P{person:03}"))));
}

#[test]
fn another_photograph_of_one_sitting_is_seldom_called_reused() {
    let folder = tempfile::tempdir().unwrap();
    let rows =
        (1..=30).map(|person| format!("{},X{person}\n", photograph(&format!("s{person}/3"))));
    let applications =
        manifest(folder.path(), format!("photo,person\n{}", String::from_iter(rows)));
    let found = findings(&screen(REGISTER, applications, "").exits(0));
    let count = |finding: &str| found.iter().filter(|row| row.contains(finding)).count();
    assert!(count("other identity") >= 25 && count("reused") <= 1, "{found:?}");
}

#[test]
fn an_export_reads_the_same_however_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let clean =
        String::from_utf8(read(APPLICATIONS)).unwrap().replace("../", &format!("{ROOT}/corpora/"));
    let expected = screen(REGISTER, manifest(folder.path(), &clean), "").exits(0).stdout;
    let typed = clean.replace("person,photo", "PERSON , Photo").replace('\n', "\r\n,,\r\n");
    let utf16 = format!("\u{feff}{}", clean.replace(',', "\t"));
    for saved in [
        format!("\u{feff}sep=;\n{}", clean.replace(',', ";")).into_bytes(),
        format!("Applications of 3 May,,\r\n\r\n{typed}").into_bytes(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        assert_eq!(screen(REGISTER, manifest(folder.path(), saved), "").exits(0).stdout, expected);
    }
}

#[test]
fn a_manifest_without_labels_is_never_labelled_by_its_folders_in_silence() {
    let job = format!("screen {REGISTER} {APPLICATIONS} --path-column photo");
    run(&job).exits(2).says("only `person`, `photo`, `desk`").says("--label-column");
    run(&format!("{job} --label-column persn")).exits(2).says("no `persn` or `label` column");
    run(&format!("screen {REGISTER} {APPLICATIONS}")).exits(2).says("--path-column");
    let matched =
        run(&format!("match {REGISTER} {APPLICATIONS} --path-column photo --method local"));
    assert_eq!(matched.exits(0).stderr.matches("labelled by its folder").count(), 1);
    let folder = tempfile::tempdir().unwrap();
    run_on("enroll --path-column photo", &[&folder.path().join("g.db"), &REGISTER]).exits(2);
}

#[test]
fn shards_add_up_to_the_whole() {
    let lines = |options: &str| {
        let run = screen(REGISTER, APPLICATIONS, options).exits(0);
        Vec::from_iter(run.stdout.lines().map(str::to_owned))
    };
    let (mut whole, mut parts) = (lines(""), [1, 2, 3].map(|it| lines(&format!("--shard {it}/3"))));
    assert!(parts.iter().all(|part| part.len() < whole.len()));
    parts[0] = parts.concat();
    [&mut whole, &mut parts[0]].into_iter().for_each(|lines| lines.sort());
    assert_eq!(whole, parts[0]);
}

#[test]
fn the_record_says_what_was_run_and_changes_with_any_input() {
    let folder = tempfile::tempdir().unwrap();
    let text = "photo,person\na.jp2,P002\ngone.jp2,P003\n";
    let (applications, path) = (manifest(folder.path(), text), folder.path().join("run.json"));
    let record = |name: &str| {
        write(folder.path().join("a.jp2"), read(&format!("corpora/orl/{name}.jp2")));
        let run = screen(REGISTER, &applications, &format!("--record {}", path.display())).exits(1);
        (serde_json::from_slice::<Value>(&std::fs::read(&path).unwrap()).unwrap(), run.rows())
    };
    let (first, rows) = record("s2/6");
    assert_eq!(
        [&first["version"], &first["model"]["method"]],
        [env!("CARGO_PKG_VERSION"), "compact"]
    );
    let [recorded, shown] = [&first["thresholds"]["one_to_one"], &rows[0]["threshold"]];
    assert!((recorded.as_f64().unwrap() - shown.as_f64().unwrap()).abs() < 1e-6);
    assert_eq!(
        ["applications", "confirmed", "unusable", "new"].map(|it| &first["counts"][it]),
        [2, 1, 1, 0]
    );
    assert!(first["skipped"][0]["id"].as_str().unwrap().ends_with("gone.jp2"));
    let own = &first["inputs"]["applications"][0];
    assert_eq!(own["file_digest"], blake3::hash(text.as_bytes()).to_string());
    let (second, _) = record("s2/7");
    assert_ne!(second["inputs"]["applications"][0]["faces_digest"], own["faces_digest"]);
    assert_eq!(second["inputs"]["register"], first["inputs"]["register"]);
    let over_an_input = format!("--record {}", applications.display());
    screen(REGISTER, &applications, &over_an_input).exits(2).says("it is an input");
}
