//! Removal, and the index beside a gallery.

use std::collections::HashSet;

use coeface::Gallery;
use coeface::gallery::Store;
use coeface::search::Strategy;

use super::*;

type Piece = [u8; 16];

/// Pieces of all that a gallery stores of the noise images with these numbers.
fn traces(desk: &Desk, numbers: impl Iterator<Item = usize>) -> HashSet<Piece> {
    let (database, mut pieces) = (desk.database("g.db"), HashSet::new());
    let query = "SELECT thumbnail, template, details FROM faces JOIN pictures USING (key)
                 JOIN templates USING (key) WHERE label = ?";
    for name in numbers.map(name) {
        let row = database.query_row(query, [&name], |row| row.try_into());
        let (thumbnail, template, details): (Vec<u8>, Vec<u8>, Vec<u8>) = row.unwrap();
        let digest = memchr::memmem::find(&details, b"content").unwrap() + 7;
        for bytes in [&thumbnail[500..5000], &template, &details[digest..][..18], name.as_bytes()] {
            pieces.extend(bytes.as_chunks().0);
        }
    }
    pieces
}

/// The number of places in `files` where one of the `pieces` stands.
fn found(files: &[PathBuf], pieces: &HashSet<Piece>) -> usize {
    let start = |piece: &[u8]| u32::from_le_bytes([piece[0], piece[1], piece[2], 0]) as usize;
    let mut starts = vec![false; 1 << 24];
    pieces.iter().for_each(|piece| starts[start(piece)] = true);
    let is_piece = |window: &&[u8]| starts[start(window)] && pieces.contains(*window);
    files.iter().map(|file| fs::read(file).unwrap().windows(16).filter(is_piece).count()).sum()
}

fn paths(numbers: impl Iterator<Item = usize>) -> String {
    numbers.map(|number| format!(" a/{}.pgm", name(number))).collect()
}

/// An indexed gallery `g.db` of the folder `a`, with a model that was trained on other faces.
fn indexed() -> Desk {
    let desk = Desk::new();
    desk.noise("a", 0..INDEXED);
    desk.noise("others", 9000..9010);
    desk.ok(&format!("enroll g.db a --model others {QUICK}"));
    assert_eq!(desk.files("g.db").len(), 2);
    desk
}

/// Checks a match against that of a copy of the gallery which has never had an index.
#[track_caller]
fn assert_index_is_true(desk: &Desk, probes: &str) {
    fs::copy(desk.path("g.db"), desk.path("copy.db")).unwrap();
    fs::create_dir_all(desk.path("copy.db-index")).unwrap();
    assert_eq!(desk.matches("g.db", probes), desk.matches("copy.db", probes));
}

#[test]
fn no_byte_of_a_removed_or_replaced_face_is_left() {
    let desk = indexed();
    // Thinning out makes SQLite move rows between pages, which must leave no copies.
    for round in 0..3 {
        let doomed = || (round..INDEXED).step_by(4);
        let traces = traces(&desk, doomed());
        assert!(found(&[desk.path("g.db-index")], &traces) > 0);
        assert!(found(&[desk.path("g.db")], &traces) > traces.len() * 9 / 10);
        desk.ok(&format!("remove g.db {}", paths(doomed())));
        assert_eq!((desk.files("g.db").len(), found(&desk.files("g.db"), &traces)), (2, 0));
    }
    let mut traces = traces(&desk, [3].into_iter());
    traces.remove(name(3).as_bytes());
    write(desk.path(paths(3..4).trim()), noise(5000));
    desk.ok(&format!("enroll g.db {}", paths(3..4))).says("1 replaced");
    assert_eq!(found(&desk.files("g.db"), &traces), 0);
    assert_index_is_true(&desk, &paths(0..8));
}

#[test]
fn removing_a_training_face_gives_the_gallery_that_never_had_it() {
    let desk = Desk::new();
    desk.people("known", 1..5, 1..3);
    desk.ok("enroll g.db known --method eigenfaces");
    let model: Vec<u8> =
        desk.database("g.db").query_one("SELECT model FROM model", [], |row| row.get(0)).unwrap();
    let mut pieces: HashSet<Piece> =
        model[model.len() / 2..][..4096].as_chunks().0.iter().copied().collect();
    assert!(found(&desk.files("g.db"), &pieces) > 200);

    fs::remove_dir_all(desk.path("known/s2")).unwrap();
    let run =
        desk.run("remove g.db known/s1/../s2/1.jp2 ./known/s2/2.jp2 known/s2/2.jp2 nobody.jp2");
    let run = run.exits(1).says("nobody.jp2: the gallery has no such id").says("Removed 2 faces");
    assert_eq!(run.stderr.matches("retrained on 6 faces").count(), 1);
    desk.ok("enroll fresh.db known --method eigenfaces");
    assert_eq!(desk.contents("g.db"), desk.contents("fresh.db"));
    let fresh = fs::read(desk.path("fresh.db")).unwrap();
    pieces.retain(|piece| memchr::memmem::find(&fresh, piece).is_none());
    assert_eq!((pieces.len() > 200, found(&desk.files("g.db"), &pieces)), (true, 0));
    desk.run("remove g.db known/s2/1.jp2").exits(2).says("known/s2/1.jp2");
}

#[test]
fn a_face_is_erased_even_if_too_few_are_left_to_train_on() {
    let desk = Desk::new();
    desk.people("known", 1..2, 1..4);
    desk.ok("enroll g.db known --method eigenfaces --dims 2");
    desk.ok("remove g.db known/s1/1.jp2").says("the model was erased too");
    assert_eq!(desk.summary("g.db")["model"], Value::Null);
    desk.ok("remove g.db known/s1/2.jp2 known/s1/3.jp2").says("leaving 0");
    desk.run("match g.db known").exits(2).says("holds no faces");
    desk.ok("enroll g.db known").says("making 3");
    assert_eq!(desk.summary("g.db")["dims"], 2);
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
    let store = Store::open(desk.path("g.db")).unwrap();
    let gallery = Gallery::from_store(store, |own| own, Strategy::Auto).unwrap();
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

#[cfg(unix)]
#[test]
fn files_are_private_and_a_read_only_folder_still_matches() {
    use std::os::unix::fs::PermissionsExt;

    let desk = indexed();
    write(desk.path("made-by-mktemp"), "");
    desk.ok("enroll made-by-mktemp others");
    for file in [desk.files("g.db"), desk.files("made-by-mktemp")].concat() {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    let expected = desk.matches("g.db", "others");
    fs::remove_file(desk.path("g.db-index")).unwrap();
    let allow = |name, mode| fs::set_permissions(desk.path(name), fs::Permissions::from_mode(mode));
    allow("g.db", 0o400).and(allow("", 0o500)).unwrap();
    assert_eq!(desk.matches("g.db", "others"), expected);
    allow("", 0o700).unwrap();
}
