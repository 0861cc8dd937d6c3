//! Ctrl-C and a closed pipe end the command quietly, and leave nothing half-written.

use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::{ROOT, run_on};

const SIGINT: i32 = 2;

fn spawn(arguments: &str, folder: &Path) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_coeface"));
    command.args(arguments.split_whitespace().map(|word| word.replace("ROOT", ROOT)));
    command.current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped());
    command.stderr(Stdio::piped()).spawn().unwrap()
}

/// The names and sizes of all the files below `folder`.
fn files(folder: &Path) -> Vec<(String, u64)> {
    let below = |entry: std::fs::DirEntry| match entry.metadata() {
        Ok(file) if file.is_file() => vec![(entry.file_name().into_string().unwrap(), file.len())],
        _ => files(&entry.path()),
    };
    folder.read_dir().into_iter().flatten().flatten().flat_map(below).collect()
}

/// Gives a job that reads `-` more and more of ORL until it `is_under_way`, and then Ctrl-C.
fn interrupt(mut child: Child, is_under_way: impl Fn() -> bool) -> Vec<u8> {
    let mut paths = child.stdin.take().unwrap();
    let feeder = std::thread::spawn(move || {
        let path = |n: usize| format!("{ROOT}/corpora/orl/s{}/{}.jp2", n % 40 + 1, n / 40 % 10 + 1);
        (0..).try_for_each(|number| writeln!(paths, "{}", path(number)))
    });
    while !is_under_way() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().is_ok());
    let output = child.wait_with_output().unwrap();
    assert!(feeder.join().unwrap().is_err());
    assert_eq!(output.status.signal(), Some(SIGINT));
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(said.lines().all(|line| line.starts_with("warning: ")), "{said}");
    output.stdout
}

#[test]
fn ctrl_c_leaves_no_part_of_a_file_or_a_folder() {
    for job in [
        "export faces - -o out",
        "evaluate ROOT/corpora/demo/gallery - --method dct --scores scores.csv",
    ] {
        let folder = tempfile::tempdir().unwrap();
        let has_written = || files(folder.path()).iter().any(|file| file.1 > 0);
        interrupt(spawn(job, folder.path()), has_written);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0, "{job}");
    }
}

#[test]
fn ctrl_c_cuts_no_row() {
    let folder = tempfile::tempdir().unwrap();
    let mut child = spawn("match ROOT/corpora/orl/s1 - --format jsonl", folder.path());
    let mut stdout = child.stdout.take().unwrap();
    let (begun, has_begun) = std::sync::mpsc::channel();
    let reader = std::thread::spawn(move || {
        let mut rows = vec![0];
        stdout.read_exact(&mut rows).unwrap();
        begun.send(()).unwrap();
        stdout.read_to_end(&mut rows).map(|_| rows).unwrap()
    });
    interrupt(child, || has_begun.try_recv().is_ok());
    assert!(reader.join().unwrap().ends_with(b"}\n"));
}

#[test]
fn ctrl_c_leaves_a_whole_gallery_and_nothing_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let gallery = folder.path().join("known.db");
    let faces = || {
        let summary = run_on("inspect --check --format jsonl", &[&gallery]).rows();
        summary.first().map_or(0, |row| row["faces"].as_u64().unwrap())
    };
    interrupt(spawn("enroll known.db -", folder.path()), || faces() > 0);
    assert!(files(folder.path()).iter().map(|file| &file.0).eq(["known.db"]));
    assert!(faces() > 0);
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    for format in ["table", "csv", "jsonl"] {
        let job = format!("match corpora/demo/gallery corpora/orl --top 100 --format {format}");
        let mut child = spawn(&job, ROOT.as_ref());
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{format}: {output:?}");
    }
}
