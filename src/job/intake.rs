//! What a method takes of a photograph, and what it asks of the decoders for that.

use serde::{Deserialize, Serialize};

use crate::codec::{Components, Layout, Request, Resolution, SparseLuma, Transform};
use crate::face::{Align, Thumbnail};
use crate::feature::neural::{self, Crop, Portrait};
use crate::plane::Plane;

/// Which decoders read JPEG 2000 and JPEG.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Domain {
    /// Our own, which stop at the quantized coefficients.
    #[default]
    Compressed,
    /// OpenJPEG and jpeg-decoder, which go all the way to pixels.
    Pixel,
}

impl Domain {
    /// The name used in output.
    pub fn name(self) -> &'static str {
        ["compressed", "pixel"][self as usize]
    }
}

/// What a method takes of a photograph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The low-resolution plane that is the same for every codec.
    Thumbnail,
    /// The quantized integers or, where there are none, the pixels.
    Coefficients,
    /// The whole luma at 1/2^n of its size.
    Frame(u8),
    /// The photograph in colour at a modest size, with its eyes if it is to be aligned.
    Portrait(Align),
}

/// A photograph in one of the forms. As it is read, it does not depend on any training.
#[derive(Clone)]
pub enum Face {
    /// See [`Form::Thumbnail`].
    Thumbnail(Thumbnail),
    /// See [`Form::Coefficients`].
    Coefficients(SparseLuma),
    /// See [`Form::Frame`].
    Frame(Plane),
    /// See [`Form::Portrait`].
    Portrait(Box<Portrait>),
    /// A portrait that has been cut for a network.
    Crop(Crop),
}

impl Face {
    /// The thumbnail, if that is the face's form.
    pub fn thumbnail(&self) -> Option<&Thumbnail> {
        if let Self::Thumbnail(thumbnail) = self { Some(thumbnail) } else { None }
    }

    /// The coefficients, if that is the face's form.
    pub fn coefficients(&self) -> Option<&SparseLuma> {
        if let Self::Coefficients(luma) = self { Some(luma) } else { None }
    }

    /// The frame, if that is the face's form.
    pub fn frame(&self) -> Option<&Plane> {
        if let Self::Frame(frame) = self { Some(frame) } else { None }
    }

    /// The crop, if that is the face's form.
    pub fn crop(&self) -> Option<&Crop> {
        if let Self::Crop(crop) = self { Some(crop) } else { None }
    }

    /// The basis of the face's numbers; resampled forms are all comparable and have none.
    pub fn layout(&self) -> Option<Layout> {
        match self {
            Self::Thumbnail(_) | Self::Portrait(_) | Self::Crop(_) => None,
            Self::Coefficients(luma) => Some(luma.layout.clone()),
            Self::Frame(frame) => Some(Layout {
                transform: Transform::Pixels,
                width: frame.ncols(),
                height: frame.nrows(),
                len: frame.len(),
                arrangement: String::new(),
            }),
        }
    }
}

/// How photographs are read for a method.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Intake {
    /// The form to produce.
    pub form: Form,
    /// The decoders to use.
    pub domain: Domain,
    /// What to ask of them.
    pub request: Request,
}

impl Intake {
    /// How photographs are read for a network, or for crops.
    pub fn portraits(align: Align, domain: Domain) -> Self {
        let whole = Request::exact(Components::All, 0);
        let resolution = Resolution::AtLeast(neural::PLANE_SIDE);
        let request = match domain {
            Domain::Compressed => Request { resolution, tolerance: neural::TOLERANCE, ..whole },
            Domain::Pixel => whole,
        };
        Self { form: Form::Portrait(align), domain, request }
    }
}
