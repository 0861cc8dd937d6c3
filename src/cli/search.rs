//! `coeface search`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use coeface::search::{Index, Metric, Strategy};
use ndarray::Axis;
use rayon::prelude::*;

use super::npy::vectors;
use super::output::{Cell, Format, Progress, Rows, counted};

/// Results that are held before they are written.
const MOST_HELD: usize = 1 << 22;

/// Find the exact nearest neighbours of any float32 vectors
#[derive(clap::Args)]
#[command(after_help = "Example:
  coeface export templates corpora/demo/gallery -o templates.npy
  coeface search templates.npy templates.npy --top 3")]
pub struct Arguments {
    /// The vectors to search, one in each row
    #[arg(value_name = "BASE.npy")]
    base: PathBuf,
    /// The vectors to look for
    #[arg(value_name = "QUERIES.npy")]
    queries: PathBuf,
    /// Neighbours for each query
    #[arg(long, value_name = "K", default_value = "5")]
    top: NonZeroUsize,
    /// The distance between vectors
    #[arg(long, value_enum, default_value_t)]
    metric: Metric,
    /// How to search; the results are the same
    #[arg(long, value_enum, default_value_t)]
    search: Strategy,
    /// Queries that share one pass over the base; 1 times a query on its own
    #[arg(long, value_name = "N", default_value = "480")]
    batch: NonZeroUsize,
}

pub fn run(arguments: Arguments, format: Format) -> anyhow::Result<ExitCode> {
    let progress = Progress::default();
    let read = |path: &Path| vectors(path).with_context(|| path.display().to_string());
    let (queries, base) = (read(&arguments.queries)?, read(&arguments.base)?);
    let ((count, dimensions), name) = (base.dim(), arguments.base.display());
    ensure!(count > 0, "{name} holds no vectors");
    let asked = queries.ncols();
    ensure!(
        asked == dimensions,
        "{name} has {dimensions} dimensions, but the queries have {asked}"
    );

    let index = Index::new(base, arguments.metric, arguments.search);
    let (top, threads) = (arguments.top.get().min(count), rayon::current_num_threads());
    let batch =
        arguments.batch.get().min(queries.nrows().div_ceil(threads)).min(MOST_HELD / threads / top);
    let batches: Vec<_> = queries.axis_chunks_iter(Axis(0), batch.max(1)).collect();
    let mut rows = Rows::stdout(format, &["query", "rank", "row", "distance"]);
    let results = batches.chunks(threads).flat_map(|batches| {
        batches
            .par_iter()
            .flat_map_iter(|batch| index.nearest(batch.view(), top))
            .collect::<Vec<_>>()
    });
    for (query, neighbours) in results.enumerate() {
        for (rank, found) in (1..).zip(neighbours) {
            let [query, rank, row] = [query, rank, found.row].map(Cell::Integer);
            rows.push(&[query, rank, row, Cell::Distance(found.distance)])?;
        }
    }
    rows.finish()?;
    let (asked, base) = (counted(queries.nrows(), "vector"), counted(count, "row"));
    Ok(progress.finish(format_args!("Searched {base} for {asked}")))
}
