//! `match GALLERY -`, kept running as a case system would.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use super::*;

/// Only a command that waits for more input would take this long.
const FOREVER: Duration = Duration::from_secs(120);

/// Starts a match on `g.db`, and gives a way to ask it for a file's first candidate.
fn server(desk: &Desk, threads: usize) -> impl FnMut(&str) -> Value {
    let mut child = Command::new(env!("CARGO_BIN_EXE_coeface"))
        .args(format!("match g.db - --top 1 --format jsonl --threads {threads}").split(' '))
        .current_dir(desk.path(""))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(output).lines().for_each(|line| _ = sender.send(line.unwrap()));
        child.wait()
    });
    move |path| {
        writeln!(input, "{path}").unwrap();
        serde_json::from_str(&lines.recv_timeout(FOREVER).unwrap()).unwrap()
    }
}

#[test]
fn a_small_open_gallery_sees_enrolments_and_erasures() {
    // `local` is retrained by each change, and `compact` never.
    for (method, threads) in [("compact", 1), ("local", 2)] {
        let desk = Desk::new();
        desk.people("a", 1..6, 1..3);
        desk.people("b", 6..7, 1..3);
        desk.ok(&format!("enroll g.db a --method {method}"));
        let mut ask = server(&desk, threads);
        assert_eq!(ask("a/s2/1.jp2")["label"], "s2");
        assert_ne!(ask("b/s6/1.jp2")["label"], "s6");
        desk.ok("enroll g.db b");
        assert_eq!(ask("b/s6/1.jp2")["label"], "s6");
        desk.ok("remove g.db --label s2");
        assert_ne!(ask("a/s2/1.jp2")["label"], "s2");
        assert_eq!(ask("b/s6/1.jp2")["label"], "s6");
    }
}

#[test]
fn a_large_open_gallery_sees_enrolments_and_erasures() {
    let desk = indexed();
    let mut ask = server(&desk, 2);
    let [old, new] = [7, INDEXED].map(|number| format!("a/{}.pgm", name(number)));
    assert_eq!(ask(&old)["candidate"], desk.id(&old));
    desk.noise("a", INDEXED..INDEXED + 1);
    assert_ne!(ask(&new)["candidate"], desk.id(&new));
    desk.ok(&format!("enroll g.db {new}"));
    assert_eq!(ask(&new)["candidate"], desk.id(&new));
    desk.ok(&format!("remove g.db {old}"));
    assert_ne!(ask(&old)["candidate"], desk.id(&old));

    // As on a network file system, where a changed copy is renamed into place.
    fs::copy(desk.path("g.db"), desk.path("next.db")).unwrap();
    desk.ok(&format!("remove next.db {new}"));
    fs::rename(desk.path("next.db"), desk.path("g.db")).unwrap();
    assert_ne!(ask(&new)["candidate"], desk.id(&new));
}
