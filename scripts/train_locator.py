#!/usr/bin/env python3
"""Learn the face locator's weights from the ORL photographs (needs numpy, scipy and Pillow).

    scripts/train_locator.py corpora/orl src/face/locator.f32

No landmarks are read. The faces are aligned to each other, starting from one guess at the eyes,
and the result labels them. Copies with other skin tones, light and backgrounds then train two
detectors and two regressions. Windows and features are those of src/face/.

Points are complex numbers, x + yj, in units of the image's width.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.linalg import solve
from scipy.ndimage import correlate1d, gaussian_filter

Array = NDArray[Any]

THUMBNAIL = (64, 80)
ORL_SIZE = (92, 112)
ASPECT = ORL_SIZE[1] / ORL_SIZE[0]
LEVEL_STEPS = (1.6, 3.2)
CONTRAST, NOISE = 0.07, 2.0
# The eyes of the mean ORL photograph (model-labelled), and the mouth in eye distances below them.
CENTRE, EYE_DISTANCE, MOUTH = 0.5 + 53.4j / 92, 32.5 / 92, 1.1j
# ORL has one person with dark skin. Without more weight on him, such faces are often missed.
DARK_SKINNED, EXTRA_COPIES = "s22", 8
# What is bright on dark skin: x, y, half width and half height in eye distances, and most gain.
HIGHLIGHTS = [
    (0.37, -0.03, 0.06, 0.05, 1.0),  # the whites of the eyes
    (0.65, -0.03, 0.06, 0.05, 1.0),
    (0.0, -0.6, 0.4, 0.25, 0.8),  # forehead
    (0.0, 0.45, 0.12, 0.15, 0.8),  # nose
    (0.5, 0.35, 0.25, 0.15, 0.4),  # cheeks
    (0.0, 1.1, 0.3, 0.08, 1.5),  # teeth
]

rng = np.random.default_rng(0)


class Window(NamedTuple):
    """A lattice in the face's frame, with a border of one sample for taking gradients."""

    columns: int
    rows: int
    eye_distance: float
    eye_line: float


DETECTOR = Window(17, 17, 6, 6)
ROUGH = Window(24, 26, 9, 9)
FINE = Window(24, 28, 12, 9)


class Linear(NamedTuple):
    """Linear functions of a window's features: a column of weights and a bias for each."""

    window: Window
    weights: Array
    bias: Array


@dataclass
class Faces:
    """Thumbnails at three sizes, each with its eyes' midpoint and the vector between them."""

    pyramid: list[Array]
    centre: Array
    axis: Array


def pyramid(thumbnails: Array) -> list[Array]:
    levels = [thumbnails.astype(np.float32)]
    taps = np.array([1, 3, 3, 1]) / 8
    for _ in LEVEL_STEPS:
        down = correlate1d(levels[-1], taps, 1, mode="nearest", origin=-1)[:, ::2]
        levels.append(correlate1d(down, taps, 2, mode="nearest", origin=-1)[:, :, ::2].round())
    return levels


def sample(levels: list[Array], image: Array, centre: Array, axis: Array, window: Window) -> Array:
    """Interpolate one window for each entry of `image`, from the size that suits its step."""
    across = np.arange(window.columns) + 0.5 - window.columns / 2
    down = np.arange(window.rows) + 0.5 - window.eye_line
    lattice = (across + 1j * down[:, None]) / window.eye_distance
    points = (centre[:, None, None] + axis[:, None, None] * lattice).astype(np.complex64)
    chosen = np.digitize(abs(axis) * THUMBNAIL[0] / window.eye_distance, LEVEL_STEPS)
    patches = np.empty(points.shape, np.float32)
    for index, level in enumerate(levels):
        _, height, width = level.shape
        these = chosen == index
        x, left = np.modf((points[these].real * width - 0.5).clip(0, width - 1.001))
        y, top = np.modf((points[these].imag * height / ASPECT - 0.5).clip(0, height - 1.001))
        at = (image[these, None, None] * height + top.astype(int)) * width + left.astype(int)
        upper, lower = (level.take(k) * (1 - x) + level.take(k + 1) * x for k in (at, at + width))
        patches[these] = upper * (1 - y) + lower * y
    return patches


def features(patches: Array) -> Array:
    x = patches[:, 1:-1, 2:] - patches[:, 1:-1, :-2]
    y = patches[:, 2:, 1:-1] - patches[:, :-2, 1:-1]
    length = np.sqrt(x * x + y * y + (CONTRAST * patches[:, 1:-1, 1:-1] + NOISE) ** 2)
    x, y = x / length, y / length
    return np.stack([x, y, abs(x), abs(y)], 1).reshape(len(patches), -1)


def uniform(count: int) -> Callable[[float, float], Array]:
    """A source of one random number for each of `count` images."""
    return lambda low, high: rng.uniform(low, high, (count, 1, 1)).astype(np.float32)


def normal(count: int, real: float, imaginary: float) -> Array:
    return rng.normal(0, real, count) + 1j * rng.normal(0, imaginary, count)


def relit_features(faces: Faces, image: Array, centre: Array, axis: Array, window: Window) -> Array:
    """Features under a random gamma and side light."""
    patches, draw = sample(faces.pyramid, image, centre, axis, window), uniform(len(image))
    side = np.exp(draw(-0.6, 0.6) * np.linspace(-1, 1, window.columns, dtype=np.float32))
    return features(128 * (patches / 128) ** draw(0.7, 1.5) * side)


def ridge(inputs: Array, targets: Array, penalty: float) -> tuple[Array, Array]:
    mean, offset = inputs.mean(0), targets.mean(0)
    centred = inputs - mean
    scatter = centred.T @ centred
    scatter[np.diag_indices_from(scatter)] += penalty
    weights = solve(scatter, centred.T @ (targets - offset).astype(np.float32), assume_a="pos")
    return weights, offset - mean @ weights


def regression(faces: Faces, window: Window, spread: float, penalty: float, copies: int) -> Linear:
    """Learn the correction (shift, growth and roll) that undoes a random misplacement."""
    image = np.tile(np.arange(len(faces.centre)), copies)
    shift, turn = normal(len(image), spread, spread), normal(len(image), 1.1 * spread, 0.9 * spread)
    axis = faces.axis[image] / (1 + turn)
    inputs = relit_features(faces, image, faces.centre[image] - axis * shift, axis, window)
    targets = np.c_[shift.real, shift.imag, turn.real, turn.imag]
    weights, bias = ridge(inputs, targets, penalty * len(image))
    # The penalty shortens every step. Most of that is given back, so that two steps are enough.
    gain = ((targets**2).sum(0) / ((inputs @ weights + bias) * targets).sum(0)) ** 0.7
    return Linear(window, weights * gain, bias * gain)


def detector(faces: Faces, window: Window, spread: float, penalty: float) -> Linear:
    """Learn to tell a face in place from one far out of place, by the squared hinge loss."""
    image = np.tile(np.arange(len(faces.centre)), 4)
    count = len(image)
    placed = np.arange(count) < len(faces.centre)
    shift = np.where(placed, normal(count, spread, spread), normal(count, 0.45, 0.7))
    turn = np.where(placed, normal(count, spread, spread), normal(count, 0.4, 0.1))
    clear = placed | (abs(shift) ** 2 + 0.7 * abs(turn) ** 2 > 0.27**2)
    centre, axis = faces.centre[image] + faces.axis[image] * shift, faces.axis[image] * np.exp(turn)
    inputs = relit_features(faces, image[clear], centre[clear], axis[clear], window)
    targets = np.where(placed[clear], 1.0, -1.0)[:, None]
    active = np.ones(len(targets), bool)
    for _ in range(4):
        weights, bias = ridge(inputs[active], targets[active], penalty * len(targets))
        active = ((inputs @ weights + bias) * targets < 1)[:, 0]
    return Linear(window, weights, bias)


def descend(faces: Faces, step: Linear) -> Faces:
    image = np.arange(len(faces.centre))
    inputs = features(sample(faces.pyramid, image, faces.centre, faces.axis, step.window))
    right, down, growth, roll = (inputs @ step.weights + step.bias).T
    centre = faces.centre + faces.axis * (right + 1j * down)
    return Faces(faces.pyramid, centre, faces.axis * (1 + growth + 1j * roll))


def mirrored(points: Array) -> Array:
    """The points that each image's mirror image has, seen in the image itself."""
    reflected: Array = 1 - np.roll(points, len(points) // 2).conj()
    return reflected


def congeal(faces: Faces, window: Window, spread: float, rounds: int, turn: bool) -> Faces:
    """Align the faces to each other, keeping their mean pose.

    A heavily penalised regression cannot learn each label's error, so it moves the labels towards
    what the faces have in common.
    """
    start = faces
    for _ in range(rounds):
        step = regression(faces, window, spread, penalty=2.5, copies=5)
        for _ in range(3):
            faces = descend(faces, step)
            faces.axis = faces.axis if turn else start.axis
        faces.centre -= faces.axis * ((faces.centre - start.centre) / faces.axis).mean()
        faces.axis = faces.axis * start.axis.mean() / faces.axis.mean()
    return faces


def label(thumbnails: Array) -> Faces:
    """Find the poses of thumbnails whose second half mirrors the first."""
    levels, ones = pyramid(thumbnails), np.ones(len(thumbnails), complex)
    heads = Faces(levels, CENTRE * ones, EYE_DISTANCE * ones)
    heads = congeal(heads, Window(12, 14, 4.7, 5), 0.12, 3, turn=True)
    heads = congeal(heads, Window(18, 20, 7.5, 6.5), 0.08, 5, turn=True)
    eye = Faces(levels, heads.centre - heads.axis / 2, heads.axis)
    eye = congeal(eye, Window(16, 16, 11, 8), 0.1, 4, turn=False)
    right = congeal(eye, Window(16, 14, 17, 8), 0.055, 3, turn=False).centre
    mouths = Faces(levels, heads.centre + heads.axis * MOUTH, heads.axis)
    mouth = congeal(mouths, Window(16, 16, 9.5, 9), 0.08, 5, turn=False).centre
    left, mouth = mirrored(right), (mouth + mirrored(mouth)) / 2
    centre, axis = (right + left) / 2, left - right
    # The distance to the mouth steadies the scale when the head is turned.
    by_mouth = (mouth - centre) / ((mouth - centre) / axis).mean()
    return Faces(levels, centre, (2 * axis + by_mouth) / 3)


def retoned(thumbnails: Array, points: Array, shine: float) -> Array:
    """Give half the faces dark skin: faint features, and bright highlights, whites and teeth."""
    draw = uniform(len(thumbnails))
    skin = np.percentile(thumbnails[:, 25:60, 16:48], 95, axis=(1, 2), keepdims=True)
    tone = (thumbnails / skin).clip(0, 1.15).astype(np.float32)
    shading = gaussian_filter(tone, (0, 3, 3), mode="nearest", truncate=2.5)
    dark = 1 + draw(0.2, 1) * (tone - draw(0, 1) * (shading - 0.7)) + draw(0, 0.7) * tone**8
    for x, y, width, height, gain in HIGHLIGHTS:
        across = (abs(points.real) - x) / (width * draw(0.7, 1.3))
        down = (points.imag - y - draw(-0.4, 0.4) * height) / height
        dark += shine * draw(-gain / 2, gain).clip(0) * np.exp(-(across**2) - down**2)
    return np.where(draw(0, 1) < 0.5, draw(25, 70) * dark, thumbnails).clip(0, 255)


def varied(faces: Faces, image: Array, shine: float) -> Faces:
    """Copies in other tones, most with a random background outside an ellipse round the face."""
    centre, axis, draw = faces.centre[image], faces.axis[image], uniform(len(image))
    across, down = ((np.arange(side) + 0.5) / side for side in THUMBNAIL)
    points = (across + 1j * ASPECT * down[:, None] - centre[:, None, None]) / axis[:, None, None]
    points = points.astype(np.complex64)
    radius = np.hypot(
        (points.real - draw(-0.15, 0.15)) / draw(0.9, 1.3),
        (points.imag - draw(0.1, 0.5)) / draw(1.2, 1.7),
    )
    outside = ((radius - 1) * 12 + 0.5).clip(0, 1) * (draw(0, 1) < 0.7)
    clouds = gaussian_filter(rng.standard_normal(points.shape, np.float32), (0, 4, 4), truncate=2.5)
    background = np.exp(draw(3, 5.4) + clouds / clouds.std() * draw(0, 0.6)).clip(0, 255)
    thumbnails = (
        retoned(faces.pyramid[0][image], points, shine) * (1 - outside) + background * outside
    )
    return Faces(pyramid(thumbnails), centre, axis)


def stored(functions: Linear, sliding: bool = False) -> Array:
    """Each function's weights, then its bias, in the order that src/face/patch.rs reads."""
    columns, rows, _, _ = functions.window
    weights = functions.weights.T.reshape(-1, 4, rows - 2, columns - 2)
    weights = weights.swapaxes(2, 3) if sliding else np.pad(weights, [(0, 0)] * 3 + [(1, 1)])
    values: Array = np.c_[weights.reshape(len(weights), -1), functions.bias].ravel()
    return values


def thumbnail(path: Path) -> Array:
    return np.asarray(Image.open(path).resize(THUMBNAIL, Image.Resampling.BICUBIC))


def main() -> None:
    parser = argparse.ArgumentParser(description="Learn the face locator's weights from ORL.")
    parser.add_argument("orl", type=Path, help="folder that holds s1/1.jp2 to s40/10.jp2")
    parser.add_argument("output", type=Path, help="file for the weights, as little-endian f32")
    arguments = parser.parse_args()
    paths = sorted(arguments.orl.glob("s*/*.jp2"))
    if len(paths) != 400:
        parser.error(f"{arguments.orl} holds {len(paths)} photographs, not ORL's 400")
    thumbnails = np.array([thumbnail(path) for path in paths])
    faces = label(np.r_[thumbnails, thumbnails[:, :, ::-1]])
    copies = [4 * (1 + EXTRA_COPIES * (path.parent.name == DARK_SKINNED)) for path in paths * 2]
    image = np.repeat(np.arange(len(copies)), copies)
    # Invented highlights help to find a face, but blur the last step's idea of where the eyes are.
    shiny, plain = varied(faces, image, shine=1), varied(faces, image, shine=0.3)
    functions = [
        stored(detector(shiny, DETECTOR, 0.06, penalty=0.05), sliding=True),
        stored(detector(shiny, ROUGH, 0.04, penalty=0.1)),
        stored(regression(shiny, ROUGH, 0.08, penalty=0.4, copies=3)),
        stored(regression(plain, FINE, 0.04, penalty=0.6, copies=3)),
    ]
    np.concatenate(functions).astype("<f4").tofile(arguments.output)


if __name__ == "__main__":
    main()
