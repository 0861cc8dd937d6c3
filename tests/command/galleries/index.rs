//! The index beside a gallery: stale, damaged, and changing under a reader.

use ndarray::{Array2, s};

use super::*;

/// The templates of some faces from all over the gallery.
fn some_templates(gallery: &Gallery) -> Array2<f32> {
    gallery.roster().unwrap().index().vectors().slice(s![..;9, ..]).to_owned()
}

#[test]
fn small_changes_keep_the_index_and_a_stale_one_is_never_trusted() {
    let desk = indexed();
    let (index, probes) = (desk.path("g.db-index"), "b c");
    let written = fs::read(&index).unwrap();
    fs::copy(desk.path("g.db"), desk.path("backup")).unwrap();
    // Copies of an indexed face, on either side of it by id.
    write(desk.path("b/copy.pgm"), noise(0));
    write(desk.path("A/copy.pgm"), noise(0));
    desk.noise("c", 2000..2003);
    desk.ok("enroll g.db b A c");
    let tied = desk.matches("g.db", "b --top 3");
    let expected = ["A/copy.pgm", paths(0..1).trim(), "b/copy.pgm"].map(|name| desk.id(name));
    assert!(tied.iter().map(|row| row["candidate"].as_str().unwrap()).eq(&expected));
    assert_index_is_true(&desk, probes);
    assert!(fs::read(&index).unwrap() == written);

    desk.ok(&format!("remove g.db {}", paths(0..1)));
    assert_index_is_true(&desk, probes);
    // The index now lacks a face that the backup has.
    fs::copy(desk.path("backup"), desk.path("g.db")).unwrap();
    assert_index_is_true(&desk, probes);
    for damaged in [&written[..written.len() / 2], b"junk"] {
        fs::write(&index, damaged).unwrap();
        assert_index_is_true(&desk, probes);
        assert!(fs::read(&index).unwrap() == written);
    }
}

#[test]
fn an_open_gallery_follows_removals_and_outlives_a_retraining() {
    let desk = indexed();
    let gallery = open(&desk, "g.db");
    let roster = gallery.roster().unwrap();
    let probe = roster.index().vectors().slice(ndarray::s![..1, ..]).to_owned();
    let nearest = || gallery.nearest(probe.view(), 3).unwrap().remove(0);
    let before = nearest();

    // The nearest face moves to the file of the third, which is replaced.
    fs::rename(&before[0].id, &before[2].id).unwrap();
    finish(command("remove").arg(desk.path("g.db")).arg(&before[0].id)).exits(0);
    desk.ok("enroll g.db a").says("1 replaced");
    let after = nearest();
    assert_eq!((&after[0].id, after[0].distance, &after[1]), (&before[2].id, 0.0, &before[1]));
    desk.ok("retrain g.db --dims 5");
    assert_eq!(nearest(), after);
}

#[test]
fn no_corruption_of_the_index_changes_an_answer() {
    let desk = indexed();
    let index = desk.path("g.db-index");
    let (sound, probes) = (fs::read(&index).unwrap(), some_templates(&open(&desk, "g.db")));
    // A folder in the place of the index makes the reader do without one.
    fs::copy(desk.path("g.db"), desk.path("plain.db")).unwrap();
    fs::create_dir(desk.path("plain.db-index")).unwrap();
    let expected = open(&desk, "plain.db").nearest(probes.view(), 5).unwrap();

    let (mut random, mut rebuilt) = (ChaCha8Rng::seed_from_u64(12), 0);
    for round in 0..200 {
        let mut bytes = sound.clone();
        // The header is small, and gets more than its share.
        let at = random.random_range(0..if round % 10 == 9 { 76 } else { bytes.len() });
        match round % 3 {
            0 => bytes[at / 4096 * 4096..].iter_mut().take(4096).for_each(|byte| *byte = 0),
            1 => bytes[at] ^= 1 << random.random_range(0..8),
            _ => bytes.truncate(at),
        }
        // In turn it strikes before the gallery is opened, before a first search and between two.
        fs::write(&index, &sound).unwrap();
        let early = (round % 4 > 0).then(|| open(&desk, "g.db"));
        if let Some(gallery) = early.as_ref().filter(|_| round % 4 == 3) {
            gallery.nearest(probes.slice(s![..1, ..]), 1).unwrap();
        }
        fs::write(&index, &bytes).unwrap();
        let gallery = early.unwrap_or_else(|| open(&desk, "g.db"));
        assert_eq!(gallery.nearest(probes.view(), 5).unwrap(), expected, "round {round}");

        // A search need not meet the damage, but a full check must.
        let is_sound = fs::read(&index).unwrap() == sound;
        rebuilt += usize::from(is_sound && bytes != sound);
        let report = Store::open(desk.path("g.db")).unwrap().repair_index().unwrap();
        assert_eq!(report.is_none(), is_sound, "round {round}");
        assert!(fs::read(&index).unwrap() == sound, "round {round}");
    }
    assert!(rebuilt > 100, "{rebuilt}");
}

#[test]
fn the_commands_name_a_damaged_index_and_write_it_anew() {
    let desk = indexed();
    let (index, job) = (desk.path("g.db-index"), "match g.db others --format jsonl");
    let (sound, expected) = (fs::read(&index).unwrap(), desk.ok(job).stdout);
    let changed = |at: usize, with: &[u8]| {
        fs::write(&index, [&sound[..at], with, &sound[at + with.len()..]].concat()).unwrap();
    };
    for search in ["auto", "kdtree"] {
        changed(4096, &[0; 4096]);
        let run = desk.ok(&format!("{job} --search {search}")).says("g.db-index is damaged");
        assert!(run.stdout == expected && fs::read(&index).unwrap() == sound);
    }
    changed(sound.len() - 4, &[0xFF; 4]);
    let run = desk.run("inspect g.db --check").exits(1).says("g.db-index is damaged");
    assert!(run.says("written anew").stdout.contains("1100"));
    desk.ok("inspect g.db --check");
    // The layout of the first release is out of date, and no damage.
    changed(0, b"coeidx01");
    assert!(!desk.ok(job).stderr.contains("damaged") && fs::read(&index).unwrap() == sound);

    changed(4096, &[0; 4096]);
    desk.ok(&format!("remove g.db {}", paths(0..1)));
    assert!(!index.exists(), "the face may be in the damaged part");
}

#[test]
fn the_next_candidate_takes_the_place_of_a_removed_one() {
    // Removing a face of the training sample also replaces the model that the reader is using.
    for (erases_in_place, retrains) in [(true, false), (false, true), (true, true)] {
        let desk = indexed();
        let gallery = open(&desk, "g.db");
        let probes = some_templates(&gallery);
        let mut expected = open(&desk, "g.db").nearest(probes.view(), 20).unwrap();
        let doomed: Vec<_> =
            expected[..8].iter().flat_map(|near| &near[..3]).map(|it| it.id.clone()).collect();
        let remove = |ids| finish(command("remove").arg(desk.path("g.db")).args(ids));
        if erases_in_place {
            remove(&doomed[..3]).exits(0);
        }
        if retrains {
            desk.ok("retrain g.db --dims 5");
        }
        assert_eq!(remove(&doomed).stderr.contains("retrained"), retrains);
        for near in &mut expected {
            near.retain(|candidate| !doomed.contains(&candidate.id));
            near.truncate(1);
            assert_eq!(near.len(), 1);
        }
        assert_eq!(gallery.nearest(probes.view(), 1).unwrap(), expected);
    }
}

#[test]
fn a_face_that_is_lost_from_the_gallery_is_not_taken_for_removed() {
    let desk = indexed();
    desk.database("g.db").execute("DELETE FROM faces WHERE label = ?", [name(0)]).unwrap();
    desk.run(&format!("match g.db {}", paths(0..1))).exits(2).says("gallery is damaged");
}
