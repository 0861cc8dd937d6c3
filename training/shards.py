"""Arrays on disk in numbered pieces, each written whole or not at all, so that a step resumes."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from geometry import Array

Row = dict[str, Array | float | complex | str]


def write(folder: Path, numbers: Iterable[int], rows: Callable[[int], Iterable[Row]]) -> None:
    """Make each of the shards that is not there yet."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        path = folder / f"{number:04}.npz"
        if path.exists() or not (made := list(rows(number))):
            continue
        unfinished = path.with_suffix(".part")
        with unfinished.open("wb") as file:
            columns = {name: np.array([row[name] for row in made]) for name in made[0]}
            np.savez(file, allow_pickle=False, **columns)
        unfinished.rename(path)
        print(f"{path}: {len(made)} rows", flush=True)


def read(folder: Path, *names: str) -> list[Array]:
    """The named columns of all the shards."""
    files = [np.load(path) for path in sorted(folder.glob("*.npz"))]
    if not files:
        raise SystemExit(f"{folder} holds no shards: run the step before this one")
    return [np.concatenate([file[name] for file in files]) for name in names]
