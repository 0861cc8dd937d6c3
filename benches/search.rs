//! Exact search on synthetic vectors: Gaussian, with variances that fall as a power of the axis.

use coeface::search::{Index, Metric, Strategy};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ndarray::{Array2, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const QUERIES: usize = 200;

/// Exponents of the variances' decay.
const WHITENED: f32 = 0.5;
const UNWHITENED: f32 = 1.2;
const ISOTROPIC: f32 = 0.0;

/// Vectors of about unit length.
fn vectors(rows: usize, dimensions: usize, decay: f32, seed: u64) -> Array2<f32> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let variances: Vec<f32> = (1..=dimensions).map(|axis| (axis as f32).powf(-decay)).collect();
    let total: f32 = variances.iter().sum();
    Array2::from_shape_fn((rows, dimensions), |(_, axis)| {
        // The Box-Muller transform.
        let (radius, angle): (f32, f32) = (1.0 - rng.random::<f32>(), rng.random());
        (-2.0 * radius.ln() * variances[axis] / total).sqrt()
            * (angle * std::f32::consts::TAU).cos()
    })
}

fn scan(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("scan");
    for (rows, dimensions) in [(102, 128), (1196, 270), (100_000, 128), (100_000, 270)] {
        for (name, decay) in
            [("whitened", WHITENED), ("unwhitened", UNWHITENED), ("isotropic", ISOTROPIC)]
        {
            let index = Index::new(vectors(rows, dimensions, decay, 1), Metric::L2, Strategy::Scan);
            let queries = vectors(QUERIES, dimensions, decay, 2);
            for batch in [1, QUERIES] {
                group.throughput(Throughput::Elements(batch as u64));
                group.bench_function(format!("{name}/{rows}x{dimensions}/{batch}"), |bencher| {
                    bencher.iter(|| index.nearest(queries.slice(s![..batch, ..]), 10));
                });
            }
        }
    }
}

/// Shows where `Strategy::Auto` should turn from the scan to the tree.
fn strategy(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("strategy");
    group.throughput(Throughput::Elements(QUERIES as u64));
    for dimensions in [2, 4, 6, 8] {
        let queries = vectors(QUERIES, dimensions, ISOTROPIC, 2);
        for rows in [1000, 10_000, 100_000] {
            for metric in [Metric::L2, Metric::L1] {
                for strategy in [Strategy::KdTree, Strategy::Scan] {
                    let index =
                        Index::new(vectors(rows, dimensions, ISOTROPIC, 1), metric, strategy);
                    let name = format!("{metric:?}/{rows}x{dimensions}/{strategy:?}");
                    group.bench_function(name, |bencher| {
                        bencher.iter(|| index.nearest(queries.view(), 5))
                    });
                }
            }
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = scan, strategy
}
criterion_main!(benches);
