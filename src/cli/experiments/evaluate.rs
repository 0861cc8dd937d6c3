//! `coeface evaluate`.

use std::path::PathBuf;
use std::process::ExitCode;

use coeface::source::Source;
use coeface::{Gallery, Labels, Outcome, Settings};

use crate::cli::options::ModelOptions;
use crate::cli::output::{Cell, Format, Progress, Rows, counted};

/// Measure accuracy on labelled faces
#[derive(clap::Args)]
pub struct Arguments {
    /// The known faces: a source
    gallery: PathBuf,
    /// The faces to look for: a source
    probes: PathBuf,
    #[command(flatten)]
    model: ModelOptions,
}

pub fn run(arguments: Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let settings = arguments.model.over(Settings { labels: Labels::Folder, ..Settings::default() });
    let mut progress = Progress::default();
    let strategy = arguments.model.tuning.search;
    let gallery =
        Gallery::from_source(&arguments.gallery, &settings, strategy, |face| progress.see(face))?;
    let (mut hits, mut probes) = (0, 0);
    gallery.identify(Source::open(&arguments.probes)?, 1, |outcome| {
        progress.see(&outcome);
        probes += usize::from(!matches!(outcome, Outcome::PassedOver));
        if let Outcome::Done { identity, value, .. } = outcome {
            hits += usize::from(value[0].label == identity.label);
        }
        anyhow::Ok(())
    })?;
    let mut rows = Rows::stdout(format, &["rank1", "probes"]);
    rows.push(&[Cell::Real(hits as f64 / probes as f64, 4), Cell::Integer(probes)])?;
    rows.finish()?;
    Ok(progress.finish(format_args!("Evaluated {}", counted(probes, "probe"))))
}
