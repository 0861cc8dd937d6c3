"""Step 4: make the locator's pictures: faces in new surroundings, and things that are no face."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import shards
from clutter import clutter, noise, shapes, text
from geometry import WIDE, Array, inside
from numpy.random import Generator

POINTS = WIDE.points()
FACE = (abs(POINTS.real) < 0.6) & (abs(POINTS.imag - 0.45) < 0.6)
# The share of each shard that has no face.
FACELESS = 0.35


def oval(centre: complex, width: float, height: float) -> Array:
    """Positive within an ellipse, by about the distance from its edge."""
    offset = POINTS - centre
    distance: Array = (1 - np.hypot(offset.real / width, offset.imag / height)) * min(width, height)
    return distance


def over(front: Array, back: Array, depth: Array, edge: float) -> Array:
    blend: Array = back + (front - back) * (depth / edge).clip(0, 1)
    return blend


def scene(rng: Generator, face: Array, corners: Array, portrait: Array, background: Array) -> Array:
    """`face` with the hair and shoulders of `portrait` where its own photograph ends."""
    picture = face.astype(np.float32)
    picture *= rng.uniform(50, 200) / (picture[FACE].mean() + 5)
    if rng.random() < 0.65:
        donor = portrait.astype(np.float32)
        donor *= ((picture[FACE].mean() + 5) / (donor[FACE].mean() + 5)) ** rng.uniform(0.6, 1)
        picture = over(picture, donor, inside(POINTS, corners), rng.uniform(0.05, 0.4))
    if rng.random() < 0.6:
        middle = complex(rng.normal(0, 0.1), rng.uniform(-0.1, 0.3))
        head = oval(middle, rng.uniform(1.05, 1.6), rng.uniform(1.6, 2.2))
        shoulders = oval(complex(0, rng.uniform(3.6, 4.4)), rng.uniform(2, 3.2), 2)
        neck = oval(1.8j, 0.85, 1.2)
        picture = over(picture, background, np.max([head, neck, shoulders], 0), 0.1)
    # Stamps, security print and uneven light lie over the portraits of documents.
    if rng.random() < 0.08:
        drawn = [noise, shapes, text][rng.integers(3)](rng).astype(np.float32)
        marks: Array = cv2.resize(drawn, picture.shape[::-1], interpolation=cv2.INTER_AREA)
        picture *= 1 + rng.uniform(0.05, 0.35) * (marks - marks.mean()) / 128
    return picture


def featureless(rng: Generator, picture: Array) -> Array:
    """A real head whose face has been painted out, as in a placeholder or a censored picture."""
    paint = cv2.GaussianBlur(picture, (0, 0), rng.uniform(7, 14))
    paint = paint if rng.random() < 0.6 else np.full_like(picture, rng.uniform(0, 255))
    face = oval(0.35j, rng.uniform(1.15, 1.5), rng.uniform(1.25, 1.8))
    return over(paint, picture, face, rng.uniform(0.05, 0.25))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="folder for the steps' files")
    parser.add_argument("--shards", type=int, default=10)
    parser.add_argument("--shard-size", type=int, default=10_000)
    shards.add_part(parser)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    wide, corners, score, portrait = shards.read(
        options.work / "aligned", "wide", "corners", "score", "portrait"
    )
    sure = np.flatnonzero(score >= np.quantile(score, 0.15))
    portraits = np.flatnonzero(portrait) if portrait.any() else sure
    photographs, corners = list(wide[portraits]), corners.astype(np.complex64)

    def rows(number: int) -> Iterator[shards.Row]:
        rng = np.random.default_rng(number)
        backgrounds = [clutter(rng, photographs, False) for _ in range(options.shard_size // 20)]

        def with_face() -> Array:
            face = rng.choice(portraits if rng.random() < 0.12 else sure)
            donor, background = rng.choice(portraits), backgrounds[rng.integers(len(backgrounds))]
            return scene(rng, wide[face], corners[face], wide[donor], background)

        for at in range(options.shard_size):
            has_face = at >= FACELESS * options.shard_size
            if has_face:
                picture = with_face()
            elif rng.random() < 0.07:
                picture = featureless(rng, with_face())
            else:
                picture = clutter(rng, photographs, True)
            yield {"picture": picture.clip(0, 255).astype(np.uint8), "face": has_face}

    numbers = range(options.part[0], options.shards, options.part[1])
    shards.write(options.work / "scenes", numbers, rows)


if __name__ == "__main__":
    main()
