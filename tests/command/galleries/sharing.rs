//! A gallery's file among other programs and other threads.

use std::io::{BufRead, BufReader};
use std::process::Child;

use coeface::gallery::Writer;
use coeface::source::Source;

use super::*;

fn small() -> Desk {
    let desk = Desk::new();
    desk.noise("a", 0..5);
    desk.ok(&format!("enroll g.db a {QUICK}"));
    desk
}

fn mentions(desk: &Desk, number: usize) -> bool {
    let has =
        |file| memchr::memmem::find(&fs::read(file).unwrap(), name(number).as_bytes()).is_some();
    desk.files("g.db").iter().any(has)
}

#[test]
fn in_wal_mode_a_face_is_erased_or_the_job_is_refused() {
    let (desk, job) = (small(), format!("remove g.db {}", paths(0..1)));
    let other = desk.database("g.db");
    other.execute_batch("PRAGMA journal_mode = WAL; UPDATE faces SET label = label").unwrap();
    desk.run(&job).exits(2).says("WAL mode");
    assert_eq!(desk.matches("g.db", "a --top 1").len(), 5);
    drop(other);
    assert!(mentions(&desk, 0));
    desk.ok(&job);
    assert!(!mentions(&desk, 0) && desk.files("g.db").len() == 1);

    let writer = Writer::open(desk.path("g.db"), || {}).unwrap();
    let other = desk.database("g.db");
    other.execute_batch("PRAGMA journal_mode = WAL; UPDATE faces SET label = label").unwrap();
    let refusal = writer.remove(&[desk.id(paths(1..2).trim())], |_| {}).unwrap_err();
    assert!(refusal.to_string().contains("WAL mode"), "{refusal}");
}

#[test]
fn waiting_behind_a_long_reader_is_announced() {
    let desk = small();
    let reader = desk.database("g.db");
    reader.execute_batch("BEGIN; CREATE TEMP TABLE seen AS SELECT id FROM faces").unwrap();
    let waiting = |job: &str| {
        let mut child = desk.spawn(job);
        let line = BufReader::new(child.stderr.as_mut().unwrap()).lines().next();
        assert_eq!(line.unwrap().unwrap(), "waiting: another process is using g.db");
        child
    };
    // The writer waits for the reader, and a new reader for the writer.
    let children: [Child; 2] =
        [&format!("remove g.db {}", paths(0..1)), "export templates g.db -o t.npy"].map(waiting);
    drop(reader);
    assert!(children.map(|mut child| child.wait().unwrap().success()) == [true; 2]);
}

#[cfg(target_os = "linux")]
#[test]
fn looking_at_a_gallery_keeps_the_locks_that_the_process_has_on_it() {
    use std::os::unix::fs::MetadataExt;

    let desk = small();
    let path = desk.path("g.db");
    fs::hard_link(&path, desk.path("a/link")).unwrap();
    let inode = format!(":{} ", path.metadata().unwrap().ino());
    let is_locked = || fs::read_to_string("/proc/locks").unwrap().contains(&inode);
    // `choose` runs within the snapshot, where another thread might do the same.
    let choose = |own| {
        assert!(is_locked());
        assert!(
            Store::is_gallery(&path) && Store::open(&path).is_ok() && Source::open(&path).is_err()
        );
        Source::open(desk.path("a")).unwrap().for_each(|entry| _ = entry.read());
        assert!(is_locked());
        own
    };
    Gallery::from_store(Store::open(&path).unwrap(), choose, Strategy::Auto).unwrap();
    assert!(!is_locked());
}
