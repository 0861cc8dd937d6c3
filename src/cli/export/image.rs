//! `coeface export coefficients` and `coeface export plane`.

use std::io::Cursor;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use coeface::examine;
use image::{DynamicImage, ImageBuffer, ImageFormat};
use ndarray::{Array2, arr0};
use ndarray_npy::{NpzWriter, WriteNpyExt};

use crate::cli::options::one_face;
use crate::cli::output::{Claims, Kind, Output, is_dash};

/// One face of one file, and where its export goes.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct Target {
    /// An image, or a record; write FILE#2 for its second face
    file: PathBuf,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Target {
    fn claim(&self, kind: Kind) -> std::io::Result<Output> {
        Claims::beside([&self.file]).file(&self.output, kind)
    }
}

/// Write the quantized integers and their steps as NumPy arrays
#[derive(clap::Args)]
#[command(after_help = "Example:\n  coeface export coefficients corpora/orl/s1/1.jp2 -o face.npz")]
pub struct Coefficients {
    #[command(flatten)]
    target: Target,
}

pub fn coefficients(Coefficients { target }: Coefficients) -> anyhow::Result<ExitCode> {
    let output = target.claim(Kind::ArrayArchive)?;
    let arrays = examine::coefficients(&one_face(&target.file)?)?;
    let mut archive = NpzWriter::new(Cursor::new(Vec::new()));
    for (name, integers) in arrays.integers {
        archive.add_array(name, &integers)?;
    }
    for (name, step) in arrays.steps {
        archive.add_array(name, &arr0(step))?;
    }
    output.write(archive.finish()?.get_ref())?;
    Ok(ExitCode::SUCCESS)
}

/// Write one component as stored, synthesised from the coefficients, as .npy or .png
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  coeface export plane corpora/orl/s1/1.jp2 --reduce 1 -o face.png"
)]
pub struct Plane {
    #[command(flatten)]
    target: Target,
    /// The component, counted from 0
    #[arg(long, value_name = "C", default_value_t = 0)]
    component: usize,
    /// Synthesise at 1/2^R of the size
    #[arg(long, value_name = "R", default_value_t = 0)]
    reduce: u8,
}

/// A grey image in sample units, of 16 bits if the samples are deeper than 8.
fn grey_image(plane: &Array2<f32>, is_deep: bool) -> DynamicImage {
    let (width, height) = (plane.ncols() as u32, plane.nrows() as u32);
    let sample = |x: u32, y: u32| plane[[y as usize, x as usize]].round();
    if is_deep {
        ImageBuffer::from_fn(width, height, |x, y| image::Luma([sample(x, y) as u16])).into()
    } else {
        ImageBuffer::from_fn(width, height, |x, y| image::Luma([sample(x, y) as u8])).into()
    }
}

pub fn plane(Plane { target, component, reduce }: Plane) -> anyhow::Result<ExitCode> {
    let extension = target.output.extension().unwrap_or_default().to_ascii_lowercase();
    let is_array = extension == "npy" || is_dash(&target.output);
    ensure!(is_array || extension == "png", "name the output X.npy or X.png");
    let output = target.claim(if is_array { Kind::Array } else { Kind::Png })?;
    let plane = examine::plane(&one_face(&target.file)?, component, reduce)?;
    let mut contents = Cursor::new(Vec::new());
    if is_array {
        plane.write_npy(&mut contents)?;
    } else {
        let is_signed = plane.iter().any(|&sample| sample < -0.5);
        ensure!(!is_signed, "PNG cannot hold this plane's negative samples; name the output X.npy");
        let is_deep = plane.iter().any(|&sample| sample > 255.5);
        grey_image(&plane, is_deep).write_to(&mut contents, ImageFormat::Png)?;
    }
    output.write(contents.get_ref())?;
    Ok(ExitCode::SUCCESS)
}
