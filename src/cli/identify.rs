//! `coeface match`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use coeface::source::Source;
use coeface::{Candidate, Decision, FEWEST_PEOPLE, Outcome, Settings, Shard};

use super::gallery;
use super::options::{ModelOptions, Rate};
use super::output::{Cell, Format, Progress, counted, note};
use super::review::Review;
use super::shard::{self, Share};

const FIELDS: [&str; 6] = ["probe", "rank", "candidate", "label", "distance", "decision"];

/// Find the nearest gallery faces for each probe
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coeface match corpora/demo/gallery corpora/demo/probes
  coeface match corpora/demo/gallery corpora/demo/probes --hits --format csv --review hits.html")]
pub struct Arguments {
    /// The known faces: a source or a stored gallery
    gallery: PathBuf,
    /// The faces to look for: sources
    #[arg(required = true)]
    probes: Vec<PathBuf>,
    /// Candidates for each probe
    #[arg(long, value_name = "K", default_value = "5")]
    top: NonZeroUsize,
    /// Write only the rows whose decision is match
    #[arg(long)]
    hits: bool,
    /// The share of strangers that may be called a match
    #[arg(long, value_name = "P", default_value = "0.01")]
    fpir: Rate,
    /// Also write a page that shows each hit, and the nearest misses, beside its first candidate
    #[arg(long, value_name = "FILE.html")]
    review: Option<PathBuf>,
    /// Match only the probe files whose id falls to this part of N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Decide as for a gallery of N faces, of which GALLERY is one part
    #[arg(long, value_name = "N")]
    gallery_size: Option<NonZeroUsize>,
    #[command(flatten)]
    model: ModelOptions,
}

/// Says what the decisions mean.
pub fn explain(threshold: Option<f32>, Rate(fpir): Rate) {
    match threshold {
        Some(threshold) => note(format_args!(
            "A match is a distance up to {threshold:.4}, for a false-match rate of {fpir}. \
             \"not found\" does not show absence: it may be a miss."
        )),
        None => note(format_args!(
            "Decisions need a gallery of {FEWEST_PEOPLE} people or more, who can be told apart, to \
             calibrate on."
        )),
    }
}

pub fn run(arguments: Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let probes = Source::open_all(&arguments.probes)?;
    let inputs = arguments.probes.iter().chain([&arguments.gallery]);
    let mut review =
        arguments.review.as_deref().map(|path| Review::new(path, inputs)).transpose()?;
    let mut progress = Progress::default();
    let gallery =
        gallery::open(&arguments.gallery, &arguments.model, Settings::default(), &mut progress)?;
    let size = arguments.gallery_size.map_or(0, NonZeroUsize::get).max(gallery.faces());
    let threshold = gallery.model().threshold(arguments.fpir.0, size);

    ensure!(
        threshold.is_some() || !arguments.hits,
        "--hits needs decisions, and those need a gallery of {FEWEST_PEOPLE} people or more; leave \
         it out to rank the candidates"
    );

    progress.begin("probes", probes.size_hint().1.filter(|_| arguments.shard.is_none()));
    let mut share = Share::new(arguments.shard);
    let (mut rows, mut matches) = (progress.rows(format, &FIELDS), 0);
    let probes = probes.filter(|file| share.takes(file));
    gallery.identify(probes, arguments.top.get(), |outcome| {
        progress.see(&outcome);
        let Outcome::Done { identity, value: candidates, .. } = outcome else { return Ok(()) };
        if let Some(Candidate { id, label, distance }) = candidates.first() {
            let decision = Decision::of(*distance, threshold);
            let is_hit = decision == Decision::Match;
            matches += usize::from(is_hit);
            if let Some(review) = &mut review {
                let verdict = format!("{label}: {}", decision.name());
                review.offer([&identity.id, id], *distance, verdict, is_hit);
            }
        }
        for (rank, candidate) in (1..).zip(&candidates) {
            let decision = Decision::of(candidate.distance, threshold);
            if arguments.hits && decision != Decision::Match {
                break;
            }
            rows.push(&[
                Cell::Text(&identity.id),
                Cell::Integer(rank),
                Cell::Text(&candidate.id),
                Cell::Text(&candidate.label),
                Cell::Distance(candidate.distance),
                Cell::Text(decision.name()),
            ])?;
        }
        anyhow::Ok(())
    })?;
    progress.hide();
    if arguments.shard.is_some() {
        shard::report("gallery", &gallery.listing()?);
    }
    let others = if arguments.probes.len() > 1 { " or the other sources" } else { "" };
    let nothing = format!("no probe could be matched in {}{others}", arguments.probes[0].display());
    share.finish(progress.faces(), &nothing)?;
    rows.finish()?;
    if let Some(review) = review {
        review
            .write("Candidates", [&arguments.probes, std::slice::from_ref(&arguments.gallery)])?;
    }

    explain(threshold, arguments.fpir);
    let (probes, known) = (counted(progress.faces(), "probe"), counted(gallery.faces(), "face"));
    let found = threshold.map(|_| format!(", and found {matches},")).unwrap_or_default();
    Ok(progress.finish(format_args!("Matched {probes} against {known}{found}")))
}
