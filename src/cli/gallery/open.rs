//! Opens a GALLERY argument.

use std::path::Path;

use coeface::{Gallery, Settings};

use crate::cli::options::ModelOptions;
use crate::cli::output::Progress;

/// The gallery at `path`. A source is trained on with `options` over `defaults`.
pub fn open(
    path: &Path,
    options: &ModelOptions,
    defaults: Settings,
    progress: &mut Progress,
) -> anyhow::Result<Gallery> {
    progress.begin("gallery", None);
    let settings = options.over(defaults);
    Ok(Gallery::from_source(path, &settings, options.tuning.search, |face| progress.see(face))?)
}
