//! `coeface match`.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use coeface::source::Source;
use coeface::{Outcome, Settings};

use super::gallery;
use super::options::ModelOptions;
use super::output::{Cell, Format, Progress, Rows, counted};

/// Find the nearest gallery faces for each probe
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coeface match corpora/demo/gallery corpora/demo/probes
  coeface match known/ archive.zip --top 1 --format csv > matches.csv")]
pub struct Arguments {
    /// The known faces: a source
    gallery: PathBuf,
    /// The faces to look for: sources
    #[arg(required = true)]
    probes: Vec<PathBuf>,
    /// Candidates for each probe
    #[arg(long, value_name = "K", default_value = "5")]
    top: NonZeroUsize,
    #[command(flatten)]
    model: ModelOptions,
}

pub fn run(arguments: Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let probes = Source::open_all(arguments.probes)?;
    let mut progress = Progress::default();
    let gallery =
        gallery::open(&arguments.gallery, &arguments.model, Settings::default(), &mut progress)?;

    progress.begin("probes", probes.size_hint().1);
    if std::io::stdout().is_terminal() {
        progress.hide();
    }
    let mut rows = Rows::stdout(format, &["probe", "rank", "candidate", "label", "distance"]);
    gallery.identify(probes, arguments.top.get(), |outcome| {
        progress.see(&outcome);
        let Outcome::Done { identity, value: candidates, .. } = outcome else { return Ok(()) };
        (1..).zip(&candidates).try_for_each(|(rank, candidate)| {
            anyhow::Ok(rows.push(&[
                Cell::Text(&identity.id),
                Cell::Integer(rank),
                Cell::Text(&candidate.id),
                Cell::Text(&candidate.label),
                Cell::Distance(candidate.distance),
            ])?)
        })
    })?;
    anyhow::ensure!(progress.faces() > 0, "no probe could be matched");
    rows.finish()?;
    let (probes, known) = (counted(progress.faces(), "probe"), counted(gallery.faces(), "face"));
    Ok(progress.finish(format_args!("Matched {probes} against {known}")))
}
