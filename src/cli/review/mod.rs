//! The page on which an examiner goes through what `screen`, `match` or `dedupe` found.

mod pictures;

use std::path::{Path, PathBuf};

use coeface::source::Identity;

use super::output::{Claims, Kind, Output, counted, note, page};
use crate::report::{Card, Case};

/// Cases on a page. With more it would not load quickly.
const MOST_CASES: usize = 2000;
/// The faces that one case shows besides its own.
const MOST_COMPARED: usize = 20;

/// The verdicts that an examiner can give on a pair of faces.
pub const ON_FACES: [&str; 3] = ["same person", "different people", "unsure"];

/// A card that is yet to get its picture, and the number of the sources that hold it.
pub type Side = (usize, Card);

/// A case and its place on the page: suspicious ones first, then by `order`.
struct Lead {
    order: (usize, f32),
    sides: Vec<Side>,
    is_suspicious: bool,
}

/// Keeps the most pressing of the cases that it is offered.
pub struct Review {
    output: Output,
    leads: Vec<Lead>,
    offered: usize,
    suspicious: usize,
}

/// The card of a face, with nothing found of it yet.
pub fn card(face: &Identity) -> Card {
    let Identity { id, label, columns, .. } = face.clone();
    Card { id, label, columns: columns.into(), ..Card::default() }
}

impl Review {
    /// Starts a page that will go to `output`.
    pub fn new(output: Output) -> Self {
        Self { output, leads: Vec::new(), offered: 0, suspicious: 0 }
    }

    /// Claims `path`, if one was given, for the page of a job that reads `inputs`.
    pub fn claim<'a>(
        path: Option<&Path>,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> anyhow::Result<Option<Self>> {
        let output = path.map(|path| Claims::beside(inputs).file(path, Kind::Page));
        Ok(output.transpose()?.map(Self::new))
    }

    pub fn offer(&mut self, mut sides: Vec<Side>, order: (usize, f32), is_suspicious: bool) {
        self.offered += 1;
        self.suspicious += usize::from(is_suspicious);
        if sides.len() > 1 + MOST_COMPARED {
            let more = sides.drain(1 + MOST_COMPARED..).count();
            sides[0].1.reason += &format!(" ({more} farther faces are not shown)");
        }
        self.leads.push(Lead { order, sides, is_suspicious });
        if self.leads.len() == 2 * MOST_CASES {
            self.keep_first(MOST_CASES);
        }
    }

    fn keep_first(&mut self, count: usize) {
        let class = |lead: &Lead| (!lead.is_suspicious, lead.order.0);
        self.leads.sort_by(|a, b| class(a).cmp(&class(b)).then(a.order.1.total_cmp(&b.order.1)));
        self.leads.truncate(count);
    }

    /// What the page says of the cases that it leaves out.
    fn extent(&self) -> String {
        let (shown, all) = (self.leads.len(), counted(self.offered, "case"));
        let (left_out, suspicious) = (self.offered - shown, self.suspicious);
        if left_out == 0 {
            return format!("all {all}, of which {suspicious} call for a look");
        }
        if suspicious <= shown {
            return format!(
                "{shown} of {all}, with all {suspicious} that call for a look; {left_out} are left out"
            );
        }
        let parts = suspicious.div_ceil(MOST_CASES * 9 / 10);
        let extent = format!(
            "only {shown} of {all}; {left_out} are left out, of which {} call for a look. For those, \
             run the job in parts, from --shard 1/{parts} to --shard {parts}/{parts}",
            suspicious - shown
        );
        note(format_args!("note: {} shows {extent}", self.output.path().display()));
        extent
    }

    /// Writes the page. If there are fewer suspicious cases than `least`, others make up the number.
    pub fn write(
        mut self,
        title: &str,
        verdicts: [&str; 3],
        least: usize,
        sources: [&[PathBuf]; 2],
    ) -> anyhow::Result<()> {
        self.keep_first(self.suspicious.max(least).min(MOST_CASES));
        let mut page = page(title);
        page.paragraph(&format!(
            "This page shows {}. Each is a lead for an examiner, not proof. The page holds \
             biometric data.",
            self.extent()
        ));
        let sides = self.leads.iter_mut().flat_map(|lead| {
            let is_suspicious = lead.is_suspicious;
            lead.sides.iter_mut().map(move |side| (is_suspicious, side))
        });
        pictures::add(sides.collect(), sources)?;
        let case = |Lead { sides, is_suspicious, .. }| Case {
            cards: sides.into_iter().map(|(_, card)| card).collect(),
            is_suspicious,
        };
        page.cases(&Vec::from_iter(self.leads.into_iter().map(case)), verdicts);
        Ok(self.output.write(page.finish().as_bytes())?)
    }
}
