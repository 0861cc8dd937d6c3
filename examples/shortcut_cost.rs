//! What the default method loses when the decoders skip bit-planes or the bottom rows.
//!
//! ```sh
//! scripts/reencode-faces FACES OUT
//! cargo run --release --example shortcut_cost -- OUT/*
//! ```
//!
//! Each argument holds `gallery/PERSON/*` and `probes/PERSON/*`, as JPEG 2000 or JPEG.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use coeface::codec::{Components, Format, Request, Resolution, jpeg, jpeg2000};
use coeface::stages::{Locator, PLANE_SIDE, local, whitening};
use coeface::{Align, Thumbnail};
use ndarray::{Array1, Array2, Axis, s};

/// Tolerances in grey levels, each with the share of the rows that is kept. The first is exact.
const TRIALS: [(f32, f32); 9] = [
    (0.0, 1.0),
    (1.0, 1.0),
    (1.5, 1.0),
    (2.0, 1.0),
    (3.0, 1.0),
    (4.0, 1.0),
    (8.0, 1.0),
    (0.0, 0.85),
    (0.0, 0.75),
];

struct Photograph {
    person: OsString,
    bytes: Vec<u8>,
}

fn read(folder: &Path) -> Result<Vec<Photograph>> {
    let mut paths = Vec::new();
    for person in fs::read_dir(folder).with_context(|| folder.display().to_string())? {
        let person = person?;
        for file in fs::read_dir(person.path())? {
            paths.push((person.file_name(), file?.path()));
        }
    }
    ensure!(!paths.is_empty(), "{} holds no photographs", folder.display());
    paths.sort();
    paths
        .into_iter()
        .map(|(person, path)| Ok(Photograph { person, bytes: fs::read(path)? }))
        .collect()
}

fn thumbnails(photographs: &[Photograph], (tolerance, kept): (f32, f32)) -> Result<Vec<Thumbnail>> {
    let resolution = Resolution::AtLeast(PLANE_SIDE);
    let request = Request { components: Components::Luma, resolution, tolerance };
    let (mut wavelets, mut blocks) = (jpeg2000::Decoder::default(), jpeg::Decoder::default());
    let thumbnail = |photograph: &Photograph| {
        let (files, mut luma) = ([&photograph.bytes[..]], None);
        if Format::of(&photograph.bytes) == Some(Format::Jpeg) {
            blocks.decode(&files, &request, &mut |_, read| luma = Some(read.map(|it| it.luma())));
        } else {
            wavelets.decode(&files, &request, &mut |_, read| luma = Some(read.map(|it| it.luma())));
        }
        let mut luma = luma.context("the decoder gave no answer")??;
        let rows = (luma.samples.nrows() as f32 * kept).ceil() as usize;
        let last = luma.samples.row(rows - 1).to_owned();
        luma.samples.slice_mut(s![rows.., ..]).assign(&last);
        Ok(Thumbnail::new(&luma, None))
    };
    photographs.iter().map(thumbnail).collect()
}

fn descriptors(thumbnails: Vec<Thumbnail>) -> Array2<f32> {
    let faces = Locator::default().locate(thumbnails, Align::Auto);
    let mut describing = Default::default();
    let mut rows = Array2::zeros((faces.len(), local::LEN));
    for (face, mut row) in faces.iter().zip(rows.rows_mut()) {
        let row = row.as_slice_mut().expect("rows have no gaps");
        local::describe(&face.grid(), &mut describing, row);
    }
    rows
}

/// The percentage of probes whose nearest face is of the right person.
fn rank_one(gallery: &[Photograph], probes: &[Photograph], trial: (f32, f32)) -> Result<f32> {
    let faces = [thumbnails(gallery, trial)?, thumbnails(probes, trial)?];
    let features = faces.map(descriptors);
    let (mean, matrix) = whitening::fit(features[0].view(), None, None);
    let [known, unknown] = features.map(|rows| (rows - &mean).dot(&matrix));
    let scores = unknown.dot(&known.t()) / known.pow2().sum_axis(Axis(1)).sqrt();
    let hits = probes.iter().zip(scores.rows()).filter(|(probe, scores)| {
        let nearest = gallery.iter().zip(scores).max_by(|a, b| a.1.total_cmp(b.1));
        nearest.is_some_and(|(candidate, _)| candidate.person == probe.person)
    });
    Ok(100.0 * hits.count() as f32 / probes.len() as f32)
}

fn main() -> Result<()> {
    let sets: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    ensure!(sets.len() >= 2, "give the folders of two or more re-encodings");
    let mut rates = TRIALS.map(|_| Array1::zeros(sets.len()));
    for (index, set) in sets.iter().enumerate() {
        let (gallery, probes) = (read(&set.join("gallery"))?, read(&set.join("probes"))?);
        for (trial, rates) in TRIALS.into_iter().zip(&mut rates) {
            rates[index] = rank_one(&gallery, &probes, trial)?;
        }
    }
    println!("tolerance,rows_kept,rank1,cost,standard_error");
    let count = sets.len() as f32;
    for ((tolerance, kept), rate) in TRIALS.into_iter().zip(&rates) {
        let costs = &rates[0] - rate;
        let (mean, cost, error) =
            (rate.sum() / count, costs.sum() / count, costs.std(1.0) / count.sqrt());
        println!("{tolerance},{kept},{mean:.2},{cost:.2},{error:.2}");
    }
    Ok(())
}
