"""The layers that src/network/ runs, in a form that trains quickly on a processor.

Maps are laid out as (row, column, sample, channel), so that every layer is a few large matrix
products.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional


class Convolution(NamedTuple):
    """A convolution, batch normalisation and ReLU. A `kernel` of 0 covers the whole map."""

    channels: int
    kernel: int = 3
    stride: int = 1
    padding: int = 1
    # How many layers back the input lies that is added before the ReLU: 1 is this layer's own.
    skip: int = 0


class Fold(NamedTuple):
    """Adds the maps of each pair of samples: the two halves of one face."""


def dense(channels: int) -> Convolution:
    return Convolution(channels, kernel=0, padding=0)


def block(channels: int) -> list[Convolution]:
    """A residual block (He et al., 2016)."""
    return [Convolution(channels), Convolution(channels, skip=2)]


@cache
def toom_cook(length: int) -> tuple[Tensor, Tensor, Tensor]:
    """Matrices for input, kernel and output that convolve with 3 taps in few multiplications.

    The input and the kernel are evaluated as polynomials at a few points, multiplied there and
    interpolated (Lavin and Gray, 2016). Six samples take 8 products in place of 18. Longer runs are
    cut into sixes and overlap-added, as more points would lose precision.
    """
    piece = min(length, 6)
    points = np.array([0, 1, -1, 2, -2, 0.5, -0.5][: piece + 1])

    def evaluate(terms: int) -> np.ndarray:
        at_infinity = np.eye(terms)[-1]
        return np.vstack([points[:, None] ** np.arange(terms), at_infinity])

    pieces, products = -(-length // piece), piece + 2
    outputs = np.zeros((pieces * piece + 2, pieces * products))
    for index in range(pieces):
        place = outputs[index * piece :, index * products :][:products, :products]
        place += np.linalg.inv(evaluate(products))
    inputs = np.kron(np.eye(pieces), evaluate(piece))[:, :length]
    kernel = np.tile(evaluate(3)[:, ::-1], (pieces, 1))
    first, second, third = (torch.tensor(m.copy()).float() for m in (inputs, kernel, outputs))
    return first, second, third[1 : length + 1]


def separably(down: Tensor, across: Tensor, maps: Tensor) -> Tensor:
    """Apply one matrix to the first axis of `maps` and the other to the second."""
    rows, columns, *rest = maps.shape
    down, across = down.to(maps), across.to(maps)
    if rows * columns <= 40:
        result = torch.kron(down.contiguous(), across.contiguous()) @ maps.reshape(
            rows * columns, -1
        )
    else:
        half = (down @ maps.reshape(rows, -1)).view(len(down), columns, -1)
        result = torch.bmm(across.expand(len(down), -1, -1), half)
    return result.view(len(down), len(across), *rest)


def patches(maps: Tensor, kernel: Sequence[int], stride: int, padding: int) -> Tensor:
    """The inputs of each output, by row, column and channel, in place of the channels of `maps`."""
    rows, columns, samples, channels = maps.shape
    if not padding and tuple(kernel) in ((rows, columns), (stride, stride)):
        # Patches that do not overlap are only rearranged, whose gradient is far cheaper.
        tiles = maps.view(-1, kernel[0], columns // kernel[1], kernel[1], samples, channels)
        return tiles.permute(0, 2, 4, 1, 3, 5).flatten(3)
    padded = functional.pad(maps, [0] * 4 + [padding] * 4) if padding else maps
    unfolded = padded.unfold(0, kernel[0], stride).unfold(1, kernel[1], stride)
    return unfolded.permute(0, 1, 2, 4, 5, 3).flatten(3)


def convolve(maps: Tensor, weights: Tensor, stride: int, padding: int) -> Tensor:
    """`weights` are (row, column, input channel, output channel)."""
    rows, columns = maps.shape[:2]
    if (*weights.shape[:2], stride, padding) == (3, 3, 1, 1):
        inputs, kernel, outputs = zip(toom_cook(rows), toom_cook(columns))
        products = separably(inputs[0], inputs[1], maps) @ separably(kernel[0], kernel[1], weights)
        return separably(outputs[0], outputs[1], products)
    return patches(maps, weights.shape[:2], stride, padding) @ weights.flatten(0, 2)


class Layer(nn.Module):
    def __init__(self, plan: Convolution, shape: Sequence[int], last: bool) -> None:
        super().__init__()
        self.plan, self.last = plan, last
        kernel = [plan.kernel] * 2 if plan.kernel else shape[:2]
        weights = torch.randn(*kernel, shape[3], plan.channels)
        self.weights = nn.Parameter(weights / weights[..., 0].numel() ** 0.5)
        self.norm = nn.BatchNorm1d(plan.channels, momentum=0.05)
        # A block starts close to doing nothing, which lets a deep network learn at once.
        nn.init.constant_(self.norm.weight, 0.3 if plan.skip else 1.0)

    def forward(self, earlier: Sequence[Tensor]) -> Tensor:
        sums = convolve(earlier[-1], self.weights, self.plan.stride, self.plan.padding)
        result: Tensor = self.norm(sums.flatten(0, 2))
        if self.plan.skip:
            result += earlier[-self.plan.skip].flatten(0, 2)
        return (result if self.last else result.relu_()).view(sums.shape)


class Folding(nn.Module):
    def forward(self, earlier: Sequence[Tensor]) -> Tensor:
        return torch.unflatten(earlier[-1], 2, (-1, 2)).sum(3) / 2


class Network(nn.Module):
    """Layers in a row on grey pictures of `size` (rows, columns). The last has no ReLU."""

    def __init__(self, size: tuple[int, int], plans: Sequence[Convolution | Fold]) -> None:
        super().__init__()
        self.size, self.layers = size, nn.ModuleList()
        maps = [torch.zeros(*size, 2, 1)]
        for index, plan in enumerate(plans, 1):
            last = index == len(plans)
            layer = Folding() if isinstance(plan, Fold) else Layer(plan, maps[-1].shape, last)
            self.layers.append(layer)
            maps.append(layer.eval()(maps))

    def maps(self, pictures: Tensor) -> Iterator[Tensor]:
        """The output of each layer, for `pictures` of (sample, row, column)."""
        earlier = [pictures.permute(1, 2, 0)[..., None]]
        for layer in self.layers:
            earlier.append(layer(earlier))
            yield earlier[-1]

    def forward(self, pictures: Tensor) -> Tensor:
        *_, last = self.maps(pictures)
        return last[0, 0]
