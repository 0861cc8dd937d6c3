//! Kills, a full disk, other processes, and files that must be left alone.

use std::io::{BufRead, BufReader};
use std::time::Instant;

use coeface::Settings;
use coeface::gallery::{Event, Writer};
use coeface::source::Source;

use super::*;

#[test]
fn after_a_kill_the_gallery_is_whole_and_a_rerun_finishes_the_job() {
    let desk = Desk::new();
    desk.noise("a", 0..20);
    desk.noise("b", 10..60);
    let jobs = [
        "enroll g.db a --method eigenfaces --align none".into(),
        "enroll g.db b".into(),
        format!("remove g.db a/{}.pgm", name(3)),
    ];
    let mut random = ChaCha8Rng::seed_from_u64(6);
    let (mut before, mut killed) = (None, 0);
    for job in jobs {
        let start = Instant::now();
        desk.ok(&job);
        let (time, expected) = (start.elapsed(), desk.contents("g.db"));
        for _ in 0..6 {
            fs::remove_file(desk.path("g.db")).unwrap();
            before.iter().for_each(|bytes| _ = write(desk.path("g.db"), bytes));
            let mut child = desk.spawn(&job);
            std::thread::sleep(time.mul_f64(random.random()));
            child.kill().unwrap();
            killed += usize::from(!child.wait().unwrap().success());
            if desk.path("g.db").exists() {
                desk.summary("g.db");
            }
            let rerun = desk.run(&job);
            assert!(rerun.status == 0 || rerun.stderr.contains("no such id"), "{}", rerun.stderr);
            assert_eq!(desk.contents("g.db"), expected, "{job}");
        }
        before = fs::read(desk.path("g.db")).ok();
    }
    assert!(killed > 0);
}

#[cfg(unix)]
#[test]
fn a_full_disk_loses_nothing() {
    let desk = Desk::new();
    desk.noise("a", 0..10);
    desk.noise("b", 10..40);
    desk.ok("enroll whole.db a b --method eigenfaces --align none");
    desk.ok("enroll g.db a --method eigenfaces --align none");
    // Writes past a limit on the size of files fail as they do on a full disk. It is in 512 bytes.
    let mut limit = desk.path("g.db").metadata().unwrap().len() / 512;
    let mut counts = Vec::new();
    loop {
        let script = format!("trap '' XFSZ; ulimit -f {limit}; exec \"$0\" enroll g.db b");
        let mut shell = assert_cmd::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_coeface")]).current_dir(desk.path(""));
        let run = finish(&mut shell);
        if run.status == 0 {
            break;
        }
        run.exits(2).says("g.db").says("make room");
        counts.push(desk.summary("g.db")["faces"].clone());
        assert_eq!(desk.matches("g.db", "a --top 1")[0]["distance"], 0.0);
        limit += 128;
    }
    counts.dedup();
    assert_eq!(counts, [10, 40], "the disk fills once in enrolling and once in retraining");
    assert_eq!(desk.contents("g.db"), desk.contents("whole.db"));
}

#[test]
fn readers_work_during_a_write_and_a_second_writer_waits() {
    let desk = Desk::new();
    desk.people("a", 1..3, 1..3);
    desk.people("b", 3..4, 1..3);
    let (mut second, mut reads) = (None, 0);
    let meanwhile = |event: Event| {
        if matches!(event, Event::Training(_) | Event::Projected(_)) {
            assert_eq!(desk.matches("g.db", "b"), desk.matches("a", "b"));
            reads += 1;
        } else if second.is_none() {
            let mut child = desk.spawn("enroll g.db b");
            let line = BufReader::new(child.stderr.as_mut().unwrap()).lines().next();
            assert!(line.unwrap().unwrap().starts_with("waiting: another process"));
            second = Some(child);
        }
    };
    let writer = Writer::open_or_create(desk.path("g.db"), || panic!("nobody is writing")).unwrap();
    let faces = Source::open_canonical([&desk.path("a")]).unwrap();
    writer.enrol(faces, &Settings::default(), meanwhile).unwrap();
    assert!(second.unwrap().wait().unwrap().success());
    assert_eq!((reads, &desk.summary("g.db")["faces"]), (2, &6.into()));
    assert_eq!(desk.files("g.db").len(), 1);
}

#[test]
fn foreign_damaged_and_newer_files_are_named_and_left_alone() {
    let desk = Desk::new();
    desk.people("a", 1..3, 1..3);
    desk.ok("enroll sound.db a --dims 8");
    let sound = fs::read(desk.path("sound.db")).unwrap();
    let edited = |statement: &str| {
        write(desk.path("edited"), &sound);
        desk.database("edited").execute_batch(statement).unwrap();
        fs::read(desk.path("edited")).unwrap()
    };
    let flipped = |query: &str| {
        let blob: Vec<u8> =
            desk.database("sound.db").query_row(query, [], |row| row.get(0)).unwrap();
        let mut bytes = sound.clone();
        bytes[memchr::memmem::find(&sound, &blob[10..30]).unwrap()] ^= 1;
        bytes
    };
    let cases = [
        (b"notes".to_vec(), "not a "),
        (edited("PRAGMA application_id = 7"), "not a "),
        (edited("PRAGMA user_version = 99"), "newer coeface (format 99)"),
        (edited("UPDATE model SET revision = 9999"), "newer coeface (model revision 9999)"),
        (sound[..sound.len() / 2].to_vec(), "damaged"),
        (sound[..200].to_vec(), "damaged"),
        (edited("DELETE FROM faces WHERE key = 2"), "damaged"),
        (edited("UPDATE faces SET label = 'eve'"), "damaged"),
        (flipped("SELECT template FROM templates"), "damaged"),
        (flipped("SELECT model FROM model"), "damaged"),
    ];
    for (bytes, cause) in cases {
        write(desk.path("bad.db"), &bytes);
        let commands = [
            "enroll bad.db a",
            "remove bad.db a/s1/1.jp2",
            "retrain bad.db",
            "merge bad.db sound.db",
            "match bad.db a",
            "inspect bad.db",
        ];
        for command in commands {
            desk.run(command).exits(2).says("bad.db").says(cause);
        }
        assert!(fs::read(desk.path("bad.db")).unwrap() == bytes);
        assert_eq!(desk.files("bad.db").len(), 1);
    }
}
