//! `coeface enroll`.

use std::path::PathBuf;
use std::process::ExitCode;

use coeface::gallery::{Event, Store};
use coeface::source::{Source, canonical_id};
use coeface::{Outcome, Settings, Shard};

use super::open::{model_of, writer};
use super::report::{finish_adding, follow};
use crate::cli::options::ModelOptions;
use crate::cli::output::Progress;

/// Add faces to a stored gallery, making it if need be
///
/// Unchanged files are passed over and changed ones replaced, so a run that was stopped can simply
/// be repeated. The model is retrained as the gallery grows.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coeface enroll known.db corpora/demo/gallery
  coeface enroll part1.db corpora/demo/probes --model known.db --shard 1/2")]
pub struct Arguments {
    /// The stored gallery
    file: PathBuf,
    /// The faces to add: sources
    #[arg(required = true)]
    sources: Vec<PathBuf>,
    /// Take this gallery's model and keep it fixed, so that parts can be compared and merged
    #[arg(long, value_name = "GALLERY")]
    model: Option<PathBuf>,
    /// Enrol only the files whose ids fall to part I of N
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    #[command(flatten)]
    options: ModelOptions,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { file, sources, model, shard, options } = arguments;
    let mut progress = Progress::default();
    let source = Source::open_canonical(sources)?;
    let model = model.map(|path| model_of(&path, &options, &mut progress)).transpose()?;
    if model.is_none() && !Store::is_gallery(&file) {
        options.settings(Settings::default())?;
    }
    let (writer, _whole) = writer(&file, true)?;

    progress.begin("faces", source.size_hint().1.filter(|_| shard == Shard::default()));
    // The gallery may lie in its own source, and closing a file ends SQLite's locks on it.
    let own = canonical_id(&file.to_string_lossy());
    let inputs = source.filter(|entry| shard.holds(entry.id()) && entry.id() != own);
    let (mut follow, mut skipped) = (follow(&mut progress), false);
    let observe = |event: Event| {
        skipped |= matches!(event, Event::Read(Outcome::Skipped(_)));
        follow(event);
    };
    let tally = if let Some(model) = model {
        writer.enrol_with(inputs, &model, &options.over(model.settings().clone()), observe)
    } else {
        let settings = options.over(writer.store().summary()?.settings);
        writer.enrol(inputs, &settings, observe)
    }?;
    drop(follow);
    let read = tally.added + tally.replaced + tally.unchanged;
    // A shard may rightly get none of the files.
    let is_idle_shard = shard != Shard::default() && !skipped;
    anyhow::ensure!(read > 0 || is_idle_shard, "no face could be enrolled");
    Ok(finish_adding(progress, "Enrolled", &tally))
}
