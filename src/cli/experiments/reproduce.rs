//! `coeface reproduce`.

use std::path::PathBuf;
use std::process::ExitCode;

use coeface::eval::reproduce::{Claimed, Paper, Reproduction, Verdict};

use super::MOST_REPEATS;
use super::dataset::{DatasetOptions, plans};
use super::notices::Notices;
use crate::cli::output::{Cell, Claims, Format, Kind, Rows, counted, page};

/// Run a paper's experiment, and show what is measured beside what it claims
///
/// The dataset is divided as in the paper, unless --split or a manifest's set column says otherwise.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coeface reproduce dtcwt-kpca corpora/orl
  coeface reproduce compressed-domain corpora/orl")]
#[command(mut_arg("split", |split| split.help("Which of each person's images train and enrol, such as 1-5")))]
pub struct Arguments {
    /// The paper
    paper: Paper,
    /// Labelled faces: a source
    dataset: PathBuf,
    #[command(flatten)]
    division: DatasetOptions,
    /// Draws of each random split
    #[arg(long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MOST_REPEATS))]
    repeats: u16,
    /// Write a report as one HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

pub fn run(arguments: Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let Arguments { paper, dataset, division, repeats, report } = arguments;
    let report = Claims::beside([&dataset]).option(&report, Kind::Page)?;
    let (mut notices, protocol) = (Notices::default(), division.protocol());
    let dataset = division.open(&dataset, &mut notices)?;
    let is_divided = division.split.is_some() || dataset.has_sets();
    let plan = is_divided.then(|| plans(&protocol, &dataset, &notices)).transpose()?;
    let plan = plan.map(|mut plans| plans.remove(0));
    let experiment = plan.as_ref().map(|plan| division.describe(&protocol, plan));
    notices.progress.begin("experiment", None);
    let Reproduction { findings, sweep } =
        paper.reproduce(dataset, plan, repeats.into(), &mut |outcome| notices.see(outcome))?;
    let mut progress = notices.progress;
    progress.hide();

    let mut rows = Rows::stdout(format, &["experiment", "measured", "claimed", "verdict"]);
    for finding in &findings {
        let claimed = finding.claim.map_or(Cell::Empty, |claim| match claim.claimed {
            Claimed::Figure(figure) => Cell::Real(figure, finding.decimals()),
            Claimed::Words(words) => Cell::Text(words),
        });
        let verdict = finding.claim.map_or(Cell::Empty, |claim| Cell::Text(claim.verdict.name()));
        rows.push(&[
            Cell::Text(&finding.experiment),
            Cell::Real(finding.measured, finding.decimals()),
            claimed,
            verdict,
        ])?;
    }
    rows.finish()?;
    progress.note(paper.reading());

    if let Some(report) = report {
        let mut page = page(paper.title());
        page.paragraph(paper.reading());
        if let Some(experiment) = experiment {
            page.paragraph(&experiment);
        }
        page.findings(&findings);
        if let Some(sweep) = sweep {
            page.sweep(&sweep);
        }
        report.write(page.finish().as_bytes())?;
    }
    let claims = || findings.iter().filter_map(|finding| finding.claim);
    let failed = claims().filter(|claim| claim.verdict == Verdict::Fails).count();
    Ok(progress
        .finish(format_args!("Tested {} ({failed} failed)", counted(claims().count(), "claim"))))
}
