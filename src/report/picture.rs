//! Captioned images, held in the page as PNG data URIs.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{GrayImage, ImageBuffer, ImageFormat, PixelWithColorType, Rgb, imageops};
use maud::{Markup, Render, html};

use super::legible;
use coeface::plane::Plane;

/// A longer side is reduced to this, twice the size at which pictures are shown.
const LONGEST_SIDE: u32 = 400;

/// An image with its caption, in which `\n` starts a new line. It is compressed when it is made, so
/// many can be made in parallel.
#[derive(Clone, Debug)]
pub struct Picture {
    caption: String,
    source: Option<String>,
}

impl Picture {
    /// A grey image whose samples run from 0 to 255.
    pub fn grey(caption: &str, plane: &Plane) -> Self {
        let (width, height) = (plane.ncols() as u32, plane.nrows() as u32);
        let image = GrayImage::from_raw(width, height, plane.iter().map(byte).collect());
        Self::encode(caption, image.expect("a byte for each sample"))
    }

    /// A grey image stretched so that its extremes are black and white, as an eigenface needs.
    pub fn stretched(caption: &str, plane: &Plane) -> Self {
        let low = plane.fold(f32::INFINITY, |low, sample| sample.min(low));
        let high = plane.fold(f32::NEG_INFINITY, |high, sample| sample.max(high));
        Self::grey(caption, &((plane - low) * (255.0 / (high - low))))
    }

    /// A colour image from red, green and blue planes of one size, each from 0 to 255.
    pub fn colour(caption: &str, planes: [&Plane; 3]) -> Self {
        let (height, width) = planes[0].dim();
        let pixel = |x, y| Rgb(planes.map(|plane| byte(&plane[[y as usize, x as usize]])));
        Self::encode(caption, ImageBuffer::from_fn(width as u32, height as u32, pixel))
    }

    /// An empty frame, for an image that cannot be had. The caption should say why.
    pub fn missing(caption: &str) -> Self {
        Self { caption: caption.to_owned(), source: None }
    }

    fn encode<P>(caption: &str, mut image: ImageBuffer<P, Vec<u8>>) -> Self
    where
        P: PixelWithColorType<Subpixel = u8> + 'static,
    {
        let (width, height) = image.dimensions();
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
        let source = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png.get_ref()));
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
