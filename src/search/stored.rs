//! An index in one flat file, which opens without being read. `docs/search.md` gives the layout.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::{cast_slice, pod_read_unaligned};
use memmap2::Mmap;
use ndarray::ArrayView2;
use tempfile::NamedTempFile;

use super::Metric;
use super::codes::{self, BLOCK_ROWS, Codes, Line, TILE_ROWS};
use super::rows::Rows;
use crate::files::delete_if_present;

/// The caller's mark of what a stored index was made from, such as a hash.
pub type Stamp = [u8; 32];

/// Ends in the layout's version. It is stored in the machine's byte order like all the rest, so a
/// machine of the other order refuses the file.
const MAGIC: u64 = u64::from_le_bytes(*b"coeidx01");

/// Magic, rows, dimensions and metric; the stamp follows.
type Header = [u64; 4];
const STAMP_AT: usize = size_of::<Header>();
const KEYS_AT: usize = STAMP_AT + size_of::<Stamp>();
const METRICS: [Metric; 3] = [Metric::L2, Metric::L1, Metric::Cosine];

/// Rows that a writer holds before it writes them.
const BATCH_ROWS: usize = 32 * TILE_ROWS;

/// Ends the name of a file that is still being written.
const UNFINISHED: &str = ".unfinished";

/// The shape of an index, and the byte at which each of its parts starts.
#[derive(Clone, Copy)]
struct Layout {
    rows: usize,
    dimensions: usize,
    metric: Metric,
    presence: usize,
    vectors: usize,
    codes: usize,
    end: usize,
}

impl Layout {
    /// `None` if the sizes could overflow.
    fn new(rows: usize, dimensions: usize, metric: Metric) -> Option<Self> {
        // A row takes less than eight bytes for each of `dimensions + 16` values.
        rows.checked_add(TILE_ROWS)?.checked_mul(dimensions.checked_add(16)?)?.checked_mul(8)?;
        let presence = KEYS_AT + rows * size_of::<u64>();
        let vectors = (presence + rows).next_multiple_of(size_of::<Line>());
        let codes =
            (vectors + rows * dimensions * size_of::<f32>()).next_multiple_of(size_of::<Line>());
        let end = codes + codes::line_count(rows, dimensions) * size_of::<Line>();
        Some(Self { rows, dimensions, metric, presence, vectors, codes, end })
    }

    /// `None` unless `file` is a whole index.
    fn read(file: &[u8]) -> Option<Self> {
        let [magic, rows, dimensions, metric]: Header = pod_read_unaligned(file.get(..STAMP_AT)?);
        let metric = METRICS.into_iter().find(|&known| known as u64 == metric)?;
        let layout = Self::new(rows.try_into().ok()?, dimensions.try_into().ok()?, metric)?;
        (magic == MAGIC && layout.end == file.len()).then_some(layout)
    }

    fn vector_at(&self, row: usize) -> usize {
        self.vectors + row * self.dimensions * size_of::<f32>()
    }

    fn block_at(&self, row: usize) -> usize {
        self.codes + row / BLOCK_ROWS * codes::lines_per_block(self.dimensions) * size_of::<Line>()
    }

    /// Stored codes are not centred: a centre would outlive the erased rows that it came from.
    fn centre(&self) -> Vec<f32> {
        vec![0.0; if self.rows == 0 { 0 } else { self.dimensions }]
    }
}

/// A mapped file that holds a whole index.
#[derive(Clone)]
pub(super) struct Mapped {
    map: Arc<Mmap>,
    layout: Layout,
}

impl Mapped {
    #[allow(unsafe_code, reason = "mapping spares reading the whole file for one query")]
    fn new(file: &File) -> io::Result<Self> {
        // SAFETY: writers replace the file by renaming and never shorten it. Only `erase` changes
        // it in place; any bytes are valid values, and none after the layout is used as an offset.
        let map = Arc::new(unsafe { Mmap::map(file) }?);
        let foreign = || io::Error::new(ErrorKind::InvalidData, "not a whole search index");
        Ok(Self { layout: Layout::read(&map).ok_or_else(foreign)?, map })
    }

    pub fn vectors(&self) -> ArrayView2<'_, f32> {
        let Layout { rows, dimensions, vectors, .. } = self.layout;
        let values = cast_slice(&self.map[vectors..self.layout.vector_at(rows)]);
        ArrayView2::from_shape((rows, dimensions), values).expect("the layout was checked")
    }

    pub fn rows(&self) -> Rows<'_> {
        Rows::new(self.vectors(), &self.map[self.layout.presence..][..self.layout.rows])
    }

    pub fn codes(&self) -> Codes {
        let Layout { metric, codes: start, .. } = self.layout;
        Codes { metric, centre: self.layout.centre(), map: self.map.clone(), start }
    }

    fn keys(&self) -> &[u64] {
        cast_slice(&self.map[KEYS_AT..self.layout.presence])
    }
}

/// An index file, with a key for each row. [`Index::from_stored`](super::Index::from_stored)
/// searches it.
pub struct StoredIndex(Mapped);

impl StoredIndex {
    /// Maps the file. One that is cut short or is no index gives [`ErrorKind::InvalidData`].
    pub fn open(path: &Path) -> io::Result<Self> {
        Mapped::new(&File::open(path)?).map(Self)
    }

    /// The stamp of the last write or erasure.
    pub fn stamp(&self) -> Stamp {
        pod_read_unaligned(&self.0.map[STAMP_AT..KEYS_AT])
    }

    /// The key of a row, unless it has been erased, as it may have been since a search found it.
    pub fn key(&self, row: usize) -> Option<u64> {
        self.0.rows().contains(row).then(|| self.0.keys()[row])
    }

    pub(super) fn mapped(&self) -> Mapped {
        self.0.clone()
    }

    /// Overwrites with zeros all that the file holds of the rows with these keys, deletes unfinished
    /// copies of it, and returns the number of rows. Other rows keep their numbers. The new stamp is
    /// written last, so an interrupted erasure leaves the old one.
    pub fn erase(path: &Path, keys: &[u64], stamp: &Stamp) -> io::Result<usize> {
        delete_unfinished(path)?;
        let file = File::options().read(true).write(true).open(path)?;
        let mapped = Mapped::new(&file)?;
        let keys: HashSet<_> = keys.iter().collect();
        let (layout, rows) = (mapped.layout, mapped.rows());
        let doomed = |&row: &usize| keys.contains(&mapped.keys()[row]) && rows.contains(row);
        let doomed: Vec<usize> = (0..layout.rows).filter(doomed).collect();
        for &row in &doomed {
            let block = &mapped.map[layout.block_at(row)..layout.block_at(row + BLOCK_ROWS)];
            let mut block: Vec<Line> = cast_slice(block).to_vec();
            block.iter_mut().for_each(|line| line[row % BLOCK_ROWS] = 0);
            write_at(&file, layout.presence + row, &[0])?;
            write_at(&file, layout.vector_at(row), cast_slice(&layout.centre()))?;
            write_at(&file, layout.block_at(row), cast_slice(&block))?;
            write_at(&file, KEYS_AT + row * size_of::<u64>(), &[0; size_of::<u64>()])?;
        }
        file.sync_data()?;
        write_at(&file, STAMP_AT, stamp)?;
        file.sync_data()?;
        Ok(doomed.len())
    }

    /// Deletes the file, if there is one, and unfinished copies of it.
    pub fn delete(path: &Path) -> io::Result<()> {
        delete_unfinished(path)?;
        delete_if_present(path)
    }
}

/// Writes a [`StoredIndex`] row by row. The file, which only its owner can read, appears whole or
/// not at all.
pub struct StoredWriter {
    file: NamedTempFile,
    path: PathBuf,
    layout: Layout,
    written: usize,
    keys: Vec<u64>,
    values: Vec<f32>,
}

impl StoredWriter {
    /// Starts an index of exactly `rows` rows, to be searched by `metric`.
    pub fn create(path: &Path, rows: usize, dimensions: usize, metric: Metric) -> io::Result<Self> {
        let layout = Layout::new(rows, dimensions, metric).ok_or(ErrorKind::FileTooLarge)?;
        let (folder, prefix) = folder_and_prefix(path);
        let file =
            tempfile::Builder::new().prefix(&prefix).suffix(UNFINISHED).tempfile_in(folder)?;
        file.as_file().set_len(layout.end as u64)?;
        Ok(Self { file, path: path.into(), layout, written: 0, keys: vec![], values: vec![] })
    }

    /// Adds the next row.
    pub fn push(&mut self, key: u64, vector: &[f32]) -> io::Result<()> {
        if vector.len() != self.layout.dimensions
            || self.written + self.keys.len() == self.layout.rows
        {
            return Err(self.wrong_shape());
        }
        self.keys.push(key);
        self.values.extend(vector);
        if self.keys.len() == BATCH_ROWS { self.write_batch() } else { Ok(()) }
    }

    /// Puts the file in place of any other at its path.
    pub fn finish(mut self, stamp: &Stamp) -> io::Result<()> {
        self.write_batch()?;
        let Layout { rows, dimensions, metric, .. } = self.layout;
        if self.written != rows {
            return Err(self.wrong_shape());
        }
        let header: Header = [MAGIC, rows as u64, dimensions as u64, metric as u64];
        write_at(self.file.as_file(), 0, &[cast_slice(&header), &stamp[..]].concat())?;
        self.file.as_file().sync_all()?;
        self.file.persist(&self.path)?;
        Ok(())
    }

    fn write_batch(&mut self) -> io::Result<()> {
        let (layout, first, count) = (self.layout, self.written, self.keys.len());
        let vectors = ArrayView2::from_shape((count, layout.dimensions), &self.values);
        let rows = Rows::new(vectors.expect("each row's length was checked"), &[]);
        let mut lines = vec![Line::default(); codes::line_count(count, layout.dimensions)];
        codes::encode(rows, layout.metric, &layout.centre(), &mut lines);
        let file = self.file.as_file();
        write_at(file, KEYS_AT + first * size_of::<u64>(), cast_slice(&self.keys))?;
        write_at(file, layout.presence + first, &vec![1; count])?;
        write_at(file, layout.vector_at(first), cast_slice(&self.values))?;
        write_at(file, layout.block_at(first), cast_slice(&lines))?;
        self.written += count;
        self.keys.clear();
        self.values.clear();
        Ok(())
    }

    fn wrong_shape(&self) -> io::Error {
        let Layout { rows, dimensions, .. } = self.layout;
        let message = format!("the search index takes {rows} rows of {dimensions} values");
        io::Error::new(ErrorKind::InvalidInput, message)
    }
}

fn write_at(mut file: &File, offset: usize, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset as u64))?;
    file.write_all(bytes)
}

/// Where the unfinished copies of a file lie, and how their names start.
fn folder_and_prefix(path: &Path) -> (&Path, OsString) {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let mut prefix = path.file_name().unwrap_or_default().to_owned();
    prefix.push(".");
    (folder.unwrap_or(Path::new(".")), prefix)
}

/// A writer that was killed leaves rows behind. One that still runs will fail to finish.
fn delete_unfinished(path: &Path) -> io::Result<()> {
    let (folder, prefix) = folder_and_prefix(path);
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        let rest = name.as_encoded_bytes().strip_prefix(prefix.as_encoded_bytes());
        let random = rest.and_then(|rest| rest.strip_suffix(UNFINISHED.as_bytes()));
        if random.is_some_and(|random| random.iter().all(u8::is_ascii_alphanumeric)) {
            delete_if_present(&folder.join(name))?;
        }
    }
    Ok(())
}
