"""From stored pictures to what a network is given, as src/face/ does it, and ways to vary it."""

import torch
from geometry import Window
from torch import Tensor
from torch.nn import functional

# Inputs are whole numbers from -64 to 63, with this many to a standard deviation.
LEVELS_PER_DEVIATION = 20
# Grey levels added to the deviation, so that a blank picture stays blank.
NOISE_FLOOR = 2


def uniform(count: int, low: float, high: float) -> Tensor:
    """One number for each of `count` pictures, shaped to be applied to them."""
    return torch.empty(count, 1, 1).uniform_(low, high)


def normal(count: int, real: float, imaginary: float) -> Tensor:
    return torch.complex(real * torch.randn(count, 1, 1), imaginary * torch.randn(count, 1, 1))


def points(window: Window) -> Tensor:
    return torch.from_numpy(window.points())


def sample(pictures: Tensor, at: Tensor) -> Tensor:
    """Interpolate each picture at its own points. Beyond the edges, the edges repeat."""
    _, rows, columns = pictures.shape
    grid = torch.view_as_real(at).to(pictures.device)
    grid = grid * grid.new_tensor([2 / columns, 2 / rows]) - 1
    sampled = functional.grid_sample(pictures[:, None], grid, "bilinear", "border", False)
    return sampled[:, 0]


def softened(pictures: Tensor, amount: Tensor) -> Tensor:
    """Filter both ways with [a, 1 - 2a, a]. A negative `amount` sharpens."""
    taps = torch.cat([amount, 1 - 2 * amount, amount], 2).to(pictures)
    padded = functional.pad(pictures[None], (1, 1, 1, 1), "replicate")
    return functional.conv2d(padded, (taps * taps.mT)[:, None], groups=len(pictures))[0]


def relit(pictures: Tensor, strength: float) -> Tensor:
    """Another exposure and gamma, light from the side or above, and some noise."""
    count, rows, columns = pictures.shape

    def draw(spread: float) -> Tensor:
        return uniform(count, -spread * strength, spread * strength).to(pictures)

    across, down = (torch.linspace(-1, 1, side).to(pictures) for side in (columns, rows))
    light = draw(0.25) + draw(0.35) * across + draw(0.25) * down[:, None]
    lit = torch.addcmul(light, (pictures.clamp(min=1) / 255).log_(), draw(0.35).exp()).exp_()
    # One field of noise serves the batch: the pictures are cut at random places anyway.
    return torch.addcmul(lit.clamp_(max=1).mul_(255), draw(2), torch.randn_like(lit[0]))


def standardised(windows: Tensor) -> Tensor:
    """Zero mean and unit deviation over the middle two thirds, rounded as inference rounds."""
    _, rows, columns = windows.shape
    middle = windows[:, rows // 6 : rows - rows // 6, columns // 6 : columns - columns // 6]
    mean = middle.mean((1, 2), keepdim=True)
    deviation = (middle - mean).square_().mean((1, 2), keepdim=True).sqrt()
    levels = (windows - mean).mul_(LEVELS_PER_DEVIATION / (deviation + NOISE_FLOOR))
    return levels.round_().clamp_(-64, 63).div_(LEVELS_PER_DEVIATION)
