//! Ctrl-C and a closed pipe end the command quietly, and leave nothing half-written.

use std::io::{Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::{ROOT, run_on};

const SIGHUP: i32 = 1;
const SIGINT: i32 = 2;
const SIGTERM: i32 = 15;

fn spawn(arguments: &str, folder: &Path) -> Child {
    spawn_ignoring(&[], arguments, folder)
}

/// Starts a job that ignores these signals and no others, however the tests were started.
#[allow(unsafe_code, reason = "what a signal does is set between fork and exec")]
fn spawn_ignoring(ignored: &'static [i32], arguments: &str, folder: &Path) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_coeface"));
    // SAFETY: `signal` may be called in a forked child.
    unsafe {
        command.pre_exec(move || {
            for signal in [SIGHUP, SIGINT, SIGTERM] {
                let is_ignored = ignored.contains(&signal);
                libc::signal(signal, if is_ignored { libc::SIG_IGN } else { libc::SIG_DFL });
            }
            Ok(())
        })
    };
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

/// Gives a job that reads `-` more and more of ORL until it `is_under_way`, and then `signals`.
/// It must die of the last.
fn interrupt(mut child: Child, signals: &[i32], is_under_way: impl Fn() -> bool) -> Vec<u8> {
    let mut paths = child.stdin.take().unwrap();
    let feeder = std::thread::spawn(move || {
        let path = |n: usize| format!("{ROOT}/corpora/orl/s{}/{}.jp2", n % 40 + 1, n / 40 % 10 + 1);
        (0..).try_for_each(|number| writeln!(paths, "{}", path(number)))
    });
    while !is_under_way() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(5));
    }
    for signal in signals {
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
    let output = child.wait_with_output().unwrap();
    assert!(feeder.join().unwrap().is_err());
    assert_eq!(output.status.signal(), signals.last().copied());
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(said.lines().all(|line| line.starts_with("warning: ")), "{said}");
    output.stdout
}

#[test]
fn a_signal_leaves_no_part_of_a_file_or_a_folder() {
    for job in [
        "export faces - -o out",
        "evaluate ROOT/corpora/demo/gallery - --method dct --scores scores.csv",
    ] {
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            let folder = tempfile::tempdir().unwrap();
            let has_written = || files(folder.path()).iter().any(|file| file.1 > 0);
            interrupt(spawn(job, folder.path()), &[signal], has_written);
            assert_eq!(folder.path().read_dir().unwrap().count(), 0, "{job}");
        }
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let folder = tempfile::tempdir().unwrap();
    let child = spawn_ignoring(&[SIGHUP, SIGINT], "export faces - -o out", folder.path());
    interrupt(child, &[SIGHUP, SIGINT, SIGTERM], || !files(folder.path()).is_empty());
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
    interrupt(child, &[SIGINT], || has_begun.try_recv().is_ok());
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
    interrupt(spawn("enroll known.db -", folder.path()), &[SIGINT], || faces() > 0);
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
