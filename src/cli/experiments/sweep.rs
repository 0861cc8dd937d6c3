//! `coeface sweep`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use coeface::eval::sweep::{Codec, Design, Measured, Point, RATES, Sweep};
use coeface::{Method, Settings};

use super::dataset::{DatasetOptions, plans};
use super::defaults;
use super::notices::Notices;
use crate::cli::interrupt::Unfinished;
use crate::cli::options::Tuning;
use crate::cli::output::{
    Cell, Claims, Format, Kind, Rows, counted, is_dash, new_folder, no_skipping, page,
};

const FIELDS: [&str; 18] = [
    "codec",
    "bpp",
    "actual_bpp",
    "method",
    "domain",
    "rank1",
    "nrr",
    "psnr",
    "us_per_image",
    "mcnemar_p",
    "note",
    "baseline_rank1",
    "rank1_low",
    "rank1_high",
    "eer",
    "quality",
    "kdtree_us",
    "scan_us",
];
/// The leading fields, which a table on a terminal has room for.
const TABLE_FIELDS: usize = 11;

/// Measure what compression costs in recognition, across bitrates
///
/// Compresses the dataset at each rate in each codec, and runs each method from the coefficients
/// and from decoded pixels. NRR is rank-1 over rank-1 on the uncompressed images. Writes
/// DIR/results.csv and DIR/report.html.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coeface sweep corpora/orl --split 1-5 -o out/sweep
  coeface sweep corpora/orl --split 1-5 --method lda --bpp 0.5,0.25 --probes-only -o out/lda")]
pub struct Arguments {
    /// Labelled faces, best uncompressed or lossless: a source
    dataset: PathBuf,
    #[command(flatten)]
    division: DatasetOptions,
    /// The folder to write into
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The rates, in bits per pixel
    #[arg(long, value_delimiter = ',', default_values_t = RATES, value_parser = rate)]
    bpp: Vec<f64>,
    /// The codecs
    #[arg(long, value_enum, value_delimiter = ',', default_values_t = Codec::ALL)]
    codec: Vec<Codec>,
    /// Compress the probes alone, and not the training set and the gallery
    #[arg(long)]
    probes_only: bool,
    /// The methods
    #[arg(long, value_delimiter = ',', default_value = "coefficients,local")]
    #[arg(help_heading = "Model options")]
    method: Vec<Method>,
    #[command(flatten)]
    tuning: Tuning,
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let rate = text.trim().parse().ok().filter(|rate| (0.001..=8.0).contains(rate));
    rate.ok_or("write bits per pixel from 0.001 to 8, with a decimal point, such as 1,0.5,0.25")
}

fn distinct<T: Copy + PartialEq>(list: &[T]) -> Vec<T> {
    let firsts = list.iter().enumerate().filter(|&(at, item)| !list[..at].contains(item));
    firsts.map(|(_, &item)| item).collect()
}

fn write_rows(sweep: &Sweep, fields: usize, mut rows: Rows<impl Write>) -> std::io::Result<()> {
    for Point { compression: at, cells } in &sweep.points {
        for cell in cells {
            let figure = |places, figure: fn(&Measured) -> Option<f64>| {
                let value = cell.result.as_ref().ok().and_then(figure);
                value.map_or(Cell::Empty, |value| Cell::Real(value, places))
            };
            let baseline = &sweep.baselines[cell.method];
            let method = baseline.model.settings().method.to_string();
            let note = match &cell.result {
                Ok(Measured { unusable: 0, .. }) => None,
                Ok(measured) => Some(format!("{} unusable", counted(measured.unusable, "image"))),
                Err(cause) => Some(cause.clone()),
            };
            let row: [Cell; FIELDS.len()] = [
                Cell::Text(at.codec.name()),
                Cell::Real(at.bpp, 3),
                Cell::Real(at.actual_bpp, 3),
                Cell::Text(&method),
                Cell::Text(cell.domain.name()),
                figure(3, |one| Some(one.summaries[0].rank1)),
                figure(3, |one| one.nrr[0]),
                if at.is_reached() { Cell::Real(at.psnr, 1) } else { Cell::Empty },
                figure(1, |one| Some(one.times.total)),
                figure(3, |one| Some(one.mcnemar)),
                note.as_deref().into(),
                Cell::Real(baseline.summaries[0].rank1, 3),
                figure(3, |one| Some(one.summaries[0].interval[0])),
                figure(3, |one| Some(one.summaries[0].interval[1])),
                figure(3, |one| one.summaries[0].eer),
                at.quality.map_or(Cell::Empty, |quality| Cell::Integer(quality.into())),
                figure(2, |one| Some(one.times.kd_tree)),
                figure(2, |one| Some(one.times.scan)),
            ];
            rows.push(&row[..fields])?;
        }
    }
    rows.finish()
}

pub fn run(arguments: Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let Arguments { division, output, tuning, .. } = &arguments;
    tuning.check(&arguments.method)?;
    let settings = |method| tuning.over(Settings { method, ..defaults() });
    let usual = Design::new(distinct(&arguments.method).into_iter().map(settings).collect());
    let design = Design {
        codecs: distinct(&arguments.codec),
        rates: distinct(&arguments.bpp),
        domains: tuning.domain.map_or(usual.domains, |domain| vec![domain]),
        probes_only: arguments.probes_only,
        strategy: tuning.search,
        ..usual
    };
    let (mut notices, protocol) = (Notices::default(), division.protocol());
    let dataset = division.open(&arguments.dataset, &mut notices)?;
    let plan = plans(&protocol, &dataset, &notices)?.remove(0);
    let is_new = is_dash(output) || !output.is_dir();
    let folder = is_new.then(|| new_folder(output)).transpose()?;
    let mut claims = Claims::beside([&arguments.dataset]);
    let results = claims.file(&output.join("results.csv"), Kind::Table(&FIELDS))?;
    let report = claims.file(&output.join("report.html"), Kind::Page)?;
    notices.progress.begin("sweep", None);
    let sweep = Sweep::run(&dataset, &plan, design, &mut |outcome| notices.see(outcome))?;
    let mut progress = notices.progress;
    progress.hide();

    let mut page = page("Recognition across bitrates");
    page.paragraph(&division.describe(&protocol, &plan));
    for caveat in sweep.design.methods.iter().filter_map(no_skipping) {
        page.paragraph(&caveat);
        progress.note(caveat);
    }
    page.sweep(&sweep);
    let mut csv = Vec::new();
    write_rows(&sweep, FIELDS.len(), Rows::new(&mut csv, Format::Csv, &FIELDS))?;
    results.write(&csv)?;
    report.write(page.finish().as_bytes())?;
    folder.into_iter().for_each(Unfinished::keep);

    let fields = if format == Format::Table { TABLE_FIELDS } else { FIELDS.len() };
    write_rows(&sweep, fields, Rows::stdout(format, &FIELDS[..fields]))?;
    let (methods, rates) = (sweep.baselines.len(), sweep.design.rates.len());
    let (methods, rates) = (counted(methods, "method"), counted(rates, "rate"));
    let report = report.path().display();
    Ok(progress.finish(format_args!("Swept {methods} over {rates} into {report}")))
}
