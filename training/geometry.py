"""Poses and windows, as in src/face/pose.rs.

A point is a complex number, x + yj. In a picture, (0, 0) is the top left corner of the first
sample. The face's own frame has its origin midway between the eyes and their distance as its unit.
"""

from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray
from torch import Tensor

Array = NDArray[Any]
Points = TypeVar("Points", Array, Tensor)

# The eyes, the nose and the corners of the mouth, where the teacher expects them.
LANDMARKS = np.array([-0.5, 0.5, 0.4875j, -0.4141 + 0.9893j, 0.4141 + 0.9893j])
# The nose's distance from the middle of the face, in eye distances: about 35 and 25 degrees of yaw.
MOST_TURN, MOST_TURN_TO_BLEND = 0.4, 0.25


class Pose(NamedTuple):
    """The similarity `centre + axis * point` from the face's frame to a picture."""

    centre: complex
    axis: complex

    @staticmethod
    def fit(landmarks: Array) -> "Pose":
        """The pose that puts LANDMARKS nearest to `landmarks`, by least squares."""
        model = LANDMARKS - LANDMARKS.mean()
        axis = (model.conj() * landmarks).sum() / (abs(model) ** 2).sum()
        return Pose(landmarks.mean() - axis * LANDMARKS.mean(), axis)


class Window(NamedTuple):
    """A lattice in the face's frame, centred across on the eyes. Lengths are in samples."""

    columns: int
    rows: int
    eye_distance: float
    eye_line: float

    @property
    def pose(self) -> Pose:
        return Pose(complex(self.columns / 2, self.eye_line), self.eye_distance)

    def points(self) -> Array:
        """The centre of each sample, in the face's frame."""
        lattice = np.arange(self.columns) + 0.5 + 1j * (np.arange(self.rows)[:, None] + 0.5)
        points: Array = ((lattice - self.pose.centre) / self.eye_distance).astype(np.complex64)
        return points


def turn(landmarks: Array) -> Array:
    """How far the nose lies to one side of the other `landmarks`, which are in the face's frame."""
    distance: Array = abs((landmarks[..., 2] - landmarks[..., [0, 1, 3, 4]].mean(-1)).real)
    return distance


def inside(points: Points, corners: Points) -> Points:
    """How far `points` lie within the photograph that has these three `corners`."""
    origin, right, below = corners
    across, down = (
        abs(side) / 2 - abs(((points - origin) * (side.conj() / abs(side))).real - abs(side) / 2)
        for side in (right - origin, below - origin)
    )
    least: Points = (across + down - abs(across - down)) / 2
    return least


def move(
    picture: Array, pose: Pose, to: Pose, size: tuple[int, int], border: int = cv2.BORDER_REPLICATE
) -> Array:
    """A picture of `size` (columns, rows) in which the face at `pose` lies at `to`."""
    step = pose.axis / to.axis
    if abs(step) > 1.2:
        picture = cv2.GaussianBlur(picture, (0, 0), 0.35 * (abs(step) ** 2 - 1) ** 0.5)
    origin = pose.centre + step * (0.5 + 0.5j - to.centre) - (0.5 + 0.5j)
    matrix = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
    flags = (cv2.INTER_CUBIC if abs(step) < 0.9 else cv2.INTER_LINEAR) | cv2.WARP_INVERSE_MAP
    moved: Array = cv2.warpAffine(picture, matrix, size, flags=flags, borderMode=border)
    return moved


def cut(picture: Array, pose: Pose, window: Window, border: int = cv2.BORDER_REPLICATE) -> Array:
    return move(picture, pose, window.pose, (window.columns, window.rows), border)


# What the teacher sees, and the same with a margin for warping.
TEACHER = Window(128, 128, 47, 59)
CLOSE = Window(152, 160, 47, 67)
# Head and shoulders, from which the locator's scenes are made.
WIDE = Window(96, 112, 16, 48)
# What is kept of a labelled face: the embedder's window, with room for misalignment.
KEPT = Window(72, 72, 24, 26.4)

# The networks' inputs. src/face/locator.rs and src/feature/compact.rs hold the same figures.
EMBEDDER = Window(52, 52, 20, 18)
ROUGH = Window(28, 36, 7.5, 16)
FINE = Window(36, 36, 14, 13)
JUDGE = Window(44, 52, 14, 21)
