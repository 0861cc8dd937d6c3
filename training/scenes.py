"""Pictures for the locator: the aligned faces in new surroundings, and things that are no face."""

import cv2
import numpy as np
from geometry import WIDE, Array

POINTS = WIDE.points()
SHAPE = POINTS.shape
FACE = (abs(POINTS.real) < 0.6) & (abs(POINTS.imag - 0.45) < 0.6)


def clutter(rng: np.random.Generator) -> Array:
    """A plain wall, noise of some grain, overlapping shapes or lines of text."""
    picture = np.full(SHAPE, rng.uniform(0, 255), np.float32)
    kind = rng.choice(["wall", "noise", "shapes", "text"], p=[0.2, 0.25, 0.45, 0.1])
    if kind == "noise":
        for _ in range(rng.integers(1, 4)):
            knots = rng.standard_normal(tuple(rng.integers(3, 60, 2)), np.float32)
            grain = cv2.resize(knots, SHAPE[::-1], interpolation=cv2.INTER_CUBIC)
            picture += rng.uniform(5, 50) * grain
    picture = picture.clip(0, 255).astype(np.uint8)
    if kind == "shapes":
        for _ in range(rng.integers(3, 120)):
            x, y, angle, grey = map(int, rng.integers(0, [*SHAPE[::-1], 180, 256]))
            width, height = map(int, np.exp(rng.uniform(0.3, 3.3, 2)))
            if rng.random() < 0.5:
                cv2.ellipse(picture, (x, y), (width, height), angle, 0, 360, grey, -1, cv2.LINE_AA)
            else:
                cv2.rectangle(picture, (x - width, y - height), (x + width, y + height), grey, -1)
    if kind == "text":
        size, grey = rng.uniform(0.2, 1), int(rng.integers(256))
        for y in range(0, SHAPE[0], int(30 * size)):
            line = bytes(rng.integers(32, 123, 40).tolist()).decode()
            cv2.putText(picture, line, (0, y), cv2.FONT_HERSHEY_SIMPLEX, size, grey, 1, cv2.LINE_AA)
    return picture


def inside(corners: Array) -> Array:
    """How far each sample lies within the photograph that has these three corners."""
    origin, right, below = corners
    distances = []
    for side in (right - origin, below - origin):
        along = ((POINTS - origin) * (side.conj() / abs(side))).real
        distances += [along, abs(side) - along]
    return np.asarray(np.min(distances, 0), np.float32)


def oval(centre: complex, width: float, height: float) -> Array:
    """Positive within an ellipse, by about the distance from its edge."""
    offset = POINTS - centre
    distance: Array = (1 - np.hypot(offset.real / width, offset.imag / height)) * min(width, height)
    return distance


def over(front: Array, back: Array, depth: Array, edge: float) -> Array:
    blend: Array = back + (front - back) * (depth / edge).clip(0, 1)
    return blend


def scene(
    rng: np.random.Generator, face: Array, corners: Array, portrait: Array, background: Array
) -> Array:
    """`face` with the hair and shoulders of `portrait` where its own photograph ends."""
    picture = face.astype(np.float32)
    picture *= rng.uniform(50, 200) / (picture[FACE].mean() + 5)
    if rng.random() < 0.65:
        donor = portrait.astype(np.float32)
        donor *= ((picture[FACE].mean() + 5) / (donor[FACE].mean() + 5)) ** rng.uniform(0.6, 1)
        picture = over(picture, donor, inside(corners), rng.uniform(0.05, 0.4))
    if rng.random() < 0.6:
        middle = complex(rng.normal(0, 0.1), rng.uniform(-0.1, 0.3))
        head = oval(middle, rng.uniform(1.05, 1.6), rng.uniform(1.6, 2.2))
        shoulders = oval(complex(0, rng.uniform(3.6, 4.4)), rng.uniform(2, 3.2), 2)
        neck = oval(1.8j, 0.85, 1.2)
        picture = over(picture, background, np.max([head, neck, shoulders], 0), 0.1)
    return picture.clip(0, 255).astype(np.uint8)
