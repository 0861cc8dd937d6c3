//! Each job of the command, done through the library. It takes the command's main arguments, so
//! that `scripts/time-everything` can time the two side by side, and prints only counts.
//!
//! ```sh
//! cargo run --release --example jobs -- match corpora/demo/gallery corpora/demo/probes
//! ```

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Parser, ValueEnum};
use coeface::dedupe::{Photos, same_person};
use coeface::eval::reproduce::Paper;
use coeface::eval::sweep::{Design, Sweep};
use coeface::eval::{Dataset, Evaluation, Matcher, Measures, Plan, Protocol, Split};
use coeface::gallery::{Store, Writer};
use coeface::screen::Screening;
use coeface::search::{Index, Metric, Strategy};
use coeface::source::{Entry, Loaded, Record, Source};
use coeface::{
    Domain, Error, Gallery, Labels, Method, Model, Outcome, Parameters, Preset, Settings, Shard,
    bench, examine,
};
use ndarray::{Array2, Axis};
use ndarray_npy::read_npy;
use rayon::prelude::*;

#[derive(Parser)]
struct Arguments {
    /// The command and its operands
    words: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    method: Method,
    #[arg(long, value_enum, default_value_t)]
    domain: Domain,
    #[arg(long)]
    network: Option<PathBuf>,
    #[arg(long)]
    gallery: Option<String>,
    #[arg(long, default_value = "1-5")]
    split: Split,
}

fn open_gallery(path: &str, settings: &Settings) -> Result<Gallery, Error> {
    if Store::is_gallery(path) {
        Gallery::from_store(Store::open(path)?, |stored| stored, Strategy::Auto)
    } else {
        Gallery::from_source(path, settings, Strategy::Auto, |_| {})
    }
}

/// Runs a job that streams, and counts the faces that it is done with.
fn count<T>(
    job: impl FnOnce(&mut dyn FnMut(Outcome<T>) -> Result<(), Error>) -> Result<(), Error>,
) -> Result<usize> {
    let mut faces = 0;
    job(&mut |outcome| {
        faces += usize::from(matches!(outcome, Outcome::Done { .. }));
        Ok(())
    })?;
    Ok(faces)
}

fn first_face(path: &str) -> Result<Record> {
    match Source::open(path)?.next().map(Entry::read) {
        Some(Loaded::Faces(mut faces)) => Ok(faces.remove(0)),
        Some(Loaded::Skipped(skip)) => Err(skip.into()),
        Some(Loaded::PassedOver) | None => bail!("{path} holds no face"),
    }
}

fn verify(pair: [Record; 2], gallery: Option<&str>, settings: &Settings) -> Result<f32> {
    Ok(match gallery {
        Some(path) => open_gallery(path, settings)?.model().distance(&pair)?,
        None => Model::train(pair.iter().cloned(), settings, |_| {})?.distance(&pair)?,
    })
}

fn same_photo(path: &str) -> Result<usize> {
    let photos = if Store::is_gallery(path) {
        Photos::from_store(&Store::open(path)?)?
    } else {
        Photos::read(Source::open(path)?, Domain::Compressed, |_| {})
    };
    Ok(photos.copies(Shard::default()).pairs.len())
}

fn divide(path: &str, split: Split) -> Result<(Dataset, Plan)> {
    let dataset = Dataset::open(path, &mut |_| {})?;
    let plan = Protocol::Split(split).plans(&dataset)?.remove(0);
    Ok((dataset, plan))
}

/// Experiments take folders for people, and need no threshold.
fn experimental(method: Method) -> Settings {
    Settings { method, labels: Labels::Folder, uncalibrated: true, ..Settings::default() }
}

fn evaluate((dataset, plan): (Dataset, Plan), method: Method) -> Result<f64> {
    let settings = experimental(method);
    let matcher = Matcher::train(&dataset, &plan, &settings, Strategy::Auto, &mut |_| {})?;
    let mut evaluation = Evaluation::new(Measures::default());
    evaluation.run(&matcher, dataset.select(&plan.probes)?, |_| Ok::<_, Error>(()))?;
    Ok(evaluation.overall().rank1)
}

fn sweep((dataset, plan): (Dataset, Plan)) -> Result<usize> {
    let design = Design::new([Method::Coefficients, Method::Local].map(experimental).into());
    Ok(Sweep::run(&dataset, &plan, design, &mut |_| {})?.points.len())
}

fn search(base: &Path, queries: &Path) -> Result<usize> {
    let index = Index::new(read_npy(base)?, Metric::L2, Strategy::Auto);
    let queries: Array2<f32> = read_npy(queries)?;
    let batches: Vec<_> = queries.axis_chunks_iter(Axis(0), 250).collect();
    Ok(batches.into_par_iter().map(|batch| index.nearest(batch, 5).len()).sum())
}

fn main() -> Result<()> {
    let Arguments { words, method, domain, network, gallery, split } = Arguments::parse();
    let method = if network.is_some() { Method::Neural } else { method };
    let parameters = Parameters { network, ..Parameters::default() };
    let settings = &Settings { method, domain, parameters, ..Settings::default() };
    let writer = |file| Writer::open_or_create(file, || {});

    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["match", known, probes] => {
            let (gallery, probes) = (open_gallery(known, settings)?, Source::open(probes)?);
            println!("{} probes", count(|deliver| gallery.identify(probes, 5, deliver))?);
        }
        ["screen", known, applications] => {
            let (register, origin) = (&open_gallery(known, settings)?, known.into());
            let job = Screening { register, origin, fpir: 0.01, shard: Shard::default() };
            let mut findings = 0;
            job.read(vec![applications.into()], |_| {})?.screen(|case| {
                findings += case.rows.len();
                Ok::<_, Error>(())
            })?;
            println!("{findings} findings");
        }
        ["verify", a, b] => {
            let pair = [first_face(a)?, first_face(b)?];
            println!("distance {}", verify(pair, gallery.as_deref(), settings)?);
        }
        ["enroll", file, faces] => {
            let faces = Source::open_canonical([faces])?;
            println!("{:?}", writer(file)?.enrol(faces, settings, |_| {})?);
        }
        ["remove", file, id] => println!("{:?}", writer(file)?.remove(&[id], |_| {})?),
        ["retrain", file] => println!("{:?}", writer(file)?.retrain(settings, |_| {})?),
        ["merge", file, ref parts @ ..] => println!("{:?}", writer(file)?.merge(parts, |_| {})?),
        ["dedupe", known, "photo"] => println!("{} pairs", same_photo(known)?),
        ["dedupe", known, "person"] => {
            let found = same_person(&open_gallery(known, settings)?, 0.01, Shard::default())?;
            println!("{} pairs", found.pairs.len());
        }
        ["evaluate", faces] => println!("rank-1 {}", evaluate(divide(faces, split)?, method)?),
        ["sweep", faces] => println!("{} rates", sweep(divide(faces, split)?)?),
        ["reproduce", paper, faces] => {
            let paper = Paper::from_str(paper, false).map_err(anyhow::Error::msg)?;
            let dataset = Dataset::open(faces, &mut |_| {})?;
            println!(
                "{} findings",
                paper.reproduce(dataset, None, 10, &mut |_| {})?.findings.len()
            );
        }
        ["bench", faces] => {
            let (faces, options) = (Source::open(faces)?, Default::default());
            println!("{:?}", bench::measure(faces, settings, &options, |_| {})?.timings);
        }
        ["search", base, queries] => {
            println!("{} queries", search(base.as_ref(), queries.as_ref())?);
        }
        ["inspect", file] if Store::is_gallery(file) => Store::open(file)?.verify()?,
        ["inspect", faces] => {
            let faces = Source::open(faces)?;
            println!("{} faces", count(|deliver| examine::inspect(faces, deliver))?);
        }
        ["export", "faces", faces] => {
            let faces = Source::open(faces)?;
            let crops = count(|deliver| examine::crops(faces, Preset::Arcface, domain, deliver));
            println!("{} crops", crops?);
        }
        ["export", "templates", known] => {
            println!("{:?}", open_gallery(known, settings)?.roster()?.index().vectors().dim());
        }
        ["export", "coefficients", file] => {
            println!("{} arrays", examine::coefficients(&first_face(file)?)?.integers.len());
        }
        ["export", "plane", file] => {
            println!("{:?}", examine::plane(&first_face(file)?, 0, 0)?.dim());
        }
        _ => bail!("no such job: {words:?}"),
    }
    Ok(())
}
