//! `coeface retrain`.

use std::path::PathBuf;
use std::process::ExitCode;

use coeface::Settings;

use super::open::{model_of, settings_for, writer};
use super::report::follow;
use crate::cli::options::ModelOptions;
use crate::cli::output::{Progress, counted};

/// Train a stored gallery's model again, from the faces that it holds
///
/// `enroll` and `remove` retrain when it is needed. Use this to change the method or its options.
#[derive(clap::Args)]
#[command(after_help = "Example:
  coeface enroll known.db corpora/demo/gallery --method local
  coeface retrain known.db --method compact")]
pub struct Arguments {
    /// The stored gallery
    file: PathBuf,
    /// Take this gallery's model and keep it fixed, in place of training one
    #[arg(long, value_name = "GALLERY")]
    model: Option<PathBuf>,
    #[command(flatten)]
    options: ModelOptions,
}

pub fn run(Arguments { file, model, options }: Arguments) -> anyhow::Result<ExitCode> {
    let mut progress = Progress::default();
    let model = model.map(|path| model_of(&path, &options, &mut progress)).transpose()?;
    let (writer, _whole) = writer(&file, false)?;
    let tally = if let Some(model) = model {
        writer.take_model(&model, &settings_for(&options, model.settings()), follow(&mut progress))
    } else {
        let own = writer.store().summary()?.settings;
        // One method's length and options mean nothing to another.
        let base = match options.method {
            Some(method) if method != own.method => {
                Settings { labels: own.labels, ..Settings::default() }
            }
            _ => own,
        };
        writer.retrain(&options.settings(base)?, follow(&mut progress))
    }?;
    let model = match tally.trained_on {
        Some(_) if tally.threshold_only => "Measured the threshold for".into(),
        Some(sample) => format!("Retrained on {} and made", counted(sample, "face")),
        None => "Took the model and made".into(),
    };
    Ok(progress.finish(format_args!("{model} {}", counted(tally.faces, "template"))))
}
