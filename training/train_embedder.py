"""Step 3: train the network of `--method compact` to give the teacher's embedding."""

import argparse
from pathlib import Path

import fit
import shards
import torch
import views
from geometry import EMBEDDER, KEPT, Window
from layers import Convolution, Fold, Network, block, dense
from torch import Tensor, nn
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
# Every so-manieth real face is kept out of training, to measure on.
HELD_OUT = 40
# The teacher's axes are scaled by their variance to the power of minus this.
WHITENING = 0.125
# The lattice of a thumbnail, in units of its own samples.
THUMBNAIL = Window(56, 56, 1, 20)


def halves(faces: Tensor) -> Tensor:
    """The left half of each face and the mirror image of its right half, as two samples."""
    return torch.stack([faces[..., : HALF[1]], faces[..., -HALF[1] :].flip(2)], 1).flatten(0, 1)


def photographed(kept: Tensor) -> Tensor:
    """The inputs of faces as they might come through a codec, a thumbnail and the locator."""
    count = len(kept)
    axis = views.uniform(count, 13.5, 20) * views.normal(count, 0, 0.05).exp()
    shift = views.normal(count, 0.5, 0.5)
    lattice = (views.points(THUMBNAIL) - shift) * (KEPT.eye_distance / axis) + KEPT.pose.centre
    thumbnails = views.sample(kept.float(), lattice)
    thumbnails = views.relit(views.softened(thumbnails, views.uniform(count, -0.15, 0.12)), 0.8)
    found = views.points(EMBEDDER) * (axis * (1 + views.normal(count, 0.02, 0.015)))
    centre = shift + THUMBNAIL.pose.centre + axis * views.normal(count, 0.018, 0.018)
    return halves(views.standardised(views.sample(thumbnails, found + centre)))


class Student(nn.Module):
    """The network, with a head that serves only in training.

    The head guesses the teacher's last maps from the student's (Romero et al., 2015, "FitNets").
    They say where in the face each trait lies, which the embedding alone teaches only slowly.
    """

    def __init__(self) -> None:
        super().__init__()
        self.network = Network(HALF, LAYERS)
        self.hinted = LAYERS.index(Fold()) - 1
        channels = list(self.network.maps(torch.zeros(2, *HALF)))[self.hinted].shape[-1]
        # One head a side, since the teacher does not treat the two sides alike.
        self.head = nn.Parameter(torch.zeros(2, channels, 128))

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        maps = list(self.network.maps(inputs))
        rows, columns, _, channels = maps[self.hinted].shape
        sides = maps[self.hinted].view(-1, 2, channels).transpose(0, 1)
        sides = (sides - sides.mean(1, keepdim=True).detach()) @ self.head
        left, right = sides.view(2, rows, columns, -1, 128)
        hints = torch.cat([left, right.flip(1)], 1).permute(2, 0, 1, 3)
        return functional.normalize(maps[-1][0, 0]), hints


class Lessons:
    """The labelled faces, with targets that are centred and scaled on the real ones."""

    def __init__(self, work: Path, device: str) -> None:
        columns = shards.read(work / "labelled", "face", "embedding", "hints", "real")
        self.faces, embeddings, self.hints, real = (torch.from_numpy(c).to(device) for c in columns)
        self.held_out = real.nonzero()[::HELD_OUT, 0]
        self.taught = torch.ones_like(real).index_fill(0, self.held_out, False).nonzero()[:, 0]
        embeddings = functional.normalize(embeddings.float())
        variances, axes = torch.linalg.eigh(embeddings[real].T.double().cov())
        axes = (axes * variances.clamp(min=1e-6) ** -WHITENING)[:, -DIMENSIONS:].flip(1).float()
        axes *= axes.sum(0).sign()
        self.targets = functional.normalize((embeddings - embeddings[real].mean(0)) @ axes)
        some = self.hints[:5000].float()
        self.hint_mean, self.hint_spread = some.mean(0), some.var(0).mean().sqrt()

    def losses(self, student: Student, chosen: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The mean cosine, the contrastive loss and the hints' unexplained variance."""
        embeddings, hints = student(photographed(self.faces[chosen]))
        cosines = embeddings @ self.targets[chosen].T
        own = torch.arange(len(chosen), device=cosines.device)
        wanted = (self.hints[chosen].float() - self.hint_mean) / self.hint_spread
        contrast = functional.cross_entropy(16 * cosines, own)
        return cosines.diagonal().mean(), contrast, functional.mse_loss(hints, wanted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    fit.add_options(parser, steps=6700)
    parser.add_argument("--hints", type=float, default=4.0, help="their weight at the start")
    options = parser.parse_args()
    torch.manual_seed(0)
    student, lessons = Student().to(options.device), Lessons(options.work, options.device)
    print(f"{len(lessons.taught)} faces", flush=True)

    def losses(step: int) -> tuple[Tensor, dict[str, float]]:
        chosen = lessons.taught[torch.randint(len(lessons.taught), (options.batch,))]
        cosine, contrast, hints = lessons.losses(student, chosen)
        loss = 0.1 * contrast - cosine + options.hints * (1 - step / options.steps) * hints
        return loss, {"cosine": cosine.item(), "hints": hints.item()}

    fit.fit(student, losses, options.work / "embedder.pt", options)
    with torch.no_grad():
        print(f"cosine on unseen faces {lessons.losses(student, lessons.held_out)[0]:.4f}")


if __name__ == "__main__":
    main()
