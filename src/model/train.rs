//! Training: from a source to a bounded sample, and from the sample to a model.

use std::collections::HashMap;
use std::convert::Infallible;

use ndarray::Axis;

use super::calibration::{Calibration, FEWEST_PEOPLE};
use super::extractor::{Extractor, Features};
use super::subspace::{Subspace, TrainingSet};
use super::{Digest, Method, Model, Sample, Settings, digest};
use crate::Error;
use crate::job::{Face, Form, Input, Intake, Outcome, Reader, describe, gather, stream};
use crate::source::{Identity, Record};

/// Pixels in all the training faces of a method that takes them at full resolution.
const SAMPLE_PIXELS: usize = 1 << 27;

/// A network learns nothing from the sample but its threshold, and is slow.
const NETWORK_SAMPLE_FACES: usize = 240;

/// A face to train on.
#[derive(Clone)]
pub struct Example {
    /// Its id and label.
    pub identity: Identity,
    /// Its place in the source, by which an error names the first face at fault.
    pub place: usize,
    /// The face, read as [`Settings::intake`] says.
    pub face: Face,
}

impl Model {
    /// Trains on a bounded sample of `inputs`. `observe` hears of each input as it is read, and
    /// again of a sampled face that then cannot be decoded.
    pub fn train(
        inputs: impl Iterator<Item: Input> + Send,
        settings: &Settings,
        observe: impl FnMut(&Outcome<()>),
    ) -> Result<Self, Error> {
        Ok(Self::train_by(&settings.intake(), inputs, settings, observe)?.0)
    }

    /// The same, with faces read as `intake` says. It also gives the digests of the sample.
    pub(crate) fn train_by(
        intake: &Intake,
        inputs: impl Iterator<Item: Input> + Send,
        settings: &Settings,
        mut observe: impl FnMut(&Outcome<()>),
    ) -> Result<(Self, Vec<Digest>), Error> {
        // Wrong settings are named before any time goes into reading.
        settings.recipe()?;
        let ((places, digests), records): ((Vec<_>, _), Vec<_>) =
            draw(intake, inputs, settings, &mut observe).unzip();
        let (mut places, mut examples) = (places.into_iter(), Vec::new());
        let read = |reader: &mut Reader, records: &[Record]| reader.faces(records, intake, Ok);
        let Ok(()) = stream(records.into_iter(), read, |outcome| {
            let place = places.next().expect("an outcome for each record");
            match outcome {
                Outcome::Done { identity, value, .. } => {
                    examples.push(Example { identity, place, face: value });
                }
                other => observe(&other.split().0),
            }
            Ok::<_, Infallible>(())
        });
        Ok((Self::fit(examples, settings)?, digests))
    }

    /// Trains on all of `examples`. Their order decides the rounding, so take them from a
    /// [`Sample`].
    pub(crate) fn fit(mut examples: Vec<Example>, settings: &Settings) -> Result<Self, Error> {
        let (feature, training) = settings.recipe()?;
        if examples.is_empty() {
            return Err(Error::NoFaces);
        }
        if settings.method == Method::Neural {
            examples.truncate(NETWORK_SAMPLE_FACES);
        }
        let extractor = Extractor::train(&examples, feature, settings)?;
        let people = people(&examples, settings);
        let features = extractor.training_features(examples)?;
        let train = |features, people, dims| {
            Subspace::train(
                TrainingSet { features, scales: extractor.scales(), people },
                training,
                dims,
            )
        };
        let kept =
            (!settings.uncalibrated && features.nrows() >= FEWEST_PEOPLE).then(|| features.clone());
        let subspace = train(features, people.clone(), settings.dims).map_err(Error::Settings)?;

        let calibration = kept.and_then(|features| {
            let templates =
                |subspace: &Subspace| subspace.project(Features::Dense(features.view()));
            let retrained = |rows: &[usize]| {
                let people = people.as_ref().map(|all| rows.iter().map(|&row| all[row]).collect());
                let train = |dims| train(features.select(Axis(0), rows), people.clone(), dims);
                // Fewer faces may not span as many axes.
                Some(templates(&train(settings.dims).or_else(|_| train(None)).ok()?))
            };
            Calibration::measure(
                templates(&subspace).view(),
                people.as_deref(),
                settings.metric,
                retrained,
            )
        });
        Ok(Self { settings: settings.clone(), extractor, subspace, calibration })
    }
}

/// The records to train on, each with its place among the inputs and its digest.
fn draw(
    intake: &Intake,
    inputs: impl Iterator<Item: Input> + Send,
    settings: &Settings,
    observe: &mut impl FnMut(&Outcome<()>),
) -> impl Iterator<Item = ((usize, Digest), Record)> {
    let measure = |(): &mut (), records: &[Record]| {
        let measure = |record: &Record| {
            let (_, image) = describe(record)?;
            Ok((digest(record.image()), image.width * image.height, record.clone()))
        };
        records.iter().map(measure).collect()
    };
    let (mut sample, mut place) = (Sample::default(), 0);
    gather(inputs, measure, observe, |identity, (content, pixels, record)| {
        let (label, bytes) = (settings.trusted_label(&identity), record.image().len());
        sample.offer(content, label, bytes, (pixels, ((place, content), record)));
        place += 1;
    });

    let is_small = intake.form == Form::Thumbnail;
    let mut total = 0;
    let fits = move |&(pixels, _): &(usize, _)| {
        let before = total;
        total += pixels;
        is_small || before < SAMPLE_PIXELS
    };
    sample.into_items().take_while(fits).map(|(_, drawn)| drawn)
}

/// A number for each example's person, if any label is trusted. A face with no trusted label is
/// taken for a person of its own.
fn people(examples: &[Example], settings: &Settings) -> Option<Vec<usize>> {
    let labels = || examples.iter().map(|example| settings.trusted_label(&example.identity));
    let mut numbers = HashMap::new();
    let number = |(place, label): (usize, Option<&str>)| {
        let next = numbers.len();
        *numbers.entry(label.map(str::to_owned).ok_or(place)).or_insert(next)
    };
    labels().any(|label| label.is_some()).then(|| labels().enumerate().map(number).collect())
}
