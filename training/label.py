"""Step 2: have the teacher label the real faces, and new ones that are made from them."""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import shards
import torch
from geometry import CLOSE, KEPT, TEACHER, cut
from invention import Faces, exposed
from teacher import Teacher
from torch import Tensor

# Faces that are invented together.
BATCH = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="folder for the steps' files")
    parser.add_argument("--teachers", type=Path, required=True, help="folder of the two networks")
    parser.add_argument("--shards", type=int, default=40, help="of invented faces")
    parser.add_argument("--shard-size", type=int, default=5000)
    # Portraits are few, but like passports in pose and light.
    parser.add_argument("--portrait-share", type=float, default=0.35, help="of the invented faces")
    shards.add_part(parser)
    options = parser.parse_args()
    torch.set_num_threads(1)
    faces, teacher = Faces(options.work / "aligned"), Teacher(options.teachers)
    print(f"{len(faces.taught)} real; blending {len(faces.crops)} and {len(faces.portraits)}")
    corner = CLOSE.pose.centre - TEACHER.pose.centre

    def rows(batches: Iterable[Tensor]) -> Iterator[shards.Row]:
        for face in (face for batch in batches for face in exposed(batch).round().byte().numpy()):
            crop = face[int(corner.imag) :, int(corner.real) :][: TEACHER.rows, : TEACHER.columns]
            yield {"face": cut(face, CLOSE.pose, KEPT), "embedding": teacher(crop).astype(np.half)}

    def real(name: str, chosen: Tensor) -> None:
        parts = torch.split(chosen, options.shard_size)
        numbers = range(options.part[0], len(parts), options.part[1])
        shards.write(options.work / name, numbers, lambda at: rows([faces.close[parts[at]]]))

    def invented(number: int) -> Iterator[shards.Row]:
        torch.manual_seed(number)
        batches = range(options.shard_size // BATCH)
        return rows(faces.invent(BATCH, options.portrait_share) for _ in batches)

    real("held-out", faces.held_out)
    real("real", faces.taught)
    numbers = range(options.part[0], options.shards, options.part[1])
    shards.write(options.work / "invented", numbers, invented)


if __name__ == "__main__":
    main()
