use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// The rows of a run with `--format jsonl`.
    pub fn rows(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not in: {}", self.stderr);
        self
    }
}

/// The command, to be run in the project's root.
pub fn command(arguments: &str) -> assert_cmd::Command {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_coeface"));
    command.current_dir(ROOT).args(arguments.split_whitespace());
    command
}

pub fn finish(command: &mut assert_cmd::Command) -> Run {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    Run { status: output.status.code().expect("no signal"), stdout, stderr }
}

/// Runs the command with `arguments`, split at spaces.
pub fn run(arguments: &str) -> Run {
    finish(&mut command(arguments))
}

/// Runs the command with `arguments`, split at spaces, and then `paths`.
pub fn run_on(arguments: &str, paths: &[&dyn AsRef<OsStr>]) -> Run {
    finish(command(arguments).args(paths))
}

/// A path in the shared data, which lies beside the project.
pub fn shared(path: &str) -> PathBuf {
    Path::new(ROOT).join("../shared").join(path)
}

/// The bytes of a file of the project.
pub fn read(path: &str) -> Vec<u8> {
    std::fs::read(Path::new(ROOT).join(path)).unwrap()
}

/// Writes a file, and the folders above it.
pub fn write(path: PathBuf, contents: impl AsRef<[u8]>) -> PathBuf {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, contents).unwrap();
    path
}
