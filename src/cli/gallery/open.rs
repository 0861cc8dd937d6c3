//! Opens a GALLERY argument: a stored gallery or a source, told apart by content.

use std::path::Path;

use coeface::gallery::{MODEL_REVISION, SharedModel, Store};
use coeface::{Gallery, Settings};

use crate::cli::options::ModelOptions;
use crate::cli::output::Progress;

/// The gallery at `path`. A source is trained on with `options` over `defaults`. A stored gallery
/// has its own settings, and `options` must agree with them.
pub fn open(
    path: &Path,
    options: &ModelOptions,
    defaults: Settings,
    progress: &mut Progress,
) -> anyhow::Result<Gallery> {
    let strategy = options.tuning.search;
    if let Some(store) = stored(path, progress)? {
        return Ok(Gallery::from_store(store, |own| options.over(own), strategy)?);
    }
    progress.begin("gallery", None);
    Ok(Gallery::from_source(path, &options.over(defaults), strategy, |face| progress.see(face))?)
}

/// The model of the gallery at `path`, for `--model`.
pub fn model_of(
    path: &Path,
    options: &ModelOptions,
    progress: &mut Progress,
) -> anyhow::Result<SharedModel> {
    if let Some(store) = stored(path, progress)? {
        return Ok(SharedModel::from_store(&store)?);
    }
    progress.begin("model", None);
    let settings = options.over(Settings::default());
    Ok(SharedModel::from_source(path, &settings, |face| progress.see(face))?)
}

fn stored(path: &Path, progress: &Progress) -> anyhow::Result<Option<Store>> {
    if !Store::is_gallery(path) {
        return Ok(None);
    }
    let store = Store::open(path)?;
    let summary = store.summary()?;
    let (state, remedy) = match summary.model {
        Some(model) if model.revision < MODEL_REVISION => {
            ("a model of an earlier coeface", "retrain")
        }
        None if summary.faces > 0 => ("no model yet", "enroll"),
        _ => return Ok(Some(store)),
    };
    progress.note(format_args!(
        "note: {} has {state}, so one is trained for this run; `coeface {remedy}` stores one",
        path.display()
    ));
    Ok(Some(store))
}
