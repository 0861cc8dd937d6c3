//! Captioned images, held in the page as data URIs.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{GrayImage, ImageFormat, imageops};
use jpeg_encoder::{ColorType, Encoder};
use maud::{Markup, Render, html};

use super::legible;
use coeface::plane::Plane;

/// A longer side is reduced to this, twice the size at which pictures are shown.
const LONGEST_SIDE: u32 = 400;
const QUALITY: u8 = 80;

/// An image with its caption, in which `\n` starts a new line. It is compressed when it is made, so
/// many can be made in parallel.
#[derive(Clone, Debug)]
pub struct Picture {
    caption: String,
    source: Option<String>,
}

impl Picture {
    /// A grey image whose samples run from 0 to 255, with no loss that could be taken for a codec's.
    pub fn grey(caption: &str, plane: &Plane) -> Self {
        let (width, height) = (plane.ncols() as u32, plane.nrows() as u32);
        let image = GrayImage::from_raw(width, height, plane.iter().map(byte).collect());
        let mut image = image.expect("a byte for each sample");
        if image.is_empty() {
            return Self::missing(caption);
        }
        if width.max(height) > LONGEST_SIDE {
            let shrink = f64::from(LONGEST_SIDE) / f64::from(width.max(height));
            let reduced = |side| ((f64::from(side) * shrink).round() as u32).max(1);
            image = imageops::thumbnail(&image, reduced(width), reduced(height));
        }
        let mut png = Cursor::new(Vec::new());
        image.write_to(&mut png, ImageFormat::Png).expect("a small image encodes into memory");
        Self::of(caption, "png", png.get_ref())
    }

    /// A grey image stretched so that its extremes are black and white, as an eigenface needs.
    pub fn stretched(caption: &str, plane: &Plane) -> Self {
        let low = plane.fold(f32::INFINITY, |low, sample| sample.min(low));
        let high = plane.fold(f32::NEG_INFINITY, |high, sample| sample.max(high));
        Self::grey(caption, &((plane - low) * (255.0 / (high - low))))
    }

    /// A photograph, from one grey plane or from red, green and blue, each from 0 to 255. A
    /// page holds thousands, so it is a JPEG.
    pub fn photograph(caption: &str, planes: &[Plane]) -> Self {
        let (height, width) = planes[0].dim();
        let mut samples = vec![0; planes.len() * height * width];
        for (channel, plane) in planes.iter().enumerate() {
            let own = samples.iter_mut().skip(channel).step_by(planes.len());
            own.zip(plane).for_each(|(sample, value)| *sample = byte(value));
        }
        let colour = if planes.len() == 1 { ColorType::Luma } else { ColorType::Rgb };
        let mut jpeg = Vec::new();
        match Encoder::new(&mut jpeg, QUALITY).encode(&samples, width as u16, height as u16, colour)
        {
            Ok(()) => Self::of(caption, "jpeg", &jpeg),
            Err(_) => Self::missing(caption),
        }
    }

    /// An empty frame, for an image that cannot be had. The caption should say why.
    pub fn missing(caption: &str) -> Self {
        Self { caption: caption.to_owned(), source: None }
    }

    pub(super) fn caption(&self) -> &str {
        &self.caption
    }

    /// The image alone, in a frame that it can be magnified within.
    pub(super) fn image(&self) -> Markup {
        html! { .frame { img src=[&self.source] alt="" loading="lazy"; } }
    }

    fn of(caption: &str, format: &str, file: &[u8]) -> Self {
        let source = format!("data:image/{format};base64,{}", BASE64_STANDARD.encode(file));
        Self { caption: caption.to_owned(), source: Some(source) }
    }
}

fn byte(sample: &f32) -> u8 {
    (sample + 0.5) as u8
}

impl Render for Picture {
    fn render(&self) -> Markup {
        html! {
            figure.picture {
                @match &self.source {
                    Some(source) => img src=(source) alt="" loading="lazy";,
                    None => .missing { "No image" },
                }
                figcaption { @for line in self.caption.split('\n') { div { (legible(line)) } } }
            }
        }
    }
}
