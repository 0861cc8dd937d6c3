"""Step 6: write a trained network's weights file, and what the Rust tests hold inference against."""

import argparse
import json
from pathlib import Path

import numpy as np
import torch
import train_embedder
import train_locator
import views
from geometry import EMBEDDER, Window
from quantize import Integers
from torch import Tensor

# The examples on which the error is measured. The rest set the scales.
OTHERS = 100
WEIGHTS = {
    "embedder": "src/feature/compact.i8",
    "rough": "src/face/rough.i8",
    "fine": "src/face/fine.i8",
    "judge": "src/face/judge.i8",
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
    parser.add_argument("--examples", type=int, default=2000)
    options = parser.parse_args()
    state = torch.load(options.work / f"{options.network}.pt", "cpu")["model"]
    torch.manual_seed(0)
    if options.network == "embedder":
        network, window = train_embedder.network(), EMBEDDER
        examples, _ = train_embedder.Lessons(options.work, "cpu", "real").draw(options.examples)
        checks = train_embedder.halves(patterns(window))
    else:
        stage = train_locator.STAGES[options.network]
        network, window = train_locator.network(stage), stage.window
        lessons = train_locator.Lessons(options.work, stage, "cpu")
        scenes = torch.arange(len(lessons.pictures))
        examples = lessons.draw(scenes, options.examples, (0.1, 1.3), 0.03).inputs
        checks = patterns(window)
    network.load_state_dict(state)

    others, examples = examples[-OTHERS:], examples[:-OTHERS]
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
