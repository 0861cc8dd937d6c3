//! Where a source is, and how to read it if it is a manifest.

use std::path::{Path, PathBuf};

/// What becomes of a manifest that has no column of labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Labelling {
    /// Its faces are labelled by their paths, with a warning through the [`log`] crate.
    #[default]
    Wanted,
    /// Its faces are labelled by their paths, since the job does not use labels.
    Unused,
    /// It is refused. In a manifest that has the column, an empty cell gives an empty label.
    Required,
}

/// The names under which a manifest may have its paths and its labels. It uses the first that it
/// has, and failing those `path` and `label`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Headings {
    /// For the column of paths.
    pub path: Vec<String>,
    /// For the column of labels.
    pub label: Vec<String>,
    /// What to do without labels.
    pub labelling: Labelling,
}

/// A source that is yet to be opened. Any path converts to one.
///
/// ```
/// use coeface::source::{Headings, Origin, Source};
///
/// let headings =
///     Headings { path: vec!["photo".into()], label: vec!["person".into()], ..Headings::default() };
/// let register = Source::open(Origin { path: "corpora/office/register.csv".into(), headings })?;
/// assert_eq!(register.count(), 30);
/// # Ok::<(), coeface::source::SourceError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The file, folder, archive or manifest; or `-`.
    pub path: PathBuf,
    /// How a manifest names its columns.
    pub headings: Headings,
}

impl<P: AsRef<Path>> From<P> for Origin {
    fn from(path: P) -> Self {
        Self { path: path.as_ref().to_owned(), headings: Headings::default() }
    }
}

impl Origin {
    /// The same source for a further pass, which repeats no warning.
    pub(crate) fn again(&self) -> Self {
        let mut again = self.clone();
        if again.headings.labelling == Labelling::Wanted {
            again.headings.labelling = Labelling::Unused;
        }
        again
    }
}
