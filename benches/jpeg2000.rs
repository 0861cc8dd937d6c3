//! The stages of JPEG 2000 decoding beside OpenJPEG, on portraits at passport and thumbnail size.

use std::hint::black_box;
use std::path::Path;

use coeface::codec::jpeg2000::{Coefficients, Decoder, describe};
use coeface::codec::{Components, Request, Resolution, SparseLuma};
use coeface::stages;
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ndarray::Array2;

/// Enough distinct files to fill the lanes, and to defeat the branch predictor.
const FILES: usize = 128;

/// ORL portraits, enlarged to `(height, width)` and encoded at a rate.
fn portraits(shape: (usize, usize), bits_per_pixel: f32) -> Vec<Vec<u8>> {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora/orl");
    let sorted = |folder: &Path| {
        let mut paths: Vec<_> =
            folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths
    };
    let people = sorted(&corpus).into_iter().filter(|path| path.is_dir());
    let enlarge = |path| {
        let face = stages::jpeg2000::luma(&std::fs::read(path).unwrap(), Resolution::Reduced(0))
            .unwrap()
            .samples;
        let nearest = |(y, x)| face[[y * face.nrows() / shape.0, x * face.ncols() / shape.1]] as u8;
        stages::jpeg2000::encode(Array2::from_shape_fn(shape, nearest).view(), Some(bits_per_pixel))
            .unwrap()
    };
    people.flat_map(|person| sorted(&person)).take(FILES).map(enlarge).collect()
}

/// Times one reduction. `finish` is what a matcher does next with the coefficients.
fn compare(
    criterion: &mut Criterion,
    name: &str,
    files: &[Vec<u8>],
    reduction: u8,
    mut finish: impl FnMut(&Coefficients),
) {
    let files: Vec<&[u8]> = files.iter().map(Vec::as_slice).collect();
    let request = Request::exact(Components::Luma, reduction);
    let mut decoder = Decoder::default();
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(files.len() as u64)).sample_size(10);
    group.bench_function("all headers", |bencher| {
        bencher.iter(|| files.iter().for_each(|file| drop(black_box(describe(file).unwrap()))));
    });
    for (name, batch, finished) in
        [("coefficients", FILES, false), ("finished", FILES, true), ("one by one", 1, true)]
    {
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                for batch in files.chunks(batch) {
                    decoder.decode(batch, &request, &mut |_, image| {
                        let image = black_box(image.unwrap());
                        if finished {
                            finish(image);
                        }
                    });
                }
            });
        });
    }
    group.bench_function("OpenJPEG", |bencher| {
        let decode = |file| stages::jpeg2000::luma(file, request.resolution).unwrap();
        bencher.iter(|| files.iter().for_each(|file| drop(black_box(decode(file)))));
    });
}

fn stages(criterion: &mut Criterion) {
    compare(criterion, "480x640 to a plane at 1/8", &portraits((640, 480), 0.46), 3, |image| {
        black_box(image.luma());
    });
    let mut sparse = SparseLuma::default();
    for rate in [1.0, 0.3] {
        let name = format!("128x128 at {rate} bpp to sparse terms");
        compare(criterion, &name, &portraits((128, 128), rate), 0, |image| {
            image.sparse_luma(&mut sparse).unwrap()
        });
    }
}

criterion_group!(benches, stages);
criterion_main!(benches);
