//! Writes tiny ONNX networks. The field numbers are those of onnx.proto.

use rand::{RngExt, SeedableRng};

/// An axis whose length the file leaves open.
pub const ANY: i64 = -1;

fn varint(value: i64) -> Vec<u8> {
    let rest = (value as u64 >> 7) as i64;
    if rest == 0 { vec![value as u8] } else { [vec![value as u8 | 0x80], varint(rest)].concat() }
}

fn number(field: i64, value: i64) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn numbers(field: i64, values: &[i64]) -> Vec<u8> {
    values.iter().flat_map(|&value| number(field, value)).collect()
}

fn nested(field: i64, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&varint(field << 3 | 2), &varint(bytes.as_ref().len() as i64), bytes.as_ref()].concat()
}

/// A chain of operators, each of which takes the output of the one before.
pub struct Chain {
    graph: Vec<u8>,
    operators: usize,
    properties: Vec<u8>,
}

impl Chain {
    pub fn on(shape: &[i64]) -> Self {
        let axis = |(at, &length): (usize, &i64)| match length {
            ANY => nested(1, nested(2, format!("axis{at}"))),
            _ => nested(1, number(1, length)),
        };
        let shape = nested(2, Vec::from_iter(shape.iter().enumerate().flat_map(axis)));
        let floats = nested(2, nested(1, [number(1, 1), shape].concat()));
        let graph = nested(11, [nested(1, "value0"), floats].concat());
        Self { graph, operators: 0, properties: Vec::new() }
    }

    fn node(mut self, kind: &str, rest: &[u8]) -> Self {
        let [input, output] = [0, 1].map(|next| format!("value{}", self.operators + next));
        let node = [&nested(1, input), &nested(2, output), &nested(4, kind), rest];
        self.graph.extend(nested(1, node.concat()));
        Self { operators: self.operators + 1, ..self }
    }

    /// An operator whose attributes are lists of integers.
    pub fn then(self, kind: &str, attributes: &[(&str, &[i64])]) -> Self {
        let attribute = |&(name, values): &(&str, &[i64])| {
            nested(5, [nested(1, name), numbers(8, values), number(20, 7)].concat())
        };
        self.node(kind, &Vec::from_iter(attributes.iter().flat_map(attribute)))
    }

    fn with_constant(mut self, kind: &str, shape: &[i64], data_type: i64, data: &[u8]) -> Self {
        let name = format!("constant{}", self.operators);
        let tensor = [numbers(1, shape), number(2, data_type), nested(8, &name), nested(9, data)];
        self.graph.extend(nested(5, tensor.concat()));
        self.node(kind, &nested(1, name))
    }

    /// An operator whose second input is a constant.
    pub fn with(self, kind: &str, shape: &[i64], values: &[f32]) -> Self {
        let data = values.iter().flat_map(|value| value.to_le_bytes());
        self.with_constant(kind, shape, 1, &Vec::from_iter(data))
    }

    /// Makes `rows` rows of the values; 0 keeps the first axis.
    pub fn flatten(self, rows: i64) -> Self {
        self.with_constant("Reshape", &[2], 7, [rows, -1].map(i64::to_le_bytes).as_flattened())
    }

    /// Random projections of the 14x14 block means of a 112x112 image: a poor matcher, but one.
    pub fn block_means(self, rows: i64, seed: u64) -> Self {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        let weights = Vec::from_iter((0..3 * 14 * 14 * 96).map(|_| random.random_range(-1.0..1.0)));
        let pooled = self.then("AveragePool", &[("kernel_shape", &[8, 8]), ("strides", &[8, 8])]);
        pooled.flatten(rows).with("MatMul", &[3 * 14 * 14, 96], &weights)
    }

    /// Subtracts the largest value of the whole batch.
    pub fn minus_its_maximum(self) -> Self {
        let values = nested(1, format!("value{}", self.operators));
        self.then("ReduceMax", &[]).then("Neg", &[]).node("Add", &values)
    }

    /// Makes the value so far an output too, before any later one.
    pub fn output(mut self) -> Self {
        self.graph.extend(nested(12, nested(1, format!("value{}", self.operators))));
        self
    }

    /// The norm of each row, as an output, and then the rows again.
    pub fn norm_first(self) -> Self {
        let rows = nested(1, format!("value{}", self.operators));
        self.then("ReduceL2", &[("axes", &[1])])
            .output()
            .with("Mul", &[], &[0.0])
            .node("Add", &rows)
    }

    pub fn preset(self, name: &str) -> Self {
        let entry = [nested(1, "coeface.preset"), nested(2, name)];
        Self { properties: nested(14, entry.concat()), ..self }
    }

    pub fn bytes(self) -> Vec<u8> {
        let Self { graph, properties, .. } = self.output();
        [number(1, 7), nested(7, graph), nested(8, number(2, 13)), properties].concat()
    }
}
