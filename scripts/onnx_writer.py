"""What the converters of networks share: building an ONNX graph, and writing it."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

# The name of a graph's input.
IMAGE = "image"


class Writer:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Add a node, and a constant for each input that is not a name."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                array = np.asarray(value)
                array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
                value = f"constant{len(self.constants)}"
                self.constants.append(numpy_helper.from_array(array, value))
            names.append(value)
        output = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], output, **attributes))
        return output

    def finish(self, preset: str, licence: str, side: int, dims: int) -> bytes:
        """The file of a network whose last node gives the embedding."""
        self.nodes[-1].output[0] = "embedding"
        shapes = {IMAGE: ["faces", 3, side, side], "embedding": ["faces", dims]}
        image, embedding = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)  # type: ignore[arg-type]
            for name, shape in shapes.items()
        )
        body = helper.make_graph(self.nodes, preset, [image], [embedding], self.constants)
        # Versions are fixed so that the file, whose hash a gallery keeps, does not follow onnx's.
        model = helper.make_model(body, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])
        helper.set_model_props(model, {"coeface.preset": preset, "license": licence})
        onnx.checker.check_model(model)
        return bytes(model.SerializeToString())


def is_onnx(path: Path) -> bool:
    """Whether the file starts as ONNX does: with a small `ir_version`, which is field 1."""
    with path.open("rb") as file:
        head = file.read(2)
    return head == b"" or b"\x08\x03" <= head <= b"\x08\x1f"


def write(output: Path, convert: Callable[[], bytes]) -> None:
    """Write what `convert` gives, but never in place of a file of another kind."""
    try:
        if output.is_file() and not is_onnx(output):
            sys.exit(f"{output} exists and is not an ONNX file; name another")
        network = convert()
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(network)
    except OSError as error:
        sys.exit(str(error))
