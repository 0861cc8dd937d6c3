//! Time for each stage between a reduced plane and its descriptor or template.

use std::hint::black_box;

use coeface::codec::Resolution;
use coeface::plane::{LowPass, Plane, SampledPlane};
use coeface::stages::{Locator, compact, jpeg, local, resize};
use coeface::{Align, Thumbnail};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

/// Each ORL person as the 1/8-scale plane of a 480x640 passport photograph.
fn planes() -> Vec<SampledPlane> {
    let plane = |person| {
        let root = env!("CARGO_MANIFEST_DIR");
        let bytes = std::fs::read(format!("{root}/corpora/demo/jpeg/gallery/s{person}/1.jpg"));
        let photograph = jpeg::luma(&bytes.unwrap(), Resolution::Reduced(0));
        let mut samples = Plane::from_elem((80, 60), 220.0);
        let head = resize(&photograph.unwrap().samples, [48, 58]);
        samples.slice_mut(ndarray::s![8..66, 6..54]).assign(&head);
        let (image_size, low_pass) = ([480, 640], LowPass::Dct);
        SampledPlane { samples, image_size, origin: [3.5; 2], step: [8.0; 2], low_pass }
    };
    (1..=40).cycle().take(120).map(plane).collect()
}

fn stages(criterion: &mut Criterion) {
    let planes = planes();
    let thumbnails: Vec<_> = planes.iter().map(|plane| Thumbnail::new(plane, None)).collect();
    let mut locator = Locator::default();
    let faces = locator.locate(thumbnails.clone(), Align::Auto);
    let grids: Vec<_> = faces.iter().map(|face| face.grid()).collect();

    let mut group = criterion.benchmark_group("face");
    group.throughput(Throughput::Elements(planes.len() as u64));
    group.bench_function("thumbnail", |bencher| {
        bencher.iter(|| planes.iter().for_each(|it| drop(black_box(Thumbnail::new(it, None)))));
    });
    group.bench_function("locator", |bencher| {
        bencher.iter(|| locator.locate(thumbnails.clone(), Align::Auto));
    });
    group.bench_function("grid", |bencher| {
        bencher.iter(|| faces.iter().for_each(|face| drop(black_box(face.grid()))));
    });
    group.bench_function("network", |bencher| {
        let (pictures, mut scratch) = (compact::pictures(&faces), Default::default());
        let mut rows = vec![0.0; faces.len() * 128];
        bencher.iter(|| compact::embed(&pictures, 128, black_box(&mut rows), &mut scratch));
    });
    group.bench_function("descriptor", |bencher| {
        let (mut scratch, mut out) = (local::Scratch::default(), vec![0.0; local::LEN]);
        bencher.iter(|| {
            grids.iter().for_each(|grid| local::describe(grid, &mut scratch, black_box(&mut out)));
        });
    });
    group.finish();
}

criterion_group!(benches, stages);
criterion_main!(benches);
