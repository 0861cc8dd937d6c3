//! No output replaces an input, or a file of another kind.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::support::{Run, command, finish, read, write};

/// Each way to write one file, whose name follows, with the extension that suits it.
const JOBS: [(&str, &str); 12] = [
    ("match faces faces --method dct --review", "html"),
    ("dedupe faces --same photo --review", "html"),
    ("bench faces --method dct --limit 2 --routes compressed --report", "html"),
    ("evaluate faces --split 1 --method dct --report", "html"),
    ("evaluate faces --split 1 --method dct --scores", "csv"),
    ("evaluate faces --split 1 --method dct --cmc", "csv"),
    ("evaluate faces --split 1 --method dct --det", "csv"),
    ("export templates faces --method dct -o", "npy"),
    ("export plane faces/s1/1.jp2 -o", "npy"),
    ("export plane faces/s1/1.jp2 -o", "png"),
    ("export coefficients faces/s1/1.jp2 -o", "npz"),
    ("enroll --method dct", "db faces"),
];

/// A folder to work in, with four photographs under `faces`.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        for name in ["s1/1.jp2", "s1/2.jp2", "s2/1.jp2", "s2/2.jp2"] {
            write(desk.path("faces").join(name), read(&format!("corpora/orl/{name}")));
        }
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn run(&self, job: &str) -> Run {
        finish(command(job).current_dir(&self.0))
    }

    /// The job must fail for `cause`, and change no file.
    #[track_caller]
    fn refuses(&self, job: &str, cause: &str) {
        let before = contents(self.0.path());
        let run = self.run(job);
        assert!(contents(self.0.path()) == before, "{job}");
        assert!(run.status == 2 && run.stderr.contains(cause), "{job}: {}", run.stderr);
    }
}

fn contents(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| contents(&entry.unwrap().path())).collect(),
        Err(_) => [(path.to_owned(), std::fs::read(path).unwrap())].into(),
    }
}

fn zip_archive() -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file("a.jp2", zip::write::SimpleFileOptions::default()).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn no_command_replaces_a_file_of_another_kind_whatever_its_name() {
    let desk = Desk::new();
    let others = [zip_archive(), read("corpora/orl/s3/1.jp2"), b"path,label\na.jp2,ann\n".into()];
    for other in others {
        for name in ["html", "csv", "npy", "npz", "png", "db"] {
            write(desk.path(&format!("x.{name}")), &other);
        }
        for (job, extension) in JOBS {
            desk.refuses(&format!("{job} x.{extension}"), "not a");
        }
        desk.refuses("reproduce dtcwt-kpca faces --report x.html", "is not an HTML page");
        for name in ["results.csv", "report.html"] {
            let file = write(desk.path("out").join(name), &other);
            desk.refuses("sweep faces --split 1 -o out", name);
            std::fs::remove_file(file).unwrap();
        }
        for name in ["new-index", "new-lock", "new-journal", "new-unfinished"] {
            let file = write(desk.path(name), &other);
            desk.refuses("enroll new faces", name);
            std::fs::remove_file(file).unwrap();
        }
    }
    write(desk.path("old/manifest.csv"), "kept");
    desk.refuses("export faces faces -o absent/../old", "exists");
}

#[test]
fn a_job_replaces_its_own_output_and_an_empty_file() {
    let desk = Desk::new();
    for (number, (job, extension)) in JOBS.into_iter().enumerate() {
        let name = format!("{number}.{}", extension.split(' ').next().unwrap());
        let file = write(desk.path(&name), "");
        for _ in 0..2 {
            desk.run(&format!("{job} {number}.{extension}")).exits(0);
        }
        assert!(file.metadata().unwrap().len() > 0, "{job}");
    }
    desk.refuses("evaluate faces --split 1 --cmc 6.csv", "is not an earlier table");
    desk.refuses("evaluate faces --split 1 --cmc new.csv --det ./new.csv", "two outputs");
    for _ in 0..2 {
        desk.run("match faces faces --method dct --review faces/hits.html").exits(0);
    }
}

#[test]
fn an_input_is_not_replaced_even_by_its_own_kind() {
    let desk = Desk::new();
    desk.run("export plane faces/s1/1.jp2 -o faces/s1/3.png").exits(0);
    desk.run("export plane faces/s1/1.jp2 -o a.npy").exits(0);
    write(desk.path("faces/notes.html"), "<!doctype html>");
    write(desk.path("list.csv"), "path\nfaces/s1/1.jp2\nfaces/../a.npy\n");
    desk.refuses("export plane faces/s1/3.png -o faces/s1/../s1/3.png", "is an input");
    desk.refuses("match faces faces --review faces/notes.html", "is an input");
    desk.refuses("export templates list.csv -o a.npy", "is an input");
    desk.refuses("evaluate faces list.csv --scores list.csv", "is an input");
    #[cfg(unix)]
    {
        let link = |target, name| std::os::unix::fs::symlink(desk.path(target), desk.path(name));
        link("a.npy", "faces/link").and(link("faces/s1/3.png", "link.png")).unwrap();
        std::fs::hard_link(desk.path("faces/s1/3.png"), desk.path("hard.png")).unwrap();
        desk.refuses("export templates faces -o a.npy", "is an input");
        desk.refuses("export plane faces/s1/3.png -o link.png", "is an input");
        desk.refuses("export plane faces/s1/3.png -o hard.png", "is an input");
    }
}

#[test]
fn a_dash_is_standard_output_and_never_a_file() {
    let desk = Desk::new();
    for (job, extension) in JOBS.into_iter().filter(|job| ["csv", "npy", "npz"].contains(&job.1)) {
        let name = format!("x.{extension}");
        desk.run(&format!("{job} {name}")).exits(0);
        let piped = command(&format!("{job} -")).current_dir(&desk.0).output().unwrap();
        assert_eq!(piped.stdout, std::fs::read(desk.path(&name)).unwrap(), "{job}");
        std::fs::remove_file(desk.path(&name)).unwrap();
    }
    assert!(desk.run("match faces faces --review -").exits(0).stdout.starts_with("<!DOCTYPE"));
    desk.refuses("export faces faces -o -", "standard output");
    desk.refuses("sweep faces --split 1 -o -", "standard output");
    desk.refuses("enroll - faces", "cannot be named -");
    assert!(!desk.path("-").exists());
}

#[cfg(unix)]
#[test]
fn an_output_that_is_a_link_is_followed() {
    let desk = Desk::new();
    std::os::unix::fs::symlink("real.npy", desk.path("link.npy")).unwrap();
    for _ in 0..2 {
        desk.run("export plane faces/s1/1.jp2 -o link.npy").exits(0);
        assert!(desk.path("link.npy").is_symlink() && desk.path("real.npy").is_file());
    }
}
