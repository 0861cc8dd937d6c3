//! Galleries that earlier releases wrote. `scripts/make-gallery-fixture` adds one.

use coeface::Gallery;
use coeface::gallery::{FORMAT, MODEL_REVISION, Store};
use coeface::search::Strategy;
use coeface::source::Source;

use super::*;

const FIXTURES: &str = "tests/galleries";

#[test]
fn every_fixture_opens_whole_and_can_be_changed() {
    let desk = Desk::new();
    desk.people("orl", 1..5, 1..2);
    for fixture in fs::read_dir(in_project(FIXTURES)).unwrap() {
        fs::copy(fixture.unwrap().path(), desk.path("g.db")).unwrap();
        assert_eq!(desk.summary("g.db")["faces"], 4);
        for row in desk.matches("g.db", "orl --top 1") {
            let name = |field: &str| row[field].as_str().unwrap().to_owned();
            assert_eq!(name("candidate"), format!("/{}", name("probe")));
            assert!(name("probe").contains(&name("label")));
        }
        desk.ok("enroll g.db orl/s1").says("making 5");
        desk.ok("remove g.db /orl/s2/1.jp2").says("leaving 4");
    }
}

#[test]
fn a_change_to_templates_raises_the_model_revision() {
    let advice = "raise MODEL_REVISION and run scripts/make-gallery-fixture";
    let desk = Desk::new();
    desk.people("orl", 1..5, 1..2);
    let fixture = format!("{FIXTURES}/format{FORMAT}-revision{MODEL_REVISION}.db");
    fs::copy(in_project(&fixture), desk.path("g.db")).expect("run scripts/make-gallery-fixture");
    let store = Store::open(desk.path("g.db")).unwrap();
    let gallery = Gallery::from_store(store, |own| own, Strategy::Auto).unwrap();
    // Four faces are too few to calibrate on, so only the stored model has a threshold.
    assert!(gallery.model().threshold(0.01, 1).is_some(), "the model does not load: {advice}");
    let check = |outcome: coeface::Outcome<Vec<coeface::Candidate>>| {
        let distance = outcome.split().1.unwrap().1[0].distance;
        // Processors round differently, which may move a sample of a thumbnail by one level.
        assert!(distance < 0.01, "a template moved by {distance}: {advice}");
        Ok::<_, coeface::Error>(())
    };
    gallery.identify(Source::open(desk.path("orl")).unwrap(), 1, check).unwrap();
}

#[test]
fn a_model_of_an_earlier_revision_is_retrained() {
    let desk = Desk::new();
    desk.people("a", 1..4, 1..3);
    desk.ok("enroll g.db a --method eigenfaces");
    let (contents, matches) = (desk.contents("g.db"), desk.matches("g.db", "a"));
    let outdate =
        "UPDATE model SET revision = 0, model = x'00'; UPDATE templates SET template = x''";
    desk.database("g.db").execute_batch(outdate).unwrap();
    let old = fs::read(desk.path("g.db")).unwrap();
    desk.ok("match g.db a").says("earlier coeface");
    assert_eq!(desk.matches("g.db", "a"), matches);
    desk.run("enroll g.db a --method local").exits(2).says("--method eigenfaces");
    assert!(fs::read(desk.path("g.db")).unwrap() == old);
    desk.ok("enroll g.db a").says("Trained");
    assert_eq!(desk.contents("g.db"), contents);
}
