//! Removal.

use std::collections::HashSet;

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

#[cfg(unix)]
#[test]
fn files_are_private_and_a_read_only_folder_still_matches() {
    use std::os::unix::fs::PermissionsExt;

    let desk = indexed();
    write(desk.path("made-by-mktemp"), "");
    desk.ok("enroll made-by-mktemp others --align none");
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
