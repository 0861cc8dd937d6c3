//! The trained way from a face to its features.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::descriptor::{Descriptor, Feature, Plan};
use super::recipe::View;
use super::{Example, Settings};
use crate::Error;
use crate::codec::Layout;
use crate::face::{self, Framer};
use crate::feature::coefficients::{self, Preselection};
use crate::feature::neural::{self, Network};
use crate::feature::{local, texture};
use crate::job::{Face, Stage, Stopwatch};
use crate::plane::Plane;
use crate::subspace::projection::SparseRows;
use crate::transform::resample::resize;

/// Faces that one thread describes at a time in training.
const TRAINING_BATCH: usize = 32;
/// Why a face whose features are not all finite is refused.
pub const NOT_FINITE: &str = "the method's output for it is not finite";

/// How a face becomes a plane of the size that the descriptor takes.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Framing {
    /// The face grid of a thumbnail.
    Grid(Framer),
    /// The whole frame, resampled if its size differs.
    Whole,
    /// The pixels, of this layout and no other.
    Exact(Layout),
}

/// The trained way from a face to its features.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extractor {
    Coefficients {
        layout: Layout,
        extractor: coefficients::Extractor,
    },
    Plane {
        framing: Framing,
        descriptor: Descriptor,
    },
    Neural {
        network: Network,
        /// Nothing is learnt from embeddings but a calibration, so without one training skips them.
        #[serde(skip)]
        uncalibrated: bool,
    },
}

/// A row of features for each face of a batch.
#[derive(Clone, Copy)]
pub enum Features<'a> {
    Dense(ArrayView2<'a, f32>),
    /// The rows and their length.
    Sparse(&'a SparseRows, usize),
}

impl<'a> Features<'a> {
    fn dense(rows: &'a [f32], len: usize) -> Self {
        Self::Dense(ArrayView2::from_shape((rows.len() / len, len), rows).expect("whole rows"))
    }
}

#[derive(Default)]
pub struct Scratch {
    face: face::Scratch,
    local: local::Scratch,
    neural: neural::Scratch,
    dense: Vec<f32>,
    sparse: SparseRows,
}

/// The first `len` values of `buffer`, which grows if need be.
fn room(buffer: &mut Vec<f32>, len: usize) -> &mut [f32] {
    buffer.resize(len.max(buffer.len()), 0.0);
    &mut buffer[..len]
}

fn size_of(plane: &Plane) -> [usize; 2] {
    [plane.ncols(), plane.nrows()]
}

fn fitted(plane: Plane, size: [usize; 2]) -> Plane {
    if size_of(&plane) == size { plane } else { resize(&plane, size) }
}

fn differing(found: &Layout, other: &str, expected: &Layout) -> String {
    format!(
        "it is {found}, but {other} is {expected}, and coefficients of differing layouts cannot \
         be compared; --method local matches any mix"
    )
}

/// The layout of all the examples, or the first that differs.
fn shared_layout(examples: &[&Example]) -> Result<Layout, Error> {
    let layout = |example: &Example| example.face.layout().expect("faces for `coefficients`");
    let expected = layout(examples[0]);
    match examples.iter().find(|example| layout(example) != expected) {
        Some(odd) => Err(Error::Incomparable {
            id: odd.identity.id.clone(),
            cause: differing(&layout(odd), &examples[0].identity.id, &expected),
        }),
        None => Ok(expected),
    }
}

fn commonest_size(examples: &[Example]) -> [usize; 2] {
    let mut counts = BTreeMap::new();
    for frame in examples.iter().filter_map(|example| example.face.frame()) {
        *counts.entry(size_of(frame)).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).expect("at least one frame").0
}

impl Extractor {
    /// Trains on `examples`, of which there is at least one.
    pub fn train(
        examples: &[Example],
        feature: Feature,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let (framing, size) = match settings.view() {
            View::Coefficients => return Self::for_coefficients(examples, settings),
            View::Crop(_) => return Self::for_network(settings),
            View::Frame(_) => (Framing::Whole, commonest_size(examples)),
            View::Grid(align) => {
                let faces: Vec<_> =
                    examples.iter().filter_map(|one| one.face.thumbnail()).collect();
                (Framing::Grid(Framer::train(&faces, align)), [face::GRID_WIDTH, face::GRID_HEIGHT])
            }
        };
        let size = if matches!(feature, Feature::Texture(_)) { texture::FRAME } else { size };
        Self::for_planes(framing, Plan { feature, size })
    }

    fn for_planes(framing: Framing, plan: Plan) -> Result<Self, Error> {
        Ok(Self::Plane { framing, descriptor: plan.try_into().map_err(Error::Settings)? })
    }

    fn for_network(settings: &Settings) -> Result<Self, Error> {
        let Settings { parameters, uncalibrated, .. } = settings;
        let network =
            Network::open(parameters.network()?, parameters.preset).map_err(Error::Settings)?;
        if settings.dims.is_some_and(|dims| dims != network.dims()) {
            let dims = network.dims();
            return Err(Error::Settings(format!(
                "this network gives {dims} values; leave out --dims"
            )));
        }
        Ok(Self::Neural { network, uncalibrated: *uncalibrated })
    }

    fn for_coefficients(examples: &[Example], settings: &Settings) -> Result<Self, Error> {
        let mut in_source_order: Vec<_> = examples.iter().collect();
        in_source_order.sort_by_key(|example| example.place);
        let layout = shared_layout(&in_source_order)?;
        let (unweighted, preselection) =
            (settings.parameters.unweighted, settings.parameters.preselect);

        let faces: Vec<_> = examples.iter().filter_map(|one| one.face.coefficients()).collect();
        if !faces.is_empty() {
            // Unweighted, all steps must be equal, and the error should blame the later file.
            let first = in_source_order[0].face.coefficients().filter(|_| unweighted);
            let steps = &first.unwrap_or(faces[0]).bands;
            let options = coefficients::Options { unweighted, preselection };
            let extractor = coefficients::Extractor::train(&faces, steps, options);
            if extractor.len() == 0 {
                return Err(Error::Settings(
                    "the training images are blank: every coefficient that the method reads is zero"
                        .into(),
                ));
            }
            return Ok(Self::Coefficients { layout, extractor });
        }

        // Pixels have no bands to choose from.
        let kept = if let Some(Preselection::Variance(count)) = preselection {
            let frames = examples.iter().filter_map(|one| Some(one.face.frame()?.view()));
            let frames = ndarray::stack(Axis(0), &frames.collect::<Vec<_>>()).expect("one layout");
            let variances: Vec<f32> = frames.var_axis(Axis(0), 0.0).into_iter().collect();
            Some(coefficients::most_varied((0..layout.len).collect(), count, |at| {
                variances[at].into()
            }))
        } else {
            None
        };
        let size = [layout.width, layout.height];
        Self::for_planes(Framing::Exact(layout), Plan { feature: Feature::Samples(kept), size })
    }

    /// The number of features.
    fn len(&self) -> usize {
        match self {
            Self::Coefficients { extractor, .. } => extractor.len(),
            Self::Plane { descriptor, .. } => descriptor.len,
            Self::Neural { network, .. } => network.dims(),
        }
    }

    /// About how many values an admitted face and its features hold.
    pub fn face_len(&self) -> usize {
        match self {
            Self::Coefficients { layout, .. } => layout.len / 4 + 1,
            Self::Plane { descriptor, .. } => {
                descriptor.len + descriptor.plan.size.iter().product::<usize>()
            }
            // Crops are bytes, a quarter of the size of a value.
            Self::Neural { network, .. } => network.dims() + network.crop_len() / 4,
        }
    }

    /// See [`super::subspace::TrainingSet::scales`].
    pub fn scales(&self) -> Option<Array1<f32>> {
        match self {
            Self::Coefficients { extractor, .. } => extractor.scales(),
            Self::Plane { .. } | Self::Neural { .. } => None,
        }
    }

    /// Brings a face to the trained size, or says why its numbers cannot be compared.
    pub fn admit(&self, face: Face) -> Result<Face, String> {
        if let Self::Coefficients { layout, .. }
        | Self::Plane { framing: Framing::Exact(layout), .. } = self
            && let Some(found) = face.layout().filter(|found| found != layout)
        {
            return Err(differing(&found, "the gallery", layout));
        }
        match (self, face) {
            (Self::Coefficients { extractor, .. }, Face::Coefficients(luma))
                if !extractor.accepts_steps(&luma) =>
            {
                Err("its quantization steps differ from the gallery's, so its unweighted integers \
                     cannot be compared; leave out --unweighted"
                    .into())
            }
            (Self::Plane { descriptor, .. }, Face::Frame(frame)) => {
                Ok(Face::Frame(fitted(frame, descriptor.plan.size)))
            }
            (Self::Neural { network, .. }, Face::Portrait(portrait)) => {
                network.crop(&portrait).map(Face::Crop)
            }
            (_, face) => Ok(face),
        }
    }

    /// The features of admitted faces. A row is not finite if a network failed on its face.
    pub fn features<'a>(
        &self,
        faces: &[Face],
        scratch: &'a mut Scratch,
        stopwatch: &mut Stopwatch,
    ) -> Features<'a> {
        let len = self.len();
        match self {
            Self::Coefficients { extractor, .. } => {
                scratch.sparse.clear();
                for face in faces {
                    let luma = face.coefficients().expect("an admitted face");
                    scratch.sparse.push(|row| extractor.describe(luma, row));
                }
                stopwatch.lap(Stage::Describe);
                Features::Sparse(&scratch.sparse, len)
            }
            Self::Plane { framing, descriptor } => {
                let rows = room(&mut scratch.dense, faces.len() * len);
                for (face, row) in faces.iter().zip(rows.chunks_exact_mut(len)) {
                    let grid;
                    let plane = if let (Framing::Grid(framer), Some(face)) =
                        (framing, face.thumbnail())
                    {
                        grid = fitted(framer.grid(face, &mut scratch.face), descriptor.plan.size);
                        stopwatch.lap(Stage::Align);
                        &grid
                    } else {
                        face.frame().expect("an admitted face")
                    };
                    (descriptor.describe)(plane, &mut scratch.local, row);
                    stopwatch.lap(Stage::Describe);
                }
                Features::dense(rows, len)
            }
            Self::Neural { network, .. } => {
                let crops = faces.iter().map(|face| face.crop().expect("an admitted face"));
                let rows = room(&mut scratch.dense, faces.len() * len);
                network.embed(&Vec::from_iter(crops), rows, &mut scratch.neural);
                stopwatch.lap(Stage::Describe);
                Features::dense(rows, len)
            }
        }
    }

    /// A row of features for each example, or the first example that is refused. A network that
    /// is not to be calibrated gives no rows.
    pub fn training_features(&self, examples: Vec<Example>) -> Result<Array2<f32>, Error> {
        if let Self::Neural { uncalibrated: true, .. } = self {
            return Ok(Array2::zeros((0, self.len())));
        }
        let ids: Vec<_> = examples.iter().map(|example| example.identity.id.clone()).collect();
        let admit = |Example { identity, place, face }| {
            self.admit(face).map_err(|cause| (place, identity.id, cause))
        };
        let admitted: Vec<_> = examples.into_par_iter().map(admit).collect();
        if let Some((_, id, cause)) = admitted.iter().filter_map(|face| face.as_ref().err()).min() {
            return Err(Error::Incomparable { id: id.clone(), cause: cause.clone() });
        }
        let faces: Vec<Face> = admitted.into_iter().flatten().collect();
        let mut features = Array2::zeros((faces.len(), self.len()));
        let targets: Vec<_> = features.axis_chunks_iter_mut(Axis(0), TRAINING_BATCH).collect();
        let batches = faces.par_chunks(TRAINING_BATCH).zip(targets);
        batches.for_each_init(Scratch::default, |scratch, (faces, mut target)| {
            match self.features(faces, scratch, &mut Stopwatch::default()) {
                Features::Dense(rows) => target.assign(&rows),
                Features::Sparse(rows, len) => target.assign(&rows.to_dense(len)),
            }
        });
        let is_finite = |row: ArrayView1<f32>| row.iter().all(|value| value.is_finite());
        match features.rows().into_iter().zip(ids).find(|(row, _)| !is_finite(*row)) {
            Some((_, id)) => Err(Error::Incomparable { id, cause: NOT_FINITE.into() }),
            None => Ok(features),
        }
    }
}
