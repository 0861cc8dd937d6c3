//! The page on which a person compares the faces that `match` or `dedupe` paired.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::report::{Pair, Picture};
use coeface::examine;
use coeface::gallery::Store;
use coeface::plane::Plane;
use coeface::source::Source;

use super::output::{Claims, Kind, Output, counted, note, page};

/// Pairs on a page. With more it would not load quickly.
const MOST_PAIRS: usize = 2000;
/// A page with fewer hits is filled up to this number with the nearest misses.
const LEAST_PAIRS: usize = 300;

struct Lead {
    ids: [String; 2],
    distance: f32,
    verdict: String,
}

/// Keeps the nearest of the pairs that it is offered.
pub struct Review {
    output: Output,
    leads: Vec<Lead>,
    offered: usize,
    hits: usize,
}

/// A picture for each of `ids` that `sources` hold. They are read again, since no job keeps images.
fn pictures(sources: &[PathBuf], ids: &BTreeSet<&str>) -> anyhow::Result<HashMap<String, Picture>> {
    let picture = |id: &str, planes: &[Plane]| (id.to_owned(), Picture::photograph(id, planes));
    if let [path] = sources
        && Store::is_gallery(path)
    {
        // The file that was enrolled may have changed since; the stored thumbnail has not.
        let (store, mut pictures) = (Store::open(path)?, HashMap::new());
        for &id in ids {
            pictures
                .extend(store.thumbnail(id)?.map(|it| picture(id, &[examine::unstretched(&it)])));
        }
        return Ok(pictures);
    }
    let pictures = examine::previews(Source::revisit(sources, ids), |id, rgb| picture(id, &rgb));
    Ok(pictures.into_iter().collect())
}

impl Review {
    /// Claims `path` for the page of a job that reads `inputs`.
    pub fn new<'a>(
        path: &Path,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> anyhow::Result<Self> {
        let output = Claims::beside(inputs).file(path, Kind::Page)?;
        Ok(Self { output, leads: Vec::new(), offered: 0, hits: 0 })
    }

    pub fn offer(&mut self, ids: [&str; 2], distance: f32, verdict: String, is_hit: bool) {
        self.offered += 1;
        self.hits += usize::from(is_hit);
        self.leads.push(Lead { ids: ids.map(str::to_owned), distance, verdict });
        if self.leads.len() == 2 * MOST_PAIRS {
            self.keep_nearest();
        }
    }

    fn keep_nearest(&mut self) {
        self.leads.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        self.leads.truncate(MOST_PAIRS);
    }

    /// Writes the page, given the sources of the left and of the right faces.
    pub fn write(mut self, title: &str, sources: [&[PathBuf]; 2]) -> anyhow::Result<()> {
        self.keep_nearest();
        self.leads.truncate(self.hits.max(LEAST_PAIRS));
        let extent = if self.hits > MOST_PAIRS {
            let (hits, parts) = (self.hits, self.hits.div_ceil(MOST_PAIRS * 9 / 10));
            let advice = format!(
                "only the nearest {MOST_PAIRS} of {hits} hits; for the rest, run the job in parts, \
                 from --shard 1/{parts} to --shard {parts}/{parts}"
            );
            note(format_args!("note: {} shows {advice}", self.output.path().display()));
            advice
        } else {
            let pairs = counted(self.offered, "pair");
            format!("the nearest {} of {pairs}, with every hit among them", self.leads.len())
        };
        let side = |side: usize| {
            pictures(
                sources[side],
                &self.leads.iter().map(|lead| lead.ids[side].as_str()).collect(),
            )
        };
        let sides = [side(0)?, side(1)?];
        let pair = |Lead { ids, distance, verdict }: &Lead| Pair {
            summary: format!("{verdict}, at {distance:.4}"),
            pictures: [0, 1].map(|side| {
                let missing = || Picture::missing(&format!("{} (no longer readable)", ids[side]));
                sides[side].get(&ids[side]).cloned().unwrap_or_else(missing)
            }),
        };
        let mut page = page(title);
        page.paragraph(&format!(
            "This page shows {extent}. Each is a lead for an examiner, not proof. The page holds \
             biometric data."
        ));
        page.pairs(&self.leads.iter().map(pair).collect::<Vec<_>>());
        Ok(self.output.write(page.finish().as_bytes())?)
    }
}
