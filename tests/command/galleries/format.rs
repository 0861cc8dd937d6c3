//! Galleries that earlier releases wrote. `scripts/make-gallery-fixture` adds those of this one.

use std::io::{Read, Write};

use clap::ValueEnum;
use coeface::Method;
use coeface::gallery::{FORMAT, MODEL_REVISION};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use super::*;

const FIXTURES: &str = "tests/galleries";
/// The images of ORL that a method's fixture holds.
const FACES: [&str; 4] = ["s1/1.jp2", "s1/2.jp2", "s2/1.jp2", "s2/2.jp2"];

/// The folder with a gallery of each method, in this format and revision.
fn present() -> PathBuf {
    in_project(FIXTURES).join(format!("format{FORMAT}-revision{MODEL_REVISION}"))
}

/// A desk with the photographs of the fixtures in `orl`, and a network.
fn desk() -> Desk {
    let desk = Desk::new();
    desk.people("orl", 1..3, 1..3);
    #[cfg(feature = "neural")]
    write(desk.path("net.onnx"), crate::neural::tiny(1));
    desk
}

/// Unpacks a fixture as `g.db`, and gives the options that it needs unless this build cannot use it.
fn unpack(desk: &Desk, fixture: &Path) -> Option<&'static str> {
    let (file, mut bytes) = (fs::File::open(fixture), Vec::new());
    GzDecoder::new(file.expect("run scripts/make-gallery-fixture"))
        .read_to_end(&mut bytes)
        .unwrap();
    write(desk.path("g.db"), bytes);
    match fixture.ends_with("neural.db.gz") {
        true => cfg!(feature = "neural").then_some("--network net.onnx"),
        false => Some(""),
    }
}

/// For each of [`FACES`], its distance from its stored template, as a share of that from the farthest.
fn drifts(run: &Run) -> Vec<f64> {
    let drift = |rows: &[Value]| {
        let is_own =
            |row: &&Value| row["candidate"] == format!("/{}", row["probe"].as_str().unwrap());
        let distance = |row: Option<&Value>| row.unwrap()["distance"].as_f64().unwrap();
        distance(rows.iter().find(is_own)) / distance(rows.last())
    };
    let drifts: Vec<_> = run.rows().chunks(FACES.len()).map(drift).collect();
    assert_eq!(drifts.len(), FACES.len());
    drifts
}

/// Processors round differently, which may move a sample of a thumbnail by one level.
const ROUNDING: f64 = 0.01;

/// Writes the fixtures of this format and revision, if `scripts/make-gallery-fixture` asks for it.
fn write_fixtures_if_asked(desk: &Desk) {
    use coeface::gallery::{SharedModel, Writer};
    use coeface::source::Record;
    use coeface::{Parameters, Settings};

    if std::env::var_os("COEFACE_WRITE_FIXTURES").is_none() {
        return;
    }
    let face = |name: &str| {
        Record::new(format!("/orl/{name}"), &name[..2], read(&format!("corpora/orl/{name}")))
    };
    for &method in Method::value_variants() {
        let network = (method == Method::Neural).then(|| desk.path("net.onnx"));
        let parameters = Parameters { network, ..Parameters::default() };
        // One model is trained on enough faces to be calibrated, and has few axes to keep it small.
        let is_calibrated = method == Method::Local;
        let dims = is_calibrated.then_some(8);
        let settings = Settings { method, dims, parameters, ..Settings::default() };
        let (path, faces) = (desk.path(&method.to_string()), FACES.map(face).into_iter());
        let writer = Writer::open_or_create(&path, || {}).unwrap();
        if is_calibrated {
            let model =
                SharedModel::from_source(in_project("corpora/demo/gallery"), &settings, |_| {});
            writer.enrol_with(faces, &model.unwrap(), &settings, |_| {}).unwrap();
        } else {
            writer.enrol(faces, &settings, |_| {}).unwrap();
        }
        let mut packed = GzEncoder::new(Vec::new(), Compression::best());
        packed.write_all(&fs::read(path).unwrap()).unwrap();
        write(present().join(format!("{method}.db.gz")), packed.finish().unwrap());
    }
}

#[test]
fn a_change_to_any_methods_stored_model_raises_the_model_revision() {
    let (desk, advice) = (desk(), "raise MODEL_REVISION and run scripts/make-gallery-fixture");
    write_fixtures_if_asked(&desk);
    for method in Method::value_variants() {
        let Some(options) = unpack(&desk, &present().join(format!("{method}.db.gz"))) else {
            continue;
        };
        let run = desk.ok(&format!("match g.db orl --format jsonl {options}"));
        assert!(!run.stderr.contains("trained for this run"), "{method} does not load: {advice}");
        let drifts = drifts(&run);
        assert!(drifts.iter().all(|&it| it < ROUNDING), "{method} moved by {drifts:?}: {advice}");
    }
}

#[test]
fn every_methods_gallery_of_every_revision_opens_whole_and_can_be_changed() {
    let desk = desk();
    let list = |folder: PathBuf| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    for fixture in list(in_project(FIXTURES)).filter(|path| path.is_dir()).flat_map(list) {
        let Some(options) = unpack(&desk, &fixture) else { continue };
        let stored = fs::read(desk.path("g.db")).unwrap();
        let run = desk.ok(&format!("match g.db orl --format jsonl {options}"));
        assert!(drifts(&run).iter().all(|&drift| drift < ROUNDING), "{fixture:?}");
        assert_eq!(run.stderr.contains("earlier coeface"), !fixture.starts_with(present()));
        assert!(fs::read(desk.path("g.db")).unwrap() == stored, "{fixture:?}");
        desk.ok(&format!("enroll g.db orl {options}")).says("4 moved");
        assert_eq!(desk.summary("g.db")["revision"], MODEL_REVISION);
        desk.ok("remove g.db orl/s2/1.jp2").says("leaving 3");
    }
}

/// These have every optional field of a face, and a model that was taken from another gallery.
#[test]
fn the_galleries_of_the_first_release_open_whole_and_can_be_changed() {
    let desk = Desk::new();
    desk.people("orl", 1..5, 1..2);
    for revision in [1, 2] {
        write(desk.path("g.db"), read(&format!("{FIXTURES}/format1-revision{revision}.db")));
        assert_eq!(desk.summary("g.db")["faces"], 4);
        let rows = desk.matches("g.db", "orl --top 1");
        assert_eq!(rows.len(), 4);
        for row in rows {
            let name = |field: &str| row[field].as_str().unwrap().to_owned();
            assert_eq!(name("candidate"), format!("/{}", name("probe")));
            assert!(name("probe").contains(&name("label")));
        }
        let run = desk.ok("enroll g.db orl/s1").says("making 5");
        assert_eq!(run.stderr.contains("shared the old one"), revision < MODEL_REVISION);
        desk.ok("remove g.db /orl/s2/1.jp2").says("leaving 4");
    }
}

#[test]
fn a_blank_that_an_earlier_release_enrolled_is_listed_and_is_never_a_candidate() {
    for method in ["compact", "local"] {
        let desk = Desk::new();
        desk.people("a", 1..4, 1..2);
        write(desk.path("a/blank.pgm"), b"P5 2 2 255 \x80\x80\x80\x80");
        // As that release would have left it: enrolled whole, under a model that aligns.
        desk.ok(&format!("enroll g.db a --method {method} --align none"));
        desk.ok(&format!("enroll aligned.db a/s1 --method {method}"));
        let age = "ATTACH 'ALIGNED' AS other; UPDATE model SET revision = 2;
                   UPDATE gallery SET settings = (SELECT settings FROM other.gallery)";
        desk.database("g.db")
            .execute_batch(&age.replace("ALIGNED", &desk.id("aligned.db")))
            .unwrap();
        for is_retrained in [false, true] {
            if is_retrained {
                desk.ok("retrain g.db").says("never a candidate").says("blank.pgm");
            }
            let listed = desk.run("inspect g.db --format jsonl").exits(1);
            assert_eq!(listed.says("blank.pgm: no face").rows()[0]["faces"], 4);
            assert_eq!(desk.matches("g.db", "a/s1 --top 9").len(), 3, "{method}");
        }
        desk.ok("remove g.db a/blank.pgm").says("leaving 3");
        desk.ok("inspect g.db");
    }
}

#[test]
fn a_model_that_is_old_or_does_not_load_is_named_and_retrained() {
    let desk = Desk::new();
    desk.people("a", 1..4, 1..3);
    desk.ok("enroll g.db a --method eigenfaces");
    let (contents, matches) = (desk.contents("g.db"), desk.matches("g.db", "a"));
    let unloadable = format!("hash = x'{}'", blake3::hash(&[0]));
    for (change, cause) in [("revision = 0", "earlier coeface"), (&unloadable, "cannot be loaded")]
    {
        let spoil = format!(
            "UPDATE model SET {change}, model = x'00'; UPDATE templates SET template = x'00000000'"
        );
        desk.database("g.db").execute_batch(&spoil).unwrap();
        let old = fs::read(desk.path("g.db")).unwrap();
        desk.ok("match g.db a").says(cause).says("trained for this run");
        desk.ok("inspect g.db --check").says(cause);
        assert_eq!(desk.matches("g.db", "a"), matches);
        desk.run("enroll g.db a --method local").exits(2).says("--method eigenfaces");
        assert!(fs::read(desk.path("g.db")).unwrap() == old && desk.files("g.db").len() == 1);
        desk.ok("enroll g.db a").says(cause).says("Trained");
        assert_eq!(desk.contents("g.db"), contents);
    }
}
