//! Random networks, against rten.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rten_onnx::onnx::*;
use rten_tensor::{Tensor, prelude::*};

use super::{Maps, Network};

const IMAGE: [usize; 4] = [1, 3, 19, 14];

struct Builder {
    graph: GraphProto,
    random: ChaCha8Rng,
}

fn attribute(name: &str, kind: AttributeType) -> AttributeProto {
    AttributeProto { name: Some(name.into()), r#type: Some(kind), ..Default::default() }
}

fn integers(name: &str, values: &[i64]) -> AttributeProto {
    AttributeProto { ints: values.into(), ..attribute(name, AttributeType::INTS) }
}

impl Builder {
    fn values(&mut self, count: usize) -> Vec<f32> {
        (0..count).map(|_| self.random.random_range(-0.4..0.4)).collect()
    }

    fn constant(&mut self, axes: &[i64]) -> String {
        let name = format!("constant{}", self.graph.initializer.len());
        let values = self.values(axes.iter().product::<i64>() as usize);
        self.graph.initializer.push(TensorProto {
            name: Some(name.clone()),
            dims: axes.into(),
            data_type: Some(DataType::FLOAT),
            raw_data: Some(Vec::from_iter(values.into_iter().flat_map(f32::to_le_bytes)).into()),
            ..Default::default()
        });
        name
    }

    fn node(&mut self, kind: &str, inputs: &[&str], attribute: Vec<AttributeProto>) -> String {
        let name = format!("value{}", self.graph.node.len());
        self.graph.node.push(NodeProto {
            op_type: Some(kind.into()),
            input: inputs.iter().map(|&input| input.into()).collect(),
            output: vec![name.clone()],
            attribute,
            ..Default::default()
        });
        name
    }

    /// `axes` are those of the weights.
    fn convolve(&mut self, input: &str, axes: [i64; 4], group: i64, stride: i64) -> String {
        let (weights, bias) = (self.constant(&axes), self.constant(&axes[..1]));
        let attributes = vec![
            integers("kernel_shape", &axes[2..]),
            integers("strides", &[stride, 1]),
            integers("pads", &[axes[2] / 2, axes[3] / 2, (axes[2] - 1) / 2, (axes[3] - 1) / 2]),
            AttributeProto { i: Some(group), ..attribute("group", AttributeType::INT) },
        ];
        self.node("Conv", &[input, &weights, &bias], attributes)
    }

    fn leak(&mut self, input: &str) -> String {
        let slope = self.random.random_range(-0.5..1.5);
        let alpha = AttributeProto { f: Some(slope), ..attribute("alpha", AttributeType::FLOAT) };
        self.node("LeakyRelu", &[input], vec![alpha])
    }
}

/// A block like Intel's, with random widths, kernels and strides. `odd` may add to its middle, and
/// is given a convolution's result before and after the activation.
fn network(seed: u64, odd: fn(&mut Builder, &str, String) -> String) -> (Vec<u8>, Vec<f32>) {
    let mut it = Builder { graph: GraphProto::default(), random: ChaCha8Rng::seed_from_u64(seed) };
    let [wide, narrow, high, stride] = [50, 20, 5, 4].map(|end| it.random.random_range(1..end));
    let offset = it.constant(&[1, 3, 1, 1]);
    let shifted = it.node("Add", &["image", &offset], vec![]);
    let stem = it.convolve(&shifted, [wide + 1, 3, high, 3], 1, stride);
    let active = it.leak(&stem);
    let (stem, wide) = (odd(&mut it, &stem, active), wide + 1);
    let spread = it.convolve(&stem, [wide, 1, 3, high], wide, 1);
    let mean = it.node("GlobalAveragePool", &[&spread], vec![]);
    let squeezed = it.convolve(&mean, [narrow, wide, 1, 1], 1, 1);
    let squeezed = it.leak(&squeezed);
    let excited = it.convolve(&squeezed, [wide, narrow, 1, 1], 1, 1);
    let gains = it.node("Sigmoid", &[&excited], vec![]);
    let scaled = it.node("Mul", &[&spread, &gains], vec![]);
    let sum = it.node("Add", &[&stem, &scaled], vec![]);
    let last = it.convolve(&sum, [wide, 1, 3, 3], wide, stride);
    let last = it.leak(&last);
    let mean = it.node("GlobalAveragePool", &[&last], vec![]);
    let name = Some(it.node("Flatten", &[&mean], vec![]));
    it.graph.output.push(ValueInfoProto { name, r#type: None });

    let dim = IMAGE.map(|axis| Dimension { dim_value: Some(axis as i64), dim_param: None }).into();
    let (elem_type, shape) = (Some(DataType::FLOAT), Some(TensorShapeProto { dim }));
    let kind =
        TypeProto { tensor_type: Some(TypeProtoTensor { elem_type, shape }), sequence: None };
    it.graph.input.push(ValueInfoProto { name: Some("image".into()), r#type: Some(kind) });
    let image = it.values(IMAGE.iter().product());
    let model = ModelProto { ir_version: Some(7), graph: Some(it.graph), ..Default::default() };
    (model.write_buf().unwrap(), image)
}

#[test]
fn random_networks_give_rtens_embeddings_at_every_vector_width() {
    // One memory serves all, so what a network leaves there must not matter to the next.
    let maps = &mut Maps::default();
    for seed in 0..30 {
        let (file, image) = network(seed, |_, _, active| active);
        let ours = Network::read(&file).unwrap();
        let input = Tensor::from_data(&IMAGE, image.clone());
        let theirs = rten::Model::load(file).unwrap().run_one(input.into(), None).unwrap();
        let theirs = Tensor::<f32>::try_from(theirs).unwrap().to_vec();
        for (name, level) in crate::simd::levels() {
            let mut found = Vec::new();
            ours.embed(level, &image, maps, &mut found);
            assert_eq!(found.len(), theirs.len());
            let is_near = found.iter().zip(&theirs).all(|(a, b)| (a - b).abs() < 1e-5);
            assert!(is_near, "seed {seed}, {name}: {found:?} against {theirs:?}");
        }
    }
}

#[test]
fn any_other_network_is_left_to_rten() {
    let others: [fn(&mut Builder, &str, String) -> String; 3] = [
        |it, _, active| it.node("Tanh", &[&active], vec![]),
        |it, _, active| it.leak(&active),
        |it, before, active| it.node("Add", &[&active, before], vec![]),
    ];
    for odd in others {
        assert!(Network::read(&network(0, odd).0).is_none());
    }
}
