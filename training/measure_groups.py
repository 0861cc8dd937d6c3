"""Prints the model card's table: faces found and false matches, for each group of FairFace.

The near-frontal faces of the validation set are framed and compressed as passports, and given to
the built command. All are taken for different people.
"""

import argparse
import csv
import io
import subprocess
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from geometry import Array, Pose, move
from label import MOST_TURN_TO_BLEND, turn
from teachers import Detector

SIZE = (480, 640)
LEAST_SCORE = 0.75
# The share of all pairs of strangers that the threshold lets in.
PAIR_RATE = 1e-3
# A face is found if the teacher's eyes are this near coeface's, in eye distances.
NEAR = 0.25
# The eyes in the crops of `export faces --preset intel`.
CROP = Pose(64 + 59j, 47)


def passports(options: argparse.Namespace) -> Iterator[tuple[Path, dict[str, str]]]:
    """Write each near-frontal face as a passport photograph, and give its row of labels."""
    detector, rng = Detector(options.teachers, 96), np.random.default_rng(0)
    for row in csv.DictReader(options.labels.open()):
        bgr = cv2.imread(str(options.faces / row["file"]))
        assert bgr is not None, row["file"]
        score, landmarks = detector(bgr)
        pose = Pose.fit(landmarks)
        if (
            score < LEAST_SCORE
            or turn((landmarks - pose.centre) / pose.axis) > MOST_TURN_TO_BLEND / 2
        ):
            continue
        across, down, size, roll = rng.uniform(-1, 1, 4)
        centre = complex(SIZE[0] * (0.5 + 0.05 * across), SIZE[1] * (0.45 + 0.05 * down))
        to = Pose(centre, 0.275 * SIZE[0] * np.exp(0.1 * size + 0.09j * roll))
        path = options.work / "passports" / f"{Path(row['file']).stem}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            cv2.imwrite(str(path), move(bgr, pose, to, SIZE), [cv2.IMWRITE_JPEG_QUALITY, 75])
        yield path, row


def is_in_place(crop: Path, detector: Detector) -> bool:
    bgr = cv2.imread(str(crop))
    assert bgr is not None, crop
    pose = Pose.fit(detector(bgr)[1])
    eyes = np.array([-0.5, 0.5])
    moved = pose.centre - CROP.centre + eyes * (pose.axis - CROP.axis)
    return bool(abs(moved).max() < NEAR * abs(CROP.axis))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coeface", type=Path, help="the built command")
    parser.add_argument("faces", type=Path, help="the folder that holds FairFace's `val`")
    parser.add_argument("labels", type=Path, help="fairface_label_val.csv")
    parser.add_argument("work", type=Path, help="a new folder")
    parser.add_argument("--teachers", type=Path, required=True, help="folder of the two networks")
    options = parser.parse_args()
    labels = {path.name: row for path, row in passports(options)}

    def export(*arguments: str | Path) -> str:
        command = [
            options.coeface.resolve(),
            "export",
            arguments[0],
            options.work / "passports",
            *arguments[1:],
        ]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    crops, array = options.work / "crops", options.work / "templates.npy"
    export("faces", "-o", crops, "--preset", "intel")
    detector = Detector(options.teachers, 96)
    found = {
        Path(row["source"]).name: row["right_eye_x"] != ""
        and is_in_place(crops / row["path"], detector)
        for row in csv.DictReader((crops / "manifest.csv").open())
    }
    listed = csv.DictReader(io.StringIO(export("templates", "-o", array, "--format", "csv")))
    names = [Path(row["id"]).name for row in listed]
    templates = np.load(array)

    def pairs(chosen: Array) -> Array:
        cosines: Array = (templates[chosen] @ templates[chosen].T)[np.triu_indices(len(chosen), 1)]
        return cosines

    threshold = np.quantile(pairs(np.arange(len(names))), 1 - PAIR_RATE)
    print("| Group | Faces | Found | False matches in 1,000 pairs |\n|---|---|---|---|")
    for column in ("race", "gender"):
        groups = np.array([labels[name][column] for name in names])
        for group in np.unique(groups):
            chosen = np.flatnonzero(groups == group)
            share = np.mean([found[names[at]] for at in chosen])
            false = 1000 * (pairs(chosen) > threshold).mean()
            print(f"| {group.replace('_', ' ')} | {len(chosen)} | {share:.1%} | {false:.1f} |")


if __name__ == "__main__":
    main()
