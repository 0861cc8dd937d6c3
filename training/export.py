"""Step 5: write a trained network's weights file, and what the Rust tests hold inference against."""

import argparse
import json
from pathlib import Path

import numpy as np
import shards
import torch
import train_embedder
import train_locator
import views
from geometry import EMBEDDER, Window
from quantize import Integers
from torch import Tensor

# Pictures that set the scales, and others on which the error is measured.
EXAMPLES, OTHERS = 1000, 100
WEIGHTS = {
    "embedder": "src/feature/compact.i8",
    "rough": "src/face/rough.i8",
    "fine": "src/face/fine.i8",
}


def patterns(window: Window) -> Tensor:
    """Smooth pictures that src/network/tests.rs makes in the same way, standardised."""
    number, row, column = torch.meshgrid(
        torch.arange(3), torch.arange(window.rows), torch.arange(window.columns), indexing="ij"
    )
    phase = column * column * (number + 1) // 4 + row * (5 + 3 * number) + row * column // 3
    return views.standardised((phase % 128 - 64).abs() * 3.0 + 20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="folder for the steps' files")
    parser.add_argument("network", choices=WEIGHTS)
    parser.add_argument("--project", type=Path, default=Path(__file__).parent.parent)
    options = parser.parse_args()
    state = torch.load(options.work / f"{options.network}.pt", "cpu")["model"]
    torch.manual_seed(0)
    if options.network == "embedder":
        student, window = train_embedder.Student(), EMBEDDER
        student.load_state_dict(state)
        faces = torch.from_numpy(
            shards.read(options.work / "labelled", "face")[0][: EXAMPLES + OTHERS]
        )
        network, examples = student.network, train_embedder.photographed(faces)
        checks = train_embedder.halves(patterns(window))
    else:
        stage = train_locator.STAGES[options.network]
        network, window = train_locator.network(stage), stage.window
        network.load_state_dict(state)
        scenes = torch.from_numpy(
            shards.read(options.work / "scenes", "picture")[0][: EXAMPLES + OTHERS]
        )
        wanted, _ = train_locator.corrections(stage, len(scenes))
        examples, checks = train_locator.windows(stage, scenes, wanted), patterns(window)

    others, examples = examples[-OTHERS:], examples[: max(len(examples) - OTHERS, OTHERS)]
    integers = Integers(network, examples)
    with torch.no_grad():
        floats, some = network(checks), network(others)
    error = (integers.run(others) - some).norm() / some.norm()
    print(f"quantization changes the outputs by {error:.2%}")
    weights = options.project / WEIGHTS[options.network]
    reference = options.project / "tests" / "reference" / f"{options.network}.json"
    for path in (weights, reference):
        path.parent.mkdir(parents=True, exist_ok=True)
    weights.write_bytes(integers.file((window.columns, window.rows)))
    outputs = {"integers": integers.run(checks), "floats": floats}
    rounded = {
        name: np.round(v.double().numpy().ravel(), 5).tolist() for name, v in outputs.items()
    }
    reference.write_text(json.dumps(rounded, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
