//! Opens a GALLERY argument: a stored gallery or a source, told apart by content.

use std::path::Path;

use coeface::gallery::{SharedModel, Store, Writer};
use coeface::source::{Origin, Skip};
use coeface::{Domain, Gallery, Outcome, Settings};

use crate::cli::interrupt;
use crate::cli::options::{ModelOptions, Role};
use crate::cli::output::{Progress, is_dash, note};

/// The gallery at `path`. A source is trained on with `options` over `defaults`. A stored gallery
/// has its own settings, and `options` must agree with them.
pub fn open(
    path: &Path,
    options: &ModelOptions,
    defaults: Settings,
    progress: &mut Progress,
) -> anyhow::Result<Gallery> {
    open_as(Role::Gallery.origin(path), options, defaults, progress, |_| {})
}

/// [`open`], which also tells `skipped` of each file of a source that is left out.
pub fn open_as(
    origin: Origin,
    options: &ModelOptions,
    defaults: Settings,
    progress: &mut Progress,
    mut skipped: impl FnMut(&Skip),
) -> anyhow::Result<Gallery> {
    let (strategy, path) = (options.tuning.search, &origin.path);
    if Store::is_gallery(path) {
        let store = Store::open(path)?;
        // Its index may have to be written anew.
        let _whole = interrupt::put_off();
        return Ok(Gallery::from_store(store, |own| options.over(own), strategy)?);
    }
    progress.begin("gallery", None);
    Ok(Gallery::from_source(origin, &options.settings(defaults)?, strategy, |face| {
        progress.see(face);
        if let Outcome::Skipped(skip) = face {
            skipped(skip);
        }
    })?)
}

/// The writer of the gallery at `path`. Ctrl-C stops it between two commits, and waits for that
/// while the second value is held, so that no journal, lock or draft is left.
pub fn writer(path: &Path, may_create: bool) -> anyhow::Result<(Writer, impl Sized + use<>)> {
    anyhow::ensure!(!is_dash(path), "a stored gallery is a file, and cannot be named -");
    let waiting =
        || note(format_args!("waiting: another process is writing to {}", path.display()));
    let open = if may_create { Writer::open_or_create } else { Writer::open };
    Ok((open(path, waiting)?.until(interrupt::is_requested), interrupt::put_off()))
}

/// The model of the gallery at `path`, for `--model`.
pub fn model_of(
    path: &Path,
    options: &ModelOptions,
    progress: &mut Progress,
) -> anyhow::Result<SharedModel> {
    if Store::is_gallery(path) {
        return Ok(SharedModel::from_store(&Store::open(path)?)?);
    }
    progress.begin("model", None);
    let settings = options.settings(Settings::default())?;
    Ok(SharedModel::from_source(Role::Gallery.origin(path), &settings, |face| progress.see(face))?)
}

/// `options` over the `stored` settings of a gallery or a model, whose domain does not carry over.
pub fn settings_for(options: &ModelOptions, stored: &Settings) -> Settings {
    options.over(Settings { domain: Domain::default(), ..stored.clone() })
}
