#!/usr/bin/env python3
"""Write the reference results that tests/papers compares against.

Usage: make_reference.py tests/reference

Needs SciPy, PyWavelets, scikit-learn and dtcwt. dtcwt 0.14 needs NumPy 1, so give this script an
environment of its own. The inputs are seeded noise and are stored with the results.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import dtcwt
import numpy as np
import pywt
from numpy.typing import NDArray
from scipy import fft, ndimage, stats
from scipy.spatial.distance import pdist
from sklearn.decomposition import FastICA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import det_curve

Array = NDArray[Any]
Results = dict[str, Array]

NEIGHBOURS = {0: (0, 1), 45: (-1, 1), 90: (-1, 0), 135: (-1, -1)}


def transforms(random: np.random.Generator) -> Results:
    """An odd side, and one that four does not divide, bring out every rule for borders."""
    image = random.integers(0, 256, (13, 10)).astype(float)
    results = {"image": image, "dct": fft.dctn(image, norm="ortho")}
    for name in ["haar", "db2", "sym4", "sym8", "sym12"]:
        low = image
        for level in range(1, 5):
            low = pywt.dwt2(low, name, "periodization")[0]
            results[f"{name} LL{level}"] = low
    low, (horizontal, vertical, diagonal) = pywt.dwt2(image, "sym4", "symmetric")
    results["sym4 bands"] = np.vstack([low, vertical, horizontal, diagonal])
    pyramid = dtcwt.Transform2d("near_sym_a", "qshift_a").forward(image, 3, include_scale=True)
    for level, (low, bands) in enumerate(zip(pyramid.scales, pyramid.highpasses), 1):
        results[f"dtcwt low {level}"] = low
        bands = np.moveaxis(bands, 2, 0).ravel()
        results[f"dtcwt oriented {level}"] = np.column_stack([bands.real, bands.imag])
    return results


def tally(grey: Array, levels: int, angle: int, kind: str) -> Array:
    """The GLCM or GLTDM, straight from its definition."""
    matrix = np.zeros((levels, levels))
    last: dict[tuple[int, int], tuple[int, int]] = {}
    down, right = NEIGHBOURS[angle]
    for y, x in np.ndindex(grey.shape):
        if 0 <= y + down < grey.shape[0] and 0 <= x + right < grey.shape[1]:
            pair = (int(grey[y, x]), int(grey[y + down, x + right]))
            before, last[pair] = last.get(pair, (0, 0)), (y + 1, x + 1)
            matrix[pair] += 1 if kind == "glcm" else np.hypot(*np.subtract(last[pair], before))
    return matrix.round()


def haralick(matrix: Array) -> list[float]:
    """The 14 features by the printed formulae, with none of the library's shortcuts."""
    p = matrix / matrix.sum()
    i, j = np.indices(p.shape) + 1
    px, py = p.sum(1), p.sum(0)
    mean_i, mean_j = (i * p).sum(), (j * p).sum()
    variance_i, variance_j = ((i - mean_i) ** 2 * p).sum(), ((j - mean_j) ** 2 * p).sum()
    sum_entropy = stats.entropy(np.bincount((i + j).ravel(), p.ravel()))
    hxy, independent = stats.entropy(p.ravel()), np.outer(px, py)
    hxy1 = -(p[p > 0] * np.log(independent[p > 0])).sum()
    used = p[px > 0][:, py > 0]
    q = (used / px[px > 0, None]) @ (used / py[py > 0]).T
    return [
        (p**2).sum(),
        ((i - j) ** 2 * p).sum(),
        ((i - mean_i) * (j - mean_j) * p).sum() / np.sqrt(variance_i * variance_j),
        variance_i,
        (p / (1 + (i - j) ** 2)).sum(),
        ((i + j) * p).sum(),
        ((i + j - sum_entropy) ** 2 * p).sum(),
        sum_entropy,
        hxy,
        ((abs(i - j) - (abs(i - j) * p).sum()) ** 2 * p).sum(),
        stats.entropy(np.bincount(abs(i - j).ravel(), p.ravel())),
        (hxy - hxy1) / max(stats.entropy(px), stats.entropy(py)),
        np.sqrt(1 - np.exp(-2 * (stats.entropy(independent.ravel()) - hxy))),
        np.sqrt(np.sort(np.linalg.eigvals(q).real)[-2]),
    ]


def texture(random: np.random.Generator) -> Results:
    smooth = ndimage.gaussian_filter(random.normal(size=(64, 64)), 2)
    frame = (128 + 300 * smooth + random.normal(0, 12, smooth.shape)).round().clip(0, 255)
    results = {"frame": frame}
    for kind, wavelet, angle, levels in [
        ("gltdm", "sym12", 90, 16),
        ("gltdm", "sym8", 45, 64),
        ("glcm", "sym4", 0, 32),
        ("glcm", "none", 135, 256),
    ]:
        bands = [(frame, 0, 256)]
        if wavelet != "none":
            low, (horizontal, vertical, diagonal) = pywt.dwt2(frame, wavelet, "symmetric")
            bands = [(low, 0, 510), *((band, -64, 64) for band in (vertical, horizontal, diagonal))]
        features = []
        for band, start, end in bands:
            grey = ((band - start + 1e-3) * levels / (end - start)).clip(0, levels - 1).astype(int)
            features.append(haralick(tally(grey, levels, angle, kind)))
        results[f"{kind} {wavelet} {angle} {levels}"] = np.array(features)
    return results


def subspaces(random: np.random.Generator) -> Results:
    people = np.repeat(np.arange(4), [6, 7, 8, 9])
    samples = (random.normal(size=(4, 5))[people] + random.normal(size=(30, 5))).round(2)
    probes = random.normal(size=(6, 5)).round(2)
    results = {"people": people[None], "samples": samples, "probes": probes}
    results["lda"] = LinearDiscriminantAnalysis().fit(samples, people).transform(probes)
    squares = (samples**2).sum(1)
    spread = pdist(samples, "sqeuclidean").sum() * 2 / len(samples) ** 2
    scale = 1 / (squares.max() + 1)
    kernels: dict[str, dict[str, Any]] = {
        "polynomial": {"kernel": "poly", "degree": 3, "gamma": scale, "coef0": scale},
        "gaussian": {"kernel": "rbf", "gamma": 1 / (2 * 0.8**2 * spread)},
        "sigmoid": {"kernel": "sigmoid", "gamma": 0.5 / squares.mean(), "coef0": 0},
    }
    for name, options in kernels.items():
        results[name] = KernelPCA(4, **options).fit(samples).transform(probes)
    sources = [random.laplace(size=200), random.uniform(-1, 1, 200), random.exponential(size=200)]
    mixed = (np.column_stack(sources) @ random.normal(size=(3, 3))).round(2)
    results["mixed"] = mixed
    results["ica"] = FastICA(3, random_state=0, tol=1e-8).fit(mixed).transform(mixed[:10])
    return results


def metrics(random: np.random.Generator) -> Results:
    wilson = [
        [hits, trials, *stats.binomtest(hits, trials).proportion_ci(method="wilson")]
        for hits, trials in [(0, 10), (179, 200), (200, 200), (1, 100_000)]
    ]
    mcnemar = [
        [wins, losses, stats.binomtest(wins, wins + losses).pvalue]
        for wins, losses in [(0, 1), (3, 3), (2, 9), (30, 12), (1000, 1100)]
    ]
    # Rounding makes ties, within each kind of distance and between them.
    mated, non_mated = random.normal(3, 1, 40).round(1), random.normal(5, 1, 60).round(1)
    truth = np.repeat([1, 0], [40, 60])
    positives, negatives, scores = det_curve(truth, -np.concatenate([mated, non_mated]))
    return {
        "wilson": np.array(wilson),
        "mcnemar": np.array(mcnemar),
        "mated": mated[None],
        "non-mated": non_mated[None],
        "det": np.column_stack([-scores, positives, negatives])[np.isfinite(scores)],
        "eer": np.array([[np.interp(0, negatives - positives, positives)]]),
    }


def as_json(matrix: Array) -> str:
    """One matrix in the form that ndarray deserialises."""
    rounded = [float(f"{value:.7g}") for value in matrix.ravel()]
    data = [int(value) if value.is_integer() else value for value in rounded]
    return json.dumps({"v": 1, "dim": matrix.shape, "data": data}, separators=(",", ":"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for make in [transforms, texture, subspaces, metrics]:
        results = make(np.random.default_rng(1))
        lines = [f"{json.dumps(name)}: {as_json(matrix)}" for name, matrix in results.items()]
        (folder / f"{make.__name__}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
