"""Arrays on disk in numbered pieces, each written whole or not at all, so that a step resumes."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from geometry import Array

Row = dict[str, Array | float | complex | str]


def add_part(parser: argparse.ArgumentParser) -> None:
    """Adds the option by which several processes share a step's shards."""
    parser.add_argument("--part", type=int, nargs=2, default=[0, 1], metavar=("I", "OF"))


def write(folder: Path, numbers: Iterable[int], rows: Callable[[int], Iterable[Row]]) -> None:
    """Make each of the shards that is not there yet."""
    for number in numbers:
        path = folder / f"{number:04}.shard"
        if path.exists() or not (made := list(rows(number))):
            continue
        unfinished = path.with_suffix(".part")
        unfinished.mkdir(parents=True, exist_ok=True)
        for name in made[0]:
            np.save(unfinished / name, np.array([row[name] for row in made]), allow_pickle=False)
        unfinished.rename(path)
        print(f"{path}: {len(made)} rows", flush=True)


def read(folder: Path, *names: str) -> list[Array]:
    """The named columns of all the shards."""
    paths = sorted(folder.glob("*.shard"))
    if not paths:
        raise SystemExit(f"{folder} holds no shards: run the step before this one")
    return [np.concatenate([np.load(path / f"{name}.npy") for path in paths]) for name in names]
