use std::fs;
use std::io::ErrorKind;

use super::*;
use crate::search::tests::{METRICS, SHAPES, brute_force, first, random};

/// Stores each row under its number plus 100.
fn store(path: &Path, vectors: &Array2<f32>, metric: Metric) {
    let mut writer = StoredWriter::create(path, vectors.nrows(), vectors.ncols(), metric).unwrap();
    for (key, vector) in (100..).zip(vectors.rows()) {
        writer.push(key, &vector.to_vec()).unwrap();
    }
    writer.finish(&[1; 32]).unwrap();
}

fn searcher(path: &Path, strategy: Strategy) -> io::Result<Searcher> {
    StoredIndex::open(path)?.into_searcher(strategy)
}

#[test]
fn a_stored_index_is_exact_before_and_after_erasure() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index");
    for (rows, dimensions) in [(0, 3), (2, 0), (3, 5), (1024, 4), (2100, 37)] {
        let (vectors, mut queries) =
            (random(rows, dimensions, 12, SHAPES[1].1), random(7, dimensions, 12, SHAPES[1].1));
        queries.row_mut(6).fill(0.0);
        for metric in METRICS {
            store(&path, &vectors, metric);
            for (erased, stamp) in [(&[][..], [1; 32]), (&[101, 1500], [2; 32])] {
                let key = |row: usize| row as u64 + 100;
                let gone = |row| erased.contains(&key(row));
                if !erased.is_empty() {
                    let count = StoredIndex::erase(&path, erased, &stamp).unwrap();
                    assert_eq!(count, (0..rows).filter(|&row| gone(row)).count());
                }
                assert_eq!(StoredIndex::open(&path).unwrap().stamp(), stamp);
                let near = first(&brute_force(&vectors, &queries, metric), 4, |it| !gone(it.row));
                let hits = |near: &Vec<Neighbour>| {
                    Vec::from_iter(near.iter().map(|it| {
                        (key(it.row), it.distance, vectors.row(it.row).to_slice().unwrap())
                    }))
                };
                let expected: Vec<_> = near.iter().map(hits).collect();
                for strategy in [Strategy::Auto, Strategy::KdTree] {
                    let searcher = searcher(&path, strategy).unwrap();
                    // Sections pass by, are then kept, and are then found in memory.
                    for _ in 0..3 {
                        assert_eq!(searcher.nearest(queries.view(), 4).unwrap(), expected);
                    }
                }
            }
        }
    }
}

#[test]
fn a_file_that_changes_under_a_searcher_gives_an_error_or_the_same_answers() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index");
    let vectors = random(3000, 12, 15, SHAPES[0].1);
    let query = |row: usize| vectors.slice(ndarray::s![row..=row, ..]);
    let changes: [fn(&Path); 3] = [
        |path| fs::write(path, []).unwrap(),
        |path| fs::write(path, vec![0; path.metadata().unwrap().len() as usize]).unwrap(),
        |path| _ = StoredIndex::erase(path, &[2600], &[2; 32]).unwrap(),
    ];
    for change in changes {
        for searches in 0..3 {
            store(&path, &vectors, Metric::L2);
            let searcher = searcher(&path, Strategy::Auto).unwrap();
            (0..searches).for_each(|_| _ = searcher.nearest(query(0), 1).unwrap());
            change(&path);
            let unread = searcher.nearest(query(2500), 1);
            assert_eq!(unread.unwrap_err().kind(), ErrorKind::InvalidData);
            if searches == 2 {
                assert!(matches!(searcher.nearest(query(0), 1).unwrap()[0][..], [(100, 0.0, _)]));
            }
        }
    }
}

#[test]
fn erasure_does_not_give_a_damaged_section_a_new_checksum() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index");
    store(&path, &random(70, 5, 14, SHAPES[0].1), Metric::L2);
    let mut bytes = fs::read(&path).unwrap();
    bytes[200] ^= 1;
    fs::write(&path, bytes).unwrap();
    let erasure = StoredIndex::erase(&path, &[100], &[2; 32]);
    assert_eq!(erasure.unwrap_err().kind(), ErrorKind::InvalidData);
}

#[test]
fn erasure_leaves_no_trace_of_the_row() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index");
    let files = [0.5, -80.0].map(|value| {
        let mut vectors = random(100, 19, 13, SHAPES[0].1);
        vectors[(41, 3)] = value;
        store(&path, &vectors, Metric::L2);
        let _unfinished = StoredWriter::create(&path, 100, 19, Metric::L2).unwrap();
        StoredIndex::erase(&path, &[141], &[2; 32]).unwrap();
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
        fs::read(&path).unwrap()
    });
    assert_eq!(files[0], files[1]);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
    StoredIndex::delete(&path).unwrap();
    assert!(!path.exists());
}

#[test]
fn a_cut_or_foreign_file_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index");
    store(&path, &random(70, 5, 14, SHAPES[0].1), Metric::L2);
    let whole = fs::read(&path).unwrap();
    let cut = [0, 7, 40, 64, whole.len() - 1].map(|length| whole[..length].to_vec());
    let changed = (0..72).map(|at| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat());
    for bytes in cut.into_iter().chain(changed) {
        fs::write(&path, bytes).unwrap();
        assert_eq!(StoredIndex::open(&path).err().unwrap().kind(), ErrorKind::InvalidData);
        assert!(StoredIndex::erase(&path, &[100], &[0; 32]).is_err());
    }
}

#[test]
fn a_writer_given_the_wrong_rows_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = StoredWriter::create(&folder.path().join("index"), 2, 1, Metric::L2).unwrap();
    assert!(writer.push(1, &[1.0, 2.0]).is_err());
    assert!(writer.push(0, &[1.0]).is_err());
    writer.push(1, &[1.0]).unwrap();
    assert!(writer.finish(&[0; 32]).is_err());
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
