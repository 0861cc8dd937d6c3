use ::tiff::encoder::{Compression, TiffEncoder, colortype};
use ::tiff::tags::Tag;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, GrayImage, ImageEncoder, ImageFormat, RgbImage};
use ndarray::{Array2, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::transform::resample::resample;

const WHOLE: Resolution = Resolution::Reduced(0);

pub(crate) fn picture(seed: u8) -> RgbImage {
    RgbImage::from_fn(21, 13, |x, y| [x as u8 * 12, y as u8 * 19, seed].into())
}

fn saved(image: impl Into<image::DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

/// A TIFF file with a directory for each image, and in it one more tag.
pub(crate) fn tiff_of(images: &[(RgbImage, Tag, u32)]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap().with_compression(Compression::Lzw);
    for (image, tag, value) in images {
        let mut page = encoder.new_image::<colortype::RGB8>(image.width(), image.height()).unwrap();
        page.encoder().write_tag(*tag, *value).unwrap();
        page.write_data(image).unwrap();
    }
    file.into_inner()
}

/// The image, with that EXIF orientation, in each format that can state one.
pub(crate) fn turned(image: &RgbImage, orientation: u8) -> [Vec<u8>; 3] {
    let exif =
        [&b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..], &[orientation], &[0; 6]].concat();
    let (mut png, mut webp, (width, height)) = (Vec::new(), Vec::new(), image.dimensions());
    let mut encoder = PngEncoder::new(&mut png);
    encoder.set_exif_metadata(exif.clone()).unwrap();
    encoder.write_image(image, width, height, ExtendedColorType::Rgb8).unwrap();
    let mut encoder = image_webp::WebPEncoder::new(&mut webp);
    encoder.set_exif_metadata(exif);
    encoder.encode(image, width, height, image_webp::ColorType::Rgb8).unwrap();
    [png, webp, tiff_of(&[(image.clone(), Tag::Orientation, orientation.into())])]
}

fn every_format(image: &RgbImage) -> Vec<Vec<u8>> {
    let (width, height) = image.dimensions();
    let (mut deep, mut inks) = (Cursor::new(Vec::new()), Cursor::new(Vec::new()));
    let samples: Vec<_> = image.iter().map(|&sample| u16::from(sample) * 257).collect();
    TiffEncoder::new_big(&mut deep)
        .unwrap()
        .write_image::<colortype::RGB16>(width, height, &samples)
        .unwrap();
    let samples: Vec<_> =
        image.pixels().flat_map(|pixel| [!pixel[0], !pixel[1], !pixel[2], 0]).collect();
    TiffEncoder::new(&mut inks)
        .unwrap()
        .write_image::<colortype::CMYK8>(width, height, &samples)
        .unwrap();
    let others = [saved(image.clone(), ImageFormat::Bmp), deep.into_inner(), inks.into_inner()];
    [turned(image, 1), others].concat()
}

#[track_caller]
fn assert_pixels(file: &[u8], image: &RgbImage) {
    for (channel, plane) in rgb(file, WHOLE).unwrap().iter().enumerate() {
        let shape = (image.height() as usize, image.width() as usize);
        let expected = Array2::from_shape_fn(shape, |(y, x)| image[(x as u32, y as u32)][channel]);
        assert_eq!(
            plane.samples.mapv(crate::plane::grey_level),
            expected,
            "{:?}",
            Format::of(file)
        );
    }
}

#[test]
fn every_format_gives_its_pixels() {
    for file in every_format(&picture(7)) {
        assert_pixels(&file, &picture(7));
    }
}

#[test]
fn every_orientation_is_undone() {
    for tag in 1..=8 {
        let mut upright = image::DynamicImage::from(picture(7));
        upright.apply_orientation(image::metadata::Orientation::from_exif(tag).unwrap());
        for file in turned(&picture(7), tag) {
            assert_pixels(&file, &upright.to_rgb8());
        }
    }
}

#[test]
fn a_tiff_of_jpeg_strips_is_read_by_our_own_decoder() {
    let grey = Array2::from_shape_fn((20, 24), |(y, x)| (5 * x + 6 * y) as u8);
    let strips = [s![..16, ..], s![16.., ..]]
        .map(|rows| crate::pixel::jpeg::encode(grey.slice(rows), 100).unwrap());
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    let mut directory = encoder.image_directory().unwrap();
    let offsets = strips.each_ref().map(|strip| directory.write_data(&strip[..]).unwrap() as u32);
    directory.write_tag(Tag::StripOffsets, &offsets[..]).unwrap();
    directory.write_tag(Tag::StripByteCounts, &strips.map(|strip| strip.len() as u32)[..]).unwrap();
    for (tag, value) in [(256, 24u16), (257, 20), (258, 8), (259, 7), (262, 1), (278, 16)] {
        directory.write_tag(Tag::from_u16_exhaustive(tag), value).unwrap();
    }
    directory.finish().unwrap();
    let error = luma(file.get_ref(), WHOLE).unwrap().samples - grey.mapv(f32::from);
    assert!(error.iter().all(|error| error.abs() <= 2.0), "{error}");
}

#[test]
fn a_small_file_of_very_many_pixels_is_refused_from_its_header() {
    for (size, cause) in
        [("14000 14000", "196000000 pixels from a file of"), ("70000 1", "along a side")]
    {
        let error = luma(format!("P5 {size} 255\n").as_bytes(), WHOLE).unwrap_err();
        assert!(error.fault == Fault::TooLarge && error.detail.contains(cause), "{error}");
    }
    let canvas = b"RIFF\x28\0\0\0WEBPVP8X\x0A\0\0\0\0\0\0\0\x09\0\0\x09\0\0";
    let frame = b"VP8 \x0A\0\0\0\x10\0\0\x9D\x01\x2A\xFF\x3F\xFF\x3F";
    assert_eq!(luma(&[&canvas[..], frame].concat(), WHOLE).unwrap_err().fault, Fault::TooLarge);
    let mut blank = Vec::new();
    let encoder =
        PngEncoder::new_with_quality(&mut blank, CompressionType::Default, FilterType::NoFilter);
    GrayImage::new(5000, 5000).write_with_encoder(encoder).unwrap();
    assert_eq!(describe(&blank).unwrap_err().fault, Fault::TooLarge);
}

#[test]
fn a_large_image_is_averaged_without_changing_its_thumbnail() {
    let wave = |x: u32, y: u32| 128.0 + 100.0 * (x as f32 / 90.0).sin() * (y as f32 / 70.0).cos();
    let pixels = GrayImage::from_fn(1901, 2203, |x, y| [wave(x, y) as u8].into());
    let file = [&b"P5 1901 2203 255\n"[..], &pixels].concat();
    let [whole, reduced] = [WHOLE, Resolution::AtLeast(64)].map(|size| luma(&file, size).unwrap());
    assert_eq!((whole.samples.dim(), reduced.samples.dim()), ((2203, 1901), (315, 272)));
    let error = resample(&whole, [64, 80]) - resample(&reduced, [64, 80]);
    assert!(error.iter().all(|error| error.abs() < 1.0), "{error}");
}

#[test]
fn a_lost_tail_is_never_read_as_whole_and_mutations_never_panic() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for file in every_format(&picture(7)) {
        for length in (20..file.len() * 9 / 10).step_by(7) {
            assert!(
                luma(&file[..length], WHOLE).is_err(),
                "{:?} cut to {length}",
                Format::of(&file)
            );
        }
        for _ in 0..200 {
            let mut mutant = file.clone();
            mutant[rng.random_range(0..file.len())] = rng.random();
            if let Ok(plane) = luma(&mutant, Resolution::AtLeast(8)) {
                assert!(plane.samples.iter().all(|sample| (0.0..255.01).contains(sample)));
            }
        }
    }
}
