//! The page on which a person compares the faces that `match` or `dedupe` paired.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::report::{Pair, Picture};
use coeface::examine;
use coeface::gallery::Store;
use coeface::source::Source;

use super::experiments::page;
use super::output::{check_writable, counted, write_file};

/// Pairs on a page. More would neither load quickly nor be looked at.
const MOST_PAIRS: usize = 300;

struct Lead {
    ids: [String; 2],
    distance: f32,
    verdict: &'static str,
}

/// Keeps the nearest of the pairs that it is offered.
pub struct Review {
    path: PathBuf,
    leads: Vec<Lead>,
    offered: usize,
}

/// A picture for each of `ids` that `sources` hold. They are read again, since no job keeps images.
fn pictures(sources: &[PathBuf], ids: &BTreeSet<&str>) -> anyhow::Result<HashMap<String, Picture>> {
    let mut pictures = HashMap::new();
    if let [path] = sources
        && Store::is_gallery(path)
    {
        // The file that was enrolled may have changed since; the stored thumbnail has not.
        let store = Store::open(path)?;
        for &id in ids {
            let thumbnail = store.thumbnail(id)?;
            pictures.extend(
                thumbnail
                    .map(|face| (id.to_owned(), Picture::grey(id, &examine::unstretched(&face)))),
            );
        }
        return Ok(pictures);
    }
    examine::previews(Source::revisit(sources, ids), |id, [red, green, blue]| {
        if ids.contains(id) {
            pictures.insert(id.to_owned(), Picture::colour(id, [red, green, blue]));
        }
    });
    Ok(pictures)
}

impl Review {
    /// Checks now that `path` can be written, and not after a long job.
    pub fn new(path: &Path) -> anyhow::Result<Self> {
        check_writable(path)?;
        Ok(Self { path: path.to_owned(), leads: Vec::new(), offered: 0 })
    }

    pub fn offer(&mut self, ids: [&str; 2], distance: f32, verdict: &'static str) {
        self.offered += 1;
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
            "The nearest {} of {}. Each is a lead for an examiner, not proof. This page holds \
             biometric data.",
            self.leads.len(),
            counted(self.offered, "pair"),
        ));
        page.pairs(&self.leads.iter().map(pair).collect::<Vec<_>>());
        Ok(write_file(&self.path, page.finish().as_bytes())?)
    }
}
