//! `coeface bench`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use coeface::bench::{self, Comparison, Route};
use coeface::source::{Loaded, Record, Source};
use coeface::{Outcome, Settings};

use super::experiments::{no_skipping, page};
use super::options::ModelOptions;
use super::output::{Cell, Format, Progress, Rows, check_writable, counted, note, write_file};

/// Bytes of images after which no more are loaded.
const MOST_BYTES: usize = 1 << 30;

/// Time each stage of matching, from coefficients and from full and reduced pixels
///
/// The faces are loaded into memory and matched on one thread against up to 675 of themselves.
/// The routes take turns for a few rounds, and each one's best round is shown.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coeface bench corpora/demo/probes
  coeface bench corpora/demo/jpeg2000 --method coefficients --search kdtree")]
pub struct Arguments {
    /// The faces to time: a source
    source: PathBuf,
    /// Decode at 1/2^R of the size (default: the deepest reduction that the method allows)
    #[arg(long, value_name = "R")]
    reduce: Option<u8>,
    /// Decode every bit-plane, even those that the method does without
    #[arg(long)]
    exact: bool,
    /// Time only the first N faces
    #[arg(long, value_name = "N", default_value = "2000")]
    limit: NonZeroUsize,
    /// Time only these routes
    #[arg(long, value_delimiter = ',')]
    routes: Vec<Route>,
    /// Decode N faces together (default 128); 1 times a file on its own
    #[arg(long, value_name = "N")]
    batch: Option<NonZeroUsize>,
    /// Write a report as one HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
}

fn load(source: Source, limit: usize, progress: &mut Progress) -> Vec<Record> {
    let (mut records, mut bytes) = (Vec::new(), 0);
    for entry in source {
        match entry.read() {
            Loaded::Faces(faces) => {
                bytes += faces.iter().map(|face| face.image().len()).sum::<usize>();
                records.extend(faces);
            }
            Loaded::Skipped(skip) => progress.skip(skip),
            Loaded::PassedOver => progress.see(&Outcome::<()>::PassedOver),
        }
        if records.len() >= limit || bytes >= MOST_BYTES {
            break;
        }
    }
    records.truncate(limit);
    records
}

fn write(comparison: &Comparison, format: Format) -> std::io::Result<()> {
    let mut rows = Rows::stdout(format, &["route", "stage", "us_per_image"]);
    for timing in &comparison.timings {
        let stages = timing.stages.iter().map(|&(stage, time)| (stage.name(), time));
        for (stage, time) in stages.chain([("total", timing.total)]) {
            rows.push(&[Cell::Text(timing.route.name()), Cell::Text(stage), Cell::Real(time, 1)])?;
        }
    }
    rows.finish()
}

pub fn run(arguments: Arguments, format: Format) -> anyhow::Result<ExitCode> {
    arguments.report.as_deref().map(check_writable).transpose()?;
    let settings = arguments.model.settings(Settings::default())?;
    let mut progress = Progress::default();
    let records = load(Source::open(&arguments.source)?, arguments.limit.get(), &mut progress);
    let options = bench::Options {
        routes: arguments.routes,
        batch: arguments.batch,
        reduction: arguments.reduce,
        exact: arguments.exact,
        strategy: arguments.model.tuning.search,
    };
    progress.begin("timing", None);
    let comparison = bench::measure(records, &settings, &options, |skip| progress.skip(skip))?;
    progress.hide();
    write(&comparison, format)?;

    let (first, others) = comparison.timings.split_first().expect("at least one route");
    let ratios = others.iter().map(|other| {
        let (name, ratio) = (first.route.name(), other.total / first.total);
        format!("The {name} route is {ratio:.2}x as fast as the {} route.", other.route.name())
    });
    let remarks: Vec<_> = ratios.chain(no_skipping(&settings)).collect();
    remarks.iter().for_each(note);
    let summary = format!(
        "Timed {} on {} against {} ({} dimensions, one thread, {})",
        settings.method,
        counted(comparison.faces, "face"),
        comparison.gallery_faces,
        comparison.dims,
        coeface::instruction_set()?,
    );
    if let Some(path) = &arguments.report {
        let mut page = page("What skipping the decode saves");
        page.paragraph(&format!("{summary}.")).paragraph(&remarks.join(" ")).stages(&comparison);
        write_file(path, page.finish().as_bytes())?;
    }
    Ok(progress.finish(summary))
}
