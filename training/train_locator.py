"""Step 4: train one of the locator's two networks.

Each sees a window at a guessed pose, and gives the correction to that pose and the log-odds that a
face is within its reach. `rough` reaches far; `fine` is exact, and judges the result.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import fit
import numpy as np
import scenes
import shards
import torch
import views
from geometry import FINE, ROUGH, WIDE, Window
from layers import Convolution, Network, dense
from torch import Tensor
from torch.nn import functional

# One picture in this many has no face.
FACELESS = 8


class Stage(NamedTuple):
    window: Window
    # The greatest right, down, logarithm of growth and roll that it corrects, in the guess's frame.
    reach: tuple[float, float, float, float]
    # The share of windows that come from a picture of half the size, as small faces do.
    coarse_share: float


STAGES = {
    "rough": Stage(ROUGH, (0.7, 0.9, 0.55, 0.45), 0.85),
    "fine": Stage(FINE, (0.3, 0.3, 0.28, 0.28), 0.15),
}
LAYERS = [
    Convolution(32, kernel=8, stride=4, padding=0),
    Convolution(64, stride=2),
    Convolution(64, skip=1),
    dense(96),
    dense(5),
]
# The last layer gives right, down, growth and roll in these units, and then the log-odds.
UNITS = torch.tensor([0.125, 0.125, 0.125, 0.125, 4])


def network(stage: Stage) -> Network:
    return Network((stage.window.rows, stage.window.columns), LAYERS)


def pictures(work: Path, count: int) -> tuple[Tensor, Tensor]:
    """Scenes in the WIDE window, and whether each has a face. They are made once."""

    def rows(_: int) -> Iterator[shards.Row]:
        wide, corners, score, portrait = shards.read(
            work / "aligned", "wide", "corners", "score", "portrait"
        )
        rng = np.random.default_rng(0)
        sure = np.flatnonzero(score >= np.quantile(score, 0.15))
        portraits = np.flatnonzero(portrait) if portrait.any() else sure
        backgrounds = [scenes.clutter(rng) for _ in range(min(count, 5000))]
        for number in range(count):
            if number % FACELESS == 0:
                yield {"picture": scenes.clutter(rng), "face": False}
                continue
            face, donor = (
                rng.choice(portraits if rng.random() < 0.1 else sure),
                rng.choice(portraits),
            )
            background = backgrounds[rng.integers(len(backgrounds))]
            picture = scenes.scene(rng, wide[face], corners[face], wide[donor], background)
            yield {"picture": picture, "face": True}

    shards.write(work / "scenes", [0], rows)
    made, has_face = shards.read(work / "scenes", "picture", "face")
    return torch.from_numpy(made), torch.from_numpy(has_face)


def corrections(stage: Stage, count: int) -> tuple[Tensor, Tensor]:
    """Random corrections, and the size of each: up to 1 is within reach."""
    reach = torch.tensor(stage.reach)
    spread = torch.tensor([0.15, 0.3, 0.45, 0.45, 2])[torch.randint(5, (count, 1))]
    wanted = torch.randn(count, 4) * spread * reach
    wanted[:, 2].clamp_(-1.1, 1.3)
    # A face on its side or upside down must not pass for an upright one.
    wanted[:, 3] += (torch.rand(count) < 0.05) * torch.randint(1, 4, (count,)) * torch.pi / 2
    return wanted, (wanted / reach).abs().amax(1)


def windows(stage: Stage, chosen: Tensor, wanted: Tensor) -> Tensor:
    """What the network sees of each picture from the pose that `wanted` would put right."""
    count = len(chosen)
    right, down, growth, roll = wanted.T[..., None, None]
    turn = torch.complex(-growth, -roll).exp()
    at = torch.view_as_real((views.points(stage.window) - torch.complex(right, down)) * turn)
    # The photograph ends somewhere, perhaps just outside the face, and there its edges repeat.
    margins = torch.rand(2, count, 1, 1, 2) * 3
    low, high = torch.tensor([-0.8, -0.5]) - margins[0], torch.tensor([0.8, 1.2]) + margins[1]
    stretch = torch.cat([torch.randint(2, (count, 1)) * 2 - 1, torch.ones(count, 1)], 1)
    stretch = (stretch * (1 + 0.025 * torch.randn(count, 2)))[:, None, None]
    at = torch.view_as_complex(at.clamp(low, high) * stretch) * WIDE.eye_distance + WIDE.pose.centre
    coarse = round(count * stage.coarse_share)
    halved = functional.avg_pool2d(chosen[:coarse].float(), 2)
    seen = [
        views.sample(halved, at[:coarse] / 2),
        views.sample(chosen[coarse:].float(), at[coarse:]),
    ]
    softened = views.softened(torch.cat(seen), views.uniform(count, -0.15, 0.15))
    return views.standardised(views.relit(softened, 1.3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    fit.add_options(parser, steps=4600)
    parser.set_defaults(rate=0.04, decay=0.02)
    parser.add_argument("stage", choices=STAGES)
    parser.add_argument("--scenes", type=int, default=100_000)
    options = parser.parse_args()
    stage, (made, has_face) = STAGES[options.stage], pictures(options.work, options.scenes)
    torch.manual_seed(0)
    model = network(stage).to(options.device)

    def losses(_: int) -> tuple[Tensor, dict[str, float]]:
        chosen = torch.randint(len(made), (options.batch,))
        wanted, size = corrections(stage, options.batch)
        inputs = windows(stage, made[chosen].to(options.device), wanted)
        outputs = model(inputs).cpu() * UNITS
        reached = has_face[chosen] & (size <= 1)
        # Just beyond reach, either verdict will do.
        clear = reached | ~has_face[chosen] | (size > 1.6)
        verdict = functional.binary_cross_entropy_with_logits(
            outputs[clear, 4], reached[clear] * 1.0
        )
        # Errors count by their length, so that the teacher's own slips weigh little.
        errors = (outputs[:, :4] - wanted)[reached] * torch.tensor([1, 1, 0.7, 0.7])
        error = (errors.square().sum(1) + 1e-4).sqrt().mean()
        return 10 * error + verdict, {"error": error.item(), "verdict": verdict.item()}

    fit.fit(model, losses, options.work / f"{options.stage}.pt", options)


if __name__ == "__main__":
    main()
