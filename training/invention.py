"""New people, made from the parts of real ones. The teacher says who they are."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import shards
import torch
import views
from geometry import CLOSE, MOST_TURN, MOST_TURN_TO_BLEND, Array, inside, turn
from torch import Tensor
from torch.nn import functional

# From the brows to the mouth, in the CLOSE window.
MIDDLE = np.s_[..., 48:128, 36:116]
# Every so-manieth real face is kept out of all invented ones, to measure on.
HELD_OUT = 40
# The chances that an invented face has parts of a second face, and then of a third.
DONORS = (0.9, 0.5)
# A donor is the nearest in pose of this many.
CANDIDATES = 30


class Faces:
    """The aligned faces that are frontal enough to be worth the teacher's time."""

    def __init__(self, folder: Path) -> None:
        close, landmarks, corners, score, portrait = shards.read(
            folder, "close", "landmarks", "corners", "score", "portrait"
        )
        turns = turn(landmarks)
        sharp, even = np.array([sharpness_and_symmetry(face) for face in close]).T
        # The detector understates the turn of a profile, whose lack of symmetry gives it away.
        usable = (turns < MOST_TURN) & (even >= np.quantile(even, 0.12))
        held_out = usable & (usable.cumsum() % HELD_OUT == 1)
        taught = usable & ~held_out
        good = taught & (turns < MOST_TURN_TO_BLEND) & (even >= np.quantile(even, 0.2))
        good &= (score > 0.75) & (sharp >= np.quantile(sharp, 0.2))

        def places(chosen: Array) -> Tensor:
            return torch.tensor(np.flatnonzero(chosen if chosen.any() else taught))

        self.close, self.landmarks, self.corners = (
            torch.from_numpy(column)
            for column in (close, landmarks.astype(np.complex64), corners.astype(np.complex64))
        )
        self.taught, self.held_out = places(taught), places(held_out)
        self.portraits, self.crops = places(good & portrait), places(good & ~portrait)

    def choose(self, portraits: Tensor) -> Tensor:
        """A face for each flag: a portrait where it is set, and a crop elsewhere."""
        portrait, crop = (
            pool[torch.randint(len(pool), portraits.shape)] for pool in (self.portraits, self.crops)
        )
        return torch.where(portraits, portrait, crop)

    def donors(self, first: Tensor, face: Tensor, portraits: Tensor) -> tuple[Tensor, Tensor]:
        """Faces in the pose of the `first` and the light of `face`, and their indices."""
        others = self.choose(portraits.view(-1, 1).expand(-1, CANDIDATES))
        unlike = (self.landmarks[others] - self.landmarks[first, None]).abs().square().sum(2)
        chosen = others.gather(1, unlike.argmin(1, keepdim=True))[:, 0]
        other = exposed(self.close[chosen])
        # Light and tone are evened, so that the seams do not show.
        gain = (shading(face) / shading(other)) ** views.uniform(face, 0.5, 1)
        return other * resized(gain, "bilinear"), chosen

    def invent(self, count: int, portrait_share: float) -> Tensor:
        """New people: parts of up to three faces in a like pose, retouched and warped."""
        portraits = torch.rand(count, 1, 1) < portrait_share
        first = self.choose(portraits.flatten())
        face = exposed(self.close[first])
        points = views.points(CLOSE, face.device)

        def depth(chosen: Tensor) -> Tensor:
            return inside(points, self.corners[chosen].T[..., None, None])

        # Crops end just above the brows, where passports go on.
        surroundings, _ = self.donors(first, face, torch.ones_like(portraits))
        within = (depth(first) / views.uniform(face, 0.05, 0.3)).clamp(0, 1)
        face = face.lerp(surroundings, (1 - within) * views.chance(face, 0.7))
        for chance in DONORS:
            if torch.rand(()) > chance:
                break
            other, chosen = self.donors(first, face, portraits & views.chance(face, 0.7))
            mask = (field(face, 4, 9, 1) * views.uniform(face, 1.5, 5)).sigmoid()
            mask *= (depth(chosen) * 5).clamp(0, 1)
            face = face.lerp(other, mask)

        smooth = resized(functional.avg_pool2d(face, 8), "bilinear")
        face = smooth.lerp(face, (field(face, 4, 10, 1) * views.uniform(face, 0, 0.25)).exp())
        face *= (field(face, 8, 18, 1) * views.uniform(face, 0, 0.05)).exp()
        warp = torch.complex(field(face, 4, 11, -1), field(face, 4, 11, 1))
        stretch = views.normal(face, 0.015, 0) * points.conj()
        at = CLOSE.pose.centre + CLOSE.eye_distance * (points + stretch)
        face = views.sample(face, at + warp * views.uniform(face, 0.5, 2.1), "bicubic")
        return torch.where(views.chance(face, 0.5), face, face.flip(2))


def sharpness_and_symmetry(face: Array) -> tuple[float, float]:
    middle = cv2.resize(face[MIDDLE], (40, 40), interpolation=cv2.INTER_AREA).astype(np.float32)
    edges = cv2.Sobel(cv2.GaussianBlur(np.log(middle + 8), (0, 0), 1.2), -1, 0, 1)
    symmetry = (edges * edges[:, ::-1]).sum() / ((edges**2).sum() + 1e-6)
    return float(cv2.Laplacian(middle, -1).std() / (middle.mean() + 20)), float(symmetry)


def exposed(faces: Tensor) -> Tensor:
    """The faces at a good exposure: the teacher is surer of them, and the student cannot tell."""
    some = faces[MIDDLE][:, ::4, ::4].flatten(1).float()
    bright = some.topk(some.shape[1] // 33).values[:, -1, None, None]
    return (faces * (205 / (bright.clamp(min=0) + 1)).clamp(max=4)).clamp_(0, 255)


def shading(faces: Tensor) -> Tensor:
    coarse = functional.avg_pool2d(faces, (CLOSE.rows // 8, CLOSE.columns // 8))
    return functional.avg_pool2d(coarse, 3, 1, 1, count_include_pad=False) + 8


@cache
def interpolation(knots: int, samples: int, mode: str) -> Tensor:
    """The matrix that takes a line of `knots` to one of `samples`."""
    identity = torch.eye(knots)[None, None]
    matrix: Tensor = functional.interpolate(identity, (samples, knots), mode=mode)[0, 0]
    return matrix


def resized(coarse: Tensor, mode: str) -> Tensor:
    """`coarse` pictures at the size of the CLOSE window."""
    down = interpolation(coarse.shape[1], CLOSE.rows, mode)
    return down @ coarse @ interpolation(coarse.shape[2], CLOSE.columns, mode).T


def field(faces: Tensor, fewest: int, most: int, parity: int) -> Tensor:
    """Smooth noise that is nearly even (`parity` 1) or odd (-1) about the middle, as faces are."""
    knots = int(torch.randint(fewest, most, ()))
    shared, own = torch.randn(2, len(faces), knots, knots)
    return resized((shared + parity * shared.flip(2)) * 0.7 + 0.2 * own, "bicubic")
