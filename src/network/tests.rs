use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::maps::TOP;
use super::*;
use crate::face::{FINE, JUDGE, ROUGH};
use crate::feature::compact;

/// Each network with what `training/export.py` found for it in PyTorch.
fn networks() -> [(&'static Network, &'static str); 4] {
    [
        (&compact::NETWORK, include_str!("../../tests/reference/embedder.json")),
        (&ROUGH.network, include_str!("../../tests/reference/rough.json")),
        (&FINE.network, include_str!("../../tests/reference/fine.json")),
        (&JUDGE.network, include_str!("../../tests/reference/judge.json")),
    ]
}

/// The pictures that `training/export.py` makes.
fn patterns([columns, rows]: [usize; 2]) -> Vec<u8> {
    let mut pictures = vec![0; 3 * columns * rows];
    for (number, picture) in pictures.chunks_mut(columns * rows).enumerate() {
        let grey = |at: usize| {
            let (row, column) = (at / columns, at % columns);
            let phase =
                column * column * (number + 1) / 4 + row * (5 + 3 * number) + row * column / 3;
            (phase % 128).abs_diff(64) as f32 * 3.0 + 20.0
        };
        standardise(&Vec::from_iter((0..columns * rows).map(grey)), columns, picture);
    }
    pictures
}

fn run(network: &Network, pictures: &[u8], scratch: &mut Scratch) -> Vec<f32> {
    let count = pictures.len() / (network.size[0] * network.size[1]);
    let mut outputs = vec![0.0; count * network.outputs()];
    network.run(pictures, &mut outputs, scratch);
    outputs
}

#[test]
fn the_outputs_are_those_of_the_training_framework() {
    #[derive(serde::Deserialize)]
    struct Reference {
        integers: Vec<f32>,
        floats: Vec<f32>,
    }
    for (network, reference) in networks() {
        let Reference { integers, floats } = serde_json::from_str(reference).unwrap();
        let outputs = run(network, &patterns(network.size), &mut Scratch::default());
        assert_eq!(outputs.len(), integers.len());
        let error = |reference: &[f32]| {
            let squares = outputs.iter().zip(reference).map(|(a, b)| (a - b).powi(2));
            (squares.sum::<f32>() / reference.iter().map(|it| it * it).sum::<f32>()).sqrt()
        };
        // The reference has five decimals.
        assert!(error(&integers) < 1e-4, "{}", error(&integers));
        // Stripes drive some channels beyond their range, so they move more than faces do.
        assert!(error(&floats) < 0.3, "{}", error(&floats));
    }
}

#[test]
fn every_instruction_set_and_batch_gives_the_same_outputs() {
    let (mut random, usual) = (ChaCha8Rng::seed_from_u64(1), &mut Scratch::default());
    for (network, _) in networks() {
        let area = network.size[0] * network.size[1];
        // Black and white noise drives the sums harder than any face.
        let pictures: Vec<u8> = (0..29 * area).map(|_| TOP * random.random_range(0..2)).collect();
        let alone: Vec<_> = pictures.chunks(area).flat_map(|it| run(network, it, usual)).collect();
        for (name, level) in crate::simd::levels() {
            assert_eq!(run(network, &pictures, &mut Scratch::at(level)), alone, "{name}");
        }
    }
}

#[test]
fn levels_beyond_black_and_white_are_standardised() {
    let grey: Vec<f32> = (0..52 * 52).map(|at| [-20.0, 280.0][at % 2]).collect();
    let mut picture = vec![0; grey.len()];
    standardise(&grey, 52, &mut picture);
    assert_eq!(picture[..2], [41, 88]);
}

#[test]
fn no_input_can_overflow_a_sum_of_16_bits() {
    for layer in networks().into_iter().flat_map(|(network, _)| &network.layers) {
        let Layer::Convolution(layer) = layer else { continue };
        for block in layer.weights {
            for (output, pair) in (0..convolution::PANEL).flat_map(|it| [(it, 0..2), (it, 2..4)]) {
                let weights = block.iter().flat_map(|quad| {
                    pair.clone().map(|at| i32::from(quad[output].to_ne_bytes()[at].cast_signed()))
                });
                let (positive, negative) = weights
                    .fold((0, 0), |(up, down), weight| (up + weight.max(0), down - weight.min(0)));
                assert!(positive.max(negative) * i32::from(TOP) <= i16::MAX.into());
            }
        }
    }
}
