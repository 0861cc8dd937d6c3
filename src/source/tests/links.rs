//! Links, special files and odd names, and the canonical ids that see through them.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;
use crate::container::samples::{dg2_of_blocks, face_block};

#[test]
fn links_are_followed_but_no_folder_is_walked_twice() {
    let scratch = Scratch::new();
    for name in ["g/ann/1.jpg", "store/7/1.jpg", "probes/1.jpg"] {
        scratch.write(name, jpeg(1));
    }
    for (link, target) in [
        ("g/ann/loop", ".."),
        ("g/bob", "../store/7"),
        ("g/bob-again", "../store/7"),
        ("g/broken.jpg", "nowhere"),
        ("g/cy.jpg", "../probes/1.jpg"),
        ("g/self", "self"),
        ("g/store", "../store"),
        ("g/up", ".."),
        ("g/zero.jpg", "/dev/zero"),
    ] {
        symlink(target, scratch.root.join(link)).unwrap();
    }
    let expected = [
        "g/ann/1.jpg is ann",
        "g/ann/loop passed over",
        "g/bob/1.jpg is bob",
        "g/bob-again passed over",
        "g/broken.jpg: a broken link",
        "g/cy.jpg is cy",
        "g/self: a broken link",
        "g/store/7 passed over",
        "g/up passed over",
        "g/zero.jpg: not a regular file",
    ];
    assert_lines(scratch.listing("g"), &expected);
    assert_lines(scratch.listing("g/zero.jpg"), &["g/zero.jpg: not a regular file"]);
}

#[test]
fn an_unreadable_file_or_folder_is_named_and_the_walk_goes_on() {
    let scratch = Scratch::new();
    let locked = [scratch.write("g/a.jpg", jpeg(1)), scratch.root.join("g/b")];
    scratch.write("g/b/1.jpg", jpeg(1));
    scratch.write("g/c.jpg", jpeg(1));
    let chmod = |mode| {
        for path in &locked {
            fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        }
    };
    chmod(0);
    let (lines, is_superuser) = (scratch.listing("g"), fs::read(&locked[0]).is_ok());
    chmod(0o700);
    if is_superuser {
        assert_eq!(lines.len(), 3);
    } else {
        assert_lines(lines, &["g/a.jpg: Permission", "g/b: the folder cannot", "g/c.jpg is c"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_are_not_utf8_keep_distinct_ids() {
    let scratch = Scratch::new();
    for name in [&b"\xE8.jpg"[..], b"\xE9.jpg", br"\xE9.jpg", br"a\b.jpg"] {
        scratch.write(id::path_from_bytes(name), jpeg(1));
    }
    let expected = [r"\x5CxE9.jpg is", r"a\b.jpg is", r"\xE8.jpg is", r"\xE9.jpg is"];
    assert_lines(scratch.listing(""), &expected);
    for entry in Source::open_canonical([&scratch.root]).unwrap() {
        assert_eq!(canonical_id(entry.id()), entry.id());
    }
}

#[test]
fn every_spelling_has_one_canonical_id_even_after_deletion() {
    let scratch = Scratch::new();
    let two_faces = dg2_of_blocks(&[face_block(&jpeg(1), &[]), face_block(&jpeg(2), &[])]);
    scratch.write("real/x.dg2", &two_faces);
    scratch.write("real/wow!/no#1", jpeg(1));
    scratch.write("real/a.zip", archives::zip(&[("in/y.dg2", two_faces)]));
    scratch.write("m.csv", "path\nalias/./wow!/no#1\nx-link\nzip-link.zip");
    for (link, target) in
        [("alias", "real"), ("x-link", "alias/x.dg2"), ("zip-link.zip", "real/a.zip")]
    {
        symlink(target, scratch.root.join(link)).unwrap();
    }
    let spellings = [
        ("alias/wow!/../a.zip!./in//y.dg2", "real/a.zip!in/y.dg2"),
        ("zip-link.zip!in/y.dg2#2", "real/a.zip!in/y.dg2#2"),
        ("alias//wow!/no#1", "real/wow!/no#1"),
        ("./x-link", "real/x.dg2"),
        ("x-link#2", "real/x.dg2#2"),
    ];
    let full = |name| format!("{}/{name}", scratch.root.display());
    let keys = spellings.map(|(_, key)| full(key));
    for source in ["alias/../alias", "m.csv"] {
        let faces = records(Source::open_canonical([&scratch.root.join(source)]).unwrap());
        let mut ids: Vec<_> = faces.into_iter().map(|face| face.identity.id).collect();
        ids.sort();
        assert_eq!(ids, keys);
    }
    assert_eq!(spellings.map(|(spelling, _)| canonical_id(&full(spelling))), keys);
    fs::remove_dir_all(scratch.root.join("real")).unwrap();
    assert_eq!(spellings.map(|(spelling, _)| canonical_id(&full(spelling))), keys);

    let here = fs::canonicalize(".").unwrap();
    assert_eq!(canonical_id("gone/../gone.jp2"), id::text(here.join("gone.jp2")));
}
