//! The findings as rows, with the office's own columns for both sides.

use std::io::{self, Write};

use coeface::screen::{Case, Row};
use coeface::source::Identity;

use crate::cli::output::{Cell, Format, Rows, with_columns};

const FIELDS: [&str; 8] = [
    "application",
    "label",
    "finding",
    "candidate",
    "candidate_label",
    "distance",
    "threshold",
    "reason",
];

fn cells<'a>(face: Option<&'a Identity>, names: &'a [String]) -> impl Iterator<Item = Cell<'a>> {
    names.iter().map(move |name| face.and_then(|face| face.columns.get(name)).into())
}

/// The rows of a batch.
pub struct Findings<W: Write> {
    rows: Rows<W>,
    /// The names of the applicant's columns, and of the candidate's.
    own: Vec<String>,
    theirs: Vec<String>,
}

/// Rows on standard output, with the columns of the `applications` and of the `register`.
pub fn findings(
    applications: Vec<String>,
    register: Vec<String>,
    format: Format,
) -> Findings<impl Write> {
    // A candidate may be a face of the register or another application.
    let (own, mut theirs) = (applications, register.clone());
    theirs.extend(own.iter().filter(|name| !register.contains(name)).cloned());
    let prefixed = theirs.iter().map(|name| format!("candidate_{name}"));
    let fields = with_columns(&FIELDS, own.iter().cloned().chain(prefixed));
    Findings { rows: Rows::stdout(format, &fields), own, theirs }
}

impl<W: Write> Findings<W> {
    pub fn push(&mut self, case: &Case) -> io::Result<()> {
        let Self { rows, own, theirs } = self;
        for Row { finding, counterpart, threshold, reason, .. } in &case.rows {
            let other = counterpart.as_ref().map(|it| &it.identity);
            let fixed = [
                Cell::Text(&case.application.id),
                Cell::Text(&case.application.label),
                Cell::Text(finding.name()),
                other.map(|face| &*face.id).into(),
                other.map(|face| &*face.label).into(),
                counterpart.as_ref().map_or(Cell::Empty, |it| Cell::Distance(it.distance)),
                threshold.map_or(Cell::Empty, Cell::Distance),
                Cell::Text(reason),
            ];
            let columns = cells(Some(&case.application), own).chain(cells(other, theirs));
            rows.push(&Vec::from_iter(fixed.into_iter().chain(columns)))?;
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<()> {
        self.rows.finish()
    }
}
