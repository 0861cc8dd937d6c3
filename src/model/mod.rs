//! A trained method: what turns a photograph into a template.

mod adopt;
mod calibration;
mod descriptor;
mod extractor;
mod pictures;
mod recipe;
mod sample;
mod settings;
mod subspace;
mod train;

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

pub(crate) use self::calibration::Calibration;
pub use self::calibration::FEWEST_PEOPLE;
use self::extractor::Extractor;
pub use self::sample::{Digest, SAMPLE_FACES, Sample, digest};
pub use self::settings::{Kernel, Labels, Method, Parameters, Settings, Wavelet};
use self::subspace::Subspace;
pub use self::train::Example;
use crate::job::{Face, Intake, Reader, Stage};
use crate::source::Record;

/// Feature values that one thread holds at a time.
const BATCH_VALUES: usize = 1 << 24;

/// A trained method: a feature extractor and a subspace.
#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    settings: Settings,
    extractor: Extractor,
    subspace: Subspace,
    calibration: Option<Calibration>,
}

/// The scratch memory of one thread.
#[derive(Default)]
pub struct Workspace {
    /// The decoders, and the stopwatch.
    pub reader: Reader,
    features: extractor::Scratch,
}

/// Why a face has no template.
#[derive(Clone, Debug)]
pub enum Refusal {
    /// The image cannot be decoded, or gives no finite template.
    Unreadable(String),
    /// The image is sound, but its numbers mean something other than the gallery's.
    Incomparable(String),
}

impl Refusal {
    /// The reason in words.
    pub fn into_cause(self) -> String {
        let (Self::Unreadable(cause) | Self::Incomparable(cause)) = self;
        cause
    }
}

/// The templates of a batch of records.
pub struct Templates {
    /// For each record, whether it has a row.
    admitted: Vec<Result<(), Refusal>>,
    rows: Array2<f32>,
}

impl Templates {
    /// A row for each face that was not refused.
    pub fn rows(&self) -> ArrayView2<'_, f32> {
        self.rows.view()
    }

    /// The template of each record.
    pub fn vectors(&self) -> impl Iterator<Item = Result<Vec<f32>, Refusal>> {
        self.by_record(self.rows.rows().into_iter().map(|row| row.to_vec()))
    }

    /// Spreads `results`, one for each row, over the records.
    pub fn by_record<T>(
        &self,
        results: impl IntoIterator<Item = T>,
    ) -> impl Iterator<Item = Result<T, Refusal>> {
        let mut results = results.into_iter();
        let admitted = self.admitted.iter().cloned();
        admitted.map(move |place| place.map(|()| results.next().expect("a result for each row")))
    }
}

impl Model {
    /// The settings that it was trained with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The length of a template.
    pub fn dims(&self) -> usize {
        self.subspace.dims()
    }

    /// The distance within which a share `fpir` of strangers find one of `faces` gallery faces;
    /// `faces` is 1 for comparing a pair. There is none if the model was trained on fewer than
    /// [`FEWEST_PEOPLE`], or [`Settings::uncalibrated`].
    pub fn threshold(&self, fpir: f64, faces: usize) -> Option<f32> {
        self.calibration.as_ref()?.threshold(fpir, faces)
    }

    /// Whether `other` surely gives the same templates, as two models of one network do: training
    /// gives them only their thresholds.
    pub(crate) fn shares_templates(&self, other: &Self) -> bool {
        let (Extractor::Neural { network, .. }, Extractor::Neural { network: another, .. }) =
            (&self.extractor, &other.extractor)
        else {
            return false;
        };
        network.is_same(another) && self.settings.intake() == other.settings.intake()
    }

    /// Decodes a batch of records into templates.
    pub(crate) fn templates(&self, records: &[Record], workspace: &mut Workspace) -> Templates {
        self.templates_by(&self.settings.intake(), records, workspace)
    }

    /// The same, for a model that was trained on what `intake` reads.
    pub(crate) fn templates_by(
        &self,
        intake: &Intake,
        records: &[Record],
        workspace: &mut Workspace,
    ) -> Templates {
        let mut templates =
            Templates { admitted: Vec::new(), rows: Array2::zeros((0, self.dims())) };
        for records in records.chunks((BATCH_VALUES / self.extractor.face_len()).max(1)) {
            let (first, mut faces) = (templates.admitted.len(), Vec::with_capacity(records.len()));
            for read in
                workspace.reader.faces(records, intake, |face| Ok(self.extractor.admit(face)))
            {
                templates.admitted.push(match read {
                    Ok(admitted) => {
                        admitted.map(|face| faces.push(face)).map_err(Refusal::Incomparable)
                    }
                    Err(cause) => Err(Refusal::Unreadable(cause)),
                });
            }
            let rows = self.project(&faces, workspace);
            let admitted = templates.admitted[first..].iter_mut().filter(|place| place.is_ok());
            for (place, row) in admitted.zip(rows.rows()) {
                if row.iter().all(|value| value.is_finite()) {
                    templates.rows.push_row(row).expect("templates have one length");
                } else {
                    *place = Err(Refusal::Unreadable(extractor::NOT_FINITE.into()));
                }
            }
        }
        templates
    }

    /// The templates of faces that the extractor has admitted.
    pub(crate) fn project(&self, faces: &[Face], workspace: &mut Workspace) -> Array2<f32> {
        let stopwatch = &mut workspace.reader.stopwatch;
        let features = self.extractor.features(faces, &mut workspace.features, stopwatch);
        let templates = self.subspace.project(features);
        stopwatch.lap(Stage::Project);
        templates
    }
}
