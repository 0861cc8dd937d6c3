"""From stored pictures to what a network is given, as src/face/ does it, and ways to vary it.

Random numbers come one for each of some `pictures`, shaped to be applied to them.
"""

from functools import cache

import torch
from geometry import Window
from torch import Tensor
from torch.nn import functional

# Inputs are whole numbers from -64 to 63, with this many to a standard deviation.
LEVELS_PER_DEVIATION = 20
# Grey levels added to the deviation, so that a blank picture stays blank.
NOISE_FLOOR = 2


def uniform(pictures: Tensor, low: float, high: float) -> Tensor:
    return torch.empty(len(pictures), 1, 1, device=pictures.device).uniform_(low, high)


def chance(pictures: Tensor, share: float) -> Tensor:
    return uniform(pictures, 0, 1) < share


def normal(pictures: Tensor, real: float, imaginary: float) -> Tensor:
    first, second = torch.randn(2, len(pictures), 1, 1, device=pictures.device)
    return torch.complex(real * first, imaginary * second)


@cache
def points(window: Window, device: torch.device) -> Tensor:
    return torch.from_numpy(window.points()).to(device)


def sample(pictures: Tensor, at: Tensor, mode: str = "bilinear") -> Tensor:
    """Interpolate each picture at its own points. Beyond the edges, the edges repeat."""
    _, rows, columns = pictures.shape
    grid = torch.stack([at.real * (2 / columns), at.imag * (2 / rows)], -1).sub_(1)
    return functional.grid_sample(pictures[:, None], grid, mode, "border", False)[:, 0]


def softened(pictures: Tensor, amount: Tensor) -> Tensor:
    """Filter both ways with [a, 1 - 2a, a]. A negative `amount` sharpens."""
    padded = functional.pad(pictures, (1, 1, 1, 1), "replicate")
    down = padded[:, 1:-1].lerp((padded[:, :-2] + padded[:, 2:]).div_(2), 2 * amount)
    return down[..., 1:-1].lerp((down[..., :-2] + down[..., 2:]).div_(2), 2 * amount)


def middle(pictures: Tensor) -> Tensor:
    _, rows, columns = pictures.shape
    return pictures[:, rows // 6 : rows - rows // 6, columns // 6 : columns - columns // 6]


def copied(pictures: Tensor, share: float) -> Tensor:
    """A `share` of the pictures lose their highlights, or nearly all their greys as in a fax."""
    mean = middle(pictures).mean((1, 2), keepdim=True)
    fax = chance(pictures, 0.4)
    white = mean * torch.where(fax, uniform(mean, 0.7, 1.1), uniform(mean, 0.85, 1.4)) + 1
    black = white * uniform(mean, 0.5, 0.95) * fax
    harsh = chance(pictures, share)
    white, black = torch.where(harsh, white, 255), black * harsh
    return ((pictures - black) * (255 / (white - black))).clamp_(0, 255)


def relit(pictures: Tensor, strength: float) -> Tensor:
    """Another exposure and gamma, light from the side or above, and some noise."""
    _, rows, columns = pictures.shape

    def draw(spread: float) -> Tensor:
        return uniform(pictures, -spread * strength, spread * strength)

    across, down = (torch.linspace(-1, 1, side, device=pictures.device) for side in (columns, rows))
    light = draw(0.25) + draw(0.35) * across + draw(0.25) * down[:, None]
    lit = torch.addcmul(light, (pictures.clamp(min=1) / 255).log_(), draw(0.35).exp()).exp_()
    # One field of noise serves the batch: the pictures are cut at random places anyway.
    return torch.addcmul(lit.clamp_(max=1).mul_(255), draw(2), torch.randn_like(lit[0]))


def standardised(windows: Tensor) -> Tensor:
    """Zero mean and unit deviation over the middle two thirds, rounded as inference rounds."""
    deviation, mean = torch.std_mean(middle(windows), (1, 2), correction=0, keepdim=True)
    levels = (windows - mean).mul_(LEVELS_PER_DEVIATION / (deviation + NOISE_FLOOR))
    return levels.round_().clamp_(-64, 63).div_(LEVELS_PER_DEVIATION)
