//! `coeface bench`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use coeface::Settings;
use coeface::bench::{self, Comparison, Route};
use coeface::source::Source;

use super::options::{ModelOptions, Role};
use super::output::{Cell, Claims, Format, Kind, Progress, Rows, counted, no_skipping, note, page};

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
    /// Time the first N faces (default: 2000, or as many as have 134 million pixels)
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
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
    let report = Claims::beside([&arguments.source]).option(&arguments.report, Kind::Page)?;
    let settings = arguments.model.settings(Settings::default())?;
    let mut progress = Progress::default();
    let faces = Source::open(Role::Probes.origin(&arguments.source))?;
    let options = bench::Options {
        limit: arguments.limit,
        routes: arguments.routes,
        batch: arguments.batch,
        reduction: arguments.reduce,
        exact: arguments.exact,
        strategy: arguments.model.tuning.search,
    };
    progress.begin("timing", None);
    let comparison = bench::measure(faces, &settings, &options, |input| progress.see(input))?;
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
    if let Some(report) = report {
        let mut page = page("What skipping the decode saves");
        page.paragraph(&format!("{summary}.")).paragraph(&remarks.join(" ")).stages(&comparison);
        report.write(page.finish().as_bytes())?;
    }
    Ok(progress.finish(summary))
}
