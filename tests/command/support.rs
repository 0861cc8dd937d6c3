use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use ndarray::{Array2, ArrayView2, s};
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

/// The pixels of an ORL photograph, such as `s1/6`.
pub fn orl(name: &str) -> Array2<u8> {
    let record = coeface::source::Record::new("", "", read(&format!("corpora/orl/{name}.jp2")));
    coeface::examine::plane(&record, 0, 0).unwrap().mapv(|sample| sample as u8)
}

/// Grey pixels as a JPEG file.
pub fn jpeg(pixels: ArrayView2<u8>, quality: u8) -> Vec<u8> {
    let (samples, mut file) = (Vec::from_iter(pixels.iter().copied()), Vec::new());
    let (width, height) = (pixels.ncols() as u16, pixels.nrows() as u16);
    let encoder = jpeg_encoder::Encoder::new(&mut file, quality);
    encoder.encode(&samples, width, height, jpeg_encoder::ColorType::Luma).unwrap();
    file
}

/// A page of `shape` with lines of dashes for text, and a photograph at each of some `[top, left]`.
pub fn page(shape: (usize, usize), photographs: &[(&str, [usize; 2])]) -> Array2<u8> {
    let is_ink =
        |row: usize, column: usize| row % 40 < 8 && (column * column / 50 + row / 40) % 7 < 4;
    let mut page = Array2::from_shape_fn(shape, |(y, x)| if is_ink(y, x) { 60 } else { 235 });
    for &(name, [top, left]) in photographs {
        page.slice_mut(s![top..top + 112, left..left + 92]).assign(&orl(name));
    }
    page
}

/// Fills `gallery` with the neutral portrait of each London person.
pub fn write_london_gallery(gallery: &Path) {
    for person in shared("faces/london").read_dir().unwrap().map(Result::unwrap) {
        if let Ok(portrait) = std::fs::read(person.path().join("neutral.jpg")) {
            write(gallery.join(person.file_name()).join("0.jpg"), portrait);
        }
    }
}
