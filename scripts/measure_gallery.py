#!/usr/bin/env python3
"""Measures stored galleries: enrolling, matching and removing at scale, and kills.

FACES is a source of real photographs. Large galleries are synthetic: each face is a seeded mixture
of three real thumbnails. Files go into WORK, and a million faces take 8 GB there. Needs numpy.
"""

import argparse
import json
import os
import random
import shutil
import sqlite3
import subprocess
import time
import zipfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT = 64, 80
ARCHIVE_FACES = 50_000
TURNS = 5


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.cpu_seconds:.3f} s of CPU, {self.megabytes:.0f} MB"


@dataclass
class Bench:
    coeface: str
    faces: Path
    work: Path

    def start(self, *arguments: object) -> "subprocess.Popen[bytes]":
        command = [self.coeface, *map(str, arguments)]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def run(self, *arguments: object) -> Cost:
        begun = time.perf_counter()
        _, status, usage = os.wait4(self.start(*arguments).pid, 0)
        if status != 0:
            raise SystemExit(f"failed: coeface {' '.join(map(str, arguments))}")
        seconds = time.perf_counter() - begun
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    def output(self, *arguments: object) -> bytes:
        command = [self.coeface, *map(str, arguments), "--format", "jsonl"]
        return subprocess.run(command, capture_output=True, check=True).stdout

    def delete(self, gallery: Path) -> None:
        for file in gallery.parent.glob(f"{gallery.name}*"):
            file.unlink()

    def real(self) -> Path:
        gallery = self.work / "real.db"
        self.run("enroll", gallery, self.faces)
        return gallery

    def thumbnails(self) -> NDArray[np.float32]:
        with closing(sqlite3.connect(self.real())) as database:
            blobs = [blob for (blob,) in database.execute("SELECT thumbnail FROM pictures")]
        # The samples follow their CBOR key and the three bytes that give their length.
        rows = [np.frombuffer(b, np.uint8, WIDTH * HEIGHT, b.index(b"samples") + 10) for b in blobs]
        return np.array(rows, np.float32)

    def mixtures(self, real: NDArray[np.float32], first: int, count: int) -> Path:
        rng, path = np.random.default_rng(first), self.work / f"mixtures{first}.zip"
        with zipfile.ZipFile(path, "w") as archive:
            for number in range(first, first + count):
                weights = rng.dirichlet([2, 2, 2]).astype(np.float32)
                samples = (weights @ real[rng.integers(len(real), size=3)]).astype(np.uint8)
                image = f"P5 {WIDTH} {HEIGHT} 255\n".encode() + samples.tobytes()
                archive.writestr(zipfile.ZipInfo(f"{number}.pgm"), image)
        return path


def build(bench: Bench, gallery: Path, count: int) -> None:
    """Makes a synthetic gallery, with a model that was trained on other mixtures."""
    real, model = bench.thumbnails(), bench.work / "model.db"
    bench.run("enroll", model, bench.mixtures(real, count, 2000))
    for first in range(0, count, ARCHIVE_FACES):
        archive = bench.mixtures(real, first, min(ARCHIVE_FACES, count - first))
        print(f"from {first}:", bench.run("enroll", gallery, archive, "--model", model), flush=True)
        archive.unlink()


def use(bench: Bench, gallery: Path) -> None:
    """Times one probe, one removal and one addition."""
    probe = Path(json.loads(bench.output("inspect", bench.faces).splitlines()[0])["id"])
    bench.run("match", gallery, probe)
    print(bench.output("inspect", gallery).decode(), end="")
    for _ in range(TURNS):
        with closing(sqlite3.connect(gallery)) as database:
            (oldest,) = database.execute("SELECT id FROM faces ORDER BY key").fetchone()
        added = bench.work / f"added{time.time_ns()}"
        shutil.copy(probe, added)
        print("remove one:", bench.run("remove", gallery, oldest))
        print("enroll one:", bench.run("enroll", gallery, added))
        print("match one: ", bench.run("match", gallery, probe))


def enroll(bench: Bench, count: int) -> None:
    """Times enrolling `count` files, which are links to the real ones, against matching them."""
    folder, gallery = bench.work / f"files{count}", bench.work / "enrolled.db"
    files = [json.loads(row)["id"] for row in bench.output("inspect", bench.faces).splitlines()]
    for number in range(0 if not folder.exists() else count, count):
        (folder / str(number // 1000)).mkdir(parents=True, exist_ok=True)
        source = Path(files[number % len(files)])
        os.link(source, folder / str(number // 1000) / f"{number}{source.suffix}")
    bench.delete(gallery)
    real = bench.real()
    print("match:       ", bench.run("match", real, folder, "--top", 1), flush=True)
    print("enroll:      ", bench.run("enroll", gallery, folder), flush=True)
    print("one training:", bench.run("retrain", real), flush=True)
    print("enroll again:", bench.run("enroll", gallery, folder))


def kills(bench: Bench, count: int) -> None:
    """Kills jobs at random moments; the gallery must be whole, and a rerun must finish the job."""
    real, rng = bench.thumbnails(), random.Random(6)
    gallery, before = bench.work / "killed.db", bench.work / "before"
    first, second = bench.mixtures(real, 0, 1100), bench.mixtures(real, 1100, 300)
    method = ["--method", "dct", "--align", "auto"]
    jobs: list[list[object]] = [
        ["enroll", gallery, first, *method],
        ["remove", gallery, f"{first}!7.pgm"],
        ["enroll", gallery, second, "--model", gallery],
        ["remove", gallery, *(f"{second}!{number}.pgm" for number in range(1100, 1400, 3))],
    ]

    def contents() -> list[bytes]:
        ids = bench.output("export", "templates", gallery, "-o", bench.work / "t.npy")
        found = bench.output("match", gallery, second, "--shard", "1/20")
        return [bench.output("inspect", gallery), ids, (bench.work / "t.npy").read_bytes(), found]

    bench.delete(gallery)
    for job in jobs:
        shutil.rmtree(before, ignore_errors=True)
        before.mkdir()
        for file in bench.work.glob(f"{gallery.name}*"):
            shutil.copy(file, before)
        seconds, expected, killed, in_commit = bench.run(*job).seconds, contents(), 0, 0
        while killed < count // len(jobs):
            bench.delete(gallery)
            shutil.copytree(before, bench.work, dirs_exist_ok=True)
            child = bench.start(*job)
            time.sleep(rng.random() * seconds)
            child.kill()
            killed += child.wait() != 0
            in_commit += Path(f"{gallery}-journal").exists()
            if gallery.exists():
                bench.run("inspect", gallery, "--check")
            bench.start(*job).wait()
            if contents() != expected:
                raise SystemExit(f"a rerun of {job[:3]} gave another gallery")
        print(f"{job[0]}: {killed} kills, {in_commit} within a commit; all whole", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["build", "use", "enroll", "kills"])
    parser.add_argument("faces", type=Path, metavar="FACES")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--coeface", default="target/release/coeface")
    parser.add_argument("--count", type=int, help="faces, files or kills")
    parser.add_argument("--gallery", type=Path, help="for build and use (default WORK/large.db)")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.coeface, options.faces, options.work)
    gallery = options.gallery or options.work / "large.db"
    if options.task == "build":
        build(bench, gallery, options.count or 1_000_000)
    elif options.task == "use":
        use(bench, gallery)
    elif options.task == "enroll":
        enroll(bench, options.count or 100_000)
    else:
        kills(bench, options.count or 200)


if __name__ == "__main__":
    main()
