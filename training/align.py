"""Step 1: find the face in each photograph of some folders, and keep it aligned and grey."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import shards
from detector import Detector
from geometry import CLOSE, WIDE, Pose, cut

SHARD = 2000
LEAST_SCORE = 0.6
# A face is small in a portrait and fills a crop, so a portrait needs the larger detector input.
DETECTOR_SIDES = {"crops": 96, "portraits": 160}


def aligned(path: Path, detector: Detector, portrait: bool) -> Iterator[shards.Row]:
    bgr = cv2.imread(str(path))
    if bgr is None:
        print(f"{path}: not an image")
        return
    score, landmarks = detector(bgr)
    if score < LEAST_SCORE:
        return
    pose, grey = Pose.fit(landmarks), cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    corners = np.array([0, grey.shape[1], 1j * grey.shape[0]])
    yield {
        "path": str(path),
        "portrait": portrait,
        "score": score,
        "landmarks": (landmarks - pose.centre) / pose.axis,
        "corners": (corners - pose.centre) / pose.axis,
        "close": cut(grey, pose, CLOSE),
        "wide": cut(grey, pose, WIDE),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="folder for the steps' files")
    parser.add_argument("--teachers", type=Path, required=True, help="folder of the two networks")
    parser.add_argument("--crops", type=Path, nargs="*", default=[], help="closely cut faces")
    parser.add_argument("--portraits", type=Path, nargs="*", default=[], help="head and shoulders")
    shards.add_part(parser)
    options = parser.parse_args()
    detectors = {kind: Detector(options.teachers, side) for kind, side in DETECTOR_SIDES.items()}
    files = [
        (kind, path)
        for kind in DETECTOR_SIDES
        for folder in getattr(options, kind)
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    ]

    def rows(number: int) -> Iterator[shards.Row]:
        for kind, path in files[number * SHARD :][:SHARD]:
            yield from aligned(path, detectors[kind], kind == "portraits")

    numbers = range(options.part[0], -(-len(files) // SHARD), options.part[1])
    shards.write(options.work / "aligned", numbers, rows)


if __name__ == "__main__":
    main()
