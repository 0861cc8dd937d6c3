//! From a batch of photographs to what each [`View`] takes of them.
//!
//! Each call gives a result or a cause for every photograph. Those with large results hand each to
//! `take` as soon as it exists, so that it is not held while the rest are decoded.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Decoded, Intake, Reader, Sieve, Stage, View};
use crate::codec::{Layout, Request, Resolution, SparseLuma, Transform};
use crate::face::{Face, Thumbnail};
use crate::feature::neural::Portrait;
use crate::plane::Plane;
use crate::source::Record;
use crate::transform::low_band::low_band;

/// A batch of photographs, as files hold them or as a gallery keeps them.
#[derive(Clone, Copy)]
pub enum Photos<'a> {
    Records(&'a [Record]),
    Thumbnails(&'a [Thumbnail]),
}

impl Photos<'_> {
    pub fn len(self) -> usize {
        match self {
            Self::Records(records) => records.len(),
            Self::Thumbnails(thumbnails) => thumbnails.len(),
        }
    }

    pub fn part(self, range: Range<usize>) -> Self {
        match self {
            Self::Records(records) => Self::Records(&records[range]),
            Self::Thumbnails(thumbnails) => Self::Thumbnails(&thumbnails[range]),
        }
    }

    /// Parts of at most `size` photographs.
    pub fn chunks(self, size: usize) -> impl Iterator<Item = Self> {
        (0..self.len()).step_by(size).map(move |at| self.part(at..self.len().min(at + size)))
    }
}

/// What [`View::Coefficients`] takes of a photograph.
pub enum Numbers {
    Quantized(SparseLuma),
    Pixels(Plane),
}

impl Numbers {
    /// What must be equal for two photographs' numbers to be comparable.
    pub fn layout(&self) -> Layout {
        match self {
            Self::Quantized(luma) => luma.layout.clone(),
            Self::Pixels(pixels) => Layout {
                transform: Transform::Pixels,
                width: pixels.ncols(),
                height: pixels.nrows(),
                len: pixels.len(),
                arrangement: String::new(),
            },
        }
    }
}

impl Reader {
    fn images<T>(
        &mut self,
        photos: Photos,
        intake: &Intake,
        take: impl FnMut(&Record, Decoded) -> Result<T, String>,
    ) -> Vec<Result<T, String>> {
        match photos {
            Photos::Records(records) => self.decode(records, intake.domain, &intake.request, take),
            Photos::Thumbnails(thumbnails) => {
                thumbnails.iter().map(|_| Err("only its thumbnail was kept".into())).collect()
            }
        }
    }

    /// Whether each photograph can be read for the view.
    pub fn faults(&mut self, photos: Photos, intake: &Intake) -> Vec<Result<(), String>> {
        match intake.view {
            View::Coefficients => self.numbers(photos, intake, drop),
            _ => self.images(photos, intake, |_, _| Ok(())),
        }
    }

    /// For [`View::Thumbnail`]: each photograph's thumbnail, with its face found.
    pub fn faces(&mut self, photos: Photos, intake: &Intake) -> Vec<Result<Face, String>> {
        let thumbnails = match photos {
            Photos::Thumbnails(thumbnails) => thumbnails.iter().cloned().map(Ok).collect(),
            Photos::Records(_) => self.images(photos, intake, |record, image| {
                Ok(Thumbnail::new(&image.luma(), record.eyes))
            }),
        };
        let mut faces = self.locate(thumbnails, intake);
        if let Photos::Records(records) = photos {
            self.look_closer(records, intake, &mut faces);
        }
        faces
    }

    fn locate(
        &mut self,
        thumbnails: Vec<Result<Thumbnail, String>>,
        intake: &Intake,
    ) -> Vec<Result<Face, String>> {
        let (thumbnails, sieve) = Sieve::sift(thumbnails);
        let faces = sieve.merge(self.locator.locate(thumbnails, intake.view.align())).collect();
        self.stopwatch.lap(Stage::Align);
        faces
    }

    /// Decodes finer bands of the photographs whose faces are small, and gives those a close-up.
    fn look_closer(
        &mut self,
        records: &[Record],
        intake: &Intake,
        faces: &mut [Result<Face, String>],
    ) {
        let mut by_side = BTreeMap::<_, (Vec<Record>, Vec<&mut Face>)>::new();
        for (record, face) in records.iter().zip(faces) {
            if let Ok(face) = face
                && let Some(side) = face.close_up_side()
            {
                by_side.entry(side).or_default().extend([(record.clone(), face)]);
            }
        }
        for (side, (records, faces)) in by_side {
            let request = match intake.request.resolution {
                Resolution::Reduced(_) => intake.request,
                Resolution::AtLeast(_) => {
                    Request { resolution: Resolution::AtLeast(side), ..intake.request }
                }
            };
            let closer = self.decode_each(&records, intake.domain, &request, |at, image| {
                Ok(faces[at].closer(&image.luma()))
            });
            // Damage in the finer bands costs only the close-up.
            for (face, closer) in faces.into_iter().zip(self.locate(closer, intake)) {
                closer.into_iter().for_each(|closer| face.improve(closer));
            }
        }
    }

    /// For [`View::Frame`].
    pub fn frames<T>(
        &mut self,
        photos: Photos,
        intake: &Intake,
        mut take: impl FnMut(Plane) -> T,
    ) -> Vec<Result<T, String>> {
        self.images(photos, intake, |_, image| {
            Ok(take(match (image, intake.view) {
                (Decoded::Luma(pixels), View::Frame(levels)) if pixels.step == [1.0; 2] => {
                    low_band(pixels.samples, levels)
                }
                (image, _) => image.luma().samples,
            }))
        })
    }

    /// For [`View::Coefficients`].
    pub fn numbers<T>(
        &mut self,
        photos: Photos,
        intake: &Intake,
        mut take: impl FnMut(Numbers) -> T,
    ) -> Vec<Result<T, String>> {
        self.images(photos, intake, |_, image| {
            let mut luma = SparseLuma::default();
            let read = match image {
                Decoded::Jpeg2000(image) => image.sparse_luma(&mut luma),
                Decoded::Jpeg(image) => image.sparse_luma(&mut luma),
                pixels => return Ok(take(Numbers::Pixels(pixels.luma().samples))),
            };
            read.map(|()| take(Numbers::Quantized(luma))).map_err(|error| error.to_string())
        })
    }

    /// For [`View::Portrait`].
    pub fn portraits<T>(
        &mut self,
        photos: Photos,
        intake: &Intake,
        mut take: impl FnMut(Portrait) -> Result<T, String>,
    ) -> Vec<Result<T, String>> {
        let mut locator = std::mem::take(&mut self.locator);
        let portraits = self.images(photos, intake, |record, image| {
            take(Portrait::new(image.rgb(), record.eyes, intake.view.align(), &mut locator))
        });
        self.locator = locator;
        portraits
    }
}
