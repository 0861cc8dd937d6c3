//! The projection of a batch: the default method's, and the main paper's from pixels and from
//! coefficients.

use std::hint::black_box;

use coeface::stages::{Projection, SparseRows};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ndarray::{Array1, Array2};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const BATCH: usize = 128;

fn projection(criterion: &mut Criterion) {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut group = criterion.benchmark_group("projection");
    group.throughput(Throughput::Elements(BATCH as u64));
    for (features, axes, non_zeros) in [(2240, 256, &[][..]), (128 * 128, 270, &[2700, 300])] {
        let weights = Array2::from_shape_simple_fn((features, axes), || random.random());
        let projection = Projection::new(Array1::zeros(features), weights.view());
        let rows = Array2::from_shape_simple_fn((BATCH, features), || random.random());
        group.bench_function(format!("dense/{features}x{axes}"), |bencher| {
            bencher.iter(|| projection.dense(black_box(rows.view())));
        });
        for &count in non_zeros {
            let mut rows = SparseRows::default();
            for _ in 0..BATCH {
                let columns =
                    (0..features as u32).filter(|_| random.random_range(0..features) < count);
                rows.push(|row| row.extend(columns.map(|column| (column, 1.0))));
            }
            group.bench_function(format!("sparse/{count} of {features}x{axes}"), |bencher| {
                bencher.iter(|| projection.sparse(black_box(&rows)));
            });
        }
    }
}

criterion_group!(benches, projection);
criterion_main!(benches);
