//! Training: from a source to a bounded sample, and from the sample to a model.

use std::collections::HashMap;
use std::convert::Infallible;

use ndarray::Axis;

use super::calibration::{Calibration, FEWEST_PEOPLE};
use super::extractor::Extractor;
use super::subspace::{Subspace, TrainingSet};
use super::{Digest, Method, Model, Sample, Settings, digest};
use crate::Error;
use crate::job::{Face, Form, Input, Intake, Outcome, Reader, describe, gather, stream};
use crate::source::{Identity, Record};

/// Pixels in all the training faces of a method that takes them at full resolution.
const SAMPLE_PIXELS: usize = 1 << 27;

/// A network learns nothing from the sample but its threshold, and is slow.
const NETWORK_SAMPLE_FACES: usize = 240;

/// Whole frames that are held at a time in training. Their features are far smaller.
const FRAMES_HELD: usize = 64;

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
        let (digests, sample): (_, Vec<_>) = draw(intake, inputs, settings, &mut observe).unzip();
        let at_once = if matches!(intake.form, Form::Frame(_)) { FRAMES_HELD } else { usize::MAX };
        let batches = sample.chunks(at_once).map(|some| read(intake, some, &mut observe));
        Ok((Self::fit(batches, settings)?, digests))
    }

    /// Trains on all the examples. The first batch settles how faces are described, and each is
    /// dropped once it has been. Their order decides the rounding, so take them from a [`Sample`].
    pub(crate) fn fit(
        batches: impl IntoIterator<Item = Vec<Example>>,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let (feature, training) = settings.recipe()?;
        let mut batches = batches.into_iter().filter(|examples| !examples.is_empty());
        let first = batches.next().ok_or(Error::NoFaces)?;
        let (extractor, mut faces) = (Extractor::train(&first, feature, settings)?, Vec::new());
        let mut describe = |examples: Vec<Example>| {
            faces.extend(examples.iter().map(|example| example.identity.clone()));
            extractor.training_features(examples)
        };
        let mut features = describe(first)?;
        for examples in batches {
            features.append(Axis(0), describe(examples)?.view()).expect("rows of one length");
        }
        let people = people(&faces, settings);

        let train = |features, people, training, dims| {
            let scales = extractor.scales();
            Subspace::train(TrainingSet { features, scales, people }, training, dims)
        };
        let kept =
            (!settings.uncalibrated && features.nrows() >= FEWEST_PEOPLE).then(|| features.clone());
        let subspace =
            train(features, people.clone(), training, settings.dims).map_err(Error::Settings)?;

        let calibration = kept.and_then(|features| {
            let templates = |subspace: &Subspace| subspace.project_in_parallel(features.view());
            let training = training.for_distances(settings.metric);
            let retrained = |rows: &[usize]| {
                let people = people.as_ref().map(|all| rows.iter().map(|&row| all[row]).collect());
                let train =
                    |dims| train(features.select(Axis(0), rows), people.clone(), training, dims);
                // Fewer faces may not span as many axes.
                Some(templates(&train(settings.dims).or_else(|_| train(None)).ok()?))
            };
            let (own, people) = (templates(&subspace), people.as_deref());
            Calibration::measure(own.view(), people, settings.metric, retrained)
        });
        Ok(Self { settings: settings.clone(), extractor, subspace, calibration })
    }
}

/// Decodes records, each with its place. `observe` hears of those that cannot be.
fn read(
    intake: &Intake,
    sample: &[(usize, Record)],
    observe: &mut impl FnMut(&Outcome<()>),
) -> Vec<Example> {
    let (mut places, mut examples) = (sample.iter().map(|drawn| drawn.0), Vec::new());
    let read = |reader: &mut Reader, records: &[Record]| reader.faces(records, intake, Ok);
    let Ok(()) = stream(sample.iter().map(|drawn| drawn.1.clone()), read, |outcome| {
        let place = places.next().expect("an outcome for each record");
        match outcome {
            Outcome::Done { identity, value: face, .. } => {
                examples.push(Example { identity, place, face });
            }
            other => observe(&other.split().0),
        }
        Ok::<_, Infallible>(())
    });
    examples
}

/// The records to train on, each with its digest and its place among the inputs.
fn draw(
    intake: &Intake,
    inputs: impl Iterator<Item: Input> + Send,
    settings: &Settings,
    observe: &mut impl FnMut(&Outcome<()>),
) -> impl Iterator<Item = (Digest, (usize, Record))> {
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
        sample.offer(content, label, bytes, (pixels, (content, (place, record))));
        place += 1;
    });

    let is_small = intake.form == Form::Thumbnail;
    let mut total = 0;
    let fits = move |&(pixels, _): &(usize, _)| {
        let before = total;
        total += pixels;
        is_small || before < SAMPLE_PIXELS
    };
    let most = if settings.method == Method::Neural { NETWORK_SAMPLE_FACES } else { usize::MAX };
    sample.into_items().take(most).take_while(fits).map(|(_, drawn)| drawn)
}

/// A number for each face's person, if any label is trusted. A face with no trusted label is
/// taken for a person of its own.
fn people(faces: &[Identity], settings: &Settings) -> Option<Vec<usize>> {
    let labels = || faces.iter().map(|face| settings.trusted_label(face));
    let mut numbers = HashMap::new();
    let number = |(place, label): (usize, Option<&str>)| {
        let next = numbers.len();
        *numbers.entry(label.map(str::to_owned).ok_or(place)).or_insert(next)
    };
    labels().any(|label| label.is_some()).then(|| labels().enumerate().map(number).collect())
}
