//! `coeface evaluate`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use coeface::eval::{Evaluation, Matcher, Measures, Protocol, Score, Summary};
use coeface::source::Source;
use coeface::{Input, Outcome};

use super::dataset::{DatasetOptions, plans};
use super::notices::Notices;
use super::{MOST_REPEATS, defaults};
use crate::cli::gallery;
use crate::cli::options::{ModelOptions, Rate, Role};
use crate::cli::output::{
    Cell, Claims, Draft, Format, Kind, Output, Progress, Rows, counted, no_skipping, note, page,
};

const SCORE_FIELDS: [&str; 5] = ["repeat", "probe", "candidate", "mated", "distance"];
const CMC_FIELDS: [&str; 4] = ["set", "group", "rank", "rate"];
const DET_FIELDS: [&str; 5] = ["set", "group", "threshold", "fmr", "fnmr"];

/// Measure accuracy on labelled faces
///
/// The first row is the overall result; a row follows for each probe set and each group that a
/// manifest names. Rates run from 0 to 1, and a skipped probe is a miss.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coeface evaluate corpora/demo/gallery corpora/demo/probes
  coeface evaluate corpora/orl --split 1-5 --method coefficients --domain pixel
  coeface evaluate corpora/orl --random 5 --repeats 10 --method lda")]
pub struct Arguments {
    /// The known faces; or, without PROBES, a labelled source to divide
    #[arg(value_name = "GALLERY|DATASET")]
    gallery: PathBuf,
    /// The faces to look for: a source
    #[arg(conflicts_with_all = ["split", "random", "preprocess"])]
    probes: Option<PathBuf>,
    #[command(flatten)]
    dataset: DatasetOptions,
    /// Train and enrol on N of each person's images, drawn at random
    #[arg(long, value_name = "N", conflicts_with = "split")]
    random: Option<usize>,
    /// Random splits to draw
    #[arg(long, value_name = "N", default_value_t = 10, requires = "random")]
    #[arg(conflicts_with_all = ["split", "probes"])]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MOST_REPEATS))]
    repeats: u16,
    /// The seed of the first random split
    #[arg(long, default_value_t = 0, requires = "random", conflicts_with_all = ["split", "probes"])]
    seed: u64,
    /// Also give the share of probes found at rank K or better
    #[arg(long, value_name = "K", default_value = "5")]
    top: NonZeroUsize,
    /// Also give the share of probes whose person wins the vote of the K nearest faces
    #[arg(long, value_name = "K", default_value = "1")]
    knn: NonZeroUsize,
    /// The false positive identification rate at which FNIR is taken
    #[arg(long, value_name = "P", default_value = "0.01")]
    fpir: Rate,
    /// Write the distance from each probe to each gallery face, as CSV
    #[arg(long, value_name = "FILE")]
    scores: Option<PathBuf>,
    /// Write the cumulative match characteristic, as CSV
    #[arg(long, value_name = "FILE")]
    cmc: Option<PathBuf>,
    /// Write the detection error trade-off, as CSV
    #[arg(long, value_name = "FILE")]
    det: Option<PathBuf>,
    /// Write a report as one HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
}

/// An evaluation under way.
struct Job<'a> {
    arguments: &'a Arguments,
    notices: Notices,
    evaluation: Evaluation,
    scores: Option<Rows<&'a mut Draft>>,
}

impl Job<'_> {
    fn finish(self) -> std::io::Result<(Progress, Evaluation)> {
        self.scores.map(Rows::finish).transpose()?;
        Ok((self.notices.progress, self.evaluation))
    }

    /// Returns the matcher and a description of the experiment.
    fn on_gallery(&mut self, probes: &Path) -> anyhow::Result<(Matcher, String)> {
        let (probes, Arguments { gallery, model, .. }) =
            (Source::open(Role::Gallery.origin(probes))?, self.arguments);
        let (origin, mut skipped) = (Role::Gallery.origin(gallery), Vec::new());
        let progress = &mut self.notices.progress;
        let opened = gallery::open_as(origin, model, defaults(), progress, |skip| {
            skipped.push(skip.identity.label.clone());
        })?;
        let matcher = Matcher::new(opened)?.with_unenrolled(skipped);
        self.notices.progress.begin("probes", probes.size_hint().1);
        self.search(1, &matcher, probes)?;
        let [faces, people] = [matcher.members().len(), matcher.people()];
        Ok((
            matcher,
            format!("Gallery: {} under {}.", counted(faces, "face"), counted(people, "label")),
        ))
    }

    /// Returns the last repeat's matcher and a description of the experiment.
    fn on_dataset(&mut self) -> anyhow::Result<(Matcher, String)> {
        let Arguments { gallery, dataset: options, random, repeats, seed, model, .. } =
            self.arguments;
        let protocol = random.map_or_else(
            || options.protocol(),
            |enrolled| Protocol::Random { enrolled, repeats: (*repeats).into(), seed: *seed },
        );
        let dataset = options.open(gallery, &mut self.notices)?;
        let (settings, mut last) = (model.settings(defaults())?, None);
        for (repeat, plan) in (1..).zip(plans(&protocol, &dataset, &self.notices)?) {
            self.notices.progress.begin("gallery", None);
            let observe = &mut |outcome: &Outcome<()>| self.notices.see(outcome);
            let matcher = Matcher::train(&dataset, &plan, &settings, model.tuning.search, observe)?;
            self.notices.progress.begin("probes", Some(plan.probes.len()));
            self.search(repeat, &matcher, dataset.select(&plan.probes)?)?;
            last = Some((matcher, options.describe(&protocol, &plan)));
        }
        Ok(last.expect("at least one repeat"))
    }

    fn search(
        &mut self,
        repeat: usize,
        matcher: &Matcher,
        probes: impl Iterator<Item: Input> + Send,
    ) -> anyhow::Result<()> {
        self.evaluation.run(matcher, probes, |outcome| {
            self.notices.see(&outcome);
            if let (Some(rows), Outcome::Done { identity, value, .. }) = (&mut self.scores, outcome)
            {
                for Score { candidate, distance } in matcher.scores(&value) {
                    rows.push(&[
                        Cell::Integer(repeat),
                        Cell::Text(&identity.id),
                        Cell::Text(&candidate.id),
                        Cell::Integer((candidate.label == identity.label).into()),
                        Cell::Distance(distance),
                    ])?;
                }
            }
            Ok(())
        })
    }
}

fn rate(rate: impl Into<Option<f64>>) -> Cell<'static> {
    rate.into().map_or(Cell::Empty, |rate| Cell::Real(rate, 4))
}

fn scope(summary: &Summary) -> [Cell<'_>; 2] {
    [&summary.set, &summary.group].map(|name| name.as_deref().into())
}

fn print(summaries: &[Summary], measures: Measures, format: Format) -> std::io::Result<()> {
    let rank_top = format!("rank{}", measures.top);
    let fields = [
        ("set", summaries.iter().any(|row| row.set.is_some())),
        ("group", summaries.iter().any(|row| row.group.is_some())),
        ("rank1", true),
        ("probes", true),
        ("rank1_low", true),
        ("rank1_high", true),
        ("rank1_sd", summaries[0].deviation.is_some()),
        (&rank_top, measures.top > 1),
        ("knn", measures.voters > 1),
        ("eer", true),
        ("fpir", true),
        ("fnir", true),
        ("strangers", true),
        ("skipped", true),
    ];
    let names: Vec<_> = fields.iter().filter(|field| field.1).map(|field| field.0).collect();
    let mut rows = Rows::stdout(format, &names);
    for row in summaries {
        let ([set, group], [low, high]) = (scope(row), row.interval);
        let ranked = |share| rate(row.is_ranked().then_some(share));
        let cells = [
            set,
            group,
            ranked(row.rank1),
            Cell::Integer(row.probes),
            ranked(low),
            ranked(high),
            rate(row.deviation),
            ranked(row.rank_top),
            ranked(row.vote),
            rate(row.eer),
            rate(measures.fpir),
            rate(row.fnir),
            Cell::Integer(row.strangers),
            Cell::Integer(row.skipped),
        ];
        let shown = cells.into_iter().zip(fields).filter(|(_, field)| field.1);
        rows.push(&shown.map(|(cell, _)| cell).collect::<Vec<_>>())?;
    }
    rows.finish()
}

/// Writes the `points` of each summary's curve to `output`, if there is one.
fn write_curve<const N: usize>(
    output: Option<Output>,
    summaries: &[Summary],
    fields: &[&str],
    points: impl Fn(&Summary) -> Vec<[Cell<'static>; N]>,
) -> std::io::Result<()> {
    let Some(output) = output else { return Ok(()) };
    let mut csv = Vec::new();
    let mut rows = Rows::new(&mut csv, Format::Csv, fields);
    for summary in summaries.iter().filter(|summary| summary.is_ranked()) {
        for point in points(summary) {
            rows.push(&[&scope(summary)[..], &point].concat())?;
        }
    }
    rows.finish()?;
    output.write(&csv)
}

/// What a reader must know to take the figures rightly.
fn caveats(evaluation: &Evaluation, overall: &Summary, fpir: f64) -> Vec<String> {
    let mut caveats = Vec::new();
    if overall.strangers > 0 {
        caveats.push(format!(
            "Strangers, whose label is not in the gallery, count towards false positives but not \
             towards ranks: {} of {}.",
            overall.strangers,
            counted(overall.probes, "probe")
        ));
    }
    if overall.fnir.is_none() {
        let needed = (1.0 / fpir).ceil();
        let searches = if overall.strangers > 0 { "strangers" } else { "probes" };
        caveats.push(format!("FNIR at an FPIR of {fpir} needs {needed} {searches}; raise --fpir."));
    }
    if evaluation.is_sampled() {
        caveats.push("EER and DET rest on an even sample of millions of the pairs.".into());
    }
    caveats
}

pub fn run(arguments: Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let mut claims = Claims::beside(arguments.probes.iter().chain([&arguments.gallery]));
    let scores = claims.option(&arguments.scores, Kind::Table(&SCORE_FIELDS))?;
    let cmc = claims.option(&arguments.cmc, Kind::Table(&CMC_FIELDS))?;
    let det = claims.option(&arguments.det, Kind::Table(&DET_FIELDS))?;
    let report = claims.option(&arguments.report, Kind::Page)?;
    let measures =
        Measures { top: arguments.top.get(), fpir: arguments.fpir.0, voters: arguments.knn.get() };
    let evaluation = Evaluation::new(measures);
    let mut draft = scores.as_ref().map(Output::draft).transpose()?;
    let scores = draft.as_mut().map(|draft| Rows::new(draft, Format::Csv, &SCORE_FIELDS));
    let mut job = Job { arguments: &arguments, notices: Notices::default(), evaluation, scores };
    let (matcher, experiment) = match &arguments.probes {
        Some(probes) => job.on_gallery(probes)?,
        None => job.on_dataset()?,
    };
    let (mut progress, evaluation) = job.finish()?;
    draft.map(Draft::finish).transpose()?;
    progress.hide();

    let summaries = evaluation.summaries();
    print(&summaries, measures, format)?;
    let caveats = caveats(&evaluation, &summaries[0], measures.fpir);
    caveats.iter().for_each(note);
    write_curve(cmc, &summaries, &CMC_FIELDS, |row| {
        (1..).zip(&row.cmc).map(|(rank, &share)| [Cell::Integer(rank), rate(share)]).collect()
    })?;
    write_curve(det, &summaries, &DET_FIELDS, |row| {
        let errors = row.det.iter().map(|at| {
            [
                Cell::Distance(at.threshold),
                rate(at.false_positive_rate),
                rate(at.false_negative_rate),
            ]
        });
        errors.collect()
    })?;

    let (model, settings) = (matcher.model(), matcher.model().settings());
    let method = format!("{} ({})", settings.method, counted(model.dims(), "dimension"));
    if let Some(report) = report {
        let mut page = page(&format!("Accuracy of {method}"));
        for text in std::iter::once(experiment).chain(no_skipping(settings)).chain(caveats) {
            page.paragraph(&text);
        }
        page.accuracy(&summaries, measures).eigenfaces(model);
        report.write(page.finish().as_bytes())?;
    }
    Ok(progress.finish(format_args!(
        "Evaluated {method} on {} against {}",
        counted(summaries[0].probes, "probe"),
        counted(matcher.members().len(), "face")
    )))
}
