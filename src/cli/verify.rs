//! `coeface verify`.

use std::path::PathBuf;
use std::process::ExitCode;

use coeface::{Decision, Model, Outcome, Settings};

use super::options::{ModelOptions, Rate, one_face};
use super::output::{Cell, Format, Progress, Rows};
use super::{gallery, identify};

/// Compare two faces
#[derive(clap::Args)]
#[command(after_help = "Example:
  coeface verify corpora/orl/s1/6.jp2 corpora/orl/s1/7.jp2 --gallery corpora/demo/gallery")]
pub struct Arguments {
    /// An image or a record; write FILE#2 for its second face
    a: PathBuf,
    /// Another
    b: PathBuf,
    /// Faces of the same kind, to train and calibrate on; without them the decision is undecided
    #[arg(long)]
    gallery: Option<PathBuf>,
    /// The share of pairs of strangers that may be called a match
    #[arg(long, value_name = "P", default_value = "0.01")]
    fpir: Rate,
    #[command(flatten)]
    model: ModelOptions,
}

pub fn run(arguments: Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let pair = [one_face(&arguments.a)?, one_face(&arguments.b)?];
    let mut progress = Progress::default();
    let (known, own);
    let model = if let Some(path) = &arguments.gallery {
        known = gallery::open(path, &arguments.model, Settings::default(), &mut progress)?;
        known.model()
    } else {
        let settings =
            arguments.model.settings(Settings { uncalibrated: true, ..Settings::default() })?;
        let mut unreadable = None;
        let trained = Model::train(pair.iter().cloned(), &settings, |outcome| {
            if let Outcome::Skipped(skip) = outcome {
                unreadable.get_or_insert(skip.clone());
            }
        });
        own = unreadable.map_or_else(|| anyhow::Ok(trained?), |skip| Err(skip.into()))?;
        &own
    };
    let (distance, threshold) = (model.distance(&pair)?, model.threshold(arguments.fpir.0, 1));
    progress.hide();

    let mut rows = Rows::stdout(format, &["distance", "decision"]);
    rows.push(&[Cell::Distance(distance), Cell::Text(Decision::of(distance, threshold).name())])?;
    rows.finish()?;
    identify::explain(threshold, arguments.fpir);
    Ok(progress.finish("Compared 2 faces"))
}
