"""Prints the model card's table: faces found and false matches, for each group of FairFace.

The near-frontal faces of the validation set are framed and compressed as passports, and given to
the built command. Those that the teacher takes for a repeat of an earlier person are left out, and
WORK/groups.csv lists the rest.
"""

import argparse
import csv
import io
import subprocess
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from detector import Detector
from geometry import MOST_TURN_TO_BLEND, TEACHER, Array, Pose, cut, move, turn
from teacher import Teacher

SIZE = (480, 640)
LEAST_SCORE = 0.75
# The share of all pairs of strangers that the threshold lets in.
PAIR_RATE = 1e-3
# A face is found if the teacher's eyes are this near coeface's, in eye distances.
NEAR = 0.25
# The eyes in the crops of `export faces --preset intel`.
CROP = TEACHER.pose
# The teacher's cosine from which two faces are taken for one person.
REPEAT = 0.62
# The shares of pairs whose distances src/feature/compact.rs holds.
SHARES = [1e-4, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 0.75]


def passports(options: argparse.Namespace) -> Iterator[tuple[Path, dict[str, str]]]:
    """Write each near-frontal face as a passport photograph, and give its row of labels."""
    detector, rng = Detector(options.teachers, 96), np.random.default_rng(0)
    teacher, people = Teacher(options.teachers), np.zeros((0, 256), np.float32)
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
        grey = cut(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), pose, TEACHER)
        person = teacher(grey)
        person /= np.linalg.norm(person)
        is_repeat, people = (people @ person > REPEAT).any(), np.vstack([people, person])
        if is_repeat:
            continue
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
    with (options.work / "groups.csv").open("w") as file:
        rows = (
            [f"passports/{name}", row["race"].replace("_", " ")] for name, row in labels.items()
        )
        csv.writer(file).writerows([["path", "group"], *rows])

    def export(*arguments: str | Path) -> str:
        command = [
            options.coeface.resolve(),
            "export",
            arguments[0],
            options.work / "passports",
            *arguments[1:],
        ]
        run = subprocess.run(command, check=False, capture_output=True, text=True)
        # Status 1 says that some faces were not found.
        assert run.returncode <= 1, run.stderr
        return run.stdout

    crops, array = options.work / "crops", options.work / "templates.npy"
    export("faces", "-o", crops, "--preset", "intel")
    detector = Detector(options.teachers, 96)
    found = {
        Path(row["source"]).name: is_in_place(crops / row["path"], detector)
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
    nearest = np.full(len(SHARES), np.inf)
    for column in ("race", "gender"):
        groups = np.array([labels[name][column] for name in names])
        for group in np.unique(groups):
            cosines = pairs(np.flatnonzero(groups == group))
            placed = [
                found.get(name, False) for name, row in labels.items() if row[column] == group
            ]
            share, false = np.mean(placed), 1000 * (cosines > threshold).mean()
            print(f"| {group.replace('_', ' ')} | {len(placed)} | {share:.1%} | {false:.1f} |")
            nearest = np.minimum(nearest, np.quantile(np.sqrt(2 - 2 * cosines), SHARES))
    print("Distances in the nearest group:", dict(zip(SHARES, nearest.round(3).tolist())))


if __name__ == "__main__":
    main()
