"""Pictures without a face: backgrounds for the locator's scenes, and what it must turn down."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from geometry import WIDE, Array
from numpy.random import Generator

SIZE = (WIDE.columns, WIDE.rows)
# Drawings are made this many times larger and then reduced, as a photograph of them would be.
FINER = 3
LARGE = (FINER * WIDE.columns, FINER * WIDE.rows)


def grey(rng: Generator) -> int:
    return int(rng.integers(256))


def wall(rng: Generator, size: tuple[int, int] = SIZE) -> Array:
    """One grey, or a gradient."""
    knots = rng.uniform(0, 255) + rng.choice([0, 10, 60]) * rng.standard_normal((2, 2))
    return np.asarray(cv2.resize(knots.clip(0, 255).astype(np.uint8), size))


def noise(rng: Generator) -> Array:
    """Grain of a few sizes, perhaps folded into ridges or cut into blots."""
    grain = np.zeros(SIZE[::-1], np.float32)
    for _ in range(rng.integers(1, 5)):
        shape = np.exp(rng.uniform(1.1, 4.2) + rng.normal(0, 0.3, 2)).astype(int) + 1
        knots = rng.standard_normal(tuple(shape), np.float32)
        grain += rng.uniform(0.1, 1) * cv2.resize(knots, SIZE, interpolation=cv2.INTER_CUBIC)
    grain = [grain, grain, abs(grain) - 0.5, np.tanh(6 * grain), np.sin(4 * grain)][rng.integers(5)]
    return np.asarray(wall(rng) + rng.uniform(5, 60) * grain)


def shapes(rng: Generator) -> Array:
    """Overlapping shapes of all sizes: the "dead leaves" model of natural pictures."""
    picture = wall(rng)
    for _ in range(int(np.exp(rng.uniform(1, 5.3)))):
        x, y, angle, shade = map(int, rng.integers(0, [*SIZE, 180, 256]))
        width, height = map(int, np.exp(rng.uniform(0.3, 3.3, 2)))
        kind = rng.random()
        if kind < 0.5:
            line = -1 if kind < 0.4 else 1
            cv2.ellipse(picture, (x, y), (width, height), angle, 0, 360, shade, line, cv2.LINE_AA)
        elif kind < 0.75:
            cv2.rectangle(picture, (x - width, y - height), (x + width, y + height), shade, -1)
        else:
            corners = rng.normal([x, y], [width, height], (3, 2)).astype(np.int32)
            cv2.fillPoly(picture, [corners], shade, cv2.LINE_AA)
    return picture


def write(rng: Generator, picture: Array, at: tuple[int, int], size: float, shade: int) -> None:
    letters = rng.integers(*[(32, 123), (48, 91), (92, 123)][rng.integers(3)], rng.integers(3, 70))
    line = bytes(np.where(rng.random(len(letters)) < 0.15, 32, letters).tolist()).decode()
    weight = max(1, round(size * rng.uniform(1, 3)))
    cv2.putText(picture, line, at, int(rng.integers(5)), size, shade, weight, cv2.LINE_AA)


def text(rng: Generator) -> Array:
    picture, size, shade = wall(rng, LARGE), float(np.exp(rng.uniform(-1.3, 1.6))), grey(rng)
    for y in range(0, LARGE[1], int(rng.uniform(26, 50) * size)):
        write(rng, picture, (int(rng.integers(-40, 60)), y), size, shade)
    return picture


def code(rng: Generator) -> Array:
    """Like a QR code, a bar code, a chessboard or a mosaic."""
    cells = int(np.exp(rng.uniform(1.3, 4.3)))
    kinds = [
        rng.integers(0, 2, (cells, cells)),
        rng.integers(0, 2, (1, cells)),
        np.indices((cells, cells)).sum(0) % 2,
        rng.random((cells, cells)),
    ]
    chosen = (kinds[rng.integers(4)] * 255).astype(np.uint8)
    return np.asarray(cv2.resize(chosen, LARGE, interpolation=cv2.INTER_NEAREST))


def avatar(rng: Generator) -> Array:
    """A placeholder where the face would be: a silhouette, with a mark or a smiley's features."""
    picture, skin, ink, unit = wall(rng, LARGE), grey(rng), grey(rng), FINER * WIDE.eye_distance

    def place(point: complex) -> tuple[int, int]:
        at = FINER * WIDE.pose.centre + unit * point
        return int(at.real), int(at.imag)

    def oval(centre: complex, radii: Array, shade: int, line: int = -1, arc: int = 360) -> None:
        width, height = map(int, unit * radii)
        cv2.ellipse(picture, place(centre), (width, height), 0, 0, arc, shade, line, cv2.LINE_AA)

    stroke = int(rng.integers(2, 9))
    head, fill = rng.uniform([0.9, 1.1], [1.5, 1.7]), stroke if rng.random() < 0.15 else -1
    if rng.random() < 0.8:
        body = skin if rng.random() < 0.6 else grey(rng)
        oval(1j * rng.uniform(3.3, 4), rng.uniform([1.8, 1.6], [3, 2.1]), body, fill)
        oval(1.6j, np.array([rng.choice([0, 0.55]), 0.8]), skin)
    if rng.random() < 0.35:
        oval(1j * rng.uniform(-0.4, 0.1), head * rng.uniform(1, 1.2), grey(rng))
    oval(0.2j, head, skin, fill)
    kind = rng.random()
    if kind < 0.5:
        eye, pupils, brows = rng.uniform(0.05, 0.24, 2), rng.random() < 0.3, rng.random() < 0.3
        for side in (-0.5, 0.5):
            oval(side, eye * 1.7 * pupils, 255)
            oval(side, eye, ink)
            oval(side - 0.35j, np.array([0.25, 0.02]) * brows, ink)
        oval(0.5j, rng.uniform(0.02, 0.2, 2) * (rng.random() < 0.4), ink)
        mouth, line = rng.uniform([0.25, 0], [0.7, 0.4]), int(rng.choice([-1, stroke]))
        oval(1j * rng.uniform(0.7, 1), mouth, ink, line, int(rng.choice([180, 180, 360])))
    elif kind < 0.7:
        at = place(complex(*rng.uniform([-2.5, 0], [-0.3, 1])))
        write(rng, picture, at, rng.uniform(0.6, 4), ink)
    return picture


def collage(rng: Generator, photographs: Sequence[Array]) -> Array:
    """Scraps of `photographs`, too small to hold a face, for the textures of real things."""
    picture, mask = wall(rng).astype(np.float32), np.zeros(SIZE[::-1], np.float32)
    for _ in range(rng.integers(4, 14)):
        mask[:] = 0
        for _ in range(12):
            x, y, angle, *radii = map(int, rng.integers([0, 0, 0, 3, 3], [*SIZE, 180, 22, 8]))
            cv2.ellipse(mask, (x, y), radii, angle, 0, 360, 1, -1)
        centre = rng.uniform(20, 80, 2).tolist()
        matrix = cv2.getRotationMatrix2D(centre, rng.uniform(40, 320), np.exp(rng.uniform(-0.5, 1)))
        source = photographs[int(rng.integers(len(photographs)))]
        scrap = cv2.warpAffine(source, matrix, SIZE, borderMode=cv2.BORDER_REFLECT)
        picture += (scrap - picture) * cv2.GaussianBlur(mask, (0, 0), rng.uniform(0.4, 2.5))
    return picture


def clutter(rng: Generator, photographs: Sequence[Array], placeholders: bool) -> Array:
    """One of the pictures above, perhaps blurred, shaded or mirrored about its middle."""
    kinds: list[tuple[Callable[[Generator], Array], float]] = [
        (wall, 1 if placeholders else 8),
        (noise, 4),
        (shapes, 5),
        (text, 3),
        (code, 1),
        (lambda rng: collage(rng, photographs), 5),
        (avatar, 5 * placeholders),
    ]
    shares = np.array([share for _, share in kinds])
    make, _ = kinds[rng.choice(len(kinds), p=shares / shares.sum())]
    picture: Array = cv2.resize(make(rng).astype(np.float32), SIZE, interpolation=cv2.INTER_AREA)
    if rng.random() < 0.3:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 2))
    if rng.random() < 0.3:
        picture += (noise(rng) - picture) * rng.uniform(0.05, 0.4)
    # Symmetry alone makes many things look like a face.
    if placeholders and rng.random() < 0.1:
        picture[:, SIZE[0] // 2 :] = picture[:, SIZE[0] // 2 - 1 :: -1]
    return picture.clip(0, 255).astype(np.uint8)
