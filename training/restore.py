"""From a weights file back to a network that can be trained further: the inverse of quantize.py."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
import views
from geometry import Array
from layers import Layer, Network, convolve
from quantize import GAIN_BITS, GROUP, MIDDLE, PANEL, PATCH_COLUMNS, RESIDUAL_BITS
from torch import Tensor

# The length of each output's weights, about as a run of fit.py leaves it. It sets how far a step goes.
LENGTH = 5


def layers(path: Path) -> Iterator[tuple[Array, Array, Array]]:
    """Each convolution's weights, biases and residual gains, from and to units of activation."""
    with path.open("rb") as file:

        def words(count: int) -> Array:
            return np.frombuffer(file.read(4 * count), "<i4")

        groups, count = words(16)[5:7]
        inputs = groups * GROUP
        for _ in range(count):
            channels, columns, rows, _, _, skip = words(16)[:6]
            if channels:
                gains, biases = words(channels) / 2**GAIN_BITS, words(channels) / 2**GAIN_BITS
                skip_gains = words(channels if skip else 0) / 2**RESIDUAL_BITS
                blocks = np.frombuffer(file.read(rows * columns * inputs * channels), np.int8)
                weights = blocks.reshape(channels // PANEL, -1, PANEL, 4).transpose(1, 3, 0, 2)
                yield weights.reshape(rows, columns, inputs, channels) * gains, biases, skip_gains
                inputs = channels


@torch.no_grad()
def restore(network: Network, path: Path, examples: Tensor) -> None:
    """Make `network` the one in the file, with its normalisations set for inputs like `examples`."""
    stored, maps = layers(path), [examples.permute(1, 2, 0)[..., None]]
    # The value of one unit of each channel of each map.
    steps = [torch.tensor([1 / views.LEVELS_PER_DEVIATION])]
    for layer in network.eval().layers:
        step = steps[-1]
        if isinstance(layer, Layer):
            weights, biases, skip_gains = (torch.tensor(it).float() for it in next(stored))
            plan, norm = layer.plan, layer.norm
            if len(maps) == 1:
                weights = weights.reshape(-1, PATCH_COLUMNS, 1, plan.channels)
                weights = weights[: plan.kernel, : plan.kernel]
                biases += MIDDLE * weights.sum((0, 1, 2))
            # All but the last layer add a half before they round down.
            biases -= 0 if layer.last else 0.5
            weights = weights / step[:, None]
            gains = weights.flatten(0, 2).norm(dim=0) / LENGTH
            layer.weights.copy_(weights / gains)
            sums = convolve(maps[-1], layer.weights, plan.stride, plan.padding).flatten(0, 2)
            deviation, mean = torch.std_mean(sums, 0)
            step = 1 / (deviation * gains)
            if plan.skip:
                step = steps[-plan.skip] / skip_gains
            elif layer.last:
                step = step.mean().expand(plan.channels)
            norm.running_mean, norm.running_var = mean, deviation.square()
            norm.weight.copy_(deviation * gains * step)
            norm.bias.copy_((mean * gains + biases) * step)
        steps.append(step)
        maps.append(layer(maps))
