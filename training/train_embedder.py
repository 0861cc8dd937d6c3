"""Step 3: train the network of `--method compact` to give the teacher's embedding."""

import argparse
from pathlib import Path

import fit
import torch
import views
from geometry import EMBEDDER, KEPT, Window
from layers import Convolution, Fold, Layer, Network, block, dense
from restore import LENGTH, restore
from torch import Tensor
from torch.nn import functional

DIMENSIONS = 128
# Each half of the face, with the few columns of the other that the first layer reaches.
HALF = (EMBEDDER.rows, EMBEDDER.columns // 2 + 2)
LAYERS: list[Convolution | Fold] = [
    Convolution(32, kernel=6, stride=2, padding=0),
    Convolution(64, kernel=2, stride=2, padding=0),
    *block(64),
    Convolution(160, kernel=2, stride=2, padding=0),
    *block(160),
    *block(160),
    Fold(),
    Convolution(224, kernel=1, padding=0),
    *block(224),
    dense(DIMENSIONS),
]
# The teacher's axes are scaled by their variance to the power of minus this.
WHITENING = 0.125
# The share of faces that are shown as a fax or an overexposed copy would have them. Without those,
# all such copies lie close together.
HARSH = 0.1
# The lattice of a thumbnail, in units of its own samples.
THUMBNAIL = Window(56, 56, 1, 20)


def network() -> Network:
    return Network(HALF, LAYERS)


def halves(faces: Tensor) -> Tensor:
    """The left half of each face and the mirror image of its right half, as two samples."""
    return torch.stack([faces[..., : HALF[1]], faces[..., -HALF[1] :].flip(2)], 1).flatten(0, 1)


def photographed(kept: Tensor) -> Tensor:
    """The inputs of faces as they might come through a codec, a thumbnail and the locator."""
    axis = views.uniform(kept, 13, 20) * views.normal(kept, 0, 0.05).exp()
    shift = views.normal(kept, 0.5, 0.5)
    step = KEPT.eye_distance / axis
    lattice = torch.addcmul(
        KEPT.pose.centre - shift * step, views.points(THUMBNAIL, kept.device), step
    )
    thumbnails = views.sample(views.copied(kept.float(), HARSH), lattice)
    thumbnails = views.relit(views.softened(thumbnails, views.uniform(kept, -0.15, 0.12)), 0.8)
    centre = shift + THUMBNAIL.pose.centre + axis * views.normal(kept, 0.018, 0.018)
    axis *= 1 + views.normal(kept, 0.02, 0.015)
    found = torch.addcmul(centre, views.points(EMBEDDER, kept.device), axis)
    return halves(views.standardised(views.sample(thumbnails, found)))


class Lessons:
    """Labelled faces, with targets that are centred and scaled on the real ones."""

    def __init__(self, work: Path, device: str, *kinds: str) -> None:
        real = functional.normalize(fit.load(work / "real", device, "embedding")[0].double())
        variances, axes = torch.linalg.eigh(real.T.cov())
        axes = (axes * variances.clamp(min=1e-6) ** -WHITENING)[:, -DIMENSIONS:].flip(1)
        parts = [fit.load(work / kind, device, "face", "embedding") for kind in kinds]
        self.faces, embeddings = (torch.cat(column) for column in zip(*parts))
        centred = functional.normalize(embeddings.float()) - real.mean(0).float()
        self.targets = functional.normalize(centred @ (axes * axes.sum(0).sign()).float())

    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        """The inputs and the targets of `count` random faces."""
        chosen = torch.randint(len(self.faces), (count,))
        return photographed(self.faces[chosen]), self.targets[chosen]


@torch.no_grad()
def take_over(student: Network, weights: Path, lessons: Lessons, count: int) -> None:
    """Restore `weights`, and turn their outputs to the targets' axes, which differ from set to set."""
    restore(student, weights, lessons.draw(count)[0])
    drawn = (lessons.draw(count) for _ in range(8))
    outputs, targets = map(torch.cat, zip(*((student(inputs), it) for inputs, it in drawn)))
    left, _, right = torch.linalg.svd(outputs.T @ targets)
    last = student.layers[-1]
    assert isinstance(last, Layer)
    norm, turn = last.norm, left @ right
    assert norm.running_mean is not None and norm.running_var is not None
    turned = (last.weights * norm.weight / norm.running_var.sqrt()) @ turn
    gains = turned.flatten(0, 2).norm(dim=0) / LENGTH
    last.weights.copy_(turned / gains)
    mean = (norm.running_mean * norm.weight / norm.running_var.sqrt()) @ turn
    deviation = (outputs @ turn).std(0)
    norm.running_mean, norm.running_var = mean / gains, (deviation / gains).square()
    norm.weight.copy_(deviation)
    norm.bias.copy_(norm.bias @ turn)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    fit.add_options(parser, steps=6700, rate=0.06, decay=0.012)
    parser.add_argument("--start-from", type=Path, help="a weights file to go on from")
    options = parser.parse_args()
    torch.manual_seed(0)
    student, checkpoint = network(), options.work / "embedder.pt"
    if options.start_from and not checkpoint.exists():
        take_over(student, options.start_from, Lessons(options.work, "cpu", "real"), options.batch)
    student.to(options.device)
    lessons = Lessons(options.work, options.device, "real", "invented")
    print(f"{len(lessons.faces)} faces", flush=True)

    def measure(lessons: Lessons = lessons) -> fit.Figures:
        inputs, targets = lessons.draw(options.batch)
        cosine = functional.cosine_similarity(student(inputs), targets).mean()
        return {"cosine": cosine, "loss": 1 - cosine}

    fit.fit(student, measure, checkpoint, options)
    with torch.no_grad():
        torch.manual_seed(0)
        unseen = Lessons(options.work, options.device, "held-out")
        print(f"cosine on unseen faces {sum(measure(unseen)['cosine'] for _ in range(8)) / 8:.4f}")


if __name__ == "__main__":
    main()
