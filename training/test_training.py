"""Run with `pytest training`. The whole run needs the teachers, in the folder $TEACHERS."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import export
import fit
import layers
import numpy as np
import pytest
import torch
import train_embedder
from geometry import EMBEDDER
from restore import restore
from torch.nn import functional

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("shape", "kernel", "stride", "padding"),
    [
        ((12, 6), 3, 1, 1),
        ((6, 3), 3, 1, 1),
        ((7, 4), 3, 1, 1),
        ((8, 6), 3, 2, 1),
        ((12, 6), 2, 2, 0),
        ((14, 10), 6, 2, 0),
        ((4, 4), 4, 1, 0),
    ],
)
def test_each_way_to_convolve_agrees_with_pytorch(shape, kernel, stride, padding):
    torch.manual_seed(0)
    maps, weights = torch.randn(*shape, 3, 5), torch.randn(kernel, kernel, 5, 4)
    plain = functional.conv2d(
        maps.permute(2, 3, 0, 1), weights.permute(3, 2, 0, 1), None, stride, padding
    )
    ours = layers.convolve(maps, weights, stride, padding)
    assert torch.allclose(ours, plain.permute(2, 3, 0, 1), atol=2e-3)


def test_the_shipped_embedder_is_restored_to_what_it_computes():
    torch.manual_seed(0)
    network, pictures = train_embedder.network(), train_embedder.halves(export.patterns(EMBEDDER))
    examples = torch.cat([pictures, torch.randn(20, *train_embedder.HALF)])
    restore(network, HERE.parent / export.WEIGHTS["embedder"], examples)
    reference = json.loads((HERE.parent / "tests/reference/embedder.json").read_text())
    assert np.corrcoef(network(pictures).detach().ravel(), reference["floats"])[0, 1] > 0.97


def test_updates_keep_their_axes_and_get_even_sizes():
    torch.manual_seed(0)
    matrix = torch.randn(200, 20) * torch.linspace(0.2, 2, 20)
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    middle = left.T @ fit.orthogonalised(matrix) @ right.T
    assert torch.allclose(middle, middle.diag().diag(), atol=1e-3)
    assert 0.6 < middle.diag().min() <= middle.diag().max() < 1.3


def command(script, *arguments):
    return [sys.executable, HERE / f"{script}.py", *map(str, arguments)]


def run(script, *arguments):
    return subprocess.run(
        command(script, *arguments), check=True, stdout=subprocess.PIPE, text=True
    )


def weights(checkpoint):
    return torch.cat([it.flatten().float() for it in torch.load(checkpoint)["model"].values()])


@pytest.mark.skipif("TEACHERS" not in os.environ, reason="needs the teachers")
def test_from_a_folder_of_faces_to_weights_files(tmp_path):
    faces, work, teachers = tmp_path / "faces", tmp_path / "work", os.environ["TEACHERS"]
    faces.mkdir()
    for person in range(1, 41):
        photograph = cv2.imread(str(HERE.parent / f"corpora/demo/jpeg/gallery/s{person}/1.jpg"))
        cv2.imwrite(str(faces / f"{person}.png"), photograph)
    (faces / "notes.txt").write_text("not a face")
    assert "notes.txt" in run("align", work, "--teachers", teachers, "--crops", faces).stdout

    on_cpu = [work, "--device", "cpu", "--threads", 1]
    label = ["label", work, "--teachers", teachers, "--shards", 4, "--shard-size", 40]
    killed = subprocess.Popen(command(*label), stdout=subprocess.DEVNULL)
    while killed.poll() is None and not (work / "invented/0001.shard").exists():
        time.sleep(0.01)
    killed.send_signal(signal.SIGKILL)
    killed.wait()
    made = np.load(work / "invented/0001.shard/face.npy")
    shutil.rmtree(work / "invented/0001.shard")
    assert "0000.shard" not in run(*label).stdout
    assert np.array_equal(np.load(work / "invented/0001.shard/face.npy"), made)

    train = ["train_embedder", *on_cpu, "--steps", 30, "--batch", 12]
    report = run(*train).stdout
    assert float(report.split("cosine ")[1].split()[0]) > 0.05
    unbroken = weights(work / "embedder.pt")
    (work / "embedder.pt").unlink()
    run(*train, "--until", 11)
    run(*train)
    assert torch.equal(weights(work / "embedder.pt"), unbroken)

    run("scenes", work, "--shards", 1, "--shard-size", 200)
    for stage in ("rough", "judge"):
        run("train_locator", *on_cpu, stage, "--steps", 60, "--batch", 24)
    shipped = {"embedder": "feature/compact.i8", "rough": "face/rough.i8", "judge": "face/judge.i8"}
    for network, name in shipped.items():
        run("export", work, network, "--project", tmp_path, "--examples", 300)
        new, old = ((root / "src" / name).read_bytes() for root in (tmp_path, HERE.parent))
        # The scripts still build the network that is shipped: only the values differ.
        assert (len(new), new[:32]) == (len(old), old[:32])
        outputs = json.loads((tmp_path / f"tests/reference/{network}.json").read_text())
        assert np.corrcoef(outputs["integers"], outputs["floats"])[0, 1] > 0.9
