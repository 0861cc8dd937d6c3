"""Step 5: train one of the locator's three networks.

Each sees a window at a guessed pose. It gives the correction to that pose, the log-odds that a face
is within its reach, and the log-odds that the face is squeezed. `rough` reaches far, `fine` is
exact, and `judge` is larger, for when `fine` is in doubt.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import fit
import torch
import views
from geometry import FINE, JUDGE, ROUGH, WIDE, Window
from layers import Convolution, Network, block, dense
from torch import Tensor
from torch.nn import functional

# The last layer gives right, down, growth and roll in one unit, and two log-odds in another.
CORRECTION_UNIT, SCORE_UNIT = 0.125, 4
# The share of faces that are squeezed from top to bottom, as identity QR codes have them.
SQUEEZED = 0.12
# Of so many windows without a face, the one that looks most like a face is learnt from.
MINED = 8

SMALL = [
    Convolution(32, kernel=8, stride=4, padding=0),
    Convolution(64, stride=2),
    Convolution(64, skip=1),
    dense(96),
    dense(6),
]
LARGE = [
    Convolution(32, kernel=6, stride=2, padding=0),
    Convolution(32, kernel=2, stride=2, padding=0),
    *block(32),
    Convolution(64, stride=2),
    *block(64),
    Convolution(128, stride=2),
    Convolution(128, skip=1),
    dense(128),
    dense(6),
]


class Stage(NamedTuple):
    window: Window
    layers: list[Convolution]
    # The greatest right, down, logarithm of growth and roll that it corrects, in the guess's frame.
    reach: tuple[float, float, float, float]
    # The share of windows that come from a picture of half the size, as small faces do.
    coarse_share: float
    # The weight of the error of the correction, against 1 for the verdict.
    exactness: float


STAGES = {
    "rough": Stage(ROUGH, SMALL, (0.7, 0.9, 0.55, 0.45), 0.85, 6),
    "fine": Stage(FINE, SMALL, (0.3, 0.3, 0.28, 0.28), 0.15, 12),
    "judge": Stage(JUDGE, LARGE, (0.3, 0.3, 0.28, 0.28), 0.3, 2),
}


def network(stage: Stage) -> Network:
    return Network((stage.window.rows, stage.window.columns), stage.layers)


class Batch(NamedTuple):
    inputs: Tensor
    # The correction, and its size: up to 1 is within reach.
    wanted: Tensor
    size: Tensor
    squeezed: Tensor


class Lessons:
    """The scenes, and windows on them from random poses."""

    def __init__(self, work: Path, stage: Stage, device: str) -> None:
        self.stage = stage
        self.pictures, has_face = fit.load(work / "scenes", device, "picture", "face")
        self.faces, self.faceless = has_face.nonzero()[:, 0], (~has_face).nonzero()[:, 0]
        self.reach = torch.tensor(stage.reach, device=device)

    def draw(self, pool: Tensor, count: int, spreads: tuple[float, float], turned: float) -> Batch:
        """Windows on pictures of `pool`, off by `spreads` of the reach. A share is `turned`."""
        chosen = self.pictures[pool[torch.randint(len(pool), (count,), device=pool.device)]]
        spread = spreads[0] * (spreads[1] / spreads[0]) ** views.uniform(chosen, 0, 1)[:, 0]
        wanted = torch.randn(count, 4, device=pool.device) * spread * self.reach
        wanted[:, 2].clamp_(-1.1, 1.3)
        quarters = views.uniform(chosen, 1, 4).floor() * views.chance(chosen, turned)
        wanted[:, 3] += quarters.flatten() * torch.pi / 2
        squeezed = views.chance(chosen, SQUEEZED)
        inputs = self.windows(chosen, wanted, squeezed)
        return Batch(inputs, wanted, (wanted / self.reach).abs().amax(1), squeezed.flatten())

    def windows(self, chosen: Tensor, wanted: Tensor, squeezed: Tensor) -> Tensor:
        """What the network sees of each picture from the pose that `wanted` would put right."""
        right, down, growth, roll = wanted.T[..., None, None]
        turn = torch.complex(-growth, -roll).exp()
        points = views.points(self.stage.window, chosen.device)
        at = torch.addcmul(-torch.complex(right, down) * turn, points, turn)
        stretch = 1 + views.normal(chosen, 0.02, 0)
        across = at.real * (stretch.real * (2 * views.chance(chosen, 0.5) - 1))
        down = at.imag * ((1 + squeezed * views.uniform(chosen, 0.22, 0.38)) / stretch.real)
        # The photograph ends somewhere, perhaps just outside the face, and there its edges repeat.
        across = across.clamp(views.uniform(chosen, -3.8, -0.8), views.uniform(chosen, 0.8, 3.8))
        down = down.clamp(views.uniform(chosen, -3.5, -0.5), views.uniform(chosen, 1.2, 4.2))
        at = torch.complex(across, down).mul_(WIDE.eye_distance).add_(WIDE.pose.centre)
        coarse, pictures = round(len(chosen) * self.stage.coarse_share), chosen.float()
        seen = [
            views.sample(functional.avg_pool2d(pictures[:coarse], 2), at[:coarse] / 2),
            views.sample(pictures[coarse:], at[coarse:]),
        ]
        harsh = views.copied(torch.cat(seen), 0.08)
        softened = views.softened(harsh, views.uniform(chosen, -0.15, 0.17))
        return views.standardised(views.relit(softened, 1.3))

    def deceptive(self, model: Network, count: int) -> Tensor:
        """The windows that most deceive `model`: on other things, or on overturned faces."""
        things = self.draw(self.faceless, count * (MINED - 1), (0.2, 3), 0.3)
        overturned = self.draw(self.faces, count, (0.3, 2), 1)
        inputs = torch.cat([things.inputs, overturned.inputs])
        with torch.no_grad():
            scores = model.eval()(inputs)[:, 4]
        model.train()
        # Some of these faces were rolled back to nearly upright.
        scores[-count:] -= 1e3 * (overturned.wanted[:, 3].cos() > 0.5)
        return inputs[scores.topk(count).indices]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    fit.add_options(parser, steps=8000, rate=0.04, decay=0.02)
    parser.add_argument("stage", choices=STAGES)
    options = parser.parse_args()
    stage = STAGES[options.stage]
    torch.manual_seed(0)
    lessons, model = Lessons(options.work, stage, options.device), network(stage).to(options.device)
    others = options.batch // 6
    faces = options.batch - others

    def mean(values: Tensor, chosen: Tensor) -> Tensor:
        return (values * chosen).sum() / chosen.sum().clamp(min=1)

    def surprise(log_odds: Tensor, truth: Tensor) -> Tensor:
        return functional.softplus(SCORE_UNIT * torch.where(truth, -log_odds, log_odds))

    def measure() -> fit.Figures:
        batch = lessons.draw(lessons.faces, faces, (0.1, 1.3), 0.03)
        outputs = model(torch.cat([batch.inputs, lessons.deceptive(model, others)]))
        outputs, deceived = outputs.split([faces, others])
        reached = batch.size <= 1
        # Just beyond reach, either verdict will do.
        verdict = mean(surprise(outputs[:, 4], reached), reached | (batch.size > 1.6))
        false = functional.softplus(SCORE_UNIT * deceived[:, 4]).mean()
        squeeze = mean(surprise(outputs[:, 5], batch.squeezed), reached)
        # Errors count by their length, so that the teacher's own slips weigh little.
        squares = (outputs[:, :4] * CORRECTION_UNIT - batch.wanted).square()
        error = mean((squares[:, :2].sum(1) + squares[:, 2:].sum(1) / 2 + 1e-4).sqrt(), reached)
        loss = stage.exactness * error + verdict + false + 0.3 * squeeze
        return {"loss": loss, "error": error, "true": verdict, "false": false, "squeeze": squeeze}

    fit.fit(model, measure, options.work / f"{options.stage}.pt", options)


if __name__ == "__main__":
    main()
