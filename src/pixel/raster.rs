//! PNG and PGM, which hold pixels and so are read alike in both domains.

use std::array::from_fn;
use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageError, ImageReader};

use crate::codec::{DecodeError, Description, Fault};
use crate::limits;
use crate::plane::{LUMA_WEIGHTS, Plane, SampledPlane};

impl From<ImageError> for DecodeError {
    fn from(error: ImageError) -> Self {
        let fault = match error {
            ImageError::IoError(_) => Fault::Truncated,
            ImageError::Limits(_) => Fault::TooLarge,
            ImageError::Unsupported(_) => Fault::Unsupported,
            _ => Fault::Damaged,
        };
        Self::new(fault, error.to_string())
    }
}

fn open(bytes: &[u8]) -> Result<impl ImageDecoder, DecodeError> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format();
    let decoder = reader.map_err(ImageError::from)?.into_decoder()?;
    let (width, height) = decoder.dimensions();
    if width == 0 || height == 0 {
        return Err(DecodeError::new(Fault::Damaged, format!("an image of {width}x{height}")));
    }
    DecodeError::check_limit("pixels", u64::from(width) * u64::from(height), limits::PIXELS)?;
    Ok(decoder)
}

/// What the header says.
pub fn describe(bytes: &[u8]) -> Result<Description, DecodeError> {
    let decoder = open(bytes)?;
    let (width, height) = decoder.dimensions();
    let colour = decoder.color_type();
    let depth = colour.bits_per_pixel() / u16::from(colour.channel_count());
    Ok(Description {
        width: width as usize,
        height: height as usize,
        components: colour.channel_count().into(),
        parameters: vec![("depth", depth.to_string())],
        warnings: Vec::new(),
    })
}

/// A decoded PNG or PGM, turned upright.
pub struct Raster(DynamicImage);

impl Raster {
    /// Decodes the whole image.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut decoder = open(bytes)?;
        let orientation = decoder.orientation()?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);
        Ok(Self(image))
    }

    /// The weighted sum of each pixel's leading channels, from 0 to 255.
    fn mix(&self, weights: &[f32]) -> SampledPlane {
        fn sums<T: Copy + Into<f32>>(samples: &[T], channels: usize, weights: &[f32]) -> Vec<f32> {
            // With the number of channels known, the loop is vectorised.
            fn of<T: Copy + Into<f32>, const N: usize>(samples: &[T], weights: &[f32]) -> Vec<f32> {
                let weights: [f32; N] = from_fn(|at| weights.get(at).copied().unwrap_or(0.0));
                let sum =
                    |pixel: &[T; N]| pixel.iter().zip(weights).map(|(&v, w)| v.into() * w).sum();
                samples.as_chunks().0.iter().map(sum).collect()
            }
            [of::<T, 1>, of::<T, 2>, of::<T, 3>, of::<T, 4>][channels - 1](samples, weights)
        }
        let channels = self.0.color().channel_count().into();
        let weights = if self.0.color().has_color() { weights } else { &[1.0] };
        let samples = match self.0.as_flat_samples_u16() {
            Some(deep) => {
                let weights: Vec<f32> = weights.iter().map(|weight| weight / 257.0).collect();
                sums(deep.samples, channels, &weights)
            }
            None => sums(self.0.as_bytes(), channels, weights),
        };
        let shape = (self.0.height() as usize, self.0.width() as usize);
        SampledPlane::from_pixels(Plane::from_shape_vec(shape, samples).expect("a sum per pixel"))
    }

    /// The image in grey.
    pub fn luma(&self) -> SampledPlane {
        self.mix(&LUMA_WEIGHTS)
    }

    /// The image in red, green and blue.
    pub fn rgb(&self) -> [SampledPlane; 3] {
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(|weights| self.mix(&weights))
    }
}
