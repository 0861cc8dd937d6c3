//! `coeface dedupe`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use coeface::dedupe::{Duplicates, Likeness, Photos, same_person};
use coeface::gallery::{Member, Store};
use coeface::source::Source;
use coeface::{Settings, Shard};

use super::options::{ModelOptions, Rate, Role};
use super::output::{Cell, Format, Progress, Rows, counted, note};
use super::review::{ON_FACES, Review};
use super::{gallery, shard};
use crate::report::Card;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Same {
    /// One photograph, re-encoded or re-framed
    Photo,
    /// One person, by the method and its threshold
    Person,
}

/// Find photographs or people that a gallery holds twice
#[derive(clap::Args)]
#[command(after_help = "Examples:
  coeface dedupe corpora/demo --same photo
  coeface dedupe corpora/demo/gallery --same person --groups")]
pub struct Arguments {
    /// A source or a stored gallery
    gallery: PathBuf,
    /// What the faces of a pair have in common
    #[arg(long)]
    same: Same,
    /// Write a row for each face of each group, in place of the pairs
    #[arg(long, conflicts_with = "shard")]
    groups: bool,
    /// For --same person: the share of faces with no mate that may be paired
    #[arg(long, value_name = "P", default_value = "0.01")]
    fpir: Rate,
    /// Write only the pairs whose b falls to this part of N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Also write a page that shows the nearest pairs side by side
    #[arg(long, value_name = "FILE.html")]
    review: Option<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
}

fn find(arguments: &Arguments, progress: &mut Progress) -> anyhow::Result<Duplicates> {
    let (path, shard) = (&arguments.gallery, arguments.shard.unwrap_or_default());
    Ok(match arguments.same {
        Same::Person => {
            let defaults = Settings { uncalibrated: true, ..Settings::default() };
            let gallery = gallery::open(path, &arguments.model, defaults, progress)?;
            progress.begin("comparing", None);
            same_person(&gallery, arguments.fpir.0, shard)?
        }
        Same::Photo if Store::is_gallery(path) => {
            progress.begin("comparing", None);
            Photos::from_store(&Store::open(path)?)?.copies(shard)
        }
        Same::Photo => {
            let source = Source::open(Role::Gallery.origin(path))?;
            progress.begin("photographs", source.size_hint().1);
            let domain = arguments.model.tuning.domain.unwrap_or_default();
            Photos::read(source, domain, |face| progress.see(face)).copies(shard)
        }
    })
}

fn write_pairs(found: &Duplicates, format: Format) -> io::Result<()> {
    let fields = ["a", "b", "distance", "likeness", "a_label", "b_label"];
    let mut rows = Rows::stdout(format, &fields);
    for pair in &found.pairs {
        let [[a, a_label], [b, b_label]] =
            pair.faces.map(|face| found.members[face].names().map(Cell::Text));
        let likeness = Cell::Text(pair.likeness.name());
        rows.push(&[a, b, Cell::Distance(pair.distance), likeness, a_label, b_label])?;
    }
    rows.finish()
}

fn write_groups(found: &Duplicates, groups: &[Vec<usize>], format: Format) -> io::Result<()> {
    let mut rows = Rows::stdout(format, &["group", "id", "label"]);
    for (number, group) in (1..).zip(groups) {
        for member in group.iter().map(|&face| &found.members[face]) {
            rows.push(&[Cell::Integer(number), Cell::Text(&member.id), Cell::Text(&member.label)])?;
        }
    }
    rows.finish()
}

pub fn run(arguments: Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let mut progress = Progress::default();
    let inputs = [&arguments.gallery];
    let review = Review::claim(arguments.review.as_deref(), inputs)?;
    let found = find(&arguments, &mut progress)?;
    progress.hide();
    ensure!(
        !found.members.is_empty(),
        "{} holds no face that can be read",
        arguments.gallery.display()
    );
    if arguments.shard.is_some() {
        shard::report("gallery", &found.members.iter().map(Member::names).collect());
    }
    // Such a pair has one id on both sides, which is easily overlooked.
    for [a, b] in found.pairs.iter().map(|pair| pair.faces.map(|face| &found.members[face])) {
        if a.id == b.id && a.label != b.label {
            let (id, a, b) = (&a.id, &a.label, &b.label);
            note(format_args!("warning: {id} stands under two labels, \"{a}\" and \"{b}\""));
        }
    }
    let groups = found.groups();
    if let Some(mut review) = review {
        for pair in &found.pairs {
            let [a, mut b] = pair.faces.map(|face| {
                let Member { id, label } = found.members[face].clone();
                Card { id, label, ..Card::default() }
            });
            (b.findings, b.distance) = (vec![pair.likeness.name()], Some(pair.distance));
            b.threshold = Some(pair.threshold);
            // Two labels for one face matter more than one person filed twice.
            let order = (usize::from(a.label == b.label), pair.distance);
            review.offer(vec![(0, a), (0, b)], order, true);
        }
        let faces = std::slice::from_ref(&arguments.gallery);
        review.write("Possible duplicates", ON_FACES, 0, [faces, &[]])?;
    }
    if arguments.groups {
        write_groups(&found, &groups, format)
    } else {
        write_pairs(&found, format)
    }?;

    if found
        .pairs
        .iter()
        .any(|pair| matches!(pair.likeness, Likeness::Similar | Likeness::Reframed))
    {
        note(
            "A similar or re-framed pair may also be two photographs that were taken moments apart.",
        );
    }
    if let Same::Person = arguments.same {
        let Rate(fpir) = arguments.fpir;
        note(format_args!(
            "Pairs are for a false-match rate of {fpir} per search, one for each face."
        ));
    }
    let (pairs, faces) = (counted(found.pairs.len(), "pair"), counted(found.members.len(), "face"));
    let groups = counted(groups.len(), "group");
    Ok(progress.finish(format_args!("Found {pairs}, in {groups}, among {faces}")))
}
