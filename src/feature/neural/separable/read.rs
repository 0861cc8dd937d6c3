//! From an ONNX file to the steps of a [`Network`]. Whatever does not fit gives `None`.

use std::collections::HashMap;

use rten_onnx::onnx::{AttributeProto, DataType, GraphProto, ModelProto, NodeProto};

use super::convolution::{Convolution, Window};
use super::{Line, Network, Operation, Shape};
use crate::feature::neural::limits::{INPUT_SIDES, separable as limits};

impl Network {
    /// The network of an ONNX file, if it has depthwise convolutions and nothing that is not known
    /// here. It must take images of three planes of a fixed size.
    pub fn read(file: &[u8]) -> Option<Self> {
        let graph = ModelProto::parse_buf(Some(file).filter(|it| it.len() <= limits::FILE_BYTES)?);
        let graph = &graph.ok()?.graph.filter(|graph| graph.node.len() <= limits::OPERATORS)?;
        let ([input], [output]) = (&graph.input[..], &graph.output[..]) else { return None };
        let axes = &input.r#type.as_ref()?.tensor_type.as_ref()?.shape.as_ref()?.dim;
        let axes: Vec<_> = axes.iter().map(|axis| usize::try_from(axis.dim_value?).ok()).collect();
        let [_, Some(3), Some(height), Some(width)] = axes[..] else { return None };
        let size =
            Some([height, width]).filter(|size| size.iter().all(|it| INPUT_SIDES.contains(it)))?;

        let steps = vec![(Operation::Image, Shape { channels: 3, size })];
        let maps = HashMap::from([(input.name.as_deref()?, 0)]);
        let mut reader = Reader { graph, steps, maps, room: limits::VALUES };
        let (last, nodes) = graph.node.split_last()?;
        nodes.iter().try_for_each(|node| reader.read(node))?;

        let Reader { steps, maps, .. } = reader;
        let is_embedding = last.op_type.as_deref() == Some("Flatten")
            && last.attribute.is_empty()
            && last.output.first() == output.name.as_ref()
            && maps.get(last.input.first()?.as_str()) == Some(&(steps.len() - 1))
            && steps.last()?.1.pixels() == 1;
        let is_separable = steps
            .iter()
            .any(|step| matches!(&step.0, Operation::Convolve(_, layer) if layer.is_depthwise()));
        (is_embedding && is_separable).then(|| Self::new(steps))
    }
}

struct Reader<'a> {
    graph: &'a GraphProto,
    steps: Vec<(Operation, Shape)>,
    /// The step that gives each named value.
    maps: HashMap<&'a str, usize>,
    /// The values that maps, weights and tables may still take.
    room: usize,
}

impl<'a> Reader<'a> {
    fn read(&mut self, node: &'a NodeProto) -> Option<()> {
        let (first, [output]) = (node.input.first()?, &node.output[..]) else { return None };
        let input = *self.maps.get(first.as_str())?;
        let shape = self.steps[input].1;
        let is_standard = node.domain.as_deref().is_none_or(str::is_empty);
        let step = match node.op_type.as_deref().filter(|_| is_standard)? {
            "Conv" => self.convolution(node, input)?,
            "Add" => (Operation::Add(input, self.operand(node.input.get(1)?, shape)?), shape),
            "Mul" => (Operation::Multiply(input, self.operand(node.input.get(1)?, shape)?), shape),
            "Sigmoid" => (Operation::Sigmoid(input), shape),
            "GlobalAveragePool" => (Operation::Mean(input), Shape { size: [1, 1], ..shape }),
            // It becomes part of the convolution before it, whose own result is then no more.
            "LeakyRelu" => {
                let is_sole_use = self.maps.remove(first.as_str()).is_some()
                    && !self.steps.iter().any(|step| step.0.takes(input));
                match &mut self.steps[input].0 {
                    Operation::Convolve(_, layer) if is_sole_use && layer.slope == 1.0 => {
                        layer.slope = attribute(node, "alpha")?.f?;
                    }
                    _ => return None,
                }
                self.maps.insert(output, input);
                return Some(());
            }
            _ => return None,
        };
        self.spend(&[step.1.lines(), super::LINE])?;
        self.maps.insert(output, self.steps.len());
        self.steps.push(step);
        Some(())
    }

    fn spend(&mut self, factors: &[usize]) -> Option<()> {
        self.room = self.room.checked_sub(product(factors)?)?;
        Some(())
    }

    /// The shape and the values of a constant.
    fn constant(&self, name: &str) -> Option<(Vec<usize>, Vec<f32>)> {
        let tensor = self.graph.initializer.iter().find(|it| it.name.as_deref() == Some(name))?;
        let bytes = tensor.raw_data.as_ref()?.borrow();
        let values = Vec::from_iter(bytes.as_chunks().0.iter().map(|&it| f32::from_le_bytes(it)));
        let axes = counts(&tensor.dims)?;
        (tensor.data_type == Some(DataType::FLOAT) && product(&axes)? == values.len())
            .then_some((axes, values))
    }

    /// The step whose map is added to one of `shape`, or multiplies it.
    fn operand(&mut self, name: &str, shape: Shape) -> Option<usize> {
        let pixel = Shape { size: [1, 1], ..shape };
        if let Some(&step) = self.maps.get(name) {
            return [shape, pixel].contains(&self.steps[step].1).then_some(step);
        }
        let (_, values) = self.constant(name).filter(|it| it.0 == [1, shape.channels, 1, 1])?;
        self.steps.push((Operation::Constant(Line::all(&values, pixel.depth())), pixel));
        Some(self.steps.len() - 1)
    }

    fn convolution(&mut self, node: &NodeProto, input: usize) -> Option<(Operation, Shape)> {
        let (axes, weights) = self.constant(node.input.get(1)?).filter(|it| !it.1.is_empty())?;
        let [outputs, inputs, height, width] = axes[..] else { return None };
        let bias = match node.input.get(2) {
            Some(name) => self.constant(name).filter(|bias| bias.0 == [outputs])?.1,
            None => Vec::new(),
        };
        let list = |name, usual: &[usize]| {
            attribute(node, name).map_or(Some(usual.to_vec()), |it| counts(&it.ints))
        };
        let [top, left, bottom, right] = list("pads", &[0; 4])?[..] else { return None };
        let window = Window {
            size: [height, width],
            stride: list("strides", &[1; 2])?.try_into().ok()?,
            padding: [[top, left], [bottom, right]],
        };
        if list("dilations", &[1; 2])? != [1; 2] || attribute(node, "auto_pad").is_some() {
            return None;
        }
        let from = self.steps[input].1;
        let is_depthwise = match attribute(node, "group").map_or(Some(1), |group| group.i)? {
            1 if inputs == from.channels => false,
            groups if [groups as usize, outputs] == [from.channels; 2] && inputs == 1 => true,
            _ => return None,
        };
        let to = Shape { channels: outputs, size: window.places(from)? };
        self.spend(&[to.size[0] + 1, to.size[1] + super::LINE, height, width])?;
        self.spend(&[to.depth(), super::LINE, inputs, height, width])?;
        let layer = Convolution::new([from, to], &window, is_depthwise, &weights, &bias);
        Some((Operation::Convolve(input, layer), to))
    }
}

fn attribute<'a>(node: &'a NodeProto, name: &str) -> Option<&'a AttributeProto> {
    node.attribute.iter().find(|attribute| attribute.name.as_deref() == Some(name))
}

/// Lengths, strides or paddings, if they are small enough that no sum of them overflows.
fn counts(numbers: &[i64]) -> Option<Vec<usize>> {
    numbers.iter().map(|&number| u16::try_from(number).ok().map(usize::from)).collect()
}

fn product(factors: &[usize]) -> Option<usize> {
    factors.iter().try_fold(1usize, |product, &factor| product.checked_mul(factor))
}
