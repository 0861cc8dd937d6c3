#!/usr/bin/env python3
"""Write seeded re-encodings of a face set, for examples/shortcut_cost.rs (needs Pillow).

    scripts/reencode_faces.py FACES OUT

FACES holds gallery/PERSON/* and probes/PERSON/*; OUT gets the same under 0, 1, 2 and so on. Each
copy is cropped a little differently, so that samples and quantization errors fall afresh. Only
luma is written, as matching reads nothing else, and only in codings that have bit-planes to skip.
"""

import argparse
import random
from pathlib import Path

from PIL import Image

# Luma's share of a colour passport photograph of 0.46 bits per pixel.
BITS_PER_PIXEL = 0.4


def write(photograph: Image.Image, stem: Path, rng: random.Random) -> None:
    width, height = photograph.size
    left, top, right, bottom = (rng.randrange(12) for _ in range(4))
    cropped = photograph.crop((left, top, width - right, height - bottom))
    stem.parent.mkdir(parents=True, exist_ok=True)
    coding = rng.choice(["9/7", "9/7", "5/3", "progressive"])
    if coding == "progressive":
        cropped.save(f"{stem}.jpg", quality=rng.randint(50, 80), progressive=True)
    else:
        ratio = 8 / (BITS_PER_PIXEL * rng.uniform(0.85, 1.15))
        cropped.save(f"{stem}.jp2", irreversible=coding == "9/7", quality_layers=[ratio])


def main() -> None:
    parser = argparse.ArgumentParser(description="Write seeded re-encodings of a face set.")
    parser.add_argument("faces", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    generators = [random.Random(seed) for seed in range(arguments.seeds)]
    for path in sorted(arguments.faces.glob("*/*/*")):
        photograph = Image.open(path).convert("L")
        stem = path.relative_to(arguments.faces).with_suffix("")
        for seed, rng in enumerate(generators):
            write(photograph, arguments.out / str(seed) / stem, rng)


if __name__ == "__main__":
    main()
