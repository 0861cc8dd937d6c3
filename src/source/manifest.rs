//! CSV manifests, as programs, spreadsheets and people save them.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use csv::StringRecord;

use super::entry::Entry;
use super::id::Ids;
use super::record::{Identity, LabelOrigin};
use super::sniff::check_size;
use super::spreadsheet::unguarded;
use super::{limits, name};
use crate::container::eyes_at;
use crate::limits::FILE_BYTES;
use crate::plane::Eyes;

const COLUMNS: [&str; 8] =
    ["path", "label", "set", "group", "right_eye_x", "right_eye_y", "left_eye_x", "left_eye_y"];
/// Tab comes first so that it wins for a single column, where commas belong to the paths.
const DELIMITERS: [u8; 4] = [b'\t', b',', b';', b'|'];
/// What spreadsheets, R and pandas write for a missing number.
const MISSING: [&str; 8] = ["", "-", "na", "n/a", "#n/a", "nan", "null", "none"];

/// The rows of a manifest that have not been listed yet.
pub(super) struct Manifest {
    path: PathBuf,
    ids: Ids,
    header: Header,
    rows: csv::StringRecordsIntoIter<Cursor<String>>,
    /// How many entries are to come, unless a row names an archive.
    left: Option<usize>,
}

impl Manifest {
    /// Returns `None` if the file is no manifest. A `.txt` file, which is what Excel calls its
    /// tab-separated format, is one only if it has the header.
    pub(super) fn open(path: &Path, ids: Ids) -> io::Result<Option<Self>> {
        let is_table = name::ends_with(path, &[".csv", ".tsv"]);
        if !is_table && !name::ends_with(path, &[".txt"]) {
            return Ok(None);
        }
        let (text, malformed) = read_text(path)?;
        let header = match Header::find(&text) {
            Some(header) => header,
            None if !is_table => return Ok(None),
            None => return Err(io::Error::other("a manifest needs a header with a `path` column")),
        };
        if let Some(at) = text.find(char::REPLACEMENT_CHARACTER).filter(|_| malformed) {
            let line = text[..at].matches('\n').count() + 1;
            return Err(io::Error::other(format!(
                "line {line} is not UTF-8; save as \"CSV UTF-8\""
            )));
        }
        header.check().map_err(io::Error::other)?;
        let left = header.count_entries(&text)?;
        let mut rows = rows(Cursor::new(text), header.delimiter);
        rows.nth(header.row);
        Ok(Some(Self { path: path.to_owned(), ids, header, rows, left }))
    }

    fn entry(&self, row: &StringRecord) -> Entry {
        let [path, label, set, group, eyes @ ..] = self.header.cells(row);
        let line = line_of(row, self.rows.reader().get_ref().get_ref());
        let unusable = |label: &str, fault: &str| {
            let identity = Identity::from_path(self.ids.of(&self.path), Path::new(label));
            Entry::failed(identity, format!("line {line} has {fault}"))
        };
        if self.header.cells(row).iter().any(|cell| cell.len() as u64 > limits::PATH_BYTES) {
            return unusable("", &format!("a cell of more than {} bytes", limits::PATH_BYTES));
        }
        if path.is_empty() {
            return unusable(label, "no path");
        }
        let base = self.path.parent().unwrap_or(Path::new(""));
        let from_windows = path.contains('\\') && !base.join(path).exists();
        let path = if from_windows { &path.replace('\\', "/") } else { path };
        let mut entry = Entry::named(base, Path::new(path), self.ids);

        // A no-break space, as pasted from a page, must not make one person into two.
        let stated = |cell: &str| {
            (!cell.is_empty()).then(|| name::composed(unguarded(cell).replace('\u{A0}', " ")))
        };
        (entry.identity.set, entry.identity.group) = (stated(set), stated(group));
        if let Some(label) = stated(label) {
            (entry.identity.label, entry.identity.label_origin) = (label, LabelOrigin::Manifest);
        }
        match self.header.check_width(row).and_then(|()| parse_eyes(eyes)) {
            Ok(eyes) => entry.eyes = eyes,
            Err(cause) => {
                let cause = format!("line {line} of {}: {cause}", self.path.display());
                return Entry::failed(entry.identity, cause);
            }
        }
        entry
    }
}

impl Iterator for Manifest {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        // Flexible rows of valid text in memory cannot fail to parse.
        let row = self.rows.by_ref().flatten().find(|row| self.header.is_data(row))?;
        self.left = self.left.map(|left| left - 1);
        Some(self.entry(&row))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        super::size_hint(self.left)
    }
}

/// The text of a file, and whether some of it was malformed. A byte order mark selects UTF-16.
fn read_text(path: &Path) -> io::Result<(String, bool)> {
    let file = File::open(path)?;
    check_size(file.metadata()?.len())?;
    let mut bytes = Vec::new();
    file.take(FILE_BYTES).read_to_end(&mut bytes)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    // Plain UTF-8 is not copied.
    let is_plain = matches!(text, Cow::Borrowed(text) if text.len() == bytes.len());
    let mut text = if is_plain { bytes } else { text.into_owned().into_bytes() };
    // The CSV reader counts lines by LF alone, and late after CR LF.
    let mut is_after_return = false;
    text.retain_mut(|byte| {
        let is_second_half = *byte == b'\n' && is_after_return;
        is_after_return = *byte == b'\r';
        if is_after_return {
            *byte = b'\n';
        }
        !is_second_half
    });
    Ok((String::from_utf8(text).map_err(io::Error::other)?, malformed))
}

fn rows<R: Read>(text: R, delimiter: u8) -> csv::StringRecordsIntoIter<R> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).from_reader(text).into_records()
}

/// The line on which a row starts. The CSV reader gives that of any empty lines before it.
fn line_of(row: &StringRecord, text: &str) -> u64 {
    row.position().map_or(0, |position| {
        let rest = text.as_bytes().get(position.byte() as usize..).unwrap_or_default();
        position.line() + rest.iter().take_while(|&&byte| byte == b'\n').count() as u64
    })
}

/// A cell without the space around it, or the quotes that such space hid from the CSV reader.
fn tidy(cell: &str) -> &str {
    let trimmed = cell.trim();
    let unquoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    unquoted.filter(|_| cell.starts_with(' ')).unwrap_or(trimmed)
}

/// The row that names the columns.
struct Header {
    delimiter: u8,
    /// How many rows, such as a title, come before it.
    row: usize,
    cells: StringRecord,
    /// Where each of [`COLUMNS`] is.
    columns: [Option<usize>; COLUMNS.len()],
}

impl Header {
    /// The earliest row, under any delimiter, that names `path` and the most other columns.
    fn find(text: &str) -> Option<Self> {
        let text = &text[..text.floor_char_boundary(limits::TITLE_BYTES)];
        let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
            let rows = rows(text.as_bytes(), delimiter).take(limits::TITLE_ROWS).flatten();
            rows.enumerate().map(move |(row, cells)| {
                let columns =
                    COLUMNS.map(|column| cells.iter().position(|cell| names(cell, column)));
                Self { delimiter, row, cells, columns }
            })
        });
        let missing = |header: &Self| header.columns.iter().filter(|at| at.is_none()).count();
        candidates
            .filter(|header| header.columns[0].is_some())
            .min_by_key(|header| (missing(header), header.row))
    }

    fn check(&self) -> Result<(), String> {
        let count = |column| self.cells.iter().filter(|cell| names(cell, column)).count();
        if let Some(column) = COLUMNS.into_iter().find(|column| count(column) > 1) {
            return Err(format!("the header has more than one `{column}` column"));
        }
        let [_, _, _, _, eyes @ ..] = COLUMNS;
        match eyes.iter().find(|column| count(column) == 0) {
            Some(column) if eyes.iter().any(|column| count(column) > 0) => {
                Err(format!("the header has some eye columns, but not `{column}`"))
            }
            _ => Ok(()),
        }
    }

    /// Counts the entries to come, if it can, and refuses a quote that swallows the later rows.
    fn count_entries(&self, text: &str) -> io::Result<Option<usize>> {
        const END: &str = "\n\0end";
        let (mut count, mut last) = (Some(0), StringRecord::new());
        let marked = text.as_bytes().chain(END.as_bytes());
        // The reader is given a row's worth of text at a time, so a longer row runs dry.
        let mut rows = rows(marked.take(limits::ROW_BYTES), self.delimiter);
        for number in 0.. {
            let Some(row) = rows.next().transpose()? else { break };
            let allowed = rows.reader_mut().get_mut();
            if allowed.limit() == 0 {
                let (line, mebibytes) = (line_of(&row, text), limits::ROW_BYTES >> 20);
                return Err(io::Error::other(format!(
                    "too large: the row on line {line} is over {mebibytes} MiB, or a quote in it is never closed"
                )));
            }
            allowed.set_limit(limits::ROW_BYTES);
            if number > self.row && self.is_data(&last) {
                let plain = !name::is_archive(self.cells(&last)[0].as_ref());
                count = count.filter(|_| plain).map(|count| count + 1);
            }
            last = row;
        }
        if last.as_slice() != &END[1..] {
            let line = line_of(&last, text);
            return Err(io::Error::other(format!("a quote on line {line} is never closed")));
        }
        Ok(count)
    }

    /// False for an empty row, and for the header repeated where manifests were joined.
    fn is_data(&self, row: &StringRecord) -> bool {
        *row != self.cells && row.iter().any(|cell| !cell.trim().is_empty())
    }

    /// The cell under each of [`COLUMNS`], empty where there is none.
    fn cells<'a>(&self, row: &'a StringRecord) -> [&'a str; COLUMNS.len()] {
        self.columns.map(|at| at.and_then(|at| row.get(at)).map_or("", tidy))
    }

    /// A delimiter inside an unquoted cell would shift the later cells into the wrong columns.
    fn check_width(&self, row: &StringRecord) -> Result<(), String> {
        if row.iter().skip(self.cells.len()).all(|cell| cell.trim().is_empty()) {
            return Ok(());
        }
        let (cells, columns, delimiter) = (row.len(), self.cells.len(), char::from(self.delimiter));
        Err(format!(
            "{cells} cells under {columns} columns; quote any cell that holds {delimiter:?}"
        ))
    }
}

/// Whether a header's `cell` names `column`, in any case and with any word separators.
fn names(cell: &str, column: &str) -> bool {
    let letters = |text: &'_ str| text.replace([' ', '_', '-'], "");
    letters(tidy(cell)).eq_ignore_ascii_case(&letters(column))
}

fn parse_eyes(cells: [&str; 4]) -> Result<Option<Eyes>, String> {
    let is_missing = |cell: &&str| MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word));
    if cells.iter().all(is_missing) {
        return Ok(None);
    }
    if cells.iter().any(is_missing) {
        return Err("an eye coordinate is missing; give all four or none".into());
    }
    let [right_x, right_y, left_x, left_y] = cells.map(parse_coordinate);
    Ok(eyes_at([right_x?, right_y?], [left_x?, left_y?]))
}

/// A number of pixels, with a decimal point or comma.
fn parse_coordinate(cell: &str) -> Result<f32, String> {
    if let [b'1'..=b'9', b'.' | b',', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'] = cell.as_bytes() {
        return Err(format!("the eye coordinate {cell:?} is ambiguous; do not group thousands"));
    }
    // In `1,171.5`, `1.171,5` and `1 171,5`, the first mark can only group thousands.
    let ungrouped = match cell.split_once([',', '.', ' ', '\u{A0}', '\u{202F}']) {
        Some((thousands, rest)) if rest.find([',', '.']) == Some(3) => &[thousands, rest].concat(),
        _ => cell,
    };
    let number = ungrouped.replace(',', ".").parse().ok().filter(|number: &f32| number.is_finite());
    number.ok_or_else(|| format!("the eye coordinate {cell:?} is not a plain number"))
}
