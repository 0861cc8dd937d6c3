//! The JPEG decoder, from bytes to a plane or to sparse coefficients, beside jpeg-decoder.
//!
//! The images are synthetic, with about the bitrate of real portraits. There are many of them,
//! because a branch predictor learns a few by heart.

use std::hint::black_box;

use coeface::codec::jpeg::Decoder;
use coeface::codec::{Components, Request, Resolution, SparseLuma};
use coeface::stages;
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use ndarray::{Array3, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const FILES: u64 = 64;

/// Shading all over, and texture in an oval in the middle.
fn picture([width, height]: [usize; 2], seed: u64) -> Array3<u8> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let phase = rng.random_range(0.0..6.0);
    Array3::from_shape_fn((height, width, 3), |(y, x, channel)| {
        let (x, y) = (x as f32 / width as f32 - 0.5, y as f32 / height as f32 - 0.5);
        let shade = (19.0 * x + phase).sin() * (23.0 * y + channel as f32).cos();
        let texture = if x.hypot(y) < 0.35 { rng.random_range(-30.0..30.0) } else { 0.0 };
        (128.0 + 60.0 * shade + texture) as u8
    })
}

fn portraits(size: [usize; 2], configure: fn(&mut Encoder<&mut Vec<u8>>)) -> Vec<Vec<u8>> {
    let encode = |seed| {
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, 55);
        encoder.set_sampling_factor(SamplingFactor::F_2_2);
        configure(&mut encoder);
        let samples: Vec<u8> = picture(size, seed).into_iter().collect();
        encoder.encode(&samples, size[0] as u16, size[1] as u16, ColorType::Rgb).unwrap();
        file
    };
    (0..FILES).map(encode).collect()
}

/// The plane that matching asks for.
fn planes(criterion: &mut Criterion) {
    let resolution = Resolution::AtLeast(48);
    let request = Request { components: Components::Luma, resolution, tolerance: 0.0 };
    let sets = [
        ("passport", portraits([480, 640], |_| {})),
        (
            "own tables and scans",
            portraits([480, 640], |encoder| encoder.set_optimized_huffman_tables(true)),
        ),
        ("restarts", portraits([480, 640], |encoder| encoder.set_restart_interval(30))),
        ("progressive", portraits([480, 640], |encoder| encoder.set_progressive(true))),
        ("token", portraits([240, 320], |_| {})),
        ("small", portraits([180, 200], |_| {})),
    ];
    let mut decoder = Decoder::default();
    for (name, files) in sets {
        let files: Vec<&[u8]> = files.iter().map(Vec::as_slice).collect();
        let mut group = criterion.benchmark_group(format!("jpeg/{name}"));
        group.throughput(Throughput::Elements(FILES));
        for (route, batch) in [("batch", files.len()), ("alone", 1)] {
            group.bench_function(route, |bencher| {
                bencher.iter(|| {
                    for files in files.chunks(batch) {
                        decoder.decode(files, &request, &mut |_, decoded| {
                            black_box(decoded.unwrap().luma());
                        });
                    }
                });
            });
        }
        group.bench_function("jpeg-decoder", |bencher| {
            bencher.iter(|| {
                for file in &files {
                    black_box(stages::jpeg::luma(file, resolution).unwrap());
                }
            });
        });
    }
}

/// All luma coefficients of 128x128 grey images, as `--method coefficients` asks for.
fn sparse(criterion: &mut Criterion) {
    let grey = |seed| stages::jpeg::encode(picture([128, 128], seed).index_axis(Axis(2), 0), 40);
    let files: Vec<_> = (0..FILES).map(|seed| grey(seed).unwrap()).collect();
    let files: Vec<&[u8]> = files.iter().map(Vec::as_slice).collect();
    let (mut decoder, mut luma) = (Decoder::default(), SparseLuma::default());
    let mut group = criterion.benchmark_group("jpeg/128x128");
    group.throughput(Throughput::Elements(FILES));
    group.bench_function("sparse luma", |bencher| {
        bencher.iter(|| {
            decoder.decode(&files, &Request::exact(Components::Luma, 0), &mut |_, decoded| {
                decoded.unwrap().sparse_luma(black_box(&mut luma)).unwrap();
            });
        });
    });
}

criterion_group!(benches, planes, sparse);
criterion_main!(benches);
