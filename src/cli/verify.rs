//! `coeface verify`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::ensure;
use coeface::source::{self, Source};
use coeface::{Decision, FEWEST_PEOPLE, Input, Model, Outcome, Settings};

use super::gallery;
use super::options::{ModelOptions, Rate, one_face};
use super::output::{Cell, Format, Progress, Rows, counted, note};

/// Compare two faces, or each pair of a table
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coeface verify corpora/orl/s1/6.jp2 corpora/orl/s1/7.jp2
  coeface verify --pairs corpora/office/pairs.csv")]
pub struct Arguments {
    /// An image or a record; write FILE#2 for its second face
    #[arg(required_unless_present = "pairs", requires = "b")]
    a: Option<PathBuf>,
    /// Another
    b: Option<PathBuf>,
    /// A table with the columns a and b, whose paths start from its own folder
    #[arg(long, value_name = "FILE.csv", conflicts_with = "a")]
    pairs: Option<PathBuf>,
    /// Faces of the same kind to train and calibrate on, which methods other than compact need to decide
    #[arg(long)]
    gallery: Option<PathBuf>,
    /// The share of pairs of strangers that may be called a match
    #[arg(long, value_name = "P", default_value = "0.01")]
    fpir: Rate,
    #[command(flatten)]
    model: ModelOptions,
}

impl Arguments {
    /// The gallery's model or, without one, a model that has seen only the `faces` to compare.
    fn model(
        &self,
        faces: impl Iterator<Item: Input> + Send,
        progress: &mut Progress,
    ) -> anyhow::Result<Model> {
        if let Some(path) = &self.gallery {
            return Ok(gallery::open(path, &self.model, Settings::default(), progress)?
                .model()
                .clone());
        }
        let settings =
            self.model.settings(Settings { uncalibrated: true, ..Settings::default() })?;
        if let Some(model) = Model::built_in(&settings)? {
            return Ok(model);
        }
        let mut unusable = None;
        let trained = Model::train(faces, &settings, |outcome| {
            if let Outcome::Skipped(skip) = outcome {
                unusable.get_or_insert(skip.clone());
            }
        });
        trained.map_err(|error| unusable.map_or(error.into(), Into::into))
    }

    /// The threshold, once the user has been told what it means.
    fn threshold(&self, model: &Model) -> Option<f32> {
        let Rate(fpir) = self.fpir;
        let threshold = model.threshold(fpir, 1);
        match threshold {
            Some(threshold) => note(format_args!(
                "A match is a distance up to {threshold:.4}, for a false-match rate of {fpir} per \
                 pair. \"not found\" does not show that they are two people: it may be a miss."
            )),
            None => note(format_args!(
                "With these options, decisions need a --gallery of {FEWEST_PEOPLE} people or more \
                 to calibrate on."
            )),
        }
        threshold
    }

    fn table(&self, path: &Path, format: Format) -> anyhow::Result<ExitCode> {
        let (mut progress, mut pairs) = (Progress::default(), Vec::new());
        for pair in source::pairs(path)? {
            pair.map_or_else(|skip| progress.skip(skip), |pair| pairs.push(pair));
        }
        let ids = pairs.iter().flatten().map(String::as_str).collect();
        let model = self.model(Source::holding(&ids), &mut progress)?;
        progress.begin("faces", Some(ids.len()));
        let distances = model.distances(&pairs, |outcome| progress.see(outcome));
        progress.hide();
        let compared = distances.iter().flatten().count();
        ensure!(compared > 0, "no pair of {} could be compared", path.display());

        let threshold = self.threshold(&model);
        let mut rows = Rows::stdout(format, &["a", "b", "distance", "decision"]);
        for ([a, b], distance) in pairs.iter().zip(distances) {
            let Some(distance) = distance else { continue };
            let decision = Cell::Text(Decision::of(distance, threshold).name());
            rows.push(&[Cell::Text(a), Cell::Text(b), Cell::Distance(distance), decision])?;
        }
        rows.finish()?;
        Ok(progress.finish(format_args!("Compared {compared} of {}", counted(pairs.len(), "pair"))))
    }
}

pub fn run(arguments: Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let pair = match (&arguments.pairs, &arguments.a, &arguments.b) {
        (Some(table), ..) => return arguments.table(table, format),
        (None, Some(a), Some(b)) => [one_face(a)?, one_face(b)?],
        _ => unreachable!("clap requires one or the other"),
    };
    let mut progress = Progress::default();
    let model = arguments.model(pair.iter().cloned(), &mut progress)?;
    let distance = model.distance(&pair)?;
    progress.hide();

    let decision = Decision::of(distance, arguments.threshold(&model));
    let mut rows = Rows::stdout(format, &["distance", "decision"]);
    rows.push(&[Cell::Distance(distance), Cell::Text(decision.name())])?;
    rows.finish()?;
    Ok(progress.finish("Compared 2 faces"))
}
