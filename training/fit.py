"""The training loop: seeded, and resumed from its checkpoint after a kill."""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import shards
import torch
from torch import Tensor, nn

WARM_UP_STEPS = 60
CHECKPOINT_SECONDS = 120
# The rate stays level at first and then falls to nothing over this share of the steps.
DECAY_SHARE = 0.7

# The loss to be minimised, under the name "loss", and other figures to print.
Figures = dict[str, Tensor]


def add_options(parser: argparse.ArgumentParser, steps: int, rate: float, decay: float) -> None:
    parser.add_argument("work", type=Path, help="folder for the steps' files")
    parser.add_argument("--steps", type=int, default=steps, help="may be changed on resuming")
    # Rows of a power of two would fall on the same lines of the cache.
    parser.add_argument("--batch", type=int, default=252)
    parser.add_argument("--rate", type=float, default=rate, help="of the matrices")
    parser.add_argument("--decay", type=float, default=decay, help="of the matrices' weights")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--until", type=int, help="stop after this step, to be resumed later")


def load(folder: Path, device: str, *names: str) -> list[Tensor]:
    """The named columns of a folder's shards."""
    return [torch.from_numpy(column).to(device) for column in shards.read(folder, *names)]


def orthogonalised(matrix: Tensor) -> Tensor:
    """`matrix` with its singular values brought near 1, by Newton-Schulz iteration.

    The iteration runs on the Gram matrix, which is far smaller than a convolution's weights.
    """
    if len(matrix) < matrix.shape[1]:
        return orthogonalised(matrix.T).T
    gram = matrix.T @ matrix
    scale = gram.norm() + 1e-20
    gram, identity = gram / scale, torch.eye(len(gram), device=gram.device)
    factor = identity / scale.sqrt()
    for remaining in reversed(range(4)):
        step = torch.addmm(3.4445 * identity - 4.775 * gram, gram, gram, alpha=2.0315)
        factor = factor @ step
        gram = step @ gram @ step if remaining else gram
    return torch.mm(matrix, factor)


def fit(
    model: nn.Module,
    measure: Callable[[], Figures],
    checkpoint: Path,
    options: argparse.Namespace,
) -> None:
    """Minimise the loss that `measure` finds on a random batch, and print its figures' means.

    Matrices are trained by Muon (Jordan et al., 2024), and the rest by Adam.
    """
    torch.set_num_threads(options.threads)
    matrices = [value for name, value in model.named_parameters() if name.endswith("weights")]
    others = [value for name, value in model.named_parameters() if not name.endswith("weights")]
    adam = torch.optim.Adam(others, betas=(0.9, 0.99), fused=True)
    momenta, done, spent = [torch.zeros_like(matrix) for matrix in matrices], 0, 0.0
    if checkpoint.exists():
        state = torch.load(checkpoint, options.device)
        model.load_state_dict(state["model"])
        adam.load_state_dict(state["adam"])
        momenta, done, spent = state["momenta"], state["step"], state["seconds"]
    model.train()
    saved, spent = time.monotonic(), spent - time.process_time()
    figures = defaultdict(list)
    last = min(options.steps, options.until or options.steps)
    for step in range(done, last):
        torch.manual_seed(step)
        measured = measure()
        model.zero_grad()
        torch.autograd.backward(measured["loss"])
        share = min((step + 1) / WARM_UP_STEPS, 1, (1 - step / options.steps) / DECAY_SHARE)
        adam.param_groups[0]["lr"] = options.rate / 15 * share
        adam.step()
        with torch.no_grad():
            for matrix, momentum in zip(matrices, momenta):
                assert matrix.grad is not None
                momentum.lerp_(matrix.grad, 0.1)
                update = orthogonalised(matrix.grad.lerp_(momentum, 0.9).flatten(0, -2))
                matrix.mul_(1 - options.rate * share * options.decay)
                matrix.sub_(update.view(matrix.shape), alpha=options.rate * share)
        for name, value in measured.items():
            figures[name].append(value.item())
        if time.monotonic() - saved > CHECKPOINT_SECONDS or step + 1 == last:
            seconds = spent + time.process_time()
            state = {"model": model.state_dict(), "adam": adam.state_dict(), "momenta": momenta}
            unfinished = checkpoint.with_suffix(".part")
            torch.save({**state, "step": step + 1, "seconds": seconds}, unfinished)
            unfinished.rename(checkpoint)
            means = (f"{name} {sum(v[-50:]) / len(v[-50:]):.4f}" for name, v in figures.items())
            print(f"step {step + 1}, {seconds:.0f} CPU s:", *means, flush=True)
            saved, figures = time.monotonic(), defaultdict(list)
    model.eval()
