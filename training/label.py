"""Step 2: have the teacher label the real faces, and new ones that are made from them."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import shards
from geometry import CLOSE, KEPT, TEACHER, Array, Window, cut
from teachers import Embedder

# The teacher's last maps are kept at the places of the student's, as a second target.
HINTS = Window(6, 6, 2.5, 2)
# The nose's distance from the middle of the face, in eye distances: about 35 and 25 degrees of yaw.
MOST_TURN, MOST_TURN_TO_BLEND = 0.4, 0.25
# From the brows to the mouth, in the CLOSE window.
MIDDLE = np.s_[48:128, 36:116]


class Faces:
    """The aligned faces that are frontal enough to be worth the teacher's time."""

    def __init__(self, folder: Path) -> None:
        self.close, self.landmarks, score, portrait = shards.read(
            folder, "close", "landmarks", "score", "portrait"
        )
        turns = turn(self.landmarks)
        sharp, even = np.array([sharpness_and_symmetry(face) for face in self.close]).T
        # The detector understates the turn of a profile, whose lack of symmetry gives it away.
        usable = (turns < MOST_TURN) & (even >= np.quantile(even, 0.12))
        self.real = np.random.default_rng(0).permutation(np.flatnonzero(usable))
        good = usable & (turns < MOST_TURN_TO_BLEND) & (even >= np.quantile(even, 0.25))
        good &= (score > 0.75) & (sharp >= np.quantile(sharp, 0.25))
        pools = [np.flatnonzero(good & kind) for kind in (portrait, ~portrait)]
        self.portraits, self.crops = (pool if len(pool) else self.real for pool in pools)

    def invent(self, rng: np.random.Generator, portrait_share: float) -> Array:
        """A new person: parts of up to three faces in a like pose, warped."""
        pool = self.portraits if rng.random() < portrait_share else self.crops
        first = rng.choice(pool)
        face = exposed(self.close[first]).astype(np.float32)
        for _ in range(rng.choice([0, 1, 1, 1, 2, 2])):
            others = rng.choice(pool if rng.random() < 0.7 else self.crops, 30)
            unlike = (abs(self.landmarks[others] - self.landmarks[first]) ** 2).sum(1)
            other = exposed(self.close[others[unlike.argmin()]]).astype(np.float32)
            # The donor takes on the light and tone of the face, so that the seams do not show.
            other *= (shading(face) / shading(other)) ** rng.uniform(0.5, 1)
            mask = 1 / (1 + np.exp(-field(rng, int(rng.integers(4, 9)), 1) * rng.uniform(1.5, 5)))
            face += (other - face) * mask
        knots, strength = int(rng.integers(5, 10)), rng.uniform(0.6, 1.8)
        places = np.indices(face.shape, np.float32)
        across = places[1] + strength * field(rng, knots, -1)
        down = places[0] + strength * field(rng, knots, 1)
        warped = cv2.remap(face, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(warped[:, :: rng.choice([1, -1])])


def turn(landmarks: Array) -> Array:
    """How far the nose lies to one side of the other `landmarks`, which are in the face's frame."""
    distance: Array = abs((landmarks[..., 2] - landmarks[..., [0, 1, 3, 4]].mean(-1)).real)
    return distance


def sharpness_and_symmetry(face: Array) -> tuple[float, float]:
    middle = cv2.resize(face[MIDDLE], (40, 40), interpolation=cv2.INTER_AREA).astype(np.float32)
    edges = cv2.Sobel(cv2.GaussianBlur(np.log(middle + 8), (0, 0), 1.2), -1, 0, 1)
    symmetry = (edges * edges[:, ::-1]).sum() / ((edges**2).sum() + 1e-6)
    return float(cv2.Laplacian(middle, -1).std() / (middle.mean() + 20)), float(symmetry)


def exposed(face: Array) -> Array:
    """The face at a good exposure: the teacher is surer of it, and the student cannot tell."""
    bright = np.quantile(face[MIDDLE][::4, ::4], 0.97)
    return cv2.convertScaleAbs(face.clip(min=0), alpha=min(205 / (bright + 1), 4))


def shading(face: Array) -> Array:
    coarse = cv2.blur(cv2.resize(face, (8, 8), interpolation=cv2.INTER_AREA), (3, 3))
    return cv2.resize(coarse, face.shape[::-1]) + 8


def field(rng: np.random.Generator, knots: int, parity: int) -> Array:
    """Smooth noise that is nearly even (`parity` 1) or odd (-1) about the middle, as faces are."""
    noise = rng.standard_normal((2, knots, knots), np.float32)
    coarse = (noise[0] + parity * noise[0, :, ::-1]) * 0.7 + 0.2 * noise[1]
    size = (CLOSE.columns, CLOSE.rows)
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC))


def labelled(face: Array, teacher: Embedder) -> shards.Row:
    corner = CLOSE.pose.centre - TEACHER.pose.centre
    crop = face[int(corner.imag) :, int(corner.real) :][: TEACHER.rows, : TEACHER.columns]
    embedding, maps = teacher(crop)
    cells = maps.shape[-1] / TEACHER.columns
    places = (TEACHER.pose.centre + TEACHER.pose.axis * HINTS.points()) * cells - (0.5 + 0.5j)
    down, across = (
        (1 - abs(at.clip(0, maps.shape[-1] - 1)[:, None] - np.arange(maps.shape[-1]))).clip(0)
        for at in (places[:, 0].imag, places[0].real)
    )
    return {
        "face": cut(face, CLOSE.pose, KEPT),
        "embedding": embedding.astype(np.float16),
        "hints": (down @ maps @ across.T).transpose(1, 2, 0).astype(np.float16),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="folder for the steps' files")
    parser.add_argument("--teachers", type=Path, required=True, help="folder of the two networks")
    parser.add_argument("--shards", type=int, default=42, help="how many; real faces come first")
    parser.add_argument("--shard-size", type=int, default=5000)
    # Portraits are few, but like passports in pose and light.
    parser.add_argument("--portrait-share", type=float, default=0.25, help="of the invented faces")
    parser.add_argument("--part", type=int, nargs=2, default=[0, 1], metavar=("I", "OF"))
    options = parser.parse_args()
    faces, teacher = Faces(options.work / "aligned"), Embedder(options.teachers)
    print(f"{len(faces.real)} real; blending {len(faces.crops)} and {len(faces.portraits)}")

    def rows(number: int) -> Iterator[shards.Row]:
        rng = np.random.default_rng(number)
        for at in range(number * options.shard_size, (number + 1) * options.shard_size):
            real = at < len(faces.real)
            face = (
                faces.close[faces.real[at]] if real else faces.invent(rng, options.portrait_share)
            )
            yield {**labelled(exposed(face), teacher), "real": real}

    part, parts = options.part
    shards.write(options.work / "labelled", range(part, options.shards, parts), rows)


if __name__ == "__main__":
    main()
